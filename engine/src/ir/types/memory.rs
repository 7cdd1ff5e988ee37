//! The typing of operations on memory and addresses.

use std::fmt::Display;

use irstream_grammar::Span;
use irstream_grammar::full::{
    Access, AddressSpace, Alloca, Flags, Opcode, Operand, Ordering, Type, Value, ValueKind,
};

use super::resolve::Types;
use super::ty::{Form, Ty};
use crate::ir::constant::names_global;
use crate::ir::fault::{Checked, Fault, fail, require};

impl<'m> Types<'_, 'm> {
    pub(super) fn address(&self, opcode: Opcode, pointer: &Operand<'_>) -> Checked {
        self.expect(opcode, pointer, "a pointer", Ty::is_pointer).map(drop)
    }

    /// A type with a size. Unless it is `aligned`, LLVM needs that size as it reads the text.
    fn sized(&self, opcode: Opcode, written: &Type<'_>, aligned: bool) -> Checked<Ty<'m>> {
        let (ty, span) = (self.resolve(written)?, written.span);
        require!(
            ty.is_sized(),
            OperandType,
            span,
            "`{}` needs a type with a size, not {ty}",
            opcode.word()
        );
        if !aligned {
            ty.check_complete(span)?;
        }
        Ok(ty)
    }

    pub(super) fn alloca(&self, alloca: &Alloca<'_>, flags: Flags) -> Checked<Ty<'m>> {
        let ty = self.sized(Opcode::Alloca, &alloca.ty, alloca.align.is_some())?;
        require!(
            ty != Ty::Amx && ty.can_be_local(),
            OperandType,
            alloca.ty.span,
            "`alloca` cannot hold {ty}"
        );
        if let Some(count) = alloca.count {
            self.expect(Opcode::Alloca, count, "an integer", Ty::is_int)?;
        }
        if flags.contains(Flags::SWIFTERROR) {
            let is_single = alloca.count.is_none_or(|count| count.value.integer() == Some(1));
            require!(
                ty.is_pointer() && is_single,
                OperandType,
                alloca.ty.span,
                "`alloca swifterror` holds one pointer"
            );
        }
        Ok(self.pointer(alloca.address_space.unwrap_or(AddressSpace::Number(0))))
    }

    /// The type that a `load` or a `store` moves.
    pub(super) fn access(
        &self,
        opcode: Opcode,
        written: &Type<'_>,
        pointer: &Operand<'_>,
        access: &Access<'_>,
        span: Span,
    ) -> Checked<Ty<'m>> {
        self.address(opcode, pointer)?;
        let ty = self.sized(opcode, written, access.align.is_some())?;
        ty.check_defined(written.span)?;
        if access.ordering.is_some() {
            require!(
                access.align.is_some(),
                Atomic,
                span,
                "an atomic `{}` needs `align`",
                opcode.word()
            );
            check_orderings(opcode, access, span)?;
            let scalar = ty.scalar();
            let fits = scalar.is_int() || scalar.is_float() || scalar.is_pointer();
            self.check_atomic_type(opcode.word(), ty, fits, written.span)?;
        }
        Ok(ty)
    }

    pub(super) fn exchange(
        &self,
        [pointer, expected, new]: &[Operand<'_>; 3],
        access: &Access<'_>,
        span: Span,
    ) -> Checked<Ty<'m>> {
        self.address(Opcode::CmpXchg, pointer)?;
        check_orderings(Opcode::CmpXchg, access, span)?;
        let ty = self.common(Opcode::CmpXchg, expected, new)?;
        self.check_atomic_type("cmpxchg", ty, ty.is_int() || ty.is_pointer(), expected.ty.span)?;
        Ok(self.intern(Form::Struct { name: None, packed: false }, &[ty, Ty::BOOL]))
    }

    pub(super) fn update(
        &self,
        operator: &[u8],
        [pointer, value]: &[Operand<'_>; 2],
        access: &Access<'_>,
        span: Span,
    ) -> Checked<Ty<'m>> {
        self.address(Opcode::AtomicRmw, pointer)?;
        check_orderings(Opcode::AtomicRmw, access, span)?;
        let ty = self.resolve(&value.ty)?;
        let fits = match operator {
            b"xchg" => ty.is_int() || ty.is_float() || ty.is_pointer(),
            [b'f', ..] => ty.scalar().is_float() && !ty.is_scalable(),
            _ => ty.is_int(),
        };
        let name = format_args!("atomicrmw {}", operator.escape_ascii());
        self.check_atomic_type(name, ty, fits, value.ty.span).map(|()| ty)
    }

    fn check_atomic_type(&self, name: impl Display, ty: Ty<'_>, fits: bool, span: Span) -> Checked {
        require!(fits, Atomic, span, "`{name}` cannot access {ty} atomically");
        let bits = ty.bits().unwrap_or(8 * ty.least_bytes(self.layout()));
        let is_whole = bits >= 8 && bits.is_power_of_two();
        require!(
            is_whole,
            Atomic,
            span,
            "an atomic `{name}` needs a power-of-two number of bytes, not {ty}"
        );
        Ok(())
    }

    pub(super) fn element_pointer(
        &self,
        source: &Type<'_>,
        pointer: &Operand<'_>,
        indices: &[Operand<'_>],
    ) -> Checked<Ty<'m>> {
        let opcode = Opcode::GetElementPtr;
        let base = self.expect(opcode, pointer, "a pointer", |ty| ty.scalar().is_pointer())?;
        let mut reached = self.sized(opcode, source, indices.is_empty())?;
        let is_scalable_struct = reached.structure().is_some() && reached.is_scalable();
        require!(
            !is_scalable_struct,
            OperandType,
            source.span,
            "`getelementptr` cannot step through {reached}, which is scalable"
        );
        let mut lanes = base.lanes();
        for (position, index) in indices.iter().enumerate() {
            let ty = self.expect(opcode, index, "an integer", |ty| ty.scalar().is_int())?;
            lanes = lanes.or(ty.lanes());
            require!(
                ty.lanes().is_none() || ty.lanes() == lanes,
                Index,
                index.span,
                "the vectors in a `getelementptr` must have one length"
            );
            if position > 0 {
                reached = step_into(reached, ty, index)?;
            }
        }
        Ok(self.vector(lanes, base.scalar()))
    }
}

