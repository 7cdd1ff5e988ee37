//! The state that all parsers share, and the small parsers that they are built from.
//!
//! One token decides every choice, so nothing backtracks and the first error is the right one.
//!
//! Inlining is forced only in optimised builds: in others it would swell the frames that nest.

use std::borrow::Cow;

use bumpalo::Bump;
use bumpalo::collections::Vec;
use nom::Parser as _;
use nom::sequence::{delimited, preceded};

use crate::lex::{self, Kind, Token, short_metadata_id, skip_trivia, token};
use crate::limits::MAX_NESTING;
use crate::name::{decimal, unescape};
use crate::{Error, Name, Parsed, Problem, Span};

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

/// What a parser needs beside its input, which is always a suffix of `text`.
#[derive(Clone, Copy)]
pub(super) struct Parser<'a> {
    pub(super) arena: &'a Bump,
    length: u32,
    depth: u32,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a [u8], arena: &'a Bump) -> Self {
        Self { arena, length: text.len() as u32, depth: 0 }
    }

    /// The parser for something that nests inside the present one.
    #[inline]
    pub(super) fn deeper(self, input: &[u8]) -> Result<Self, nom::Err<Error>> {
        self.has_room(1, input).map(|()| Self { depth: self.depth + 1, ..self })
    }

    #[inline]
    pub(super) fn has_room(self, levels: usize, input: &[u8]) -> Result<(), nom::Err<Error>> {
        if self.depth as usize + levels > MAX_NESTING {
            return Err(Problem::TooDeep.at(skip_trivia(input)));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn offset(self, input: &[u8]) -> usize {
        self.length as usize - input.len()
    }

    /// From the first token of `input` up to `rest`.
    #[inline]
    pub(super) fn span(self, input: &[u8], rest: &[u8]) -> Span {
        let end = self.offset(rest);
        Span::new(self.offset(skip_trivia(input)).min(end), end)
    }

    /// The span of `token`, which `rest` follows.
    #[inline]
    pub(super) fn token_span(self, token: Token<'_>, rest: &[u8]) -> Span {
        Span::new(self.offset(rest) - token.text.len(), self.offset(rest))
    }

    #[inline]
    pub(super) fn alloc<T>(self, value: T) -> &'a T {
        self.arena.alloc(value)
    }

    /// A name with the sigil of `kind`.
    #[inline]
    pub(super) fn ident(
        self,
        kind: Kind,
        what: &'static str,
        input: &'a [u8],
    ) -> Parsed<'a, Ident<'a>> {
        let (rest, token) = of_kind(kind, what, input)?;
        Ok((rest, Ident { span: self.token_span(token, rest), name: token.name() }))
    }

    pub(super) fn local(self, input: &'a [u8]) -> Parsed<'a, Ident<'a>> {
        self.ident(Kind::Local, "a local name", input)
    }

    pub(super) fn global(self, input: &'a [u8]) -> Parsed<'a, Ident<'a>> {
        self.ident(Kind::Global, "a global name", input)
    }

    /// `label %name`.
    pub(super) fn label(self, input: &'a [u8]) -> Parsed<'a, Ident<'a>> {
        preceded(word("`label`"), |i| self.local(i)).parse(input)
    }

    pub(super) fn text(self, input: &'a [u8]) -> Parsed<'a, Text<'a>> {
        let (rest, token) = of_kind(Kind::String, "a string", input)?;
        Ok((rest, Text { span: self.token_span(token, rest), escaped: token.contents() }))
    }

    /// `align N`, if that comes next.
    pub(super) fn alignment(self, input: &'a [u8]) -> Parsed<'a, Option<Alignment>> {
        let (rest, bytes) = after_word("align", power_of_two, input)?;
        Ok((rest, bytes.map(|bytes| Alignment { span: self.span(input, rest), bytes })))
    }

    /// Items with commas between them, and then `close`. The opening bracket has been read.
    #[inline]
    pub(super) fn list<T>(
        self,
        close: u8,
        mut item: impl FnMut(&'a [u8]) -> Parsed<'a, T>,
        mut input: &'a [u8],
    ) -> Parsed<'a, &'a [T]> {
        if let Some(rest) = eat(close, input) {
            return Ok((rest, &[]));
        }
        let mut items = Vec::with_capacity_in(4, self.arena);
        loop {
            let (rest, next) = item(input)?;
            items.push(next);
            match skip_trivia(rest) {
                [b',', rest @ ..] => input = rest,
                _ => return Ok((punct(close)(rest)?.0, items.into_bump_slice())),
            }
        }
    }

    /// A [`list`](Self::list) with its opening bracket.
    #[inline]
    pub(super) fn bracketed<T>(
        self,
        [open, close]: &[u8; 2],
        item: impl FnMut(&'a [u8]) -> Parsed<'a, T>,
        input: &'a [u8],
    ) -> Parsed<'a, &'a [T]> {
        self.list(*close, item, punct(*open)(input)?.0)
    }

    /// Items for as long as `item` finds one.
    #[inline]
    pub(super) fn repeated<T>(
        self,
        mut item: impl FnMut(&'a [u8]) -> Parsed<'a, Option<T>>,
        input: &'a [u8],
    ) -> Parsed<'a, &'a [T]> {
        let (rest, Some(first)) = item(input)? else { return Ok((input, &[])) };
        // Most such lists have one item, which needs no vector.
        let (mut input, second) = match item(rest)? {
            (after, Some(second)) => (after, second),
            (_, None) => return Ok((rest, self.alloc([first]))),
        };
        let mut items = Vec::with_capacity_in(4, self.arena);
        items.extend([first, second]);
        while let (rest, Some(next)) = item(input)? {
            items.push(next);
            input = rest;
        }
        Ok((input, items.into_bump_slice()))
    }
}

#[cold]
pub(super) fn expected<'a, T>(what: &'static str, input: &'a [u8]) -> Parsed<'a, T> {
    Err(Problem::Expected(what).at(skip_trivia(input)))
}

#[cold]
pub(super) fn invalid<'a, T>(message: &'static str, input: &'a [u8]) -> Parsed<'a, T> {
    Err(Problem::Invalid(message).at(skip_trivia(input)))
}

/// What follows the punctuation `byte`, if that comes next.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn eat(byte: u8, input: &[u8]) -> Option<&[u8]> {
    skip_trivia(input).strip_prefix(&[byte])
}

/// What follows the keyword `word`, if that comes next.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn eat_word<'a>(word: &str, input: &'a [u8]) -> Option<&'a [u8]> {
    let input = skip_trivia(input);
    if !input.starts_with(word.as_bytes()) {
        return None;
    }
    lex::word(input).filter(|(_, found)| found.len() == word.len()).map(|(rest, _)| rest)
}

/// What follows a comma that is not the start of an attachment.
#[inline]
pub(super) fn eat_operand_comma(input: &[u8]) -> Option<&[u8]> {
    eat(b',', input).filter(|rest| eat(b'!', rest).is_none())
}

/// Whether the keyword `word` comes next. If so it is read.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn flag<'a>(word: &str, input: &'a [u8]) -> (&'a [u8], bool) {
    eat_word(word, input).map_or((input, false), |rest| (rest, true))
}

/// The keyword that `lookup` knows, if one comes next.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn keyword<'a, T>(
    lookup: impl Fn(&'a [u8]) -> Option<T>,
    input: &'a [u8],
) -> (&'a [u8], Option<T>) {
    if let Some((rest, text)) = lex::word(skip_trivia(input))
        && let Some(found) = lookup(text)
    {
        return (rest, Some(found));
    }
    (input, None)
}

/// A keyword that `lookup` must know.
#[inline]
pub(super) fn required_keyword<'a, T>(
    lookup: impl Fn(&'a [u8]) -> Option<T>,
    what: &'static str,
    input: &'a [u8],
) -> Parsed<'a, T> {
    match keyword(lookup, input) {
        (rest, Some(found)) => Ok((rest, found)),
        _ => expected(what, input),
    }
}

