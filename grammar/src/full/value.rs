//! Values: names, constants and constant expressions.

use bumpalo::Bump;
use nom::Parser as _;
use nom::combinator::opt;
use nom::sequence::{delimited, preceded};

use super::combinator::{boxed, flag, list, nested};
use super::input::{Input, Parsed};
use super::instruction::expression;
use super::metadata::{Metadata, metadata};
use super::opcode::Opcode;
use super::operation::Operation;
use super::terminal::{Ident, Text, global, local, text, token};
use super::types::{Type, TypeKind, starts_packed, ty};
use crate::lex::Kind;
use crate::{Error, Name, Span};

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
        Ok(operand(Input::new(text, offset, arena))?.1)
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
fn is_hexadecimal(word: &[u8]) -> bool {
    matches!(word, [b'u' | b's', b'0', b'x', digits @ ..]
        if !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit))
}

/// `<type> <value>`
pub(super) fn operand(input: Input<'_>) -> Parsed<'_, Operand<'_>> {
    let (rest, ty) = ty(input)?;
    operand_of(&ty, rest)
}

/// The value of an operand whose type has been read. It is metadata if `ty` says so.
#[inline]
pub(super) fn operand_of<'a>(ty: &Type<'a>, input: Input<'a>) -> Parsed<'a, Operand<'a>> {
    let (rest, value) = match ty.kind {
        TypeKind::Metadata => metadata_value(input),
        _ => value(input),
    }?;
    Ok((rest, Operand { span: ty.span.to(value.span), ty: *ty, value }))
}

/// `<type> <value>`, `N` times with commas between.
pub(super) fn operands<const N: usize>(input: Input<'_>) -> Parsed<'_, &[Operand<'_>; N]> {
    let (mut rest, first) = operand(input)?;
    let all = input.arena().alloc([first; N]);
    for slot in &mut all[1..] {
        (rest, *slot) = preceded(",", operand).parse(rest)?;
    }
    Ok((rest, all))
}

fn metadata_value(input: Input<'_>) -> Parsed<'_, Value<'_>> {
    nested(boxed(metadata))
        .map(|metadata| Value { span: metadata.span, kind: ValueKind::Metadata(metadata) })
        .parse(input)
}

/// `<value>`
pub(super) fn value(input: Input<'_>) -> Parsed<'_, Value<'_>> {
    let (rest, first) = token(input)?;
    let (rest, kind) = match first.kind {
        Kind::Local => (rest, ValueKind::Local(first.name())),
        Kind::Global => (rest, ValueKind::Global(first.name())),
        Kind::Integer => (rest, ValueKind::Integer(first.text)),
        Kind::Float => (rest, ValueKind::Float(first.text)),
        Kind::Punct(b'[' | b'{' | b'<') => nested(aggregate).parse(input)?,
        Kind::Word => match simple_constant(first.text) {
            Some(kind) => (rest, kind),
            None => complex_constant(first.text, input)?,
        },
        _ => return input.expected("a value"),
    };
    Ok((rest, Value { span: input.span_to(rest), kind }))
}

/// The constant that is the one word `word`.
#[inline]
fn simple_constant(word: &[u8]) -> Option<ValueKind<'_>> {
    Some(match word {
        b"null" => ValueKind::Null,
        b"true" => ValueKind::Bool(true),
        b"false" => ValueKind::Bool(false),
        b"undef" => ValueKind::Undef,
        b"poison" => ValueKind::Poison,
        b"zeroinitializer" => ValueKind::Zero,
        b"none" => ValueKind::None,
        _ if is_hexadecimal(word) => ValueKind::Integer(word),
        _ => return None,
    })
}

/// The constant at `input`, whose first word is `word`.
fn complex_constant<'a>(word: &[u8], input: Input<'a>) -> Parsed<'a, ValueKind<'a>> {
    match word {
        b"c" => string(input),
        b"asm" => inline_asm(input),
        b"blockaddress" => block_address(input),
        b"dso_local_equivalent" => dso_local_equivalent(input),
        b"no_cfi" => no_cfi(input),
        b"splat" => nested(splat).parse(input),
        b"ptrauth" => nested(ptrauth).parse(input),
        // An expression takes twice the stack of anything else that nests.
        _ if Opcode::from_word(word).is_some_and(Opcode::can_be_constant) => {
            nested(nested(expression)).map(ValueKind::Expression).parse(input)
        }
        _ => input.expected("a value"),
    }
}

/// `[ <operand>, ... ]`, or the same in `{ }`, `< >` or `<{ }>`.
fn aggregate(input: Input<'_>) -> Parsed<'_, ValueKind<'_>> {
    let (kind, open, close) = match input.bytes() {
        [b'[', ..] => (AggregateKind::Array, "[", "]"),
        [b'{', ..] => (AggregateKind::Struct, "{", "}"),
        _ if starts_packed(input) => return packed_struct(input),
        _ => (AggregateKind::Vector, "<", ">"),
    };
    list(open, operand, close).map(|elements| ValueKind::Aggregate(kind, elements)).parse(input)
}

fn packed_struct(input: Input<'_>) -> Parsed<'_, ValueKind<'_>> {
    delimited("<", list("{", operand, "}"), ">")
        .map(|fields| ValueKind::Aggregate(AggregateKind::PackedStruct, fields))
        .parse(input)
}

/// `c"text"`
fn string(input: Input<'_>) -> Parsed<'_, ValueKind<'_>> {
    preceded("c", text).map(|text| ValueKind::String(text.escaped)).parse(input)
}

/// `asm [sideeffect] [alignstack] [inteldialect] [unwind] "text", "constraints"`
fn inline_asm(input: Input<'_>) -> Parsed<'_, ValueKind<'_>> {
    let options = (opt("sideeffect"), opt("alignstack"), opt("inteldialect"));
    let asm = ("asm", options, flag("unwind"), text, ",", text).map(
        |(_, _, unwinds, assembly, _, constraints)| InlineAsm { assembly, constraints, unwinds },
    );
    boxed(asm).map(ValueKind::InlineAsm).parse(input)
}

/// `blockaddress(@function, %block)`
fn block_address(input: Input<'_>) -> Parsed<'_, ValueKind<'_>> {
    ("blockaddress", "(", boxed(global), ",", boxed(local), ")")
        .map(|(_, _, function, _, block, _)| ValueKind::BlockAddress(function, block))
        .parse(input)
}

/// `dso_local_equivalent @function`
fn dso_local_equivalent(input: Input<'_>) -> Parsed<'_, ValueKind<'_>> {
    preceded("dso_local_equivalent", boxed(global)).map(ValueKind::DsoLocalEquivalent).parse(input)
}

/// `no_cfi @function`
fn no_cfi(input: Input<'_>) -> Parsed<'_, ValueKind<'_>> {
    preceded("no_cfi", boxed(global)).map(ValueKind::NoCfi).parse(input)
}

/// `splat (<operand>)`
fn splat(input: Input<'_>) -> Parsed<'_, ValueKind<'_>> {
    match preceded("splat", list("(", operand, ")")).parse(input)? {
        (rest, [element]) => Ok((rest, ValueKind::Splat(element))),
        (rest, _) => rest.expected("one operand"),
    }
}

/// `ptrauth (<operand>, ...)`
fn ptrauth(input: Input<'_>) -> Parsed<'_, ValueKind<'_>> {
    preceded("ptrauth", list("(", operand, ")")).map(ValueKind::PtrAuth).parse(input)
}
