//! Which bytes of a type are references.

use std::ops::Range;

use irstream_grammar::full::{Operand, Type, TypeKind};

use super::references::References;
use crate::ir::types::TableLayouts;

/// What a range of bytes holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Contents {
    References,
    Plain,
    Unknown,
}

/// Measures the types that one function mentions.
pub(super) struct Fields<'a> {
    pub(super) references: &'a References<'a>,
    layouts: TableLayouts<'a>,
}

impl<'a> Fields<'a> {
    pub(super) fn new(references: &'a References<'a>) -> Self {
        Self { references, layouts: references.table.layouts() }
    }

    /// The bytes that a store of `ty` writes at each address in `destination`. If that is not
    /// known, it is the first byte.
    pub(super) fn stored(&mut self, ty: &Type<'a>, destination: &Type<'a>) -> i128 {
        let ty = match (ty.kind, destination.kind) {
            (TypeKind::Vector { element, .. }, TypeKind::Vector { .. }) => element,
            _ => ty,
        };
        self.layouts.of(ty).map_or(1, |layout| layout.store_size.into())
    }

    /// What `bytes` of a `ty` hold. Bytes outside it are unknown, unless it ends in an array of
    /// length 0, which is how an array of any length is written.
    pub(super) fn contents(&mut self, ty: &Type<'a>, bytes: Range<i128>) -> Option<Contents> {
        let mut end = self.size(ty)?;
        let mut pending = vec![(*ty, bytes.clone())];
        if bytes.end > end
            && let Some((start, element)) = self.open_tail(ty)
        {
            let elements = shift(&bytes, start);
            self.push_elements(element, elements.start.max(0)..elements.end, &mut pending)?;
            end = bytes.end;
        }
        while let Some((ty, bytes)) = pending.pop() {
            let size = self.size(&ty)?;
            let bytes = bytes.start.max(0)..bytes.end.min(size);
            if bytes.is_empty() || !self.references.are_in(&ty) {
                continue;
            }
            match self.resolve(ty)?.kind {
                _ if bytes == (0..size) => return Some(Contents::References),
                TypeKind::Array { element, .. } => {
                    self.push_elements(element, bytes, &mut pending)?;
                }
                TypeKind::Struct { packed, fields } => {
                    let starts = self.offsets(fields, packed)?;
                    let ranges = starts.into_iter().map(|start| shift(&bytes, start.into()));
                    pending.extend(fields.iter().copied().zip(ranges));
                }
                _ => return Some(Contents::References),
            }
        }
        (bytes.start >= 0 && bytes.end <= end).then_some(Contents::Plain)
    }

    /// The bytes that a `getelementptr` adds, if its indices are constant.
    pub(super) fn displacement(
        &mut self,
        source: &Type<'a>,
        indices: &[Operand<'_>],
    ) -> Option<i64> {
        let Some((first, rest)) = indices.split_first() else { return Some(0) };
        let outer = self.size(source)?.checked_mul(signed(first)?)?;
        self.descend(source, rest.iter().map(signed))?.checked_add(outer)?.try_into().ok()
    }

    /// Where in a `source` a `getelementptr` points. The first element of an array stands for any.
    pub(super) fn place_in_element(
        &mut self,
        source: &Type<'a>,
        indices: &[Operand<'_>],
    ) -> Option<i64> {
        let inner = indices.iter().skip(1).map(|index| signed(index).or(Some(0)));
        self.descend(source, inner)?.try_into().ok()
    }

    fn descend(
        &mut self,
        source: &Type<'a>,
        indices: impl Iterator<Item = Option<i128>>,
    ) -> Option<i128> {
        let (mut total, mut ty) = (0i128, *source);
        for index in indices {
            let index = index?;
            let (step, inner) = match self.resolve(ty)?.kind {
                TypeKind::Struct { packed, fields } => {
                    let field = usize::try_from(index).ok()?;
                    ((*self.offsets(fields, packed)?.get(field)?).into(), &fields[field])
                }
                TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => {
                    (self.size(element)?.checked_mul(index)?, element)
                }
                _ => return None,
            };
            (total, ty) = (total.checked_add(step)?, *inner);
        }
        Some(total)
    }

    /// Queues `bytes` of an array as bytes of its element. Two neighbours stand for all.
    fn push_elements(
        &mut self,
        element: &Type<'a>,
        bytes: Range<i128>,
        pending: &mut Vec<(Type<'a>, Range<i128>)>,
    ) -> Option<()> {
        let size = self.size(element)?;
        let first = shift(&bytes, bytes.start - bytes.start.checked_rem(size)?);
        pending.extend([(*element, shift(&first, size)), (*element, first)]);
        Some(())
    }

    /// The offset and the element of an array of length 0 at the end of `ty`, which has a size.
    fn open_tail(&mut self, ty: &Type<'a>) -> Option<(i128, &'a Type<'a>)> {
        let (mut start, mut ty) = (0, *ty);
        loop {
            match self.resolve(ty)?.kind {
                TypeKind::Array { length: 0, element } => return Some((start, element)),
                TypeKind::Struct { packed, fields } => {
                    start += i128::from(*self.offsets(fields, packed)?.last()?);
                    ty = *fields.last()?;
                }
                _ => return None,
            }
        }
    }

    /// The body of a named type, or any other type itself.
    fn resolve(&self, ty: Type<'a>) -> Option<Type<'a>> {
        match ty.kind {
            TypeKind::Named(name) => self.references.table.body(name).copied(),
            _ => Some(ty),
        }
    }

    fn size(&mut self, ty: &Type<'a>) -> Option<i128> {
        Some(self.layouts.of(ty)?.size.into())
    }

    fn offsets(&mut self, fields: &[Type<'a>], packed: bool) -> Option<Vec<u64>> {
        self.layouts.field_offsets(fields, packed)
    }
}

/// `bytes`, counted from `origin`.
fn shift(bytes: &Range<i128>, origin: i128) -> Range<i128> {
    bytes.start - origin..bytes.end - origin
}

/// An integer constant, as a signed number of its width.
pub(super) fn signed(operand: &Operand<'_>) -> Option<i128> {
    let TypeKind::Integer(bits @ 1..=64) = operand.ty.kind else { return None };
    Some(operand.value.integer()? << (128 - bits) >> (128 - bits))
}
