//! Makes the shape of each type, once.

use foldhash::HashMap;
use irstream_grammar::full::{Bump, FloatKind, Type, TypeKind};

use super::{Field, Origin, Scalar, ScalarKind, Shape, ShapeKind};
use crate::ir::Module;
use crate::ir::types::{TableLayouts, TypeTable};
use crate::passes::structs::limits::{MAX_HEIGHT, MAX_SIZE};
use crate::passes::structs::program::to_chars;

#[derive(PartialEq, Eq, Hash)]
enum Pattern {
    Scalar { size: u64 },
    Array { length: u64, element: usize },
    Struct(Vec<usize>),
}

pub(crate) struct Catalog<'a> {
    text: &'a [u8],
    arena: &'a Bump,
    types: &'a TypeTable<'a>,
    layouts: TableLayouts<'a>,
    by_spelling: HashMap<&'a [u8], Option<&'a Shape<'a>>>,
    patterns: HashMap<Pattern, usize>,
}

impl<'a> Catalog<'a> {
    pub(crate) fn new(module: &'a Module<'a>, arena: &'a Bump) -> Self {
        Self {
            text: module.text,
            arena,
            types: &module.type_table,
            layouts: module.type_table.layouts(),
            by_spelling: HashMap::default(),
            patterns: HashMap::default(),
        }
    }

    /// None if `ty` has no fixed size, or is past a limit.
    pub(crate) fn of(&mut self, ty: &Type<'a>) -> Option<&'a Shape<'a>> {
        let shape = self.nested(ty, 0);
        // A failure further in is not remembered, as it may come from the depth alone.
        if shape.is_none() {
            self.by_spelling.insert(&self.text[ty.span], None);
        }
        shape
    }

    pub(crate) fn abi_align(&mut self, ty: &Type<'a>) -> u64 {
        self.layouts.of(ty).map_or(1, |layout| layout.align)
    }

