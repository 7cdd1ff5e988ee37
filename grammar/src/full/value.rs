//! Values: names, constants and constant expressions.

use bumpalo::Bump;
use nom::Parser as _;
use nom::sequence::separated_pair;

use super::metadata::Metadata;
use super::opcode::Opcode;
use super::operation::Operation;
use super::parser::{Ident, Parser, Text, eat, expected, flag, parenthesized, punct};
use super::types::{Type, TypeKind};
use crate::lex::{Kind, token};
use crate::{Error, Name, Parsed, Span};

/// A value without its type.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    /// Where it is.
    pub span: Span,
    /// What it is.
    pub kind: ValueKind<'a>,
}

/// What a [`Value`] is.
#[derive(Clone, Copy, Debug)]
pub enum ValueKind<'a> {
    /// `%name`
    Local(Name<'a>),
    /// `@name`
    Global(Name<'a>),
    /// `-7`, `u0xFF` or `s0xFF`, as it is spelled. See [`Value::integer`].
    Integer(&'a [u8]),
    /// `1.5` or `0x3FF8000000000000`, as it is spelled.
    Float(&'a [u8]),
    /// `true` or `false`.
    Bool(bool),
    /// `null`
    Null,
    /// `none`
    None,
    /// `undef`
    Undef,
    /// `poison`
    Poison,
    /// `zeroinitializer`
    Zero,
    /// `c"text"`: what is between the quotes, still escaped.
    String(&'a [u8]),
    /// Elements in brackets.
    Aggregate(AggregateKind, &'a [Operand<'a>]),
    /// `splat (i32 7)`
    Splat(&'a Operand<'a>),
    /// A constant expression.
    Expression(&'a Operation<'a>),
    /// `blockaddress(@function, %block)`
    BlockAddress(&'a Ident<'a>, &'a Ident<'a>),
    /// `dso_local_equivalent @function`
    DsoLocalEquivalent(&'a Ident<'a>),
    /// `no_cfi @function`
    NoCfi(&'a Ident<'a>),
    /// `ptrauth (ptr @f, i32 0)`
    PtrAuth(&'a [Operand<'a>]),
    /// `asm "text", "constraints"`
    InlineAsm(&'a InlineAsm<'a>),
    /// What follows the type `metadata`.
    Metadata(&'a Metadata<'a>),
}

/// The brackets of an aggregate constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AggregateKind {
    /// `[ ]`
    Array,
    /// `< >`
    Vector,
    /// `{ }`
    Struct,
    /// `<{ }>`
    PackedStruct,
}

/// Inline assembly, as a callee.
#[derive(Clone, Copy, Debug)]
pub struct InlineAsm<'a> {
    /// The instructions.
    pub assembly: Text<'a>,
    /// The constraints on its operands.
    pub constraints: Text<'a>,
    /// Whether it is marked `unwind`.
    pub unwinds: bool,
}

/// A value with its type.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    /// The type and the value, or only the value where the type is shared, as in `add i8 %a, %b`.
    pub span: Span,
    /// Its type.
    pub ty: Type<'a>,
    /// The value.
    pub value: Value<'a>,
}

impl<'a> Operand<'a> {
    /// The type and value that start at `offset` in `text`.
    pub fn parse_at(text: &'a [u8], offset: usize, arena: &'a Bump) -> Result<Self, Error> {
        Ok(Parser::new(text, arena).operand(&text[offset..])?.1)
    }
}

impl<'a> Value<'a> {
    /// The number that an integer literal, `true` or `false` spells, if it fits. It is not yet
    /// wrapped to the width of its type: `i8 255` and `i8 -1` are one value.
    pub fn integer(&self) -> Option<i128> {
        match self.kind {
            ValueKind::Bool(truth) => Some(truth.into()),
            ValueKind::Integer([sign @ (b'u' | b's'), b'0', b'x', digits @ ..]) => {
                let bits = i128::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
                // LLVM takes the highest set bit of `s0x` for the sign.
                let unused = bits.leading_zeros() % 128;
                Some(if *sign == b's' { bits << unused >> unused } else { bits })
            }
            ValueKind::Integer(digits) => str::from_utf8(digits).ok()?.parse().ok(),
            _ => None,
        }
    }

    /// Visits this value and then every value inside it, but none inside metadata.
    pub fn walk(&'a self, visit: &mut impl FnMut(&'a Value<'a>)) {
        visit(self);
        match self.kind {
            ValueKind::Aggregate(_, operands) | ValueKind::PtrAuth(operands) => {
                operands.iter().for_each(|operand| operand.value.walk(visit));
            }
            ValueKind::Splat(operand) => operand.value.walk(visit),
            ValueKind::Expression(inner) => inner.for_each_value(|value, _| value.walk(visit)),
            _ => {}
        }
    }
}

/// Whether `word` is an integer such as `u0xFF`.
pub(super) fn is_hexadecimal(word: &[u8]) -> bool {
    matches!(word, [b'u' | b's', b'0', b'x', digits @ ..]
        if !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit))
}

impl<'a> Parser<'a> {
    pub(super) fn operand(self, input: &'a [u8]) -> Parsed<'a, Operand<'a>> {
        let (rest, ty) = self.ty(input)?;
        let (rest, value) = self.value_of(&ty, rest)?;
        Ok((rest, Operand { span: ty.span.to(value.span), ty, value }))
    }

