//! A resolved type.

use std::hash::{Hash, Hasher};

use irstream_grammar::full::{FloatKind, Value, ValueKind};
use irstream_grammar::{Name, Span};

use crate::ir::fault::Checked;
use crate::ir::rule::Rule;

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
    sized: bool,
    scalable: bool,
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
    pub(super) fn new(form: Form<'m>, parts: &'m [Ty<'m>], defined_at: usize) -> Self {
        let any_scalable = parts.iter().any(|part| part.is_scalable());
        let all_sized = parts.iter().all(|part| part.is_sized());
        let (sized, scalable) = match form {
            Form::Array(_) => (all_sized, any_scalable),
            Form::Vector(lanes) => (true, lanes.scalable),
            Form::Struct { .. } if any_scalable => {
                (parts.iter().all(|&part| part == parts[0] && part.lanes().is_some()), true)
            }
            Form::Struct { .. } => (all_sized, false),
            Form::Target { .. } => (true, false),
            Form::Opaque(_) | Form::Function { .. } => (false, false),
        };
        let complete_at = parts.iter().map(|part| part.complete_at()).fold(defined_at, usize::max);
        Self { form, parts, sized, scalable, defined_at, complete_at }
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
    #[allow(dead_code)]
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
            Self::Compound(compound) => compound.sized,
            _ => true,
        }
    }

    pub(crate) fn is_scalable(self) -> bool {
        matches!(self, Self::Compound(compound) if compound.scalable)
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
