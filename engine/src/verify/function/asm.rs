//! Inline assembly: its constraints must describe the call.

use irstream_grammar::full::{Argument, Call, InlineAsm, ValueKind};

use crate::ir::fault::{Checked, fail, require};
use crate::ir::types::{Signature, Ty};

/// What one constraint stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Output,
    /// An input, or an output through a pointer: either takes an argument.
    Argument {
        is_indirect: bool,
    },
    Label,
    Clobber,
}

fn role(constraint: &[u8]) -> Option<Role> {
    let (role, codes) = match constraint {
        [b'~', codes @ ..] if codes.starts_with(b"{") => (Role::Clobber, codes),
        [b'~', ..] => return None,
        [b'!', codes @ ..] => (Role::Label, codes),
        [b'=', b'*', codes @ ..] | [b'*', codes @ ..] => {
            (Role::Argument { is_indirect: true }, codes)
        }
        [b'=', codes @ ..] => (Role::Output, codes),
        codes => (Role::Argument { is_indirect: false }, codes),
    };
    let is_closed = codes.iter().rposition(|&byte| byte == b'{')
        <= codes.iter().rposition(|&byte| byte == b'}');
    (is_closed && !matches!(codes, [] | b"&" | b"%")).then_some(role)
}

pub(super) fn check(
    call: &Call<'_>,
    asm: &InlineAsm<'_>,
    signature: Signature<'_>,
    is_callbr: bool,
) -> Checked {
    let (text, span) = (asm.constraints.bytes(), asm.constraints.span);
    let constraints = text.split(|&byte| byte == b',').filter(|_| !text.is_empty());
    let Some(roles) = constraints.map(role).collect::<Option<Vec<_>>>() else {
        fail!(InlineAsm, span, "these constraints are malformed")
    };
    let count = |role| roles.iter().filter(|&&one| one == role).count();
    let rank = |role: &Role| match role {
        Role::Output => Some(0),
        Role::Argument { is_indirect: true } => None,
        Role::Argument { .. } | Role::Label => Some(1),
        Role::Clobber => Some(2),
    };
    require!(
        roles.iter().filter_map(rank).is_sorted(),
        InlineAsm,
        span,
        "constraints go in the order: outputs, inputs, clobbers"
    );
    require!(!signature.variadic, InlineAsm, call.ty.span, "inline assembly cannot be variadic");

    let (outputs, result) = (count(Role::Output), signature.result);
    let fits = match (outputs, result.structure()) {
        (0, _) => result == Ty::Void,
        (1, fields) => fields.is_none(),
        (_, fields) => fields.is_some_and(|(fields, _)| fields.len() == outputs),
    };
    require!(
        fits,
        InlineAsm,
        span,
        "the number of outputs, {outputs}, does not suit the result {result}"
    );

    let inputs = roles.iter().filter(|role| matches!(role, Role::Argument { .. }));
    let (needed, given) = (inputs.clone().count(), call.arguments.len());
    require!(
        needed == given,
        InlineAsm,
        span,
        "the number of inputs, {needed}, is not the number of arguments, {given}"
    );
    for (&role, argument) in inputs.zip(call.arguments) {
        let has_type = argument.attributes.iter().any(|attribute| attribute.is("elementtype"));
        require!(
            has_type == (role == Role::Argument { is_indirect: true }),
            InlineAsm,
            argument.span,
            "an argument has `elementtype` exactly if its constraint has `*`"
        );
    }

    let (labels, targets) =
        (count(Role::Label), if is_callbr { call.targets.len() - 1 } else { 0 });
    // LLVM 14 passed a `blockaddress` for each target instead.
    let is_address =
        |one: &Argument<'_>| matches!(one.operand.value.kind, ValueKind::BlockAddress(..));
    require!(
        labels == targets || (labels == 0 && call.arguments.iter().any(is_address)),
        InlineAsm,
        span,
        "the number of labels, {labels}, is not the number of indirect targets, {targets}"
    );
    require!(!(is_callbr && asm.unwinds), InlineAsm, call.callee.span, "`callbr` cannot unwind");
    Ok(())
}
