//! The smallest productions: keywords, punctuation, names, strings and numbers.

use std::borrow::Cow;

use nom::combinator::{cut, not};
use nom::sequence::{preceded, terminated};
use nom::{Mode as _, OutputMode, PResult, Parser};

use super::combinator::{repeated, spanned};
use super::input::{Input, Parsed, Production};
use crate::lex::{self, Kind, Token, short_metadata_id};
use crate::name::{decimal, unescape};
use crate::{Error, Name, Problem, Span};

/// A name where it stands. The span includes the sigil, or a label's colon.
#[derive(Clone, Copy, Debug)]
pub struct Ident<'a> {
    /// Where it is.
    pub span: Span,
    /// The name.
    pub name: Name<'a>,
}

/// A string where it stands. The span includes the quotes.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    /// Where it is.
    pub span: Span,
    /// What is between the quotes, still escaped.
    pub escaped: &'a [u8],
}

impl<'a> Text<'a> {
    /// The bytes that it stands for.
    pub fn bytes(&self) -> Cow<'a, [u8]> {
        unescape(self.escaped)
    }
}

/// `align 8`.
#[derive(Clone, Copy, Debug)]
pub struct Alignment {
    /// The keyword and the number, without any comma before them.
    pub span: Span,
    /// A power of two.
    pub bytes: u64,
}

/// A string in a production is a keyword or punctuation, so `(operand, "to", ty)` is a parser.
impl<'a> Parser<Input<'a>> for &'static str {
    type Output = ();
    type Error = Error;

    /// nom does not inline its own `parse`, and a literal is cheap only where it is a constant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn parse(&mut self, input: Input<'a>) -> Parsed<'a, ()> {
        match input.eat(self) {
            Some(rest) => Ok((rest, ())),
            None => input.expected(quoted(self)),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn process<M: OutputMode>(&mut self, input: Input<'a>) -> PResult<M, Input<'a>, (), Error> {
        let error = input.error(Problem::Expected(quoted(self)));
        match input.eat(self) {
            Some(rest) => Ok((rest, M::Output::bind(|| ()))),
            None => Err(nom::Err::Error(M::Error::bind(|| error))),
        }
    }
}

/// How an error shows a literal that a production insists on. Errors hold only static text.
#[cfg_attr(not(debug_assertions), inline(always))]
fn quoted(literal: &str) -> &'static str {
    macro_rules! quote {
        ($($known:literal)+) => {
            match literal {
                $($known => concat!("`", $known, "`"),)+
                _ => "a keyword",
            }
        };
    }
    quote!("=" "," "*" "(" ")" "[" "]" "{" "}" "<" ">"
        "asm" "call" "caller" "comdat" "from" "label" "to" "type" "unwind" "within" "x")
}

/// Any token.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn token(input: Input<'_>) -> Parsed<'_, Token<'_>> {
    let (rest, token) = lex::token(input.bytes())?;
    Ok((input.advance(rest), token))
}

/// Any token, where most are words.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn likely_word(input: Input<'_>) -> Parsed<'_, Token<'_>> {
    match lex::word(input.bytes()) {
        Some((rest, text)) => Ok((input.advance(rest), Token { kind: Kind::Word, text })),
        None => token(input),
    }
}

/// A token of `kind`, which an error calls `what`.
#[inline]
pub(super) fn token_of<'a>(kind: Kind, what: &'static str) -> impl Production<'a, Token<'a>> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    move |input: Input<'a>| match token(input)? {
        (rest, token) if token.kind == kind => Ok((rest, token)),
        _ => input.expected(what),
    }
}

/// A keyword that `lookup` knows.
#[inline]
pub(super) fn keyword<'a, T>(lookup: impl Fn(&'a [u8]) -> Option<T>) -> impl Production<'a, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    move |input: Input<'a>| {
        if let Some((rest, word)) = lex::word(input.bytes())
            && let Some(found) = lookup(word)
        {
            return Ok((input.advance(rest), found));
        }
        input.expected("a keyword")
    }
}

/// A comma that is not the start of an attachment.
#[inline]
pub(super) fn operand_comma<'a>() -> impl Production<'a, ()> {
    terminated(",", not("!"))
}

