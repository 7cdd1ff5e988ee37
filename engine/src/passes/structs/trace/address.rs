//! A pointer as a root plus an offset, however many `getelementptr` and casts spell it.

use irstream_grammar::full::{Flags, Op, Opcode, Operand, Operation, Type, TypeKind};

use super::{RootId, Tracer};
use crate::passes::structs::limits::{MAX_LEAVES, MAX_SIZE, MAX_TERMS};
use crate::passes::structs::shape::{Dimension, Field, Shape, ShapeKind};

#[derive(Clone, Copy)]
pub(crate) struct Address<'a> {
    pub(crate) root: RootId,
    /// In bytes.
    pub(crate) constant: i64,
    pub(crate) terms: &'a [Term<'a>],
    /// None while it has those of its root.
    pub(crate) bounds: Option<Bounds>,
    /// Whether some of `constant` was counted in bytes, which says nothing of fields.
    pub(crate) counts_bytes: bool,
    changes_space: bool,
}

/// A variable index.
#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    pub(crate) index: &'a Operand<'a>,
    pub(crate) stride: u64,
    /// Those of the pointer that it was added to.
    pub(crate) bounds: Option<Bounds>,
    /// The constant of the pointer that it was added to.
    pub(crate) anchor: i64,
    /// Those of its `getelementptr`.
    pub(crate) flags: Flags,
}

/// What the text says of the part of an object that a pointer is meant to stay in.
///
/// One address may be that of a struct, of its first field and of that field's first element.
/// Only a type in a `getelementptr` tells which, and optimised code often has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    /// The start and end of the field or array that a type named.
    pub(crate) named: Option<(i64, i64)>,
    /// Whether the pointer may also come from where no type named any.
    pub(crate) is_vague: bool,
}

impl Bounds {
    pub(crate) const VAGUE: Self = Self { named: None, is_vague: true };

    pub(crate) fn named(start: i64, size: u64) -> Self {
        match size {
            // An empty array is a flexible member or a marker: it does not say where it ends.
            0 => Self::VAGUE,
            _ => Self { named: Some((start, start + size as i64)), is_vague: false },
        }
    }

    pub(crate) fn shifted(self, by: i64) -> Self {
        Self { named: self.named.map(|(start, end)| (start + by, end + by)), ..self }
    }

    /// The bounds of a pointer that may have either.
    pub(crate) fn or(self, other: Self) -> Self {
        let hull = self.named.zip(other.named).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        Self {
            named: hull.or(self.named).or(other.named),
            is_vague: self.is_vague | other.is_vague,
        }
    }

    /// Whether what is named lies in the first `size` bytes.
    pub(crate) fn is_within(self, size: u64) -> bool {
        self.named.is_none_or(|(start, end)| start >= 0 && end <= size as i64)
    }

    /// For a pointer that steps over elements of `size` bytes: no more than one is named.
    pub(crate) fn clipped(self, size: u64) -> Self {
        if self.is_within(size) { self } else { Self { named: Some((0, size as i64)), ..self } }
    }
}

impl Address<'_> {
    pub(crate) fn of(root: RootId) -> Self {
        Self {
            root,
            constant: 0,
            terms: &[],
            bounds: None,
            counts_bytes: false,
            changes_space: false,
        }
    }

    pub(crate) fn is_root(&self) -> bool {
        self.constant == 0 && self.terms.is_empty()
    }
}

/// The pointer that `operation` offsets or casts, if that is all it does.
pub(super) fn base_of<'a>(operation: &Operation<'a>) -> Option<&'a Operand<'a>> {
    let is_pointer = |ty: &Type| matches!(ty.kind, TypeKind::Pointer { .. });
    match (operation.opcode, operation.op) {
        (_, Op::GetElementPtr { pointer, .. }) => Some(pointer),
        (Opcode::BitCast | Opcode::AddrSpaceCast, Op::Cast { value, to }) if is_pointer(to) => {
            Some(value)
        }
        _ => None,
    }
    .filter(|base| is_pointer(&base.ty))
}

