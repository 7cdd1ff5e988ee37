//! The operands of each instruction and constant expression.

use nom::Parser as _;
use nom::sequence::{delimited, preceded, separated_pair, terminated};

use super::call::Tail;
use super::opcode::{Flags, Opcode, Ordering};
use super::operation::{Access, Alloca, Case, Clause, Incoming, Op, Operation};
use super::parser::{
    Ident, Parser, after_word, balanced, eat, eat_operand_comma, eat_word, expected, flag, keyword,
    parenthesized, punct, required_keyword, unsigned32, word,
};
use super::types::{TypeKind, address_space};
use super::value::{Operand, Value};
use crate::Parsed;

fn comma(input: &[u8]) -> Parsed<'_, ()> {
    punct(b',')(input)
}

fn predicate(opcode: Opcode, input: &[u8]) -> Parsed<'_, &[u8]> {
    let lookup = |word| Some(word).filter(|&word| is_predicate(opcode, word));
    required_keyword(lookup, "a comparison predicate", input)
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

fn atomic_operator(word: &[u8]) -> Option<&[u8]> {
    match word {
        b"xchg" | b"add" | b"sub" | b"and" | b"nand" | b"or" | b"xor" | b"max" | b"min"
        | b"umax" | b"umin" | b"fadd" | b"fsub" | b"fmax" | b"fmin" | b"fmaximum" | b"fminimum"
        | b"uinc_wrap" | b"udec_wrap" | b"usub_cond" | b"usub_sat" => Some(word),
        _ => None,
    }
}