    pub(super) fn boxed_operand(self, input: &'a [u8]) -> Parsed<'a, &'a Operand<'a>> {
        self.operand(input).map(|(rest, operand)| (rest, self.alloc(operand)))
    }

    /// A value, which is metadata if `ty` says so.
    #[inline]
    pub(super) fn value_of(self, ty: &Type<'a>, input: &'a [u8]) -> Parsed<'a, Value<'a>> {
        if !matches!(ty.kind, TypeKind::Metadata) {
            return self.value(input);
        }
        let (rest, metadata) = self.deeper(input)?.metadata(input)?;
        Ok((rest, Value { span: metadata.span, kind: ValueKind::Metadata(self.alloc(metadata)) }))
    }

    pub(super) fn value(self, input: &'a [u8]) -> Parsed<'a, Value<'a>> {
        let (rest, token) = token(input)?;
        let start = self.offset(rest) - token.text.len();
        let (rest, kind) = match token.kind {
            Kind::Local => (rest, ValueKind::Local(token.name())),
            Kind::Global => (rest, ValueKind::Global(token.name())),
            Kind::Integer => (rest, ValueKind::Integer(token.text)),
            Kind::Float => (rest, ValueKind::Float(token.text)),
            Kind::Punct(open @ (b'[' | b'{' | b'<')) => {
                self.deeper(input)?.aggregate(open, rest)?
            }
            Kind::Word => self.word_value(token.text, input, rest)?,
            _ => return expected("a value", input),
        };
        Ok((rest, Value { span: Span::new(start, self.offset(rest)), kind }))
    }

    fn aggregate(self, open: u8, input: &'a [u8]) -> Parsed<'a, ValueKind<'a>> {
        let (kind, close, input) = match (open, eat(b'{', input)) {
            (b'[', _) => (AggregateKind::Array, b']', input),
            (b'{', _) => (AggregateKind::Struct, b'}', input),
            (_, Some(rest)) => (AggregateKind::PackedStruct, b'}', rest),
            _ => (AggregateKind::Vector, b'>', input),
        };
        let (rest, elements) = self.list(close, |i| self.operand(i), input)?;
        let rest = if kind == AggregateKind::PackedStruct { punct(b'>')(rest)?.0 } else { rest };
        Ok((rest, ValueKind::Aggregate(kind, elements)))
    }

    /// The value at `input`, which starts with `word` and goes on at `rest`.
    fn word_value(
        self,
        word: &'a [u8],
        input: &'a [u8],
        rest: &'a [u8],
    ) -> Parsed<'a, ValueKind<'a>> {
        let kind = match word {
            b"null" => ValueKind::Null,
            b"true" | b"false" => ValueKind::Bool(word == b"true"),
            b"undef" => ValueKind::Undef,
            b"poison" => ValueKind::Poison,
            b"zeroinitializer" => ValueKind::Zero,
            b"none" => ValueKind::None,
            b"c" => return self.text(rest).map(|(rest, s)| (rest, ValueKind::String(s.escaped))),
            b"asm" => return self.inline_asm(rest),
            b"blockaddress" => return self.block_address(rest),
            b"dso_local_equivalent" | b"no_cfi" => {
                let kind = if word == b"no_cfi" {
                    ValueKind::NoCfi
                } else {
                    ValueKind::DsoLocalEquivalent
                };
                return self.global(rest).map(|(rest, name)| (rest, kind(self.alloc(name))));
            }
            b"splat" | b"ptrauth" => {
                let inner = self.deeper(input)?;
                return match inner.bracketed(b"()", |i| inner.operand(i), rest)? {
                    (rest, operands) if word != b"splat" => {
                        Ok((rest, ValueKind::PtrAuth(operands)))
                    }
                    (rest, [element]) => Ok((rest, ValueKind::Splat(element))),
                    _ => expected("one operand", rest),
                };
            }
            _ if is_hexadecimal(word) => ValueKind::Integer(word),
            _ => {
                let Some(opcode) = Opcode::from_word(word).filter(|op| op.can_be_constant()) else {
                    return expected("a value", input);
                };
                // An expression takes twice the stack of anything else that nests.
                let inner = self.deeper(input)?.deeper(input)?;
                let (rest, operation) = inner.expression(opcode, rest)?;
                return Ok((rest, ValueKind::Expression(operation)));
            }
        };
        Ok((rest, kind))
    }

    fn block_address(self, input: &'a [u8]) -> Parsed<'a, ValueKind<'a>> {
        let names = |i| separated_pair(|i| self.global(i), punct(b','), |i| self.local(i)).parse(i);
        let (rest, (function, block)) = parenthesized(names, input)?;
        Ok((rest, ValueKind::BlockAddress(self.alloc(function), self.alloc(block))))
    }

    fn inline_asm(self, input: &'a [u8]) -> Parsed<'a, ValueKind<'a>> {
        let options = ["sideeffect", "alignstack", "inteldialect"];
        let (rest, unwinds) = flag("unwind", options.iter().fold(input, |i, w| flag(w, i).0));
        let (rest, (assembly, constraints)) =
            separated_pair(|i| self.text(i), punct(b','), |i| self.text(i)).parse(rest)?;
        Ok((rest, ValueKind::InlineAsm(self.alloc(InlineAsm { assembly, constraints, unwinds }))))
    }
}
