//! Sizes, alignments and field offsets of types.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use irstream_grammar::Name;
use irstream_grammar::full::{Type, TypeKind};

use super::data_layout::DataLayout;
use super::target_layout::{self, StandIn, VECTOR_TUPLE};

/// How a type lies in memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    /// The distance between neighbours in an array.
    pub(crate) size: u64,
    /// What a store may overwrite: 3 for `i24`, whose size is 4.
    pub(crate) store_size: u64,
    /// The ABI alignment.
    pub(crate) align: u64,
}

impl Layout {
    fn padded(store_size: u64, align: u64) -> Option<Self> {
        Some(Self { size: store_size.checked_next_multiple_of(align)?, store_size, align })
    }
}

/// The layout of any sized type. For a scalable one, it is that with a `vscale` of 1.
#[derive(Clone, Copy)]
struct Measure {
    layout: Layout,
    /// The alignment of an `alloca` that gives none.
    preferred_align: u64,
    /// Whether it holds no scalable vector and no target type, so that its bytes are plain to see.
    is_plain: bool,
}

impl Measure {
    fn scalar(bits: u64, align: u64, preferred: u64) -> Option<Self> {
        let layout = Layout::padded(bits.div_ceil(8), align)?;
        Some(Self { layout, preferred_align: preferred.max(align), is_plain: true })
    }

    fn repeated(self, count: u64) -> Option<Self> {
        let layout = Layout::padded(self.layout.size.checked_mul(count)?, self.layout.align)?;
        Some(Self { layout, ..self })
    }

    fn plain(self) -> Option<Layout> {
        self.is_plain.then_some(self.layout)
    }
}

/// What has been learnt of a named type.
#[derive(Clone, Copy)]
struct Named<'a> {
    /// Its body, or that of the type for which it is only another name.
    kind: TypeKind<'a>,
    measure: Measure,
}

/// Lays out types, and remembers the named ones.
///
/// A type has no layout if it is unsized, opaque, undefined, contains itself, or has a size that
/// does not fit 64 bits. One that holds a scalable vector or a target type has only its alignments.
pub(crate) struct Layouts<'a, F> {
    pub(crate) data: DataLayout,
    body_of: F,
    named: HashMap<Name<'a>, Option<Named<'a>>>,
}

