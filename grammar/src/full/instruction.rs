//! Instructions by opcode, and the operations that may also be constant expressions.

use nom::Parser as _;
use nom::combinator::{cond, cut, opt};
use nom::sequence::{delimited, preceded, separated_pair, terminated};

use super::call::{Tail, call};
use super::combinator::{after, boxed, named, parenthesized, repeated, separated, spanned, when};
use super::input::{Input, Parsed, Production};
use super::opcode::{Flags, Opcode};
use super::operation::{Incoming, Op, Operation};
use super::terminal::{balanced, indices, keyword, local, operand_comma};
use super::types::ty;
use super::value::{Operand, operand, operands, value};
use super::{memory, terminator};

/// An instruction from its opcode up to its attachments.
pub(super) fn operation(input: Input<'_>) -> Parsed<'_, Operation<'_>> {
    let (rest, (tail, opcode)) = mnemonic(input)?;
    let (input, mut flags) = opcode.flags(rest);
    let (rest, op) = match opcode {
        Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
            call(opcode, tail, input).map(|(rest, call)| (rest, Op::Call(call)))
        }
        Opcode::Alloca => memory::alloca(input),
        Opcode::Load => memory::load(flags, input),
        Opcode::Store => memory::store(flags, input),
        Opcode::Fence => memory::fence(input),
        Opcode::CmpXchg => memory::cmpxchg(input),
        Opcode::AtomicRmw => memory::atomicrmw(input),
        Opcode::Ret => terminator::ret(input),
        Opcode::Br => terminator::br(input),
        Opcode::Switch => terminator::switch(input),
        Opcode::IndirectBr => terminator::indirectbr(input),
        Opcode::Unreachable => Ok((input, Op::Unreachable)),
        Opcode::CatchSwitch => terminator::catchswitch(input),
        Opcode::CatchRet => terminator::catchret(input),
        Opcode::CleanupRet => terminator::cleanupret(input),
        Opcode::CatchPad | Opcode::CleanupPad => terminator::pad(input),
        Opcode::LandingPad => terminator::landingpad(&mut flags, input),
        Opcode::Phi => phi(input),
        Opcode::VaArg => va_arg(input),
        Opcode::ICmp | Opcode::FCmp => compare(opcode, input),
        _ if opcode.is_binary() => binary(input),
        _ => shared_operation(opcode, &mut flags, input),
    }?;
    Ok((rest, Operation { opcode, flags, op }))
}

/// `<opcode>` or `(tail | musttail | notail) call`
#[inline]
fn mnemonic(input: Input<'_>) -> Parsed<'_, (Option<Tail>, Opcode)> {
    let plain = keyword(Opcode::from_word).map(|opcode| (None, opcode));
    let tail_call =
        terminated(keyword(Tail::from_word), cut("call")).map(|tail| (Some(tail), Opcode::Call));
    named("an instruction", plain.or(tail_call)).parse(input)
}

/// `<opcode> <flag>* [<predicate>] [inrange(...)] (<operands>)`
pub(super) fn expression(input: Input<'_>) -> Parsed<'_, &Operation<'_>> {
    let (rest, (opcode, mut flags, predicate)) = expression_head(input)?;
    let inside = |input| match (predicate, opcode.is_binary()) {
        (None, false) => shared_operation(opcode, &mut flags, input),
        _ => constant_pair(predicate, input),
    };
    let (rest, op) = parenthesized(inside).parse(rest)?;
    Ok((rest, input.arena().alloc(Operation { opcode, flags, op })))
}

/// What stands before the parentheses of a constant expression.
fn expression_head(input: Input<'_>) -> Parsed<'_, (Opcode, Flags, Option<&[u8]>)> {
    let (rest, opcode) = keyword(Opcode::from_word).parse(input)?;
    let (rest, flags) =
        if opcode.has_flags_as_constant() { opcode.flags(rest) } else { (rest, Flags::default()) };
    let predicate = cond(matches!(opcode, Opcode::ICmp | Opcode::FCmp), predicate(opcode));
    let range = cond(opcode == Opcode::GetElementPtr, after("inrange", balanced));
    terminated(predicate, range).map(|predicate| (opcode, flags, predicate)).parse(rest)
}

/// `<operand>, <operand>`: unlike an instruction, an expression repeats the type.
fn constant_pair<'a>(predicate: Option<&'a [u8]>, input: Input<'a>) -> Parsed<'a, Op<'a>> {
    let op = |[left, right]: &'a [_; 2]| match predicate {
        Some(predicate) => Op::Compare { predicate, left, right },
        None => Op::Binary(left, right),
    };
    operands.map(op).parse(input)
}