fn step_into<'m>(outer: Ty<'m>, index_type: Ty<'m>, index: &Operand<'_>) -> Checked<Ty<'m>> {
    if let Some((fields, _)) = outer.structure() {
        if matches!(index.value.kind, ValueKind::Expression(_)) && !names_global(&index.value) {
            // LLVM may fold it to a number.
            return Err(Fault::Known);
        }
        let is_i32 = index_type.scalar() == Ty::Int(32) && !index_type.is_scalable();
        let Some(number) = uniform_integer(&index.value).filter(|_| is_i32) else {
            fail!(
                Index,
                index.span,
                "`getelementptr` needs a constant `i32` to choose a field of {outer}"
            )
        };
        match fields.get(number as u32 as usize) {
            Some(&field) => Ok(field),
            None => fail!(Index, index.span, "`getelementptr` finds no field {number} in {outer}"),
        }
    } else if let Some((_, element)) = outer.array() {
        Ok(element)
    } else {
        require!(
            outer.lanes().is_some(),
            Index,
            index.span,
            "`getelementptr` cannot index into {outer}"
        );
        Ok(outer.scalar())
    }
}

/// The integer that a constant is, or that each of its elements is.
fn uniform_integer(value: &Value<'_>) -> Option<i128> {
    match value.kind {
        ValueKind::Zero => Some(0),
        ValueKind::Splat(element) => uniform_integer(&element.value),
        ValueKind::Aggregate(_, [first, rest @ ..]) => uniform_integer(&first.value)
            .filter(|&first| rest.iter().all(|one| uniform_integer(&one.value) == Some(first))),
        _ => value.integer(),
    }
}

pub(super) fn check_orderings(opcode: Opcode, access: &Access<'_>, span: Span) -> Checked {
    use Ordering::*;
    let refused: &[Ordering] = match opcode {
        Opcode::Load => &[Release, AcqRel],
        Opcode::Store => &[Acquire, AcqRel],
        Opcode::Fence => &[Unordered, Monotonic],
        _ => &[Unordered],
    };
    if let Some(ordering) = access.ordering.filter(|ordering| refused.contains(ordering)) {
        fail!(Atomic, span, "`{}` cannot be `{}`", opcode.word(), ordering.word());
    }
    if let Some(ordering @ (Unordered | Release | AcqRel)) = access.failure_ordering {
        fail!(Atomic, span, "a `cmpxchg` that fails cannot be `{}`", ordering.word());
    }
    Ok(())
}
