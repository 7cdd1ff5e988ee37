//! Exception handling: pads, and the edges that unwind to them.

use irstream_grammar::full::{
    Clause, Flags, Ident, Instruction, Op, Opcode, Type, Value, ValueKind,
};

use super::checker::Checker;
use crate::ir::fault::{Checked, Fault, require};
use crate::ir::rule::Rule;

impl<'b> Checker<'b, '_> {
    pub(super) fn check_pads(&self) {
        let report = &self.cx.report;
        if !self
            .body
            .instructions()
            .any(|one| handles_exceptions(one) || one.operation.opcode == Opcode::Invoke)
        {
            return;
        }
        // Looked up once, since many edges may lead to a block with many phis.
        let leaders =
            Vec::from_iter((0..self.body.blocks.len() as u32).map(|one| self.leader(one)));
        let mut exception = None;
        for (block, index) in self.body.blocks.iter().zip(0..) {
            for instruction in block.instructions {
                if instruction.operation.opcode.is_pad() {
                    let leads = leaders[index].is_some_and(|first| first.span == instruction.span);
                    report.take(check_position(instruction, leads, index == 0));
                }
                if handles_exceptions(instruction) {
                    report.take(self.check_personality(instruction));
                    report.take(self.check_operands(instruction, &mut exception));
                }
            }
            let Some(terminator) = block.terminator() else { continue };
            terminator.operation.for_each_successor(|label| {
                report.take(self.check_edge(terminator, label, &leaders));
            });
        }
    }

    fn check_personality(&self, instruction: &Instruction<'_>) -> Checked {
        if self.head.personality.is_none() {
            self.cx.report.once(Rule::ExceptionPad, self.locals.scope, "personality")?;
            let opcode = instruction.operation.opcode.word();
            let message = format!("`{opcode}` needs a function with a `personality`");
            return Err(Rule::ExceptionPad.at(instruction.span, message).into());
        }
        Ok(())
    }

    /// `exception` is the type of the first `landingpad` or `resume`.
    fn check_operands(
        &self,
        instruction: &'b Instruction<'b>,
        exception: &mut Option<&'b Type<'b>>,
    ) -> Checked {
        use Opcode::*;
        let operation = &instruction.operation;
        match (operation.opcode, operation.op) {
            (_, Op::LandingPad { ty, clauses }) => {
                let catches = operation.flags.contains(Flags::CLEANUP) || !clauses.is_empty();
                require!(
                    catches,
                    ExceptionPad,
                    instruction.span,
                    "a `landingpad` needs `cleanup` or a clause"
                );
                clauses.iter().try_for_each(|clause| self.check_clause(clause))?;
                self.check_exception(ty, exception.get_or_insert(ty))
            }
            (_, Op::Unary(thrown)) => {
                self.check_exception(&thrown.ty, exception.get_or_insert(&thrown.ty))
            }
            (CatchPad, Op::Pad { parent, .. }) => self.check_parent(parent, &[CatchSwitch]),
            (CatchRet, Op::PadReturn { pad, .. }) => self.check_parent(pad, &[CatchPad]),
            (_, Op::PadReturn { pad, .. }) => self.check_parent(pad, &[CleanupPad]),
            (_, Op::CatchSwitch { handlers: [], .. }) => Err(Rule::ExceptionPad
                .at(instruction.span, "a `catchswitch` needs a handler")
                .into()),
            (_, Op::Pad { parent, .. } | Op::CatchSwitch { parent, .. })
                if !matches!(parent.kind, ValueKind::None) =>
            {
                self.check_parent(parent, &[CatchPad, CleanupPad])
            }
            _ => Ok(()),
        }
    }

    fn check_clause(&self, Clause { is_filter, value }: &Clause<'_>) -> Checked {
        let (ty, span) = (self.cx.types.resolve(&value.ty)?, value.span);
        require!(
            !matches!(value.value.kind, ValueKind::Local(_)),
            ExceptionPad,
            span,
            "a clause must be a constant"
        );
        match is_filter {
            true => require!(
                ty.array().is_some_and(|(length, element)| match value.value.kind {
                    // LLVM keeps an array of plain numbers in a form that a filter cannot have.
                    ValueKind::Aggregate(..) => length == 0 || element.bits().is_none(),
                    kind => matches!(kind, ValueKind::Zero),
                }),
                ExceptionPad,
                span,
                "`filter` needs an array of pointers"
            ),
            false => {
                require!(ty.is_pointer(), ExceptionPad, span, "`catch` needs a pointer, not {ty}")
            }
        }
        Ok(())
    }

    fn check_exception(&self, written: &Type<'_>, first: &Type<'_>) -> Checked {
        let (ty, expected) = (self.cx.types.resolve(written)?, self.cx.types.resolve(first)?);
        if ty == expected {
            return Ok(());
        }
        let message = format!("this function's exceptions have type {expected}, not {ty}");
        self.cx.report.once(Rule::ExceptionPad, self.locals.scope, &message)?;
        Err(Rule::ExceptionPad
            .at(written.span, message)
            .note(first.span, "first given here")
            .into())
    }

    fn check_parent(&self, parent: &Value<'b>, allowed: &[Opcode]) -> Checked {
        let opcode = self.locals.instruction(parent)?.map(|pad| pad.operation.opcode);
        let names = || allowed.iter().map(|one| one.word()).collect::<Vec<_>>().join("` or a `");
        require!(
            opcode.is_some_and(|opcode| allowed.contains(&opcode)),
            ExceptionPad,
            parent.span,
            "this must be a `{}`",
            names()
        );
        Ok(())
    }

    /// Only an edge that unwinds may reach a pad, and it must reach the right kind.
    fn check_edge(
        &self,
        from: &Instruction<'b>,
        label: &Ident<'b>,
        leaders: &[Option<&'b Instruction<'b>>],
    ) -> Checked {
        use Opcode::*;
        let to = self.locals.block(*label)? as usize;
        let leader = leaders[to].ok_or(Fault::Known)?;
        let is_label =
            |target: Option<&Ident<'_>>| target.is_some_and(|one| one.span == label.span);
        let (allowed, what): (&[_], _) = match (from.operation.opcode, from.operation.op) {
            (Invoke, Op::Call(call)) if is_label(call.targets.last()) => (
                &[LandingPad, CatchSwitch, CleanupPad],
                "`landingpad`, `catchswitch` or `cleanuppad`",
            ),
            (_, Op::CatchSwitch { unwind, .. }) if !is_label(unwind) => (&[CatchPad], "`catchpad`"),
            (CatchSwitch | CleanupRet, _) => {
                (&[CatchSwitch, CleanupPad], "`catchswitch` or `cleanuppad`")
            }
            _ => (&[], ""),
        };
        let (opcode, name) = (leader.operation.opcode, label.name);
        if allowed.is_empty() {
            require!(
                !opcode.is_pad(),
                ExceptionPad,
                label.span,
                "`%{name}` starts with `{}`, so only unwinding may reach it",
                opcode.word()
            );
        } else if !allowed.contains(&opcode) {
            self.cx.report.once(Rule::ExceptionPad, self.locals.scope, to)?;
            // A pad that stands too late, or could not be read, has its own message.
            let is_late_pad =
                |one: &Instruction<'_>| one.operation.opcode.is_pad() && one.span != leader.span;
            let is_explained = self.body.blocks[to].instructions.iter().any(is_late_pad);
            require!(
                is_explained || !self.body.errors.is_empty(),
                ExceptionPad,
                label.span,
                "an exception unwinds to `%{name}`, so it must start with {what}"
            );
        } else if let Op::Pad { parent, .. } = leader.operation.op
            && opcode == CatchPad
        {
            let is_own =
                self.locals.instruction(parent)?.is_none_or(|owner| owner.span == from.span);
            require!(
                is_own,
                ExceptionPad,
                label.span,
                "`%{name}` is a handler of another `catchswitch`"
            );
        }
        Ok(())
    }
}

fn handles_exceptions(instruction: &Instruction<'_>) -> bool {
    let opcode = instruction.operation.opcode;
    opcode.is_pad() || matches!(opcode, Opcode::Resume | Opcode::CatchRet | Opcode::CleanupRet)
}

fn check_position(pad: &Instruction<'_>, leads: bool, is_in_entry: bool) -> Checked {
    let opcode = pad.operation.opcode.word();
    require!(!is_in_entry, ExceptionPad, pad.span, "`{opcode}` cannot be in the entry block");
    require!(leads, ExceptionPad, pad.span, "only phis may come before `{opcode}` in its block");
    Ok(())
}
