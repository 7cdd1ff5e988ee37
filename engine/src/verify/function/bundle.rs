//! The operand bundles that LLVM gives a meaning.

use irstream_grammar::full::{Bundle, Call, Op, Operand, Value, ValueKind};

use super::checker::Checker;
use crate::ir::fault::{Checked, require};
use crate::ir::types::Ty;

pub(super) const ATTACHED_CALL: &str = "clang.arc.attachedcall";

/// A call has at most one of each.
const KNOWN: [&str; 10] = [
    "deopt",
    "gc-transition",
    "gc-live",
    "funclet",
    "cfguardtarget",
    "ptrauth",
    "kcfi",
    "preallocated",
    "convergencectrl",
    ATTACHED_CALL,
];

impl<'b> Checker<'b, '_> {
    pub(super) fn check_bundles(&self, call: &'b Call<'b>) -> Checked {
        let mut seen = [false; KNOWN.len()];
        for bundle in call.bundles {
            let Some(index) = KNOWN.iter().position(|tag| tag.as_bytes() == bundle.tag.escaped)
            else {
                continue;
            };
            let tag = KNOWN[index];
            require!(
                !std::mem::replace(&mut seen[index], true),
                Bundle,
                bundle.span,
                "a call can have only one `{tag}` bundle"
            );
            require!(
                tag != "ptrauth" || call.direct_callee().is_none(),
                Bundle,
                bundle.span,
                "a direct call cannot have a `{tag}` bundle"
            );
            self.check_bundle(tag, call, bundle)?;
        }
        Ok(())
    }

    fn check_bundle(&self, tag: &str, call: &Call<'_>, bundle: &'b Bundle<'b>) -> Checked {
        let operands = bundle.operands;
        let types = operands.iter().map(|operand| self.cx.types.resolve(&operand.ty));
        let types = types.collect::<Checked<Vec<_>>>()?;
        let starts_with_number = || operands[0].value.integer().is_some();
        let source = || match operands {
            [only] => self.locals.instruction(&only.value),
            _ => Ok(None),
        };
        let (fits, what) = match tag {
            "cfguardtarget" => (types.len() == 1, "one operand"),
            "preallocated" => (
                source()?.and_then(|one| self.call_of(one, "call.preallocated.setup")).is_some(),
                "the result of `llvm.call.preallocated.setup`",
            ),
            "convergencectrl" => (
                source()?.and_then(|one| self.control(one)).is_some(),
                "the token of one convergence intrinsic",
            ),
            "kcfi" => (types == [Ty::Int(32)] && starts_with_number(), "one `i32` number"),
            "ptrauth" => (
                types == [Ty::Int(32), Ty::Int(64)] && starts_with_number(),
                "an `i32` number and an `i64`",
            ),
            "funclet" => (
                source()?.is_some_and(|pad| matches!(pad.operation.op, Op::Pad { .. })),
                "one `catchpad` or `cleanuppad`",
            ),
            ATTACHED_CALL => return self.check_attached_call(call, bundle),
            _ => return Ok(()),
        };
        require!(fits, Bundle, bundle.span, "a `{tag}` bundle takes {what}");
        Ok(())
    }

    fn check_attached_call(&self, call: &Call<'_>, bundle: &Bundle<'_>) -> Checked {
        let result = self.cx.types.resolve(call.result_type())?;
        require!(
            result.is_pointer() || (result == Ty::Void && self.has(call, "noreturn")),
            Bundle,
            bundle.span,
            "a call with a `{ATTACHED_CALL}` bundle must give a pointer, or never return"
        );
        let name = match bundle.operands {
            [Operand { value: Value { kind: ValueKind::Global(name), .. }, .. }] => name.bytes(),
            _ => Default::default(),
        };
        let action = name.strip_prefix(b"llvm.objc.").or(name.strip_prefix(b"objc_"));
        let action = action.and_then(|action| action.strip_suffix(b"AutoreleasedReturnValue"));
        require!(
            matches!(action, Some(b"retain" | b"claim" | b"unsafeClaim")),
            Bundle,
            bundle.span,
            "a `{ATTACHED_CALL}` bundle takes the function that retains or claims the result"
        );
        Ok(())
    }
}