/// The operands that are written alike in an instruction and in a constant expression.
fn shared_operation<'a>(opcode: Opcode, flags: &mut Flags, input: Input<'a>) -> Parsed<'a, Op<'a>> {
    match opcode {
        Opcode::GetElementPtr => getelementptr(flags, input),
        Opcode::ExtractValue => extractvalue(input),
        Opcode::InsertValue => insertvalue(input),
        Opcode::Select => operands.map(Op::Select).parse(input),
        Opcode::ExtractElement => operands.map(Op::ExtractElement).parse(input),
        Opcode::InsertElement => operands.map(Op::InsertElement).parse(input),
        Opcode::ShuffleVector => operands.map(Op::ShuffleVector).parse(input),
        _ if opcode.is_cast() => cast(input),
        _ => boxed(operand).map(Op::Unary).parse(input),
    }
}

/// `add <type> <left>, <right>`, and its kin.
fn binary(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    pair_of_one_type.map(|[left, right]| Op::Binary(left, right)).parse(input)
}

/// `icmp <predicate> <type> <left>, <right>`, and `fcmp`.
fn compare(opcode: Opcode, input: Input<'_>) -> Parsed<'_, Op<'_>> {
    (predicate(opcode), pair_of_one_type)
        .map(|(predicate, [left, right])| Op::Compare { predicate, left, right })
        .parse(input)
}

fn pair_of_one_type(input: Input<'_>) -> Parsed<'_, &[Operand<'_>; 2]> {
    let pair = (operand, ",", value)
        .map(|(left, _, value)| [left, Operand { span: value.span, ty: left.ty, value }]);
    boxed(pair).parse(input)
}

fn predicate<'a>(opcode: Opcode) -> impl Production<'a, &'a [u8]> {
    named("a comparison predicate", keyword(move |word| is_predicate(opcode, word).then_some(word)))
}

fn is_predicate(opcode: Opcode, word: &[u8]) -> bool {
    match word {
        b"ult" | b"ugt" | b"ule" | b"uge" => true,
        b"eq" | b"ne" | b"slt" | b"sgt" | b"sle" | b"sge" => opcode == Opcode::ICmp,
        b"oeq" | b"one" | b"olt" | b"ogt" | b"ole" | b"oge" | b"ord" | b"uno" | b"ueq" | b"une"
        | b"true" | b"false" => opcode == Opcode::FCmp,
        _ => false,
    }
}

/// `zext <operand> to <type>`, and its kin.
fn cast(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    (boxed(operand), "to", boxed(ty)).map(|(value, _, to)| Op::Cast { value, to }).parse(input)
}

/// `getelementptr <type>, <pointer> (, [inrange] <index>)*`
fn getelementptr<'a>(flags: &mut Flags, input: Input<'a>) -> Parsed<'a, Op<'a>> {
    let in_range = opt("inrange".map(|()| *flags = *flags | Flags::INRANGE));
    let indices = repeated(preceded((operand_comma(), in_range), cut(operand)));
    (boxed(ty), ",", boxed(operand), indices)
        .map(|(source, _, pointer, indices)| Op::GetElementPtr { source, pointer, indices })
        .parse(input)
}

/// `extractvalue <aggregate> (, <n>)+`
fn extractvalue(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    (boxed(operand), path)
        .map(|(aggregate, indices)| Op::ExtractValue { aggregate, indices })
        .parse(input)
}

/// `insertvalue <aggregate>, <element> (, <n>)+`
fn insertvalue(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    (boxed(operand), ",", boxed(operand), path)
        .map(|(aggregate, _, element, indices)| Op::InsertValue { aggregate, element, indices })
        .parse(input)
}

fn path(input: Input<'_>) -> Parsed<'_, &[u32]> {
    match indices(input)? {
        (_, []) => input.eat(",").unwrap_or(input).expected("an index"),
        found => Ok(found),
    }
}

/// `phi <type> [ <value>, <block> ], ...`
fn phi(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    let incoming = spanned(delimited("[", separated_pair(value, ",", local), "]"))
        .map(|(span, (value, block))| Incoming { span, value, block });
    (boxed(ty), when("[", separated(operand_comma(), incoming)))
        .map(|(ty, incoming)| Op::Phi { ty, incoming: incoming.unwrap_or_default() })
        .parse(input)
}

/// `va_arg <list>, <type>`
fn va_arg(input: Input<'_>) -> Parsed<'_, Op<'_>> {
    (boxed(operand), ",", boxed(ty)).map(|(list, _, ty)| Op::VaArg { list, ty }).parse(input)
}
