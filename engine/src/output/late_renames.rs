//! Renames local symbols that were already written when another module wanted their names.

use std::io::{BufReader, Read};

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::lex::{self, Kind};

use super::destination::{Destination, Draft};
use super::writer::{Segment, Writer};
use crate::report::Result;
use crate::text::edit::Edits;
use crate::text::spill::temporary_failure;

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
    /// `draft` with the renames made.
    pub(crate) fn revise(&self, draft: Draft, destination: &Destination) -> Result<Draft> {
        if self.names.is_empty() {
            return Ok(draft);
        }
        let revised = destination.draft()?;
        let (mut file, name) = (revised.file(), revised.name());
        let mut writer = Writer::new(&mut file, &name, false);
        writer.release(&[]);
        self.apply(BufReader::new(draft.rewound()?), &mut writer)?;
        Ok(revised)
    }

    /// Copies `draft`, which the segments describe, to `out` with the names changed.
    fn apply(&self, mut draft: impl Read, out: &mut Writer) -> Result<()> {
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
