//! Recovers the type of a global from the literal type that clang makes up for its initialiser.
//!
//! That type spells out padding, breaks bit-fields into bytes, and turns an array with a tail of
//! zeros into a struct. Any shape of the right size splits correctly, so this only has to guess
//! well: the best shape is the one that the code uses.

use std::ptr;

use foldhash::HashMap;

use super::{Catalog, Field, Leaf, Origin, ScalarKind, Shape, ShapeKind};
use crate::passes::structs::limits::MAX_LEAVES;

/// clang writes a shorter tail of zeros in full.
const SHORTEST_TAIL: u64 = 8;

/// The named structs that the code views some objects through.
#[derive(Default)]
pub(crate) struct Hints<'a> {
    by_pattern: HashMap<usize, &'a Shape<'a>>,
    by_size: HashMap<u64, &'a Shape<'a>>,
}

impl<'a> Hints<'a> {
    pub(crate) fn add(&mut self, shape: &'a Shape<'a>) {
        match shape.kind {
            ShapeKind::Array { element, .. } => self.add(element),
            ShapeKind::Struct { fields, origin: Origin::Named | Origin::Union }
                if shape.leaf_count <= MAX_LEAVES
                    && !self.by_pattern.contains_key(&shape.pattern) =>
            {
                self.by_pattern.insert(shape.pattern, shape);
                self.by_size.entry(shape.size).or_insert(shape);
                fields.iter().for_each(|field| self.add(field.shape));
            }
            _ => {}
        }
    }

    fn best_for(&self, literal: &'a Shape<'a>) -> Option<&'a Shape<'a>> {
        let found = [self.by_pattern.get(&literal.pattern), self.by_size.get(&literal.size)];
        found.into_iter().flatten().copied().find(|hint| differ_only_in_integers(hint, literal))
    }
}

pub(crate) fn respell<'a>(
    shape: &'a Shape<'a>,
    hints: &Hints<'a>,
    catalog: &mut Catalog<'a>,
) -> &'a Shape<'a> {
    match shape.kind {
        _ if shape.size == 0 => shape,
        ShapeKind::Array { length, element } if !shape.is_plain => {
            let element = respell(element, hints, catalog);
            catalog.array(length, element)
        }
        ShapeKind::Struct {
            fields,
            origin: origin @ (Origin::Literal | Origin::PackedLiteral),
        } => {
            let is_uniform = fields.iter().all(|field| ptr::eq(field.shape, fields[0].shape));
            let inner = |f: &Field<'a>| Field { shape: respell(f.shape, hints, catalog), ..*f };
            let mut fields: Vec<_> = fields.iter().map(inner).collect();
            let element = (origin == Origin::PackedLiteral)
                .then(|| array_element(&fields, is_uniform))
                .flatten();
            mark_padding(&mut fields);
            let literal = catalog.structure(fields, Origin::Literal);
            let hint = hints.best_for(literal);
            match (hint, element) {
                (Some(hint), _) if hint.pattern == literal.pattern => hint,
                (_, Some(element)) => catalog.array(shape.size / element.size, element),
                (hint, None) => hint.unwrap_or(literal),
            }
        }
        _ => shape,
    }
}

/// The element, if `fields` stand for an array. clang writes a struct for an array whose elements
/// got types that are not uniform, or which ends in a tail of zeros.
fn array_element<'a>(fields: &[Field<'a>], is_uniform: bool) -> Option<&'a Shape<'a>> {
    let is_like = |element: &'a Shape<'a>, shape: &'a Shape<'a>| {
        shape.pattern == element.pattern && differ_only_in_integers(element, shape)
    };
    let last = fields.last().filter(|last| last.shape.size > 0)?.shape;
    if !is_uniform && last.scalar().is_none() && fields.iter().all(|f| is_like(last, f.shape)) {
        return Some(last);
    }
    let ShapeKind::Array { length: SHORTEST_TAIL.., element } = last.kind else { return None };
    let is_run = |field: &Field<'a>| {
        is_like(element, field.shape)
            || matches!(field.shape.kind, ShapeKind::Array { element: e, .. } if is_like(element, e))
    };
    fields.iter().all(is_run).then_some(element)
}

/// Marks the byte arrays that stand just where alignment would leave a gap.
fn mark_padding(fields: &mut [Field]) {
    let widest = fields.iter().map(|field| widest_scalar(field.shape)).max().unwrap_or(1);
    let mut members = 0;
    for index in 0..fields.len() {
        let align = fields.get(index + 1).map_or(widest, |next| widest_scalar(next.shape));
        let field = &mut fields[index];
        let is_bytes = matches!(field.shape.kind, ShapeKind::Array { element, .. }
            if element.is_plain && element.size == 1);
        field.is_padding |=
            index > 0 && is_bytes && field.offset.next_multiple_of(align) == field.end();
        members += usize::from(!field.is_padding);
        field.member = members - 1;
    }
}

fn widest_scalar<'a>(shape: &'a Shape<'a>) -> u64 {
    shape.leaves().take(MAX_LEAVES).map(|leaf| leaf.scalar.natural_align()).max().unwrap_or(1)
}

/// Integers can be cut and joined at will. Other constants need a field of their own type.
fn differ_only_in_integers<'a>(one: &'a Shape<'a>, other: &'a Shape<'a>) -> bool {
    let rigid = |shape: &'a Shape<'a>| {
        shape.leaves().take(MAX_LEAVES).filter_map(|Leaf { offset, dimensions, scalar, .. }| {
            let scalar = scalar.scalar()?;
            let is_integer = matches!(scalar.kind, ScalarKind::Integer(_));
            (!is_integer).then_some((offset, dimensions, scalar.ty))
        })
    };
    rigid(one).eq(rigid(other))
}
