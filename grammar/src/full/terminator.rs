//! Terminators, and the pads that exceptions unwind to. Each production starts after the opcode.

use nom::Parser as _;
use nom::combinator::{cut, not, opt};
use nom::sequence::{delimited, preceded};

use super::combinator::{boxed, either, list, repeated};
use super::input::{Input, Parsed};
use super::opcode::Flags;
use super::operation::{Case, Clause, Op};
use super::terminal::{Ident, label};
use super::types::{TypeKind, ty};
use super::value::{operand, operand_of, value};

/// `ret void` or `ret <operand>`
pub(super) fn ret(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    match ty(input)? {
        (rest, ty) if matches!(ty.kind, TypeKind::Void) => Ok((rest, Op::Ret(None))),
        (rest, ty) => boxed(|input| operand_of(&ty, input)).map(Some).map(Op::Ret).parse(rest),
    }
}

/// `br label <target>` or `br <condition>, label <true>, label <false>`
pub(super) fn br(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    let one = boxed(label.map(|target| [target]));
    let two = boxed((label, ",", label).map(|(yes, _, no)| [yes, no]));
    let unconditional = one.map(|targets| Op::Br { condition: None, targets });
    let conditional = (boxed(operand).map(Some), ",", two)
        .map(|(condition, _, targets)| Op::Br { condition, targets });
    either("label", unconditional, conditional).parse(input)
}

/// `switch <operand>, label <default> [ (<constant>, label <target>)* ]`
pub(super) fn switch(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    let case = (operand, ",", label).map(|(value, _, target)| Case { value, target });
    let cases = delimited("[", repeated(preceded(not("]"), cut(case))), "]");
    (boxed(operand), ",", boxed(label), cases)
        .map(|(value, _, default, cases)| Op::Switch { value, default, cases })
        .parse(input)
}

/// `indirectbr <address>, [ label <target>, ... ]`
pub(super) fn indirectbr(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    (boxed(operand), ",", list("[", label, "]"))
        .map(|(address, _, targets)| Op::IndirectBr { address, targets })
        .parse(input)
}

/// `catchswitch within <parent> [ label <handler>, ... ] <unwind>`
pub(super) fn catchswitch(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    ("within", boxed(value), list("[", label, "]"), unwind)
        .map(|(_, parent, handlers, unwind)| Op::CatchSwitch { parent, handlers, unwind })
        .parse(input)
}

/// `catchret from <pad> to label <target>`
pub(super) fn catchret(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    ("from", boxed(value), "to", boxed(label).map(Some))
        .map(|(_, pad, _, target)| Op::PadReturn { pad, target })
        .parse(input)
}

/// `cleanupret from <pad> <unwind>`
pub(super) fn cleanupret(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    ("from", boxed(value), unwind)
        .map(|(_, pad, target)| Op::PadReturn { pad, target })
        .parse(input)
}

/// `unwind to caller` or `unwind label <target>`
fn unwind(input: Input<'_>) -> Parsed<'_, Option<&Ident<'_>>> {
    preceded("unwind", either("to", ("to", "caller").map(|_| None), boxed(label).map(Some)))
        .parse(input)
}

/// `catchpad within <parent> [ <operand>, ... ]`, and `cleanuppad`.
pub(super) fn pad(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    ("within", boxed(value), list("[", operand, "]"))
        .map(|(_, parent, arguments)| Op::Pad { parent, arguments })
        .parse(input)
}

/// `landingpad <type> [cleanup] (catch <operand> | filter <operand>)*`
pub(super) fn landingpad<'a>(flags: &mut Flags, input: Input<'a>) -> Parsed<'a, Op<'a>> {
    let cleanup = opt("cleanup".map(|()| *flags = Flags::CLEANUP));
    let is_filter = "catch".map(|()| false).or("filter".map(|()| true));
    let clause = (is_filter, cut(operand)).map(|(is_filter, value)| Clause { is_filter, value });
    (boxed(ty), cleanup, repeated(clause))
        .map(|(ty, _, clauses)| Op::LandingPad { ty, clauses })
        .parse(input)
}
