//! A resolved type.

use std::hash::{Hash, Hasher};

use irstream_grammar::full::{FloatKind, Value, ValueKind};
use irstream_grammar::{Name, Span};

use super::target::{self, Properties};
use crate::ir::data_layout::DataLayout;
use crate::ir::fault::Checked;
use crate::ir::rule::Rule;

const MOST_ALIGNMENT: u64 = 1 << 32;

/// Equal types compare equal in constant time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Ty<'m> {
    Void,
    Label,
    Token,
    Metadata,
    Amx,
    Int(u32),
    Float(FloatKind),
    /// A pointer into this address space.
    Ptr(u32),
    Compound(&'m Compound<'m>),
}

/// A type that is made of others. Each exists once, so its address identifies it.
pub(crate) struct Compound<'m> {
    pub(super) form: Form<'m>,
    pub(super) parts: &'m [Ty<'m>],
    properties: Properties,
    least_bytes: u64,
    is_overaligned: bool,
    /// The offset of its definition, if it has a name, or else zero.
    defined_at: usize,
    /// The offset of the last definition that its size depends on.
    complete_at: usize,
}

/// What a [`Compound`] is, apart from its parts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::ir) enum Form<'m> {
    Array(u64),
    Vector(Lanes),
    Struct {
        name: Option<Name<'m>>,
        packed: bool,
    },
    Opaque(Name<'m>),
    /// Its parts are the result and then the parameters.
    Function {
        variadic: bool,
    },
    Target {
        name: &'m [u8],
        integers: &'m [u32],
    },
}

/// The length of a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Lanes {
    pub(crate) count: u32,
    pub(crate) scalable: bool,
}

/// A function type, taken apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Signature<'m> {
    pub(crate) result: Ty<'m>,
    pub(crate) parameters: &'m [Ty<'m>],
    pub(crate) variadic: bool,
}

impl<'m> Compound<'m> {
    pub(super) fn new(
        form: Form<'m>,
        parts: &'m [Ty<'m>],
        defined_at: usize,
        data: &DataLayout,
    ) -> Self {
        let all = |has: fn(Ty<'m>) -> bool| parts.iter().all(|&part| has(part));
        let mut properties = Properties {
            sized: all(Ty::is_sized),
            scalable: !all(|part| !part.is_scalable()),
            has_zero: true,
            can_be_global: all(Ty::can_be_global),
            can_be_local: all(Ty::can_be_local),
        };
        let mut least_bytes =
            parts.iter().map(|part| part.least_bytes(data)).fold(0, u64::saturating_add);
        let mut is_overaligned = !all(|part| !part.is_overaligned());
        match form {
            Form::Array(length) => least_bytes = least_bytes.saturating_mul(length),
            Form::Vector(Lanes { count, scalable }) => {
                let bits = parts[0].bits().unwrap_or(8 * least_bytes) * u64::from(count);
                (properties.scalable, least_bytes) = (scalable, bits.div_ceil(8));
                is_overaligned = data.vector_align(bits) > MOST_ALIGNMENT;
            }
            Form::Struct { packed, .. } => {
                let is_tuple =
                    || parts.iter().all(|&part| part == parts[0] && part.lanes().is_some());
                properties.sized &= !properties.scalable || is_tuple();
                is_overaligned &= !packed;
            }
            Form::Target { name, .. } => (properties, least_bytes) = (target::properties(name), 0),
            Form::Opaque(_) | Form::Function { .. } => {
                (properties.sized, properties.scalable) = (false, false)
            }
        }
        let complete_at = parts.iter().map(|part| part.complete_at()).fold(defined_at, usize::max);
        Self { form, parts, properties, least_bytes, is_overaligned, defined_at, complete_at }
    }
}

impl PartialEq for Compound<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Compound<'_> {}

impl Hash for Compound<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl<'m> Ty<'m> {
    pub(crate) const BOOL: Self = Self::Int(1);

    fn compound(self) -> Option<(Form<'m>, &'m [Ty<'m>])> {
        match self {
            Self::Compound(compound) => Some((compound.form, compound.parts)),
            _ => None,
        }
    }

    /// The types that this is made of: fields, an element, or a result and parameters.
    pub(crate) fn parts(self) -> &'m [Self] {
        self.compound().map_or(&[], |(_, parts)| parts)
    }

    /// The length and the element of an array.
    pub(crate) fn array(self) -> Option<(u64, Self)> {
        let (Form::Array(length), parts) = self.compound()? else { return None };
        Some((length, parts[0]))
    }

    /// The fields of a struct with a body, and whether it is packed.
    pub(crate) fn structure(self) -> Option<(&'m [Self], bool)> {
        let (Form::Struct { packed, .. }, fields) = self.compound()? else { return None };
        Some((fields, packed))
    }

