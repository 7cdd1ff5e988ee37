//! What may be done with the tokens of statepoints, of `preallocated` calls and of pads.

use foldhash::HashSet;
use irstream_grammar::Span;
use irstream_grammar::full::{Call, Instruction, Op, Opcode, Value};

use super::checker::{Checker, bundle, is_result};
use crate::ir::fault::{Checked, fail, require};

impl<'b> Checker<'b, '_> {
    pub(super) fn check_token_uses(&self) {
        let mut consumed = HashSet::default();
        for user in self.body.instructions() {
            user.operation.for_each_value(|value, _| {
                self.cx.report.take(self.check_token_use(user, value, &mut consumed));
            });
        }
    }

    /// `consumed` has each `llvm.call.preallocated.setup` whose call has been seen.
    fn check_token_use(
        &self,
        user: &Instruction<'b>,
        value: &Value<'b>,
        consumed: &mut HashSet<Span>,
    ) -> Checked {
        use Opcode::*;
        let Some(source) = self.locals.instruction(value)? else { return Ok(()) };
        let is_any = |stems: [&str; 2]| stems.iter().any(|stem| self.call_of(user, stem).is_some());
        if matches!(source.operation.opcode, CatchPad | CleanupPad) {
            let opcode = user.operation.opcode;
            require!(
                matches!(
                    opcode,
                    Call | Invoke | CatchRet | CleanupRet | CatchSwitch | CleanupPad | CatchPad
                ),
                ExceptionPad,
                value.span,
                "`{}` cannot use a pad",
                opcode.word()
            );
        } else if self.call_of(source, "experimental.gc.statepoint").is_some() {
            require!(
                is_any(["experimental.gc.result", "experimental.gc.relocate"]),
                Intrinsic,
                value.span,
                "only `gc.result` and `gc.relocate` can use a statepoint"
            );
        } else if let Some(setup) = self.call_of(source, "call.preallocated.setup")
            && !is_any(["call.preallocated.arg", "call.preallocated.teardown"])
        {
            let is_own = |call| matches!(bundle(call, "preallocated"), Some([one]) if is_result(&one.value, source));
            let call = match user.operation.op {
                Op::Call(call) if is_own(call) => call,
                _ => fail!(Intrinsic, value.span, "this token belongs in a `preallocated` bundle"),
            };
            let is_first = consumed.insert(source.span);
            require!(
                is_first,
                Intrinsic,
                value.span,
                "only one call can use what was preallocated"
            );
            self.check_preallocated_count(setup, call)?;
        }
        Ok(())
    }

    fn check_preallocated_count(&self, setup: &Call<'_>, call: &Call<'_>) -> Checked {
        let Some(count) = setup.arguments[0].operand.value.integer() else { return Ok(()) };
        let indices = 0..call.arguments.len();
        let passed = indices.filter(|&index| self.passes(call, index, "preallocated")).count();
        require!(
            passed > 0 && passed as i128 == count,
            Intrinsic,
            call.argument_list,
            "this call has {passed} `preallocated` arguments, and needs the {count} of its setup, \
             which must be one or more"
        );
        Ok(())
    }
}
