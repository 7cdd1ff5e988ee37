//! Reading a module, one entity at a time or whole, and going on after an error.

use bumpalo::Bump;
use memchr::{memchr, memrchr};

use super::body::Body;
use super::entity::{Entity, EntityKind, entity};
use super::function::Function;
use super::input::Input;
use super::location::Location;
use crate::lex::{Kind, Token, is_blank, skip_trivia, token, tokens};
use crate::{Error, Problem, Span};

/// A syntax error, and the text that was given up because of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// The token that is wrong.
    pub span: Span,
    /// What is wrong.
    pub problem: Problem,
    /// From the start of the entity or instruction to where reading goes on.
    pub skipped: Span,
}

impl SyntaxError {
    /// Locates `error`, met in the item at `input`, and finds the next line that `starts` an item.
    pub(super) fn recover(
        text: &[u8],
        input: &[u8],
        error: Error,
        starts: impl Fn(Token<'_>, &[u8]) -> bool,
    ) -> Self {
        let (start, at) = (text.len() - input.len(), error.offset(text));
        let length = token(&text[at..]).map_or(1, |(_, token)| token.text.len());
        let span = Span::new(at, text.len().min(at + length));
        // An item that is cut short fails at the first token of the next one, which is not skipped.
        let mut end = memrchr(b'\n', &text[start..at]).map_or(at, |line| start + line);
        if matches!(error.problem, Problem::Unclosed(_)) {
            end = text.len();
        }
        while let Some(line) = memchr(b'\n', &text[end..]) {
            end += line;
            end += text[end..].iter().take_while(|&&byte| is_blank(byte)).count();
            if !matches!(text.get(end), Some(b';' | b'/'))
                && token(&text[end..]).is_ok_and(|(rest, first)| starts(first, rest))
            {
                return Self { span, problem: error.problem, skipped: Span::new(start, end) };
            }
        }
        Self { span, problem: error.problem, skipped: Span::new(start, text.len()) }
    }
}

/// Hands out the entities of a module. It steps over the bodies of functions.
#[derive(Clone, Debug)]
pub struct Reader<'t> {
    text: &'t [u8],
    /// Where the next entity starts, past any blanks and comments.
    offset: usize,
}

impl<'t> Reader<'t> {
    /// A reader of `text`, which is at most [`MAX_TEXT_BYTES`](crate::limits::MAX_TEXT_BYTES) long.
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, offset: text.len() - skip_trivia(text).len() }
    }

    /// The same reader, but it goes on at `offset`, which is between two entities.
    pub fn at(self, offset: usize) -> Self {
        Self { offset: self.text.len() - skip_trivia(&self.text[offset..]).len(), ..self }
    }

    /// The text from the next entity on. Its first byte tells metadata from the rest.
    pub fn rest(&self) -> &'t [u8] {
        &self.text[self.offset..]
    }

    /// The next entity, if it is a plain [`Location`]. This is much faster than [`read`](Self::read).
    #[inline]
    pub fn read_location(&mut self) -> Option<Location> {
        let location = Location::at(self.text, self.offset)?;
        self.offset = self.text.len() - skip_trivia(&self.text[location.span.end()..]).len();
        Some(location)
    }

    /// The next entity, allocated in `arena`. After an error it goes on at the next line that
    /// starts an entity.
    pub fn read<'a>(&mut self, arena: &'a Bump) -> Option<Result<Entity<'a>, SyntaxError>>
    where
        't: 'a,
    {
        if self.offset == self.text.len() {
            return None;
        }
        Some(match entity(Input::new(self.text, self.offset, arena)) {
            Ok((rest, entity)) => {
                self.offset = rest.start();
                Ok(entity)
            }
            Err(error) => {
                let error =
                    SyntaxError::recover(self.text, self.rest(), error.into(), starts_entity);
                self.offset = error.skipped.end();
                Err(error)
            }
        })
    }
}

fn starts_entity(first: Token<'_>, rest: &[u8]) -> bool {
    let mut next = tokens(rest);
    let mut next_is = |text: &[u8]| next.next().is_some_and(|token| token.text == text);
    match first.kind {
        Kind::Global | Kind::Comdat | Kind::MetadataId | Kind::MetadataName | Kind::SummaryId => {
            next_is(b"=")
        }
        Kind::Local => next_is(b"=") && next_is(b"type"),
        _ => matches!(
            first.text,
            b"define" | b"declare" | b"attributes" | b"target" | b"source_filename" | b"module"
        ),
    }
}

/// A whole module with no syntax error.
#[derive(Clone, Debug, Default)]
pub struct Module<'a> {
    /// Every entity, in text order.
    pub entities: Vec<Entity<'a>>,
    definitions: Vec<(&'a Function<'a>, Body<'a>)>,
}

impl<'a> Module<'a> {
    /// Parses `text` and every function body in it, or gives the first error.
    pub fn parse(text: &'a [u8], arena: &'a Bump) -> Result<Self, SyntaxError> {
        let (mut module, mut reader) = (Self::default(), Reader::new(text));
        while let Some(entity) = reader.read(arena).transpose()? {
            if let EntityKind::Function(function @ Function { body: Some(_), .. }) = entity.kind {
                let body = Body::parse(text, function, arena);
                if let Some(&error) = body.errors.first() {
                    return Err(error);
                }
                module.definitions.push((function, body));
            }
            module.entities.push(entity);
        }
        Ok(module)
    }

    /// Each `define` with its body, in text order.
    pub fn definitions(&self) -> impl Iterator<Item = (&'a Function<'a>, Body<'a>)> + Clone + '_ {
        self.definitions.iter().copied()
    }
}
