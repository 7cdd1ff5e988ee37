//! Syntax errors. They are small: line, column and snippet are worked out by whoever reports them.

use std::fmt;

use crate::limits::MAX_NESTING;

/// What a nom parser of this crate returns.
pub type Parsed<'a, T> = nom::IResult<&'a [u8], T, Error>;

/// A syntax error and where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    /// A parser sees only the rest of the text, so it measures from the end.
    remaining: usize,
    /// What is wrong.
    pub problem: Problem,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// Something else should stand here. Holds a noun phrase, such as "a type".
    Expected(&'static str),
    /// The text ends inside what opens here. Holds a noun, such as "string".
    Unclosed(&'static str),
    /// What stands here is wrong. Holds the whole message.
    Invalid(&'static str),
    /// Nesting is deeper than [`MAX_NESTING`].
    TooDeep,
}

impl Error {
    /// An error at the start of `rest`, the text that was still to be read.
    #[inline]
    pub fn new(rest: &[u8], problem: Problem) -> Self {
        Self::with_remaining(rest.len(), problem)
    }

    /// An error that is `remaining` bytes before the end of the text.
    #[inline]
    pub(crate) fn with_remaining(remaining: usize, problem: Problem) -> Self {
        Self { remaining, problem }
    }

    /// The error's offset in `text`, the input that the parser was given.
    pub fn offset(&self, text: &[u8]) -> usize {
        text.len() - self.remaining
    }
}

impl Problem {
    /// This problem at the start of `rest`, as the error that a nom parser returns.
    #[inline]
    pub fn at(self, rest: &[u8]) -> nom::Err<Error> {
        nom::Err::Error(Error::new(rest, self))
    }
}

impl From<nom::Err<Error>> for Error {
    fn from(error: nom::Err<Error>) -> Self {
        match error {
            nom::Err::Error(error) | nom::Err::Failure(error) => error,
            nom::Err::Incomplete(_) => Error::new(&[], Problem::Expected("more text")),
        }
    }
}

impl nom::error::ParseError<&[u8]> for Error {
    #[inline]
    fn from_error_kind(rest: &[u8], _: nom::error::ErrorKind) -> Self {
        Self::new(rest, Problem::Invalid("unexpected text"))
    }

    #[inline]
    fn append(_: &[u8], _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }

    /// The alternative that read furthest is the one that the author meant.
    #[inline]
    fn or(self, other: Self) -> Self {
        if self.remaining < other.remaining { self } else { other }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Expected(what) => write!(f, "expected {what}"),
            Self::Unclosed(what) => write!(f, "this {what} is never closed"),
            Self::Invalid(message) => f.write_str(message),
            Self::TooDeep => write!(f, "nesting is deeper than the limit of {MAX_NESTING}"),
        }
    }
}
