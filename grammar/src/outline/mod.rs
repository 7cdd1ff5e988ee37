//! The top-level entities of a text, without looking inside their bodies.
//!
//! Heads are parsed, and anything in brackets is only [scanned](crate::scan), so an instruction or
//! an attribute from a later LLVM passes through. The public modules below read the few
//! bodies that a linker must understand. Every [`Span`] is an offset into the text that was given to [`entity`].

pub mod assembly;
mod atom;
pub mod attributes;
pub mod calls;
pub mod canonical;
pub mod debug_calls;
mod function;
mod global;
mod header;
mod metadata;
pub mod nodes;
pub mod parts;
pub mod signature;
pub mod type_names;
pub mod uses;
mod variable;

pub use global::{Global, GlobalKind};
pub use header::HeaderKind;
pub use metadata::{Nodes, node};

use nom::Parser;
use nom::sequence::preceded;

use self::atom::{group, of_kind, punct, word};
use crate::keyword::Selection;
use crate::lex::{self, Kind};
use crate::scan::Marks;
use crate::{Error, Parsed, Problem, Span};

/// One top-level entity. The entities of a text cover it with no gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entity {
    /// From its first token to its last.
    pub span: Span,
    /// `span` with the comments and blank lines before it, and the rest of its last line.
    pub extent: Span,
    /// What it is.
    pub kind: EntityKind,
}

/// What an [`Entity`] is. Names include their sigil.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntityKind {
    /// A `; ModuleID =` comment, and the name in it.
    ModuleId(Span),
    /// A header line, and its string.
    Header(HeaderKind, Span),
    /// `module asm`, and its string.
    ModuleAsm(Span),
    /// `%name = type body`
    Type {
        /// `%name`
        name: Span,
        /// The type, or `opaque`.
        body: Span,
    },
    /// `$name = comdat selection`
    Comdat(Span, Selection),
    /// A function, variable, alias or ifunc.
    Global(Global),
    /// `attributes #id = { body }`
    Attributes {
        /// The group's number.
        id: u32,
        /// The braces and what is in them.
        body: Span,
    },
    /// `!N = ...`, one or more in a row.
    Nodes(Nodes),
    /// `!name = !{ operands }`
    NamedMetadata {
        /// `!name`
        name: Span,
        /// The braces and what is in them.
        operands: Span,
    },
    /// `uselistorder`, `uselistorder_bb` or `^N = ...`, which describe one module only.
    Annotation,
    /// Comments and blanks that no entity follows.
    Blank,
    /// Text that is not an entity. Only a reader that skips faults makes one.
    Unknown,
}

impl Entity {
    /// Whether more text could still change it, given all the `text` so far.
    ///
    /// Most entities end in a bracket or a string. The others end only where the next one starts.
    pub fn may_continue(&self, text: &[u8]) -> bool {
        let open_ended = match self.kind {
            EntityKind::Global(global) => !global.has_body(),
            EntityKind::Type { .. } | EntityKind::Blank => true,
            _ => false,
        };
        open_ended && ends_within(&text[self.extent.end()..], 1)
    }
}

/// Whether `error` may be no more than the end of a `text` that is still arriving.
pub fn is_cut_short(error: &Error, text: &[u8]) -> bool {
    matches!(error.problem, Problem::Unclosed(_)) || ends_within(&text[error.offset(text)..], 2)
}

/// Whether the text ends, or runs out inside a string or a comment, within `count` tokens.
fn ends_within(mut text: &[u8], count: usize) -> bool {
    for _ in 0..count {
        match lex::token(text).map_err(Error::from) {
            Ok((_, token)) if token.kind == Kind::End => return true,
            Ok((rest, _)) => text = rest,
            Err(error) => return matches!(error.problem, Problem::Unclosed(_)),
        }
    }
    false
}

/// The entity whose extent starts at `offset`.
pub fn entity(text: &[u8], offset: usize) -> Result<Entity, Error> {
    parse(text, offset, None)
}

/// [`entity`], which in the same pass finds the `marks` of a global or of a lone node. No other
/// entity has any, and a run of nodes names no global.
pub fn entity_with_marks(text: &[u8], offset: usize, marks: &mut Marks) -> Result<Entity, Error> {
    let entity = parse(text, offset, Some(marks))?;
    if matches!(entity.kind, EntityKind::Global(_) | EntityKind::Nodes(Nodes { count: 1, .. })) {
        marks.scan_to(text, entity.span.end());
    }
    Ok(entity)
}