/// If the keyword `word` comes next, `then` must follow it.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn after_word<'a, T>(
    word: &str,
    then: impl FnOnce(&'a [u8]) -> Parsed<'a, T>,
    input: &'a [u8],
) -> Parsed<'a, Option<T>> {
    match eat_word(word, input) {
        Some(rest) => then(rest).map(|(rest, found)| (rest, Some(found))),
        None => Ok((input, None)),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn punct<'a>(byte: u8) -> impl Fn(&'a [u8]) -> Parsed<'a, ()> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    move |input| match eat(byte, input) {
        Some(rest) => Ok((rest, ())),
        None => expected(quoted(byte), input),
    }
}

fn quoted(punctuation: u8) -> &'static str {
    const ALL: [&str; 11] =
        ["`=`", "`,`", "`*`", "`(`", "`)`", "`[`", "`]`", "`{`", "`}`", "`<`", "`>`"];
    ALL.into_iter().find(|one| one.as_bytes()[1] == punctuation).unwrap_or("punctuation")
}

/// A keyword, given in backquotes as an error would show it.
#[inline]
pub(super) fn word<'a>(quoted: &'static str) -> impl Fn(&'a [u8]) -> Parsed<'a, ()> {
    move |input| match eat_word(&quoted[1..quoted.len() - 1], input) {
        Some(rest) => Ok((rest, ())),
        None => expected(quoted, input),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn of_kind<'a>(
    kind: Kind,
    what: &'static str,
    input: &'a [u8],
) -> Parsed<'a, Token<'a>> {
    match token(input)? {
        (rest, token) if token.kind == kind => Ok((rest, token)),
        _ => expected(what, input),
    }
}

pub(super) fn parenthesized<'a, T>(
    inner: impl FnMut(&'a [u8]) -> Parsed<'a, T>,
    input: &'a [u8],
) -> Parsed<'a, T> {
    delimited(punct(b'('), inner, punct(b')')).parse(input)
}

pub(super) fn unsigned(input: &[u8]) -> Parsed<'_, u64> {
    let (rest, token) = token(input)?;
    let number = match token.text {
        [b'u', b'0', b'x', digits @ ..] => {
            str::from_utf8(digits).ok().and_then(|digits| u64::from_str_radix(digits, 16).ok())
        }
        digits => decimal(digits),
    };
    number.map_or_else(|| expected("an unsigned 64-bit integer", input), |n| Ok((rest, n)))
}

