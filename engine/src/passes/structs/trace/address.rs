//! A pointer as a root plus an offset, however many `getelementptr` and casts spell it.

use irstream_grammar::full::{Flags, Op, Opcode, Operand, Operation, Type, TypeKind};

use super::range::{self, Range, Ranges};
use super::{RootId, Tracer};
use crate::passes::structs::limits::{MAX_SIZE, MAX_TERMS};
use crate::passes::structs::shape::{Shape, ShapeKind};

#[derive(Clone, Copy)]
pub(crate) struct Address<'a> {
    pub(crate) root: RootId,
    /// In bytes.
    pub(crate) constant: i64,
    pub(crate) terms: &'a [Term<'a>],
    /// Whether some of `constant` was counted in bytes, which says nothing of fields.
    pub(crate) counts_bytes: bool,
    /// Whether it was just named as the last member of a struct.
    is_last_member: bool,
    changes_space: bool,
}

/// A variable index.
#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    pub(crate) index: &'a Operand<'a>,
    pub(crate) stride: u64,
    /// What is proved of its value.
    pub(crate) range: Range,
    /// The array type that the program subscripts with it. None for a step of a bare pointer.
    pub(crate) subscript: Option<Subscripted>,
}

#[derive(Clone, Copy)]
pub(crate) struct Subscripted {
    pub(crate) size: u64,
    /// Whether it is written as an array that C programs run past, such as `int entry[1]` at the
    /// end of a struct.
    pub(crate) may_be_flexible: bool,
}

impl Address<'_> {
    pub(crate) fn of(root: RootId) -> Self {
        Self {
            root,
            constant: 0,
            terms: &[],
            counts_bytes: false,
            is_last_member: false,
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
                let address = self.offset(base, source, indices, operation.flags)?;
                self.graph.views.extend((!source.is_plain).then_some((base.root, source)));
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

    fn offset(
        &self,
        mut address: Address<'a>,
        mut shape: &'a Shape<'a>,
        indices: &'a [Operand<'a>],
        flags: Flags,
    ) -> Option<Address<'a>> {
        let Some((first, inner)) = indices.split_first() else { return Some(address) };
        address.counts_bytes |= shape.size == 1 && first.value.integer().is_some_and(|n| n != 0);
        self.step(&mut address, first, shape.size, flags, None)?;
        for index in inner {
            shape = match shape.kind {
                ShapeKind::Struct { .. } => {
                    let field = shape.member(index.value.integer()?.try_into().ok()?)?;
                    address.constant += field.offset as i64;
                    address.is_last_member = shape.is_last_member(field);
                    field.shape
                }
                ShapeKind::Array { length, element } => {
                    let may_be_flexible = std::mem::take(&mut address.is_last_member) || length < 2;
                    // An optimiser merges a step of a pointer into the subscript that made it.
                    let array = Some(Subscripted { size: shape.size, may_be_flexible })
                        .filter(|_| !self.is_optimized || !self.slot_names.is_empty());
                    self.step(&mut address, index, element.size, flags, array)?;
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
        subscript: Option<Subscripted>,
    ) -> Option<()> {
        let bits = range::width(&index.ty)?;
        if let Some(number) = range::constant(&index.value, bits) {
            let sum = (number as i64).checked_mul(stride as i64)?.checked_add(address.constant)?;
            address.constant = Some(sum).filter(|sum| sum.unsigned_abs() <= MAX_SIZE)?;
        } else if stride > 0 {
            (address.terms.len() < MAX_TERMS).then_some(())?;
            let ranges = self
                .body
                .map(|body| self.ranges.get_or_init(|| Ranges::new(body, &self.slot_names)));
            let mut range = ranges.map_or(Range::of_width(bits), |r| r.of(&index.value, bits));
            let is_signed = flags.contains(Flags::INBOUNDS) || flags.contains(Flags::NUSW);
            if is_signed && flags.contains(Flags::NUW) {
                range = range.within(Range { low: 0, ..range });
            }
            let term = Term { index, stride, range, subscript };
            address.terms = self.arena.alloc_slice_copy(&[address.terms, &[term]].concat());
        }
        Some(())
    }
}