    pub(crate) fn signature(self) -> Option<Signature<'m>> {
        let (Form::Function { variadic }, parts) = self.compound()? else { return None };
        Some(Signature { result: parts[0], parameters: &parts[1..], variadic })
    }

    pub(crate) fn lanes(self) -> Option<Lanes> {
        let (Form::Vector(lanes), _) = self.compound()? else { return None };
        Some(lanes)
    }

    /// The element of a vector. Any other type is its own.
    pub(crate) fn scalar(self) -> Self {
        match self.compound() {
            Some((Form::Vector(_), parts)) => parts[0],
            _ => self,
        }
    }

    pub(crate) fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    pub(crate) fn is_pointer(self) -> bool {
        matches!(self, Self::Ptr(_))
    }

    pub(crate) fn is_target(self) -> bool {
        matches!(self.compound(), Some((Form::Target { .. }, _)))
    }

    /// The name in `target("name")`.
    pub(crate) fn target_name(self) -> Option<&'m [u8]> {
        let (Form::Target { name, .. }, _) = self.compound()? else { return None };
        Some(name)
    }

    /// Whether fast-math flags apply: floats, and vectors, arrays and uniform structs of them.
    pub(crate) fn holds_floats(mut self) -> bool {
        if let Some(([first, rest @ ..], _)) = self.structure()
            && rest.iter().all(|field| field == first)
        {
            self = *first;
        }
        while let Some((_, element)) = self.array() {
            self = element;
        }
        self.scalar().is_float()
    }

    /// Whether a value can have this type.
    pub(crate) fn is_first_class(self) -> bool {
        self != Self::Void
            && !matches!(self.compound(), Some((Form::Function { .. } | Form::Opaque(_), _)))
    }

    pub(crate) fn is_sized(self) -> bool {
        match self {
            Self::Void | Self::Label | Self::Token | Self::Metadata => false,
            Self::Compound(compound) => compound.properties.sized,
            _ => true,
        }
    }

    pub(crate) fn is_scalable(self) -> bool {
        matches!(self, Self::Compound(compound) if compound.properties.scalable)
    }

    /// Whether `zeroinitializer` is a value of it.
    pub(crate) fn has_zero(self) -> bool {
        !matches!(self, Self::Compound(compound) if !compound.properties.has_zero)
    }

    /// Whether it holds no target type that a global variable cannot hold.
    pub(crate) fn can_be_global(self) -> bool {
        !matches!(self, Self::Compound(compound) if !compound.properties.can_be_global)
    }

    /// Whether it holds no target type that the stack cannot hold.
    pub(crate) fn can_be_local(self) -> bool {
        !matches!(self, Self::Compound(compound) if !compound.properties.can_be_local)
    }

    pub(crate) fn is_token_like(self) -> bool {
        self == Self::Token || self.target_name().is_some_and(target::is_token_like)
    }

    /// Whether it holds a vector that needs more alignment than LLVM can give.
    pub(crate) fn is_overaligned(self) -> bool {
        matches!(self, Self::Compound(compound) if compound.is_overaligned)
    }

    /// Its size without any padding, which is enough to tell a huge type.
    pub(crate) fn least_bytes(self, data: &DataLayout) -> u64 {
        match self {
            Self::Compound(compound) => compound.least_bytes,
            Self::Ptr(space) => data.pointer(space).bits.div_ceil(8).into(),
            _ => self.bits().unwrap_or(0).div_ceil(8),
        }
    }

    /// The signed number that an integer constant stands for in this type, if it fits.
    pub(crate) fn wrap(self, value: &Value<'_>) -> Option<i128> {
        let Self::Int(bits) = self else { return None };
        let number = if matches!(value.kind, ValueKind::Zero) { 0 } else { value.integer()? };
        let unused = 128u32.saturating_sub(bits);
        Some(number << unused >> unused)
    }

    /// LLVM reads a module in one pass, and takes a struct to be opaque until its definition.
    #[inline]
    pub(crate) fn check_defined(self, span: Span) -> Checked {
        match self {
            Self::Compound(compound) => self.check_follows(compound.defined_at, span),
            _ => Ok(()),
        }
    }

    /// Like [`check_defined`](Self::check_defined), for every type that its size depends on.
    pub(super) fn check_complete(self, span: Span) -> Checked {
        self.check_follows(self.complete_at(), span)
    }

    fn check_follows(self, definition: usize, span: Span) -> Checked {
        if definition <= span.start() {
            return Ok(());
        }
        let finding =
            Rule::InvalidType.at(span, format!("{self} is needed here before it is fully defined"));
        Err(finding.note(Span::at(definition), "move this definition up").into())
    }

    /// The offset from which a reader of the text knows its size.
    fn complete_at(self) -> usize {
        match self {
            Self::Compound(compound) => compound.complete_at,
            _ => 0,
        }
    }

    /// The width of an integer, a float or a vector of them: the least, if it is scalable.
    pub(crate) fn bits(self) -> Option<u64> {
        let bits = match self.scalar() {
            Self::Int(bits) => bits,
            Self::Float(kind) => kind.bits(),
            _ => return None,
        };
        Some(u64::from(bits) * self.lanes().map_or(1, |lanes| u64::from(lanes.count)))
    }
}
