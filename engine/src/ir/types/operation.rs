//! The type of an instruction or a constant expression, from the types that are written in it.
//!
//! Whether its operands have those types is a separate question.

use irstream_grammar::Span;
use irstream_grammar::full::{Flags, Op, Opcode, Operand, Operation, ValueKind};

use super::resolve::{Types, check_result};
use super::ty::Ty;
use crate::ir::constant::names_global;
use crate::ir::fault::{Checked, fail, require};

impl<'m> Types<'_, 'm> {
    /// The type of the result of the operation at `span`.
    pub(crate) fn result_of(&self, operation: &Operation<'_>, span: Span) -> Checked<Ty<'m>> {
        let opcode = operation.opcode;
        let result = match operation.op {
            Op::Unary(operand) if opcode == Opcode::FNeg => self.arithmetic(opcode, operand)?,
            Op::Unary(operand) if opcode == Opcode::Freeze => self.resolve(&operand.ty)?,
            Op::Binary(left, right) => {
                self.arithmetic(opcode, left)?;
                self.common(opcode, left, right)?
            }
            Op::Compare { left, right, .. } => self.comparison(opcode, left, right)?,
            Op::Cast { value, to } => self.cast(opcode, value, to)?,
            Op::Select(operands) => self.select(operands)?,
            Op::Phi { ty: written, .. } => {
                let ty = self.resolve(written)?;
                require!(
                    ty.is_first_class() && !ty.is_token_like(),
                    OperandType,
                    written.span,
                    "`phi` cannot give {ty}"
                );
                ty
            }
            Op::Alloca(alloca) => self.alloca(alloca, operation.flags)?,
            Op::Load { ty, pointer, access } => self.access(opcode, ty, pointer, access, span)?,
            Op::Store { value, pointer, access } => {
                self.access(opcode, &value.ty, pointer, access, span).map(|_| Ty::Void)?
            }
            Op::Fence(access) => {
                super::memory::check_orderings(opcode, access, span).map(|()| Ty::Void)?
            }
            Op::CmpXchg { operands, access } => self.exchange(operands, access, span)?,
            Op::AtomicRmw { operator, operands, access } => {
                self.update(operator, operands, access, span)?
            }
            Op::GetElementPtr { source, pointer, indices } => {
                self.element_pointer(source, pointer, indices)?
            }
            Op::ExtractValue { aggregate, indices } => {
                self.member_at(opcode, aggregate, indices)?
            }
            Op::InsertValue { aggregate, element, indices } => {
                self.inserted(opcode, element, self.member_at(opcode, aggregate, indices)?)?;
                self.resolve(&aggregate.ty)?
            }
            Op::ExtractElement([vector, index]) => self.indexed(opcode, vector, index)?.scalar(),
            Op::InsertElement([vector, element, index]) => {
                let ty = self.indexed(opcode, vector, index)?;
                self.inserted(opcode, element, ty.scalar()).map(|()| ty)?
            }
            Op::ShuffleVector(operands) => self.shuffle(operands)?,
            Op::VaArg { ty: written, .. } | Op::LandingPad { ty: written, .. } => {
                let ty = self.resolve(written)?;
                require!(
                    ty.is_first_class(),
                    OperandType,
                    written.span,
                    "`{}` cannot give {ty}",
                    opcode.word()
                );
                ty
            }
            Op::Call(call) => {
                let ty = self.resolve(&call.ty)?;
                ty.signature().map_or_else(
                    || check_result(ty, call.ty.span),
                    |signature| Ok(signature.result),
                )?
            }
            Op::Br { condition: Some(condition), .. } => {
                self.expect(opcode, condition, "an `i1`", |ty| ty == Ty::BOOL).map(|_| Ty::Void)?
            }
            Op::Switch { value, .. } => {
                self.expect(opcode, value, "an integer", Ty::is_int).map(|_| Ty::Void)?
            }
            Op::IndirectBr { address, .. } => self.address(opcode, address).map(|()| Ty::Void)?,
            Op::CatchSwitch { .. } | Op::Pad { .. } => Ty::Token,
            Op::Unary(_) | Op::Ret(_) | Op::Br { .. } | Op::Unreachable | Op::PadReturn { .. } => {
                Ty::Void
            }
        };
        if operation.flags.contains(Flags::FAST_MATH) && opcode != Opcode::FCmp {
            require!(
                result.holds_floats(),
                OperandType,
                span,
                "fast-math flags need a floating-point result, but this `{}` gives {result}",
                opcode.word()
            );
        }
        Ok(result)
    }

    /// The type of `operand`, which must be of the kind that `fits` tells and `what` names.
    #[inline]
    pub(super) fn expect(
        &self,
        opcode: Opcode,
        operand: &Operand<'_>,
        what: &str,
        fits: impl Fn(Ty<'m>) -> bool,
    ) -> Checked<Ty<'m>> {
        let ty = self.resolve(&operand.ty)?;
        require!(
            fits(ty),
            OperandType,
            operand.ty.span,
            "`{}` needs {what} here, not {ty}",
            opcode.word()
        );
        Ok(ty)
    }

    /// The one type of two operands.
    pub(super) fn common(
        &self,
        opcode: Opcode,
        left: &Operand<'_>,
        right: &Operand<'_>,
    ) -> Checked<Ty<'m>> {
        let (ty, other) = (self.resolve(&left.ty)?, self.resolve(&right.ty)?);
        require!(
            ty == other,
            OperandType,
            right.span,
            "`{}` needs operands of one type, not {ty} and {other}",
            opcode.word()
        );
        Ok(ty)
    }

    fn arithmetic(&self, opcode: Opcode, operand: &Operand<'_>) -> Checked<Ty<'m>> {
        if opcode.is_float_arithmetic() || opcode == Opcode::FCmp {
            self.expect(opcode, operand, "a floating-point type", |ty| ty.scalar().is_float())
        } else {
            self.expect(opcode, operand, "an integer type", |ty| ty.scalar().is_int())
        }
    }

    fn comparison(
        &self,
        opcode: Opcode,
        left: &Operand<'_>,
        right: &Operand<'_>,
    ) -> Checked<Ty<'m>> {
        let is_ordinal = |ty: Ty<'_>| ty.scalar().is_int() || ty.scalar().is_pointer();
        match opcode {
            Opcode::ICmp => self.expect(opcode, left, "an integer or pointer type", is_ordinal)?,
            _ => self.arithmetic(opcode, left)?,
        };
        Ok(self.vector(self.common(opcode, left, right)?.lanes(), Ty::BOOL))
    }

    fn select(&self, [condition, yes, no]: &[Operand<'_>; 3]) -> Checked<Ty<'m>> {
        let ty = self.common(Opcode::Select, yes, no)?;
        require!(ty != Ty::Token, OperandType, yes.span, "`select` cannot give {ty}");
        let chooser = self.resolve(&condition.ty)?;
        let fits = chooser == Ty::BOOL || chooser == self.vector(ty.lanes(), Ty::BOOL);
        require!(fits, OperandType, condition.span, "`select` cannot choose {ty} by {chooser}");
        Ok(ty)
    }

    fn member_at(
        &self,
        opcode: Opcode,
        aggregate: &Operand<'_>,
        indices: &[u32],
    ) -> Checked<Ty<'m>> {
        indices.iter().try_fold(self.resolve(&aggregate.ty)?, |ty, &index| {
            let field = ty.structure().and_then(|(fields, _)| fields.get(index as usize).copied());
            let element = ty.array().filter(|&(length, _)| u64::from(index) < length);
            match field.or(element.map(|(_, element)| element)) {
                Some(member) => Ok(member),
                None => fail!(
                    Index,
                    aggregate.span,
                    "`{}` finds no member {index} in {ty}",
                    opcode.word()
                ),
            }
        })
    }

    fn inserted(&self, opcode: Opcode, element: &Operand<'_>, member: Ty<'m>) -> Checked {
        let ty = self.resolve(&element.ty)?;
        require!(
            ty == member,
            OperandType,
            element.span,
            "`{}` puts {ty} in the place of {member}",
            opcode.word()
        );
        Ok(())
    }

    fn indexed(
        &self,
        opcode: Opcode,
        vector: &Operand<'_>,
        index: &Operand<'_>,
    ) -> Checked<Ty<'m>> {
        self.expect(opcode, index, "an integer", Ty::is_int)?;
        self.expect(opcode, vector, "a vector", |ty| ty.lanes().is_some())
    }

    fn shuffle(&self, [left, right, mask]: &[Operand<'_>; 3]) -> Checked<Ty<'m>> {
        let opcode = Opcode::ShuffleVector;
        self.expect(opcode, left, "a vector", |ty| ty.lanes().is_some())?;
        let ty = self.common(opcode, left, right)?;
        let is_mask = |mask: Ty<'_>| mask.lanes().is_some() && mask.scalar() == Ty::Int(32);
        let mask_type = self.expect(opcode, mask, "a vector of `i32`", is_mask)?;
        require!(
            mask_type.is_scalable() == ty.is_scalable(),
            OperandType,
            mask.span,
            "`shufflevector` cannot shuffle {ty} by {mask_type}"
        );
        let is_known =
            !matches!(mask.value.kind, ValueKind::Local(_)) && !names_global(&mask.value);
        require!(
            is_known,
            OperandType,
            mask.span,
            "the mask of `shufflevector` must be a constant"
        );
        // Of a scalable vector only the first element can be chosen.
        let choices = ty
            .lanes()
            .filter(|lanes| !lanes.scalable)
            .map_or(1, |lanes| 2 * i128::from(lanes.count));
        let elements = match mask.value.kind {
            ValueKind::Aggregate(_, elements) => elements,
            ValueKind::Splat(element) => std::slice::from_ref(element),
            _ => &[],
        };
        for element in elements {
            let index = element.value.integer().map_or(0, |index| index as u32);
            require!(
                i128::from(index) < choices,
                Index,
                element.span,
                "`shufflevector` has only {choices} elements to choose from"
            );
        }
        Ok(self.vector(mask_type.lanes(), ty.scalar()))
    }
}
