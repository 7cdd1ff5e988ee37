//! The small parsers that heads are made of. An atom is a token, or a whole bracketed group.

use nom::Parser;
use nom::combinator::opt;

use crate::lex::{self, Kind, Token};
use crate::{Error, Parsed, Problem, scan};

/// A parser of this module's input and error.
pub(super) trait Piece<'a, T>: Parser<&'a [u8], Output = T, Error = Error> {}
impl<'a, T, P: Parser<&'a [u8], Output = T, Error = Error>> Piece<'a, T> for P {}

/// A token, or a group. A group has the kind of its opening bracket, and all of its text.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn atom(input: &[u8]) -> Parsed<'_, Token<'_>> {
    let input = lex::skip_trivia(input);
    match input.first() {
        Some(&open @ (b'(' | b'{' | b'[' | b'<')) => {
            scan::group(input).map(|(rest, text)| (rest, Token { kind: Kind::Punct(open), text }))
        }
        _ => token(input),
    }
}

/// A text and the word that starts it, which is read once however many keywords it may be.
pub(super) struct Words<'a> {
    pub(super) rest: &'a [u8],
    /// It is empty if no word comes next.
    pub(super) next: &'a [u8],
    after: &'a [u8],
}

impl<'a> Words<'a> {
    #[inline(always)]
    pub(super) fn of(rest: &'a [u8]) -> Self {
        let (after, next) = lex::word(lex::skip_trivia(rest)).unwrap_or((rest, &[]));
        Self { rest, next, after }
    }

    /// Steps over the next word, and returns it.
    #[inline]
    pub(super) fn advance(&mut self) -> &'a [u8] {
        std::mem::replace(self, Self::of(self.after)).next
    }

    /// Steps over the next word if it is `keyword`, and says whether it was.
    #[inline(always)]
    pub(super) fn take(&mut self, keyword: &str) -> bool {
        (self.next == keyword.as_bytes()).then(|| self.advance()).is_some()
    }
}

/// [`lex::token`], with the words that heads mostly are found in place.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn token(input: &[u8]) -> Parsed<'_, Token<'_>> {
    let input = lex::skip_trivia(input);
    match lex::word(input) {
        Some((rest, text)) => Ok((rest, Token { kind: Kind::Word, text })),
        None => lex::token(input),
    }
}

/// The next token, if `convert` accepts it.
#[inline]
pub(super) fn token_as<'a, T>(
    expected: &'static str,
    convert: impl Fn(Token<'a>) -> Option<T>,
) -> impl Piece<'a, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    move |input: &'a [u8]| {
        let input = lex::skip_trivia(input);
        let (rest, token) = token(input)?;
        convert(token).map(|value| (rest, value)).ok_or(Problem::Expected(expected).at(input))
    }
}

#[inline]
pub(super) fn of_kind<'a>(kind: Kind, expected: &'static str) -> impl Piece<'a, Token<'a>> {
    token_as(expected, move |token| (token.kind == kind).then_some(token))
}

#[inline]
pub(super) fn word<'a>(word: &'static str) -> impl Piece<'a, Token<'a>> {
    token_as(word, move |token| token.is_word(word).then_some(token))
}

#[inline]
pub(super) fn punct<'a>(byte: u8) -> impl Piece<'a, Token<'a>> {
    #[inline(always)]
    move |input: &'a [u8]| match lex::skip_trivia(input).split_at_checked(1) {
        // No longer token starts with any other punctuation.
        Some((text, rest)) if text[0] == byte && byte != b'!' => {
            Ok((rest, Token { kind: Kind::Punct(byte), text }))
        }
        _ => token_as(quoted(byte), move |token| token.is(byte).then_some(token)).parse(input),
    }
}

/// The group that `open` starts.
#[inline]
pub(super) fn group<'a>(open: u8) -> impl Piece<'a, &'a [u8]> {
    move |input: &'a [u8]| match lex::skip_trivia(input) {
        input if input.first() == Some(&open) => scan::group(input),
        input => Err(Problem::Expected(quoted(open)).at(input)),
    }
}

#[inline]
fn quoted(punctuation: u8) -> &'static str {
    match punctuation {
        b'=' => "`=`",
        b',' => "`,`",
        b':' => "`:`",
        b'!' => "`!`",
        b'(' => "`(`",
        b'{' => "`{`",
        b'[' => "`[`",
        _ => "punctuation",
    }
}

/// The number in `!N` or `#N`.
#[inline]
pub(super) fn id<'a>(kind: Kind) -> impl Piece<'a, u32> {
    token_as("an id that fits 32 bits", move |token| token.id().filter(|_| token.kind == kind))
}

/// Whether the next byte of code is `byte`.
#[inline]
pub(super) fn comes_next(input: &[u8], byte: u8) -> bool {
    lex::skip_trivia(input).first() == Some(&byte)
}

