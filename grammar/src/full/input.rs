//! What every production reads: a place in the text, and the arena that syntax goes into.

use std::cell::Cell;

use bumpalo::Bump;
use nom::error::{ErrorKind, ParseError};

use crate::lex::{self, skip_trivia};
use crate::limits::MAX_NESTING;
use crate::{Error, Problem, Span};

/// What a production returns.
pub(super) type Parsed<'a, T> = nom::IResult<Input<'a>, T, Error>;

/// A nom parser of an [`Input`] that gives a `T`.
pub(super) trait Production<'a, T>:
    nom::Parser<Input<'a>, Output = T, Error = Error>
{
}

impl<'a, T, P: nom::Parser<Input<'a>, Output = T, Error = Error>> Production<'a, T> for P {}

/// A place between two tokens.
///
/// Blanks and comments are skipped once, with the token before them. So each of the many tests for
/// an optional part is a look at one byte. What does not move stays behind one pointer, because
/// nom copies its input at every step.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    shared: &'a Shared<'a>,
    /// The start of the next token, and above it the end of the last. As one word, they let an
    /// input travel in two registers.
    offsets: u64,
}

struct Shared<'a> {
    text: &'a [u8],
    arena: &'a Bump,
    depth: Cell<usize>,
}

impl<'a> Input<'a> {
    /// The first token of `text` from `offset` on.
    #[inline]
    pub(super) fn new(text: &'a [u8], offset: usize, arena: &'a Bump) -> Self {
        let shared = arena.alloc(Shared { text, arena, depth: Cell::new(0) });
        Self { shared, offsets: 0 }.advance(&text[offset..])
    }

    /// The first token of `rest`, which is a suffix of the text.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn advance(self, rest: &[u8]) -> Self {
        let offset = |suffix: &[u8]| (self.shared.text.len() - suffix.len()) as u64;
        Self { offsets: offset(skip_trivia(rest)) | offset(rest) << 32, ..self }
    }

    /// The first token from `offset` on.
    #[inline]
    pub(super) fn at(self, offset: usize) -> Self {
        self.advance(&self.shared.text[offset..])
    }

    /// Where the next token starts.
    #[inline]
    pub(super) fn start(self) -> usize {
        self.offsets as u32 as usize
    }

    /// Where the last token ended.
    #[inline]
    pub(super) fn previous_end(self) -> usize {
        (self.offsets >> 32) as usize
    }

    /// The text from the next token on.
    #[inline]
    pub(super) fn bytes(self) -> &'a [u8] {
        &self.shared.text[self.start()..]
    }

    /// The span of the tokens from here up to `rest`.
    #[inline]
    pub(super) fn span_to(self, rest: Self) -> Span {
        Span::new(self.start(), rest.previous_end())
    }

    /// The text of the tokens from here up to `rest`.
    #[inline]
    pub(super) fn bytes_to(self, rest: Self) -> &'a [u8] {
        &self.shared.text[self.span_to(rest)]
    }

    /// What follows the keyword or punctuation `literal`, if that comes next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn eat(self, literal: &str) -> Option<Self> {
        let rest = self.shared.text.get(self.start()..)?.strip_prefix(literal.as_bytes())?;
        let is_whole = !literal.as_bytes()[0].is_ascii_alphabetic()
            || matches!(rest, [b' ', ..])
            || lex::word(self.bytes()).is_some_and(|(_, word)| word.len() == literal.len());
        if is_whole { Some(self.advance(rest)) } else { None }
    }

    /// Whether the keyword or punctuation `literal` comes next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn sees(self, literal: &str) -> bool {
        match literal.as_bytes() {
            [byte] if !byte.is_ascii_alphabetic() => {
                self.shared.text.get(self.start()) == Some(byte)
            }
            _ => self.eat(literal).is_some(),
        }
    }

    #[inline]
    pub(super) fn arena(self) -> &'a Bump {
        self.shared.arena
    }

    /// How many constructs are open around this place.
    #[inline]
    pub(super) fn depth(self) -> &'a Cell<usize> {
        &self.shared.depth
    }

    /// Fails unless `levels` more constructs may open here.
    #[inline]
    pub(super) fn has_room(self, levels: usize) -> Result<(), nom::Err<Error>> {
        if self.depth().get() + levels > MAX_NESTING {
            return Err(nom::Err::Failure(self.error(Problem::TooDeep)));
        }
        Ok(())
    }

    /// `problem` at the next token.
    #[inline]
    pub(super) fn error(self, problem: Problem) -> Error {
        Error::with_remaining(self.shared.text.len() - self.start(), problem)
    }

    /// Says that `what` does not start here. An optional part is then absent.
    #[inline]
    pub(super) fn expected<T>(self, what: &'static str) -> Parsed<'a, T> {
        Err(nom::Err::Error(self.error(Problem::Expected(what))))
    }

    /// Says that what starts here is wrong, even if it is optional.
    #[cold]
    pub(super) fn invalid<T>(self, message: &'static str) -> Parsed<'a, T> {
        Err(nom::Err::Failure(self.error(Problem::Invalid(message))))
    }
}

impl ParseError<Input<'_>> for Error {
    #[inline]
    fn from_error_kind(input: Input<'_>, _: ErrorKind) -> Self {
        input.error(Problem::Invalid("unexpected text"))
    }

    #[inline]
    fn append(_: Input<'_>, _: ErrorKind, other: Self) -> Self {
        other
    }
}