/// The global that starts `text`, and where its head ends. A function's body is not read: its
/// [`value`](Global::value) is the opening brace, and its head ends before that.
pub fn head(text: &[u8]) -> Option<(Global, usize)> {
    let (rest, first) = atom::token(text).ok()?;
    let (rest, global) = match (first.kind, first.text) {
        (Kind::Word, b"declare") => function::head(text, false, rest).ok()?,
        (Kind::Word, b"define") => {
            let (rest, mut global) = function::head(text, true, rest).ok()?;
            global.value = Span::of(text, lex::skip_trivia(rest).get(..1)?);
            (rest, global)
        }
        (Kind::Global, name) => variable::variable(text, Span::of(text, name), rest).ok()?,
        _ => return None,
    };
    Some((global, text.len() - rest.len()))
}

#[inline]
fn parse(text: &[u8], offset: usize, mut marks: Option<&mut Marks>) -> Result<Entity, Error> {
    let input = header::skip_trivia_but_module_id(&text[offset..]);
    marks.iter_mut().for_each(|marks| marks.begin(text.len() - input.len()));
    let (rest, kind) = bare_entity(text, input, marks)?;
    let span = Span::new(text.len() - input.len(), text.len() - rest.len());
    let extent = Span::new(offset, text.len() - header::skip_rest_of_line(rest).len());
    Ok(Entity { span, extent, kind })
}

/// The entities of `text`, ending with the first error if there is one.
pub fn entities(text: &[u8]) -> impl Iterator<Item = Result<Entity, Error>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let parsed = (offset < text.len()).then(|| entity(text, offset))?;
        offset = parsed.map_or(text.len(), |entity| entity.extent.end());
        Some(parsed)
    })
}

fn bare_entity<'a>(
    text: &'a [u8],
    input: &'a [u8],
    marks: Option<&mut Marks>,
) -> Parsed<'a, EntityKind> {
    let not_an_entity = || Problem::Expected("a top-level entity").at(input);
    if input.starts_with(b";") {
        return header::module_id(text, input);
    }
    let (rest, first) = atom::token(input).map_err(|error| match Error::from(error.clone()) {
        Error { problem: Problem::Unclosed("comment"), .. } => error,
        _ => not_an_entity(),
    })?;
    let name = Span::of(text, first.text);
    let global = |(rest, global)| (rest, EntityKind::Global(global));
    match (first.kind, first.text) {
        (Kind::End, _) => Ok((rest, EntityKind::Blank)),
        (Kind::MetadataId, _) => metadata::nodes(input, marks.as_deref()),
        (Kind::MetadataName, _) => metadata::named(text, name, rest),
        (Kind::Global, _) => variable::variable(text, name, rest).map(global),
        (Kind::Local, _) => preceded((punct(b'='), word("type")), atom::ty)
            .map(|body| EntityKind::Type { name, body: Span::of(text, body) })
            .parse(rest),
        (Kind::Comdat, _) => preceded((punct(b'='), word("comdat")), selection)
            .map(|selection| EntityKind::Comdat(name, selection))
            .parse(rest),
        (Kind::SummaryId, _) => summary(rest),
        (Kind::Word, b"define") => function::definition(text, rest, marks).map(global),
        (Kind::Word, b"declare") => function::head(text, false, rest).map(global),
        (Kind::Word, b"attributes") => (atom::id(Kind::AttributeGroup), punct(b'='), group(b'{'))
            .map(|(id, _, body)| EntityKind::Attributes { id, body: Span::of(text, body) })
            .parse(rest),
        (Kind::Word, b"source_filename" | b"target" | b"module") => header::line(text, input),
        (Kind::Word, b"uselistorder" | b"uselistorder_bb") => {
            parts::use_list_order(rest).map(|(rest, ())| (rest, EntityKind::Annotation))
        }
        _ => Err(not_an_entity()),
    }
}

fn selection(input: &[u8]) -> Parsed<'_, Selection> {
    atom::token_as("a comdat selection kind", |token| Selection::from_word(token.text)).parse(input)
}

/// What follows `^N`: `= tag: (...)` or `= tag: 8`.
fn summary(input: &[u8]) -> Parsed<'_, EntityKind> {
    let spaced_tag = preceded(of_kind(Kind::Word, "a summary tag"), punct(b':'));
    let tag = of_kind(Kind::Label, "a summary tag").or(spaced_tag);
    (punct(b'='), tag, atom::atom).map(|_| EntityKind::Annotation).parse(input)
}
