//! Inline assembly: its constraints must describe the call.

use irstream_grammar::full::{Argument, Call, InlineAsm, ValueKind};
use irstream_grammar::name::decimal;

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

/// The role of `constraint`, if it is well formed. `is_free` has, for each constraint before it,
/// whether that is an output that no input is tied to.
fn role(constraint: &[u8], is_free: &mut Vec<bool>) -> Option<Role> {
    let (prefix, codes) =
        constraint.split_at(usize::from(matches!(constraint, [b'~' | b'!' | b'=', ..])));
    let (is_indirect, codes) = codes.strip_prefix(b"*").map_or((false, codes), |rest| (true, rest));
    let (modifiers, codes) =
        codes.split_at(codes.iter().take_while(|one| b"&%".contains(one)).count());
    let role = match (prefix, modifiers, codes) {
        (_, _, [] | [b'#' | b'*', ..]) => return None,
        (b"~", [], [b'{', ..]) if !is_indirect => Role::Clobber,
        (b"!", [] | b"%", _) => Role::Label,
        (b"=", [] | b"&" | b"%" | b"&%" | b"%&", _) if !is_indirect => Role::Output,
        (b"=", [] | b"&" | b"%" | b"&%" | b"%&", _) | (b"", [] | b"%", _) => {
            Role::Argument { is_indirect }
        }
        _ => return None,
    };
    if let Some(tied) = decimal(codes) {
        let output = is_free.get_mut(tied as usize).filter(|_| prefix.is_empty())?;
        std::mem::take(output).then_some(())?;
    }
    is_free.push(prefix == b"=");
    let last = |brace| codes.iter().rposition(|&byte| byte == brace);
    (last(b'{') <= last(b'}')).then_some(role)
}

pub(super) fn check(
    call: &Call<'_>,
    asm: &InlineAsm<'_>,
    signature: Signature<'_>,
    is_callbr: bool,
) -> Checked {
    let (text, span) = (asm.constraints.bytes(), asm.constraints.span);
    let constraints = text.split(|&byte| byte == b',').filter(|_| !text.is_empty());
    let mut is_free = Vec::new();
    let Some(roles) = constraints.map(|one| role(one, &mut is_free)).collect::<Option<Vec<_>>>()
    else {
        fail!(InlineAsm, span, "these constraints are malformed")
    };
    let count = |role| roles.iter().filter(|&&one| one == role).count();
    let rank = |constraint: &[u8]| match constraint {
        [b'=', ..] => 0,
        [b'~', ..] => 2,
        _ => 1,
    };
    require!(
        text.split(|&byte| byte == b',').map(rank).is_sorted(),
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
