//! Instructions that allocate, access or order memory. Each production starts after the flags.

use nom::Parser as _;
use nom::combinator::{cond, not, opt};
use nom::sequence::preceded;

use super::combinator::{after, boxed, named, parenthesized};
use super::input::{Input, Parsed, Production};
use super::opcode::{Flags, Ordering};
use super::operation::{Access, Alloca, Op};
use super::terminal::{Alignment, Text, alignment, keyword, operand_comma, text};
use super::types::{address_space, ty};
use super::value::{operand, operands};

/// `alloca <type> [, <count>] [, align <n>] [, addrspace(<n>)]`
pub(super) fn alloca(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    let count = after((operand_comma(), not("align"), not("addrspace")), boxed(operand));
    let alloca = (ty, count, opt(preceded(",", alignment)), opt(preceded(",", address_space)))
        .map(|(ty, count, align, address_space)| Alloca { ty, count, align, address_space });
    boxed(alloca).map(Op::Alloca).parse(input)
}

/// `load <type>, <pointer> <access>`
pub(super) fn load(flags: Flags, input: Input<'_>) -> Parsed<'_, Op<'_>> {
    (boxed(ty), ",", boxed(operand), access(flags))
        .map(|(ty, _, pointer, access)| Op::Load { ty, pointer, access })
        .parse(input)
}

/// `store <value>, <pointer> <access>`
pub(super) fn store(flags: Flags, input: Input<'_>) -> Parsed<'_, Op<'_>> {
    (boxed(operand), ",", boxed(operand), access(flags))
        .map(|(value, _, pointer, access)| Op::Store { value, pointer, access })
        .parse(input)
}

/// `fence [syncscope("name")] <ordering>`
pub(super) fn fence(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    let access = (scope, ordering).map(|(scope, ordering)| Access {
        align: None,
        scope,
        ordering,
        failure_ordering: None,
    });
    boxed(access).map(Op::Fence).parse(input)
}

/// `cmpxchg <pointer>, <old>, <new> [syncscope("name")] <ordering> <ordering> [, align <n>]`
pub(super) fn cmpxchg(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    let access =
        (scope, ordering, ordering, align).map(|(scope, ordering, failure_ordering, align)| {
            Access { align, scope, ordering, failure_ordering }
        });
    (operands, boxed(access))
        .map(|(operands, access)| Op::CmpXchg { operands, access })
        .parse(input)
}

/// `atomicrmw <operator> <pointer>, <value> <access>`
pub(super) fn atomicrmw(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    (named("an operator", keyword(atomic_operator)), operands, access(Flags::ATOMIC))
        .map(|(operator, operands, access)| Op::AtomicRmw { operator, operands, access })
        .parse(input)
}

fn atomic_operator(word: &[u8]) -> Option<&[u8]> {
    match word {
        b"xchg" | b"add" | b"sub" | b"and" | b"nand" | b"or" | b"xor" | b"max" | b"min"
        | b"umax" | b"umin" | b"fadd" | b"fsub" | b"fmax" | b"fmin" | b"fmaximum" | b"fminimum"
        | b"uinc_wrap" | b"udec_wrap" | b"usub_cond" | b"usub_sat" => Some(word),
        _ => None,
    }
}

/// `[syncscope("name")] <ordering>` if it is atomic, and then `[, align <n>]`.
#[inline]
fn access<'a>(flags: Flags) -> impl Production<'a, &'a Access<'a>> {
    let atomic = cond(flags.contains(Flags::ATOMIC), (scope, ordering));
    boxed((atomic.map(Option::unwrap_or_default), align).map(|((scope, ordering), align)| Access {
        align,
        scope,
        ordering,
        failure_ordering: None,
    }))
}

fn scope(input: Input<'_>) -> Parsed<'_, Option<&Text<'_>>> {
    after("syncscope", parenthesized(boxed(text))).parse(input)
}

/// An ordering that must be there, in the form that [`Access`] holds.
fn ordering(input: Input<'_>) -> Parsed<'_, Option<Ordering>> {
    named("an ordering", keyword(Ordering::from_word)).map(Some).parse(input)
}

#[inline]
fn align(input: Input<'_>) -> Parsed<'_, Option<Alignment>> {
    after(operand_comma(), named("`align` or an attachment", alignment)).parse(input)
}
