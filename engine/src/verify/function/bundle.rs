//! The operand bundles that LLVM gives a meaning.

use irstream_grammar::full::{Bundle, Call, Opcode};

use super::Checker;
use crate::ir::fault::{Checked, require};
use crate::ir::types::Ty;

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
    "clang.arc.attachedcall",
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
            self.check_bundle(tag, bundle)?;
        }
        Ok(())
    }

    fn check_bundle(&self, tag: &str, bundle: &'b Bundle<'b>) -> Checked {
        let operands = bundle.operands;
        let types = operands.iter().map(|operand| self.cx.types.resolve(&operand.ty));
        let types = types.collect::<Checked<Vec<_>>>()?;
        let starts_with_number = || operands[0].value.integer().is_some();
        let (fits, what) = match tag {
            "cfguardtarget" => (types.len() == 1, "one operand"),
            "preallocated" | "convergencectrl" => (types == [Ty::Token], "one token"),
            "kcfi" => (types == [Ty::Int(32)] && starts_with_number(), "one `i32` number"),
            "ptrauth" => (
                types == [Ty::Int(32), Ty::Int(64)] && starts_with_number(),
                "an `i32` number and an `i64`",
            ),
            "funclet" => {
                let pad = match operands {
                    [pad] => self.locals.instruction(&pad.value)?.map(|pad| pad.operation.opcode),
                    _ => None,
                };
                (
                    matches!(pad, Some(Opcode::CatchPad | Opcode::CleanupPad)),
                    "one `catchpad` or `cleanuppad`",
                )
            }
            _ => return Ok(()),
        };
        require!(fits, Bundle, bundle.span, "a `{tag}` bundle takes {what}");
        Ok(())
    }
}