impl<'a> Parser<'a> {
    /// An instruction from its opcode up to its attachments.
    pub(super) fn operation(self, input: &'a [u8]) -> Parsed<'a, Operation<'a>> {
        let (after_tail, tail) = keyword(Tail::from_word, input);
        let (rest, opcode) = match tail {
            Some(_) => (word("`call`")(after_tail)?.0, Opcode::Call),
            None => required_keyword(Opcode::from_word, "an instruction", input)?,
        };
        let (rest, mut flags) = opcode.flags(rest);
        let (rest, op) = match opcode {
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
                self.call(opcode, tail, rest).map(|(rest, call)| (rest, Op::Call(call)))
            }
            Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw => {
                self.memory_operation(opcode, flags, rest)
            }
            Opcode::Alloca => self.alloca(rest),
            Opcode::Phi => self.phi(rest),
            Opcode::LandingPad => self.landing_pad(&mut flags, rest),
            Opcode::CatchPad | Opcode::CleanupPad => {
                let (rest, parent) = self.parent_pad("`within`", rest)?;
                let (rest, arguments) = self.bracketed(b"[]", |i| self.operand(i), rest)?;
                Ok((rest, Op::Pad { parent, arguments }))
            }
            Opcode::VaArg => {
                let (rest, list) = terminated(|i| self.boxed_operand(i), comma).parse(rest)?;
                self.boxed_type(rest).map(|(rest, ty)| (rest, Op::VaArg { list, ty }))
            }
            Opcode::ICmp | Opcode::FCmp => {
                let (rest, predicate) = predicate(opcode, rest)?;
                let (rest, [left, right]) = self.pair_of_one_type(rest)?;
                Ok((rest, Op::Compare { predicate, left, right }))
            }
            _ if opcode.is_binary() => {
                self.pair_of_one_type(rest).map(|(rest, [a, b])| (rest, Op::Binary(a, b)))
            }
            _ if opcode.is_terminator() => self.terminator(opcode, rest),
            _ => self.pure_operation(opcode, &mut flags, rest),
        }?;
        Ok((rest, Operation { opcode, flags, op }))
    }

    /// A constant expression after its opcode.
    pub(super) fn expression(
        self,
        opcode: Opcode,
        input: &'a [u8],
    ) -> Parsed<'a, &'a Operation<'a>> {
        let (mut rest, mut flags) = opcode.flags(input);
        let mut compared: &[u8] = &[];
        if matches!(opcode, Opcode::ICmp | Opcode::FCmp) {
            (rest, compared) = predicate(opcode, rest)?;
        } else if opcode == Opcode::GetElementPtr {
            rest = after_word("inrange", balanced, rest)?.0;
        }
        let (rest, ()) = punct(b'(')(rest)?;
        let (rest, op) = if opcode.is_binary() || !compared.is_empty() {
            self.operands(rest).map(|(rest, [left, right])| match compared {
                [] => (rest, Op::Binary(left, right)),
                predicate => (rest, Op::Compare { predicate, left, right }),
            })
        } else {
            self.pure_operation(opcode, &mut flags, rest)
        }?;
        Ok((punct(b')')(rest)?.0, self.alloc(Operation { opcode, flags, op })))
    }

    /// The operands that are written alike in an instruction and in a constant expression.
    fn pure_operation(
        self,
        opcode: Opcode,
        flags: &mut Flags,
        input: &'a [u8],
    ) -> Parsed<'a, Op<'a>> {
        match opcode {
            Opcode::GetElementPtr => self.element_pointer(flags, input),
            Opcode::ExtractValue | Opcode::InsertValue => self.member_operation(opcode, input),
            Opcode::Select => self.operands(input).map(|(rest, all)| (rest, Op::Select(all))),
            Opcode::ExtractElement => {
                self.operands(input).map(|(r, all)| (r, Op::ExtractElement(all)))
            }
            Opcode::InsertElement => {
                self.operands(input).map(|(r, all)| (r, Op::InsertElement(all)))
            }
            Opcode::ShuffleVector => {
                self.operands(input).map(|(r, all)| (r, Op::ShuffleVector(all)))
            }
            _ if opcode.is_cast() => self.cast(input),
            _ => self.boxed_operand(input).map(|(rest, one)| (rest, Op::Unary(one))),
        }
    }

    fn cast(self, input: &'a [u8]) -> Parsed<'a, Op<'a>> {
        let (rest, value) = self.boxed_operand(input)?;
        let (rest, to) = self.boxed_type(word("`to`")(rest)?.0)?;
        Ok((rest, Op::Cast { value, to }))
    }

    fn element_pointer(self, flags: &mut Flags, input: &'a [u8]) -> Parsed<'a, Op<'a>> {
        let (rest, source) = self.boxed_type(input)?;
        let (rest, pointer) = self.boxed_operand(comma(rest)?.0)?;
        let index = |input| {
            let Some(rest) = eat_operand_comma(input) else { return Ok((input, None)) };
            let (rest, in_range) = flag("inrange", rest);
            if in_range {
                *flags = *flags | Flags::INRANGE;
            }
            self.operand(rest).map(|(rest, index)| (rest, Some(index)))
        };
        let (rest, indices) = self.repeated(index, rest)?;
        Ok((rest, Op::GetElementPtr { source, pointer, indices }))
    }

    fn member_operation(self, opcode: Opcode, input: &'a [u8]) -> Parsed<'a, Op<'a>> {
        let (rest, aggregate) = self.boxed_operand(input)?;
        let (rest, element) = match opcode {
            Opcode::InsertValue => self.boxed_operand(comma(rest)?.0).map(|(r, e)| (r, Some(e)))?,
            _ => (rest, None),
        };
        match (self.indices(rest)?, element) {
            ((_, []), _) => expected("an index", eat(b',', rest).unwrap_or(rest)),
            ((rest, indices), None) => Ok((rest, Op::ExtractValue { aggregate, indices })),
            ((rest, indices), Some(element)) => {
                Ok((rest, Op::InsertValue { aggregate, element, indices }))
            }
        }
    }

    /// Numbers, each after a comma.
    pub(super) fn indices(self, input: &'a [u8]) -> Parsed<'a, &'a [u32]> {
        let index = |input| match eat_operand_comma(input) {
            Some(rest) => unsigned32(rest).map(|(rest, index)| (rest, Some(index))),
            None => Ok((input, None)),
        };
        self.repeated(index, input)
    }

    fn operands<const N: usize>(self, input: &'a [u8]) -> Parsed<'a, &'a [Operand<'a>; N]> {
        let (mut rest, first) = self.operand(input)?;
        let all = self.arena.alloc([first; N]);
        for slot in &mut all[1..] {
            (rest, *slot) = self.operand(comma(rest)?.0)?;
        }
        Ok((rest, all))
    }

    /// `i32 %a, %b`
    fn pair_of_one_type(self, input: &'a [u8]) -> Parsed<'a, &'a [Operand<'a>; 2]> {
        let (rest, (left, value)) =
            separated_pair(|i| self.operand(i), comma, |i| self.value(i)).parse(input)?;
        Ok((rest, self.alloc([left, Operand { span: value.span, ty: left.ty, value }])))
    }

    fn phi(self, input: &'a [u8]) -> Parsed<'a, Op<'a>> {
        let (rest, ty) = self.boxed_type(input)?;
        let mut first = true;
        let incoming = |input| {
            let start = match std::mem::take(&mut first) {
                true => eat(b'[', input).map(|_| input),
                false => eat_operand_comma(input),
            };
            let Some(start) = start else { return Ok((input, None)) };
            let pair = separated_pair(|i| self.value(i), comma, |i| self.local(i));
            let (rest, (value, block)) = delimited(punct(b'['), pair, punct(b']')).parse(start)?;
            Ok((rest, Some(Incoming { span: self.span(start, rest), value, block })))
        };
        self.repeated(incoming, rest).map(|(rest, incoming)| (rest, Op::Phi { ty, incoming }))
    }

    fn alloca(self, input: &'a [u8]) -> Parsed<'a, Op<'a>> {
        let (mut rest, ty) = self.ty(input)?;
        let mut alloca = Alloca { ty, count: None, align: None, address_space: None };
        while alloca.address_space.is_none()
            && let Some(next) = eat_operand_comma(rest)
        {
            if eat_word("addrspace", next).is_some() {
                (rest, alloca.address_space) = address_space(next)?;
            } else if alloca.align.is_none() && eat_word("align", next).is_some() {
                (rest, alloca.align) = self.alignment(next)?;
            } else if alloca.align.is_none() && alloca.count.is_none() {
                (rest, alloca.count) =
                    self.boxed_operand(next).map(|(r, count)| (r, Some(count)))?;
            } else {
                break;
            }
        }
        Ok((rest, Op::Alloca(self.alloc(alloca))))
    }

    fn memory_operation(self, opcode: Opcode, flags: Flags, input: &'a [u8]) -> Parsed<'a, Op<'a>> {
        let access = |input| self.access(opcode, flags, input);
        match opcode {
            Opcode::Load => {
                let (rest, ty) = terminated(|i| self.boxed_type(i), comma).parse(input)?;
                let (rest, pointer) = self.boxed_operand(rest)?;
                access(rest).map(|(rest, access)| (rest, Op::Load { ty, pointer, access }))
            }
            Opcode::Store => {
                let (rest, [value, pointer]) = self.operands(input)?;
                access(rest).map(|(rest, access)| (rest, Op::Store { value, pointer, access }))
            }
            Opcode::CmpXchg => {
                let (rest, operands) = self.operands(input)?;
                access(rest).map(|(rest, access)| (rest, Op::CmpXchg { operands, access }))
            }
            Opcode::AtomicRmw => {
                let (rest, operator) = required_keyword(atomic_operator, "an operator", input)?;
                let (rest, operands) = self.operands(rest)?;
                let (rest, access) = access(rest)?;
                Ok((rest, Op::AtomicRmw { operator, operands, access }))
            }
            _ => access(input).map(|(rest, access)| (rest, Op::Fence(access))),
        }
    }

    fn access(self, opcode: Opcode, flags: Flags, input: &'a [u8]) -> Parsed<'a, &'a Access<'a>> {
        let mut access =
            Access { align: None, scope: None, ordering: None, failure_ordering: None };
        let mut rest = input;
        if flags.contains(Flags::ATOMIC) || !matches!(opcode, Opcode::Load | Opcode::Store) {
            let ordering = |i| {
                required_keyword(Ordering::from_word, "an ordering", i).map(|(r, o)| (r, Some(o)))
            };
            let (after, scope) =
                after_word("syncscope", |i| parenthesized(|i| self.text(i), i), rest)?;
            access.scope = scope.map(|scope| self.alloc(scope));
            (rest, access.ordering) = ordering(after)?;
            if opcode == Opcode::CmpXchg {
                (rest, access.failure_ordering) = ordering(rest)?;
            }
        }
        if opcode != Opcode::Fence
            && let Some(next) = eat_operand_comma(rest)
        {
            (rest, access.align) = self.alignment(next)?;
            if access.align.is_none() {
                return expected("`align` or an attachment", next);
            }
        }
        Ok((rest, self.alloc(access)))
    }

    fn landing_pad(self, flags: &mut Flags, input: &'a [u8]) -> Parsed<'a, Op<'a>> {
        let (rest, ty) = self.boxed_type(input)?;
        let (rest, cleanup) = flag("cleanup", rest);
        if cleanup {
            *flags = Flags::CLEANUP;
        }
        let clause = |input| {
            let is_filter = eat_word("filter", input).is_some();
            let value =
                |i| self.operand(i).map(|(rest, value)| (rest, Clause { is_filter, value }));
            after_word(if is_filter { "filter" } else { "catch" }, value, input)
        };
        self.repeated(clause, rest).map(|(rest, clauses)| (rest, Op::LandingPad { ty, clauses }))
    }

    fn terminator(self, opcode: Opcode, input: &'a [u8]) -> Parsed<'a, Op<'a>> {
        let label = |i| self.label(i);
        let mut operand_and_comma = terminated(|i| self.boxed_operand(i), comma);
        match opcode {
            Opcode::Br if eat_word("label", input).is_some() => {
                let (rest, target) = label(input)?;
                Ok((rest, Op::Br { condition: None, targets: self.alloc([target]) }))
            }
            Opcode::Br => {
                let (rest, condition) = operand_and_comma.parse(input)?;
                let (rest, (yes, no)) = separated_pair(label, comma, label).parse(rest)?;
                Ok((rest, Op::Br { condition: Some(condition), targets: self.alloc([yes, no]) }))
            }
            Opcode::Ret => match self.ty(input)? {
                (rest, ty) if matches!(ty.kind, TypeKind::Void) => Ok((rest, Op::Ret(None))),
                _ => self.boxed_operand(input).map(|(rest, value)| (rest, Op::Ret(Some(value)))),
            },
            Opcode::Switch => {
                let (rest, (value, default)) = (operand_and_comma, label).parse(input)?;
                let cases = |i| self.repeated(|i| self.case(i), i);
                let (rest, cases) = delimited(punct(b'['), cases, punct(b']')).parse(rest)?;
                Ok((rest, Op::Switch { value, default: self.alloc(default), cases }))
            }
            Opcode::IndirectBr => {
                let (rest, address) = operand_and_comma.parse(input)?;
                let (rest, targets) = self.bracketed(b"[]", label, rest)?;
                Ok((rest, Op::IndirectBr { address, targets }))
            }
            Opcode::Resume => self.boxed_operand(input).map(|(rest, one)| (rest, Op::Unary(one))),
            Opcode::CatchSwitch => {
                let (rest, parent) = self.parent_pad("`within`", input)?;
                let (rest, handlers) = self.bracketed(b"[]", label, rest)?;
                let (rest, unwind) = self.unwind_target(rest)?;
                Ok((rest, Op::CatchSwitch { parent, handlers, unwind }))
            }
            Opcode::CatchRet => {
                let (rest, pad) = self.parent_pad("`from`", input)?;
                let (rest, target) = preceded(word("`to`"), label).parse(rest)?;
                Ok((rest, Op::PadReturn { pad, target: Some(self.alloc(target)) }))
            }
            Opcode::CleanupRet => {
                let (rest, pad) = self.parent_pad("`from`", input)?;
                self.unwind_target(rest).map(|(rest, target)| (rest, Op::PadReturn { pad, target }))
            }
            _ => Ok((input, Op::Unreachable)),
        }
    }

    fn case(self, input: &'a [u8]) -> Parsed<'a, Option<Case<'a>>> {
        if eat(b']', input).is_some() {
            return Ok((input, None));
        }
        separated_pair(|i| self.operand(i), comma, |i| self.label(i))
            .map(|(value, target)| Some(Case { value, target }))
            .parse(input)
    }

    fn parent_pad(self, keyword: &'static str, input: &'a [u8]) -> Parsed<'a, &'a Value<'a>> {
        preceded(word(keyword), |i| self.value(i)).map(|pad| self.alloc(pad)).parse(input)
    }

    fn unwind_target(self, input: &'a [u8]) -> Parsed<'a, Option<&'a Ident<'a>>> {
        let (rest, ()) = word("`unwind`")(input)?;
        match after_word("to", word("`caller`"), rest)? {
            (rest, Some(())) => Ok((rest, None)),
            _ => self.label(rest).map(|(rest, target)| (rest, Some(self.alloc(target)))),
        }
    }
}
