//! Calls that must reuse their caller's frame.

use irstream_grammar::full::{
    Attribute, Call, Convention, Instruction, LocalId, Op, Opcode, Operand, ValueKind,
};

use super::Checker;
use crate::ir::debug_call::is_debug_call;
use crate::ir::fault::{Checked, fail, require};
use crate::ir::symbol::is_reserved;
use crate::ir::types::Signature;

/// What changes how an argument is passed. The tail conventions forbid the first five.
const PASSING: [&str; 10] = [
    "inalloca",
    "inreg",
    "swifterror",
    "preallocated",
    "byref",
    "sret",
    "byval",
    "alignstack",
    "swiftself",
    "swiftasync",
];

fn passing(attributes: &[Attribute<'_>]) -> [bool; PASSING.len()] {
    PASSING.map(|word| attributes.iter().any(|attribute| attribute.is(word)))
}

fn word(convention: Option<Convention<'_>>) -> &[u8] {
    convention.map_or(b"ccc", |convention| convention.word)
}

impl<'b> Checker<'b, '_> {
    pub(super) fn check_musttail(
        &self,
        instruction: &Instruction<'b>,
        call: &Call<'b>,
        callee: Signature<'_>,
    ) -> Checked {
        let (head, span) = (self.head, instruction.span);
        let written = head.parameters.iter().map(|parameter| &parameter.ty);
        let caller = self.cx.types.signature(&head.result, written, head.variadic)?;
        require!(
            call.forwards_varargs || !caller.variadic,
            MustTail,
            call.argument_list,
            "a `musttail` call in a variadic function must pass `...`"
        );
        require!(
            (caller.result, caller.variadic) == (callee.result, callee.variadic),
            MustTail,
            span,
            "`musttail` cannot call {callee} from {caller}"
        );
        let words = [word(head.convention), word(call.convention)];
        let is_numbered = |word: &[u8]| word.starts_with(b"cc") && word != b"ccc";
        require!(
            words[0] == words[1] || words.into_iter().any(is_numbered),
            MustTail,
            span,
            "a `musttail` call must have its caller's calling convention"
        );
        self.check_returned(instruction)?;

        let parameters = head.parameters.iter().map(|one| (one.span, passing(one.attributes)));
        let arguments = call.arguments.iter().map(|one| (one.span, passing(one.attributes)));
        if matches!(words[1], b"tailcc" | b"swifttailcc") {
            for (span, has) in parameters.chain(arguments) {
                if let Some(index) = has[..5].iter().position(|&has| has) {
                    fail!(
                        MustTail,
                        span,
                        "`{}` cannot be used with `musttail` and `{}`",
                        PASSING[index],
                        words[1].escape_ascii()
                    );
                }
            }
            require!(
                !caller.variadic,
                MustTail,
                span,
                "a `musttail` call that is `{}` cannot be variadic",
                words[1].escape_ascii()
            );
        } else if !call.direct_callee().is_some_and(is_reserved) {
            require!(
                caller.parameters == callee.parameters,
                MustTail,
                span,
                "`musttail` cannot call {callee} from {caller}"
            );
            for ((_, own), (span, passed)) in parameters.zip(arguments) {
                require!(
                    own == passed,
                    MustTail,
                    span,
                    "`musttail` must pass this argument as its caller takes it"
                );
            }
        }
        Ok(())
    }

    /// Only a `ret` of the result may follow, with at most a `bitcast` between.
    fn check_returned(&self, call: &Instruction<'b>) -> Checked {
        let blocks = self.body.blocks;
        let block =
            blocks[blocks.partition_point(|block| block.span.start() <= call.span.start()) - 1];
        let after =
            &block.instructions[block.instructions.partition_point(|one| one.span <= call.span)..];
        let is_result = |operand: &Operand<'b>, of: &Instruction<'b>| match operand.value.kind {
            ValueKind::Local(name) => Some(LocalId::from(name)) == of.id,
            _ => false,
        };
        // Calls of the debug intrinsics are records to LLVM, not instructions.
        let mut after = after.iter().filter(|one| !is_debug_call(one)).peekable();
        let cast = after.next_if(|next| {
            next.operation.opcode == Opcode::BitCast
                && matches!(next.operation.op, Op::Cast { value, .. } if is_result(value, call))
        });
        let returns = match after.next().map(|next| next.operation.op) {
            Some(Op::Ret(Some(value))) => {
                is_result(value, cast.unwrap_or(call))
                    || matches!(value.value.kind, ValueKind::Undef | ValueKind::Poison)
            }
            next => matches!(next, Some(Op::Ret(None)) | None),
        };
        require!(
            returns,
            MustTail,
            call.span,
            "a `musttail` call must be followed by a `ret` of its result"
        );
        Ok(())
    }
}