impl<'a, F: FnMut(Name<'a>) -> Option<&'a Type<'a>>> Layouts<'a, F> {
    /// `body_of` gives the body of a named type. It is asked once for each name.
    pub(crate) fn new(data: DataLayout, body_of: F) -> Self {
        Self { data, body_of, named: HashMap::default() }
    }

    pub(crate) fn of(&mut self, ty: &Type<'a>) -> Option<Layout> {
        self.measure(ty)?.plain()
    }

    /// The alignment of a load or a store that gives none.
    pub(crate) fn abi_align(&mut self, ty: &Type<'a>) -> Option<u64> {
        Some(self.measure(ty)?.layout.align)
    }

    /// The alignment of an `alloca` that gives none.
    pub(crate) fn preferred_align(&mut self, ty: &Type<'a>) -> Option<u64> {
        Some(self.measure(ty)?.preferred_align)
    }

    fn measure(&mut self, ty: &Type<'a>) -> Option<Measure> {
        self.learn_names_in(ty);
        self.known(ty)
    }

    /// The offset of each field of a struct.
    pub(crate) fn field_offsets(&mut self, fields: &[Type<'a>], packed: bool) -> Option<Vec<u64>> {
        fields.iter().for_each(|field| self.learn_names_in(field));
        let mut offsets = Vec::with_capacity(fields.len());
        self.structure(fields, packed, |offset| offsets.push(offset))?.plain()?;
        Some(offsets)
    }

    /// Lays out the named types in `ty`, innermost first. Chains of names are as long as the
    /// input makes them, so this keeps its own stack.
    fn learn_names_in(&mut self, ty: &Type<'a>) {
        let mut stack = Vec::new();
        self.push_new_names(ty, &mut stack);
        while let Some((name, body)) = stack.pop() {
            if let Some(body) = body {
                self.named.insert(name, self.learnt(body));
            } else if let Entry::Vacant(entry) = self.named.entry(name) {
                // Until it is finished it has no layout, which is what a cycle then finds.
                entry.insert(None);
                if let Some(body) = (self.body_of)(name) {
                    stack.push((name, Some(body)));
                    self.push_new_names(body, &mut stack);
                }
            }
        }
    }

    fn push_new_names(&self, ty: &Type<'a>, stack: &mut Vec<(Name<'a>, Option<&'a Type<'a>>)>) {
        match ty.kind {
            TypeKind::Named(name) if !self.named.contains_key(&name) => stack.push((name, None)),
            TypeKind::Array { .. } | TypeKind::Struct { .. } | TypeKind::Vector { .. } => {
                ty.for_each_child(|child| self.push_new_names(child, stack));
            }
            TypeKind::Target(target) if *target.name.bytes() == *VECTOR_TUPLE => {
                target.types.iter().for_each(|child| self.push_new_names(child, stack));
            }
            _ => {}
        }
    }

    fn learnt(&self, body: &Type<'a>) -> Option<Named<'a>> {
        Some(Named { kind: self.resolved(body.kind)?, measure: self.known(body)? })
    }

    /// What `kind` stands for, if it is the name of a type that has been learnt.
    fn resolved(&self, kind: TypeKind<'a>) -> Option<TypeKind<'a>> {
        match kind {
            TypeKind::Named(name) => Some(self.named.get(&name)?.as_ref()?.kind),
            kind => Some(kind),
        }
    }

    /// The layout of a type whose names have all been learnt.
    fn known(&self, ty: &Type<'a>) -> Option<Measure> {
        let data = &self.data;
        match ty.kind {
            TypeKind::Named(name) => Some(self.named.get(&name)?.as_ref()?.measure),
            TypeKind::Struct { packed, fields } => self.structure(fields, packed, drop),
            TypeKind::Array { length, element } => self.known(element)?.repeated(length),
            TypeKind::Vector { length, scalable, element } => {
                let lane = self.known(element)?;
                let written = Type { kind: self.resolved(element.kind)?, ..*element };
                let lane_bits = self.scalar_bits(&written).or(lane.layout.size.checked_mul(8))?;
                let vector = self.vector(lane_bits.checked_mul(length.into())?)?;
                Some(Measure { is_plain: lane.is_plain && !scalable, ..vector })
            }
            TypeKind::X86Mmx => self.vector(64),
            TypeKind::Integer(bits) => self.integer(bits.into()),
            TypeKind::Float(kind) => {
                let bits = kind.bits().into();
                Measure::scalar(bits, data.float_align(bits), data.preferred_align(b'f', bits))
            }
            TypeKind::Pointer { address_space, .. } => {
                self.pointer(data.address_space(address_space))
            }
            TypeKind::Target(target) => {
                let measure = match target_layout::stand_in(target, |kind| self.resolved(kind))? {
                    StandIn::Pointer => self.pointer(0)?,
                    StandIn::Integers { bits, count } => self.integer(bits)?.repeated(count)?,
                    StandIn::Vector(bits) => self.vector(bits)?,
                };
                Some(Measure { is_plain: false, ..measure })
            }
            _ => None,
        }
    }

    fn integer(&self, bits: u64) -> Option<Measure> {
        Measure::scalar(bits, self.data.integer_align(bits), self.data.preferred_align(b'i', bits))
    }

    fn vector(&self, bits: u64) -> Option<Measure> {
        Measure::scalar(bits, self.data.vector_align(bits), self.data.preferred_align(b'v', bits))
    }

    fn pointer(&self, space: u32) -> Option<Measure> {
        let pointer = self.data.pointer(space);
        let preferred = self.data.preferred_align(b'p', space.into());
        Measure::scalar(pointer.bits.into(), pointer.align, preferred)
    }

    /// The width of an integer, a floating-point type or a pointer.
    pub(crate) fn scalar_bits(&self, ty: &Type<'a>) -> Option<u64> {
        Some(u64::from(match ty.kind {
            TypeKind::Integer(bits) => bits,
            TypeKind::Float(kind) => kind.bits(),
            TypeKind::Pointer { address_space, .. } => {
                self.data.pointer(self.data.address_space(address_space)).bits
            }
            _ => return None,
        }))
    }

    fn structure(
        &self,
        fields: &[Type<'a>],
        packed: bool,
        mut visit: impl FnMut(u64),
    ) -> Option<Measure> {
        let mut end = 0u64;
        let mut align = 1;
        let mut is_plain = true;
        for field in fields {
            let measure = self.known(field)?;
            let field = measure.layout;
            is_plain &= measure.is_plain;
            if !packed {
                end = end.checked_next_multiple_of(field.align)?;
                align = align.max(field.align);
            }
            visit(end);
            end = end.checked_add(field.size)?;
        }
        let least = if packed { 1 } else { self.data.aggregate_align };
        let layout = Layout::padded(end.checked_next_multiple_of(align)?, align.max(least))?;
        let preferred_align = layout.align.max(self.data.preferred_align(b'a', 0));
        Some(Measure { layout, preferred_align, is_plain })
    }
}

#[cfg(test)]
mod tests {
    use irstream_grammar::full::Bump;

    use super::*;

    const X86_64: &[u8] = b"e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128";

    /// The size and alignment of `ty`, where `%N` has the body that `body_of` gives for `N`.
    fn measure(ty: &str, body_of: impl Fn(u32) -> String) -> Option<(u64, u64)> {
        let arena = Bump::new();
        let parse = |text: &str| {
            &*arena.alloc(Type::parse(arena.alloc_str(text).as_bytes(), &arena).unwrap())
        };
        let lookup = |name: Name<'_>| name.number().map(|number| parse(&body_of(number)));
        let layout = Layouts::new(DataLayout::parse(X86_64).unwrap(), lookup).of(parse(ty))?;
        Some((layout.size, layout.align))
    }

    #[test]
    fn sizes_follow_the_data_layout() {
        let cases = [
            ("i1", Some((1, 1))),
            ("i24", Some((4, 4))),
            ("i256", Some((32, 16))),
            ("x86_fp80", Some((16, 16))),
            ("<3 x float>", Some((16, 16))),
            ("{ i8, i64, i8 }", Some((24, 8))),
            ("<{ i8, i64 }>", Some((9, 1))),
            ("[3 x { %opaque*, i8 }]", Some((48, 8))),
            ("{ %opaque }", None),
            ("<vscale x 1 x i8>", None),
            ("[18446744073709551615 x i16]", None),
        ];
        for (ty, expected) in cases {
            assert_eq!(measure(ty, |_| String::new()), expected, "{ty}");
        }
    }

    #[test]
    fn chains_and_cycles_of_names_end() {
        let chain =
            |n| if n == 0 { "i16".into() } else { format!("{{ %{0}, [0 x %{0}] }}", n - 1) };
        assert_eq!(measure("%30000", chain), Some((2, 2)));
        assert_eq!(measure("%0", |n| format!("{{ %{} }}", (n + 1) % 3)), None);
    }

    #[test]
    fn fields_are_padded_unless_packed() {
        let arena = Bump::new();
        let fields = ["i8", "i32", "i8"].map(|ty| Type::parse(ty.as_bytes(), &arena).unwrap());
        let mut layouts = Layouts::new(DataLayout::default(), |_| None);
        assert_eq!(layouts.field_offsets(&fields, false).unwrap(), [0, 4, 8]);
        assert_eq!(layouts.field_offsets(&fields, true).unwrap(), [0, 1, 5]);
    }
}
