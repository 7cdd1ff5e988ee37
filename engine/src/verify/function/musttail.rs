//! Calls that must reuse their caller's frame.

use irstream_grammar::full::{
    Attribute, AttributeKind, AttributeValue, Call, Instruction, Op, Opcode, ValueKind,
};

use super::checker::{Checker, has, is_result};
use crate::ir::convention;
use crate::ir::fault::{Checked, fail, require};
use crate::ir::symbol::is_reserved;
use crate::ir::types::{Signature, Ty};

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

/// One of those attributes, with its type or its number.
type Passing<'a, 'm> = (&'a [u8], Option<Ty<'m>>, u64);

fn passing(attributes: &[Attribute<'_>]) -> [bool; PASSING.len()] {
    PASSING.map(|word| has(attributes, word))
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
        let is_assembly = matches!(call.callee.kind, ValueKind::InlineAsm(_));
        require!(!is_assembly, MustTail, span, "`musttail` cannot call inline assembly");
        let words =
            [head.convention, call.convention].map(|one| convention::word(self.cx.text, one));
        require!(
            !convention::differ(words[0], words[1]),
            MustTail,
            span,
            "a `musttail` call must have its caller's calling convention"
        );
        self.check_returned(instruction)?;

        let parameters = head.parameters.iter().map(|one| (one.span, passing(one.attributes)));
        let arguments = call.arguments.iter().map(|one| (one.span, passing(one.attributes)));
        if matches!(words[1], "tailcc" | "swifttailcc") {
            for (span, has) in parameters.chain(arguments) {
                if let Some(index) = has[..5].iter().position(|&has| has) {
                    fail!(
                        MustTail,
                        span,
                        "`{}` cannot be used with `musttail` and `{}`",
                        PASSING[index],
                        words[1]
                    );
                }
            }
            require!(
                !caller.variadic,
                MustTail,
                span,
                "a `musttail` call that is `{}` cannot be variadic",
                words[1]
            );
            return Ok(());
        }
        require!(
            caller.parameters == callee.parameters || call.direct_callee().is_some_and(is_reserved),
            MustTail,
            span,
            "`musttail` cannot call {callee} from {caller}"
        );
        for (index, parameter) in head.parameters.iter().enumerate() {
            let argument = call.arguments.get(index);
            require!(
                self.layout(parameter.attributes)?
                    == self.layout(argument.map_or(&[], |one| one.attributes))?,
                MustTail,
                argument.map_or(span, |one| one.span),
                "`musttail` must pass this argument as its caller takes it"
            );
        }
        Ok(())
    }

    /// The attributes that say how an argument is passed.
    fn layout<'a>(&self, attributes: &[Attribute<'a>]) -> Checked<Vec<Passing<'a, '_>>> {
        let is_copied = has(attributes, "byval") || has(attributes, "byref");
        let matters = |one: &&Attribute<'_>| {
            PASSING.iter().any(|word| one.is(word)) || (is_copied && one.is("align"))
        };
        let mut layout = Vec::new();
        for attribute in attributes.iter().filter(matters) {
            layout.push(match attribute.kind {
                AttributeKind::Keyword(word, AttributeValue::Type(ty)) => {
                    (word, Some(self.cx.types.resolve(ty)?), 0)
                }
                AttributeKind::Keyword(word, AttributeValue::Integer(number)) => {
                    (word, None, number)
                }
                _ => (attribute.keyword().unwrap_or_default(), None, 0),
            });
        }
        layout.sort_by_key(|one| one.0);
        layout.dedup();
        Ok(layout)
    }

    /// Only a `ret` of the result may follow, with at most a `bitcast` between.
    fn check_returned(&self, call: &Instruction<'b>) -> Checked {
        let mut after = self.after(call).peekable();
        let cast = after.next_if(|next| {
            next.operation.opcode == Opcode::BitCast
                && matches!(next.operation.op, Op::Cast { value, .. } if is_result(&value.value, call))
        });
        let returns = match after.next().map(|next| next.operation.op) {
            Some(Op::Ret(Some(value))) => {
                is_result(&value.value, cast.unwrap_or(call))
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