    /// Whether `ty` is a struct or an array of them, even one that has no shape.
    pub(crate) fn holds_struct(&self, ty: &Type<'a>) -> bool {
        let inner = |ty: &&Type<'a>| match ty.kind {
            TypeKind::Array { element, .. } => Some(element),
            TypeKind::Named(name) => self.types.body(name),
            _ => None,
        };
        let mut layers = std::iter::successors(Some(ty), inner).take(MAX_HEIGHT);
        layers.any(|ty| matches!(ty.kind, TypeKind::Struct { .. }))
    }

    fn nested(&mut self, ty: &Type<'a>, depth: usize) -> Option<&'a Shape<'a>> {
        let spelling = &self.text[ty.span];
        if let Some(&known) = self.by_spelling.get(spelling) {
            return known;
        }
        let shape = match ty.kind {
            TypeKind::Named(name) => {
                let is_union = name.bytes().starts_with(b"union.");
                let origin = if is_union { Origin::Union } else { Origin::Named };
                self.build(self.types.body(name)?, origin, depth)
            }
            TypeKind::Struct { packed: true, .. } => self.build(ty, Origin::PackedLiteral, depth),
            _ => self.build(ty, Origin::Literal, depth),
        };
        let shape = shape.filter(|shape| shape.height <= MAX_HEIGHT)?;
        self.by_spelling.insert(spelling, Some(shape));
        Some(shape)
    }

    fn build(&mut self, ty: &Type<'a>, origin: Origin, depth: usize) -> Option<&'a Shape<'a>> {
        let layout = self.layouts.of(ty).filter(|l| l.size <= MAX_SIZE && depth <= MAX_HEIGHT)?;
        let kind = match ty.kind {
            TypeKind::Named(_) => return self.nested(ty, depth + 1),
            TypeKind::Array { length, element } => {
                let element = self.nested(element, depth + 1)?;
                return Some(self.array(length, element));
            }
            TypeKind::Struct { packed, fields } => {
                let offsets = self.layouts.field_offsets(fields, packed)?;
                let members = fields.iter().map(|field| self.nested(field, depth + 1));
                let members: Vec<_> = members.collect::<Option<_>>()?;
                return Some(self.padded(offsets.into_iter().zip(members), layout.size, origin));
            }
            TypeKind::Integer(bits) => ScalarKind::Integer(bits.into()),
            TypeKind::Float(FloatKind::PpcFp128) => ScalarKind::Other,
            TypeKind::Float(_) => ScalarKind::Float,
            TypeKind::Pointer { .. } => ScalarKind::Pointer,
            TypeKind::Vector { length, element, .. } => {
                let lane = self.of(element)?;
                match self.layouts.scalar_bits(element)? == lane.size * 8 {
                    true => ScalarKind::Vector { lanes: length.into(), lane },
                    false => ScalarKind::Other,
                }
            }
            _ => ScalarKind::Other,
        };
        let ty = self.arena.alloc_str(&to_chars(&self.text[ty.span]));
        Some(self.scalar(Scalar { ty, kind, store_size: layout.store_size }, layout.size))
    }

    /// A struct of `members` at their offsets, with a field for each gap.
    fn padded(
        &mut self,
        members: impl Iterator<Item = (u64, &'a Shape<'a>)>,
        size: u64,
        origin: Origin,
    ) -> &'a Shape<'a> {
        let mut fields = Vec::new();
        for (member, (offset, shape)) in members.enumerate() {
            self.pad(&mut fields, offset);
            fields.push(Field { shape, offset, member, is_padding: false, first_leaf: 0 });
        }
        self.pad(&mut fields, size);
        self.structure(fields, origin)
    }

    /// Pads as clang does in an initialiser, so that both spellings have one pattern.
    fn pad(&mut self, fields: &mut Vec<Field<'a>>, end: u64) {
        let Some(&last) = fields.last().filter(|last| last.end() < end) else { return };
        let byte = self.scalar(Scalar { ty: "i8", kind: ScalarKind::Integer(8), store_size: 1 }, 1);
        let shape = if end - last.end() == 1 { byte } else { self.array(end - last.end(), byte) };
        fields.push(Field { shape, offset: last.end(), is_padding: true, ..last });
    }

    fn scalar(&mut self, scalar: Scalar<'a>, size: u64) -> &'a Shape<'a> {
        let (kind, pattern) = (ShapeKind::Scalar(scalar), self.pattern(Pattern::Scalar { size }));
        let leaf_count = usize::from(size > 0);
        self.arena.alloc(Shape { kind, size, leaf_count, height: 0, pattern, is_plain: true })
    }

    pub(super) fn array(&mut self, length: u64, element: &'a Shape<'a>) -> &'a Shape<'a> {
        self.arena.alloc(Shape {
            kind: ShapeKind::Array { length, element },
            size: length * element.size,
            leaf_count: if length == 0 { 0 } else { element.leaf_count },
            height: element.height + 1,
            pattern: self.pattern(Pattern::Array { length, element: element.pattern }),
            is_plain: element.is_plain,
        })
    }

    /// The struct of `fields`, which leave no gap. It fills in their `first_leaf`.
    pub(super) fn structure(
        &mut self,
        mut fields: Vec<Field<'a>>,
        origin: Origin,
    ) -> &'a Shape<'a> {
        let mut leaf_count = 0usize;
        for field in &mut fields {
            field.first_leaf = leaf_count;
            leaf_count = leaf_count.saturating_add(field.shape.leaf_count);
        }
        let shapes = fields.iter().map(|field| field.shape);
        let patterns = shapes.clone().filter(|shape| shape.size > 0).map(|shape| shape.pattern);
        self.arena.alloc(Shape {
            kind: ShapeKind::Struct { fields: self.arena.alloc_slice_copy(&fields), origin },
            size: fields.last().map_or(0, Field::end),
            leaf_count,
            height: shapes.map(|shape| shape.height).max().unwrap_or(0) + 1,
            pattern: self.pattern(Pattern::Struct(patterns.collect())),
            is_plain: false,
        })
    }

    fn pattern(&mut self, pattern: Pattern) -> usize {
        let next = self.patterns.len();
        *self.patterns.entry(pattern).or_insert(next)
    }
}
