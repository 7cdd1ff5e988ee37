//! Renames local symbols that were already written when another module wanted their names.

use std::io::Read;

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::lex::{self, Kind};

use super::writer::{Segment, Writer};
use crate::edit::Edits;
use crate::error::Result;
use crate::spill::temporary_failure;

/// A local symbol's new name.
#[derive(Debug)]
pub(crate) struct Rename {
    /// With no sigil.
    pub(crate) spelling: Vec<u8>,
    /// Whether the comdat of the same name goes with it.
    pub(crate) has_comdat: bool,
}

#[derive(Debug, Default)]
pub(crate) struct LateRenames {
    pub(crate) segments: Vec<Segment>,
    /// By module, and then by old name.
    pub(crate) names: HashMap<u32, HashMap<Vec<u8>, Rename>>,
}

impl LateRenames {
    /// Copies `draft`, which the segments describe, to `out` with the names changed.
    pub(super) fn apply(&self, mut draft: impl Read, out: &mut Writer) -> Result<()> {
        let mut text = Vec::new();
        for segment in &self.segments {
            text.resize(segment.length, 0);
            draft.read_exact(&mut text).map_err(temporary_failure)?;
            match self.names.get(&segment.module) {
                Some(names) => out.write(&renamed(&text, names))?,
                None => out.write(&text)?,
            }
        }
        out.flush()
    }
}

fn renamed(text: &[u8], names: &HashMap<Vec<u8>, Rename>) -> Vec<u8> {
    let mut edits = Edits::default();
    for token in lex::all_tokens(text) {
        if matches!(token.kind, Kind::Global | Kind::Comdat)
            && !token.name().is_number()
            && let Some(rename) = names.get(&*token.name().bytes())
            && (token.kind == Kind::Global || rename.has_comdat)
        {
            edits.replace_tokens(text, Span::of(text, token.name().spelling()), &rename.spelling);
        }
    }
    edits.apply(text)
}
