//! Reading a module, one entity at a time or whole, and going on after an error.

use bumpalo::Bump;
use memchr::{memchr, memrchr};

use super::body::Body;
use super::entity::{Entity, EntityKind};
use super::function::Function;
use super::parser::{Parser, eat, eat_word};
use crate::lex::{Kind, Token, is_blank, skip_trivia, token};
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
    offset: usize,
}

impl<'t> Reader<'t> {
    /// A reader of `text`, which is at most [`MAX_TEXT_BYTES`](crate::limits::MAX_TEXT_BYTES) long.
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, offset: 0 }
    }

    /// The text from the next entity on. Its first byte tells metadata from the rest.
    pub fn rest(&self) -> &'t [u8] {
        skip_trivia(&self.text[self.offset..])
    }

    /// The next entity, allocated in `arena`. After an error it goes on at the next line that
    /// starts an entity.
    pub fn read<'a>(&mut self, arena: &'a Bump) -> Option<Result<Entity<'a>, SyntaxError>>
    where
        't: 'a,
    {
        let input = Some(self.rest()).filter(|rest| !rest.is_empty())?;
        let read = Parser::new(self.text, arena)
            .entity(input)
            .map(|(_, entity)| entity)
            .map_err(|error| SyntaxError::recover(self.text, input, error.into(), starts_entity));
        self.offset = read.as_ref().map_or_else(|error| error.skipped, |entity| entity.span).end();
        Some(read)
    }
}

fn starts_entity(first: Token<'_>, rest: &[u8]) -> bool {
    match first.kind {
        Kind::Global | Kind::Comdat | Kind::MetadataId | Kind::MetadataName | Kind::SummaryId => {
            eat(b'=', rest).is_some()
        }
        Kind::Local => eat(b'=', rest).and_then(|rest| eat_word("type", rest)).is_some(),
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