/// A name with the sigil of `kind`.
#[inline]
pub(super) fn ident<'a>(kind: Kind, what: &'static str) -> impl Production<'a, Ident<'a>> {
    spanned(token_of(kind, what)).map(|(span, token)| Ident { span, name: token.name() })
}

/// `%name`
pub(super) fn local(input: Input<'_>) -> Parsed<'_, Ident<'_>> {
    ident(Kind::Local, "a local name").parse(input)
}

/// `@name`
pub(super) fn global(input: Input<'_>) -> Parsed<'_, Ident<'_>> {
    ident(Kind::Global, "a global name").parse(input)
}

/// `label %name`
pub(super) fn label(input: Input<'_>) -> Parsed<'_, Ident<'_>> {
    preceded("label", local).parse(input)
}

/// `"text"`
pub(super) fn text(input: Input<'_>) -> Parsed<'_, Text<'_>> {
    spanned(token_of(Kind::String, "a string"))
        .map(|(span, token)| Text { span, escaped: token.contents() })
        .parse(input)
}

/// `align <n>`
#[inline]
pub(super) fn alignment(input: Input<'_>) -> Parsed<'_, Alignment> {
    spanned(preceded("align", cut(power_of_two)))
        .map(|(span, bytes)| Alignment { span, bytes })
        .parse(input)
}

/// `7` or `u0x7`
pub(super) fn unsigned(input: Input<'_>) -> Parsed<'_, u64> {
    let (rest, token) = token(input)?;
    let number = match token.text {
        [b'u', b'0', b'x', digits @ ..] => {
            str::from_utf8(digits).ok().and_then(|digits| u64::from_str_radix(digits, 16).ok())
        }
        digits => decimal(digits),
    };
    number.map_or_else(|| input.expected("an unsigned 64-bit integer"), |n| Ok((rest, n)))
}

pub(super) fn unsigned32(input: Input<'_>) -> Parsed<'_, u32> {
    let (rest, number) = unsigned(input)?;
    number.try_into().map_or_else(|_| input.expected("a 32-bit integer"), |n| Ok((rest, n)))
}

/// `(, <n>)*`
pub(super) fn indices(input: Input<'_>) -> Parsed<'_, &[u32]> {
    repeated(preceded(operand_comma(), cut(unsigned32))).parse(input)
}

/// The number in an alignment.
pub(super) fn power_of_two(input: Input<'_>) -> Parsed<'_, u64> {
    match unsigned(input)? {
        (_, bytes) if !bytes.is_power_of_two() => input.invalid("an alignment is a power of two"),
        (_, bytes) if bytes > 1 << 32 => input.invalid("an alignment is at most 2^32"),
        found => Ok(found),
    }
}

/// `#7`
pub(super) fn group_id(input: Input<'_>) -> Parsed<'_, u32> {
    id(Kind::AttributeGroup, "`#` and a number", input)
}

/// `!7`
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn node_id(input: Input<'_>) -> Parsed<'_, u32> {
    short_node_id(input).map_or_else(|| id(Kind::MetadataId, "a metadata node", input), Ok)
}

/// `!7` in its usual form, which is most of all metadata and needs no token.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn short_node_id(input: Input<'_>) -> Option<(Input<'_>, u32)> {
    let (id, length) = short_metadata_id(input.bytes())?;
    Some((input.advance(&input.bytes()[length..]), id))
}

fn id<'a>(kind: Kind, what: &'static str, input: Input<'a>) -> Parsed<'a, u32> {
    let (rest, token) = token_of(kind, what).parse(input)?;
    token.id().map_or_else(|| input.invalid("this number does not fit 32 bits"), |n| Ok((rest, n)))
}

/// The text inside a pair of parentheses, which may hold others.
pub(super) fn balanced(input: Input<'_>) -> Parsed<'_, &[u8]> {
    let (mut rest, ()) = Parser::parse(&mut "(", input)?;
    let mut depth = 1usize;
    while depth > 0 {
        let (after, token) = token(rest)?;
        match token.kind {
            Kind::Punct(b'(') => depth += 1,
            Kind::Punct(b')') => depth -= 1,
            Kind::End | Kind::Punct(b'{' | b'=') => return rest.expected("`)`"),
            _ => {}
        }
        rest = after;
    }
    let whole = input.bytes_to(rest);
    Ok((rest, &whole[1..whole.len() - 1]))
}