impl<'a> Tracer<'a, '_> {
    /// The result of `operation`, whose base is at `base`. None if it cannot be followed.
    pub(super) fn derive(
        &mut self,
        base: Address<'a>,
        operation: &Operation<'a>,
    ) -> Option<Address<'a>> {
        match operation.op {
            Op::GetElementPtr { source, indices, pointer } => {
                let source = self.catalog.of(source)?;
                let is_typed =
                    matches!(pointer.ty.kind, TypeKind::Pointer { pointee: Some(_), .. });
                let address = self.offset(base, source, indices, operation.flags, is_typed)?;
                self.note_view(base.root, source, indices);
                let space = self.program.pointer_space(&pointer.ty)?;
                let index_bits = self.program.data.pointer(space).index_bits;
                // An offset that wraps is not what it seems.
                (address.constant.unsigned_abs() < 1 << (index_bits.min(64) - 1)).then_some(address)
            }
            _ if operation.opcode == Opcode::BitCast => Some(base),
            // One cast can be made again from the root. Two need not equal one.
            _ => (!base.changes_space).then_some(Address { changes_space: true, ..base }),
        }
    }

    fn note_view(&mut self, root: RootId, source: &'a Shape<'a>, indices: &[Operand]) {
        if !source.is_plain {
            self.graph.views.push((root, source));
            self.graph.roots[root].is_unoptimized |=
                indices.iter().all(|index| index.value.integer() == Some(0));
        }
    }

    fn offset(
        &self,
        mut address: Address<'a>,
        mut shape: &'a Shape<'a>,
        indices: &'a [Operand<'a>],
        flags: Flags,
        is_typed: bool,
    ) -> Option<Address<'a>> {
        let Some((first, inner)) = indices.split_first() else { return Some(address) };
        address.counts_bytes |= shape.size == 1 && first.value.integer().is_some_and(|n| n != 0);
        self.step(&mut address, first, shape.size, flags)?;
        let mut entered = None;
        for index in inner {
            let outer = shape;
            shape = match outer.kind {
                ShapeKind::Struct { .. } => {
                    let field = outer.member(index.value.integer()?.try_into().ok()?)?;
                    address.constant += field.offset as i64;
                    address.bounds = Some(Bounds::named(address.constant, field.shape.size));
                    entered = Some((outer, field));
                    field.shape
                }
                ShapeKind::Array { element, .. } => {
                    let is_vague = entered.is_some_and(|(parent, field)| {
                        self.may_be_folded(parent, field, element, is_typed)
                    });
                    let named = Bounds::named(address.constant, outer.size);
                    address.bounds = Some(if is_vague { Bounds::VAGUE } else { named });
                    self.step(&mut address, index, element.size, flags)?;
                    element
                }
                ShapeKind::Scalar(_) => return None,
            };
        }
        Some(address)
    }

    fn step(
        &self,
        address: &mut Address<'a>,
        index: &'a Operand<'a>,
        stride: u64,
        flags: Flags,
    ) -> Option<()> {
        let TypeKind::Integer(bits @ ..=64) = index.ty.kind else { return None };
        if let Some(number) = index.value.integer() {
            let signed = (number as i64) << (64 - bits) >> (64 - bits);
            let sum = signed.checked_mul(stride as i64)?.checked_add(address.constant)?;
            address.constant = Some(sum).filter(|sum| sum.unsigned_abs() <= MAX_SIZE)?;
        } else if stride > 0 {
            (address.terms.len() < MAX_TERMS).then_some(())?;
            let term =
                Term { index, stride, bounds: address.bounds, anchor: address.constant, flags };
            address.terms = self.arena.alloc_slice_copy(&[address.terms, &[term]].concat());
        }
        Some(())
    }

    /// Whether a path from `parent` through `field` to an `element` may be one that LLVM made up.
    ///
    /// With typed pointers it writes a cast of a struct's address as the path to its first scalar,
    /// and the optimiser writes the end of one array as the start of the next. Such text may since
    /// have been made opaque, which matters for bytes, as any struct may be read as those.
    fn may_be_folded(
        &self,
        parent: &'a Shape<'a>,
        field: &Field,
        element: &Shape,
        is_typed: bool,
    ) -> bool {
        let Some(previous) = field.first_leaf.checked_sub(1) else {
            return is_typed || element.size == 1;
        };
        let is_like = |dimension: &Dimension| dimension.stride == element.size;
        is_typed
            && self.may_be_optimized
            && parent.leaf_count <= MAX_LEAVES
            && parent.leaf(previous).dimensions.iter().any(is_like)
    }
}