/// The text from the first token of `input` up to `rest`.
#[inline]
pub(super) fn consumed<'a>(input: &'a [u8], rest: &[u8]) -> &'a [u8] {
    let input = lex::skip_trivia(input);
    &input[..input.len().saturating_sub(rest.len())]
}

/// Whether `token`, with `rest` after it, is a keyword that starts an entity.
#[inline]
pub(super) fn starts_entity(token: Token<'_>, rest: &[u8]) -> bool {
    match token.text {
        b"define" | b"declare" | b"attributes" | b"source_filename" | b"module"
        | b"uselistorder" | b"uselistorder_bb" => true,
        b"target" => !comes_next(rest, b'('),
        _ => false,
    }
}

/// Whether a type may start with this atom.
#[inline]
pub(super) fn starts_type(atom: Token<'_>) -> bool {
    match atom.kind {
        Kind::Local | Kind::Punct(b'{' | b'[' | b'<') => true,
        Kind::Word => lex::is_type_word(atom.text) || atom.text == b"target",
        _ => false,
    }
}

/// The text of a type. Any word will do for its start, so that a new primitive type passes.
pub(super) fn ty(input: &[u8]) -> Parsed<'_, &[u8]> {
    let (mut rest, first) = atom(input)?;
    if !(starts_type(first) || first.kind == Kind::Word) || starts_entity(first, rest) {
        return Err(Problem::Expected("a type").at(lex::skip_trivia(input)));
    }
    loop {
        rest = match lex::skip_trivia(rest) {
            [b'*', after @ ..] => after,
            parameters @ [b'(', ..] => scan::group(parameters)?.0,
            [b'a', ..] if word("addrspace").parse(rest).is_ok() => {
                (word("addrspace"), group(b'(')).parse(rest)?.0
            }
            _ => return Ok((rest, consumed(input, rest))),
        };
    }
}

/// The text of a constant: any number of operator words, then what they apply to.
pub(super) fn constant(input: &[u8]) -> Parsed<'_, &[u8]> {
    let mut rest = input;
    loop {
        let here = lex::skip_trivia(rest);
        let (after, next) = atom(here)?;
        rest = match (next.kind, next.text) {
            (Kind::Word, b"zeroinitializer" | b"null" | b"undef" | b"poison" | b"none")
            | (Kind::Word, b"true" | b"false" | [b'u' | b's' | b'f', b'0', b'x', ..])
            | (Kind::Integer | Kind::Float | Kind::String, _)
            | (Kind::Punct(b'(' | b'{' | b'[' | b'<'), _) => {
                return Ok((after, consumed(input, after)));
            }
            (Kind::Global, _) if !comes_next(after, b'=') => {
                return Ok((after, consumed(input, after)));
            }
            (Kind::Word, b"inrange") => group(b'(').parse(after)?.0,
            (Kind::Word, _) if !starts_entity(next, after) => after,
            _ => return Err(Problem::Expected("a constant").at(here)),
        };
    }
}

/// A node written in place, `!{...}` or `!Name(...)`.
#[inline]
pub(super) fn inline_node(input: &[u8]) -> Parsed<'_, &[u8]> {
    let input = lex::skip_trivia(input);
    let (rest, first) = lex::token(input)?;
    let (rest, _) = match first.kind {
        Kind::Punct(b'!') => group(b'{').parse(rest)?,
        Kind::MetadataName => group(b'(').parse(rest)?,
        _ => return Err(Problem::Expected("a metadata node").at(input)),
    };
    Ok((rest, &input[..input.len() - rest.len()]))
}

/// What an attachment's name is followed by.
#[inline]
pub(super) fn attached_node(input: &[u8]) -> Parsed<'_, ()> {
    of_kind(Kind::MetadataId, "a metadata node").map(drop).or(inline_node.map(drop)).parse(input)
}

/// What a string attribute's key may be followed by.
pub(super) fn attribute_value(input: &[u8]) -> Parsed<'_, ()> {
    let (rest, equals) = opt(punct(b'=')).parse(input)?;
    match equals {
        Some(_) => of_kind(Kind::String, "a string").map(drop).parse(rest),
        None => Ok((rest, ())),
    }
}

/// The next token of an entity that may end here. Text that is no token ends it.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn continuation(input: &[u8]) -> Parsed<'_, Token<'_>> {
    let (end, here) = (Token { kind: Kind::End, text: &input[..0] }, lex::skip_trivia(input));
    if let Some((rest, text)) = lex::word(here) {
        let word = Token { kind: Kind::Word, text };
        return Ok(if starts_entity(word, rest) { (input, end) } else { (rest, word) });
    }
    // A bare name continues nothing, and need not be read twice.
    if matches!(here, [b'{', ..] | [b'@' | b'$' | b'%', b'#'..=u8::MAX, ..]) {
        return Ok((input, end));
    }
    match lex::token(here).map_err(Error::from) {
        Ok(parsed) => Ok(parsed),
        Err(error @ Error { problem: Problem::Unclosed(_), .. }) => Err(nom::Err::Error(error)),
        Err(_) => Ok((input, end)),
    }
}
