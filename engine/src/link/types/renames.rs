//! How one module's type names change.

use std::borrow::Cow;

use irstream_grammar::Span;
use irstream_grammar::lex::{self, Kind};
use irstream_grammar::scan::Locals;

use super::TypeLine;
use crate::link::table::Table;
use crate::text::edit::Edits;
use crate::text::key::{Key, spell};

#[derive(Debug, Default)]
pub(in crate::link) struct Renames<'a> {
    pub(super) lines: Table<TypeLine<'a>>,
    /// The new token of each name that has one. Few have, so a search seldom compares a name.
    tokens: Table<Vec<u8>>,
    /// Which `%` names must be looked at.
    pub(in crate::link) locals: Locals,
}

impl<'a> Renames<'a> {
    pub(super) fn new(lines: Table<TypeLine<'a>>) -> Self {
        Self { lines, ..Self::default() }
    }

    pub(super) fn set(&mut self, line: u32, token: Vec<u8>) {
        let id = self.tokens.intern(&Key::new(self.lines.name(line)));
        self.tokens[id] = token;
        self.locals = self.locals.max(Locals::for_name(&spell(b'%', self.lines.name(line))));
    }

    pub(super) fn is_renamed(&self, line: u32) -> bool {
        self.tokens.find(&Key::new(self.lines.name(line))).is_some()
    }

    /// What `token` becomes, if it is a type.
    #[inline]
    pub(in crate::link) fn get(&self, token: &[u8]) -> Option<&[u8]> {
        self.tokens.get(&Key::of(token)).map(Vec::as_slice)
    }

    /// `text`, in which every `%` name is a type, with the new names.
    pub(in crate::link) fn applied_to<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        if self.locals == Locals::None || !text.contains(&b'%') {
            return Cow::Borrowed(text);
        }
        let mut edits = Edits::default();
        for name in lex::all_tokens(text).filter(|token| token.kind == Kind::Local) {
            if let Some(token) = self.get(name.text) {
                edits.replace_tokens(text, Span::of(text, name.text), token);
            }
        }
        Cow::Owned(edits.apply(text))
    }
}