pub(super) fn unsigned32(input: &[u8]) -> Parsed<'_, u32> {
    let (rest, number) = unsigned(input)?;
    number.try_into().map_or_else(|_| expected("a 32-bit integer", input), |n| Ok((rest, n)))
}

/// The number in an alignment.
pub(super) fn power_of_two(input: &[u8]) -> Parsed<'_, u64> {
    match unsigned(input)? {
        (_, bytes) if !bytes.is_power_of_two() => invalid("an alignment is a power of two", input),
        (_, bytes) if bytes > 1 << 32 => invalid("an alignment is at most 2^32", input),
        found => Ok(found),
    }
}

/// The number in `token`, a `!7` or `#7` at the start of `input`.
#[inline]
pub(super) fn id(token: Token<'_>, input: &[u8]) -> Result<u32, nom::Err<Error>> {
    let too_large = || Problem::Invalid("this number does not fit 32 bits").at(skip_trivia(input));
    short_metadata_id(input).map(|(id, _)| id).or_else(|| token.id()).ok_or_else(too_large)
}

/// The text inside a pair of parentheses, which may hold others.
pub(super) fn balanced(input: &[u8]) -> Parsed<'_, &[u8]> {
    let (inner, ()) = punct(b'(')(input)?;
    let (mut rest, mut depth) = (inner, 1usize);
    while depth > 0 {
        let (after, token) = token(rest)?;
        match token.kind {
            Kind::Punct(b'(') => depth += 1,
            Kind::Punct(b')') => depth -= 1,
            Kind::End | Kind::Punct(b'{' | b'=') => return expected("`)`", rest),
            _ => {}
        }
        rest = after;
    }
    Ok((rest, &inner[..inner.len() - rest.len() - 1]))
}
