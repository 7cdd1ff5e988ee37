//! One whole module in memory, as the verifier and the passes see it.

use std::path::PathBuf;
use std::sync::OnceLock;

use irstream_grammar::Span;

use crate::report::{Diagnostic, Finding, Place, Snippet};
use crate::text::edit::{Edits, OffsetMap};
use crate::text::position::Position;

/// A module's text. However passes edit it, positions are those of the text that the author wrote.
#[derive(Debug)]
pub(crate) struct Source {
    name: String,
    /// The file that holds the text, if there is one.
    pub(crate) path: Option<PathBuf>,
    /// The pipe that it came through, if it goes by the name in its header.
    pub(crate) pipe: Option<String>,
    /// What `llvm-dis` said while it made the text.
    pub(crate) warning: Option<Diagnostic>,
    start: Position,
    original: Vec<u8>,
    edited: Option<Vec<u8>>,
    history: Vec<OffsetMap>,
    line_breaks: OnceLock<Vec<u32>>,
}

impl Source {
    /// The module `text`, which begins at `start` in the file, or piped module, called `name`.
    pub(crate) fn new(name: String, start: Position, text: Vec<u8>) -> Self {
        let line_breaks = OnceLock::new();
        Self {
            name,
            path: None,
            pipe: None,
            warning: None,
            start,
            original: text,
            edited: None,
            history: Vec::new(),
            line_breaks,
        }
    }

    /// The file's path as it was given, or in a pipe the module's own name.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The text after all edits so far. Spans and offsets refer to it.
    pub(crate) fn text(&self) -> &[u8] {
        self.edited.as_deref().unwrap_or(&self.original)
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.edited.is_some()
    }

    pub(crate) fn apply(&mut self, edits: Edits) {
        if !edits.is_empty() {
            let (edited, map) = edits.apply_mapped(self.text());
            self.edited = Some(edited);
            self.history.push(map);
        }
    }

    /// Where the byte at `offset` stood in the input.
    pub(crate) fn position(&self, offset: usize) -> Position {
        let offset = self.original_offset(offset);
        let breaks = self.line_breaks();
        let passed = breaks.partition_point(|&at| (at as usize) < offset);
        let column = match breaks[..passed].last() {
            Some(&at) => (offset - at as usize) as u64,
            None => self.start.column + offset as u64,
        };
        Position { line: self.start.line + passed as u64, column }
    }

    fn line_breaks(&self) -> &[u32] {
        let find = || memchr::memchr_iter(b'\n', &self.original).map(|at| at as u32).collect();
        self.line_breaks.get_or_init(find)
    }

    /// Keeps only what it takes to tell positions.
    pub(crate) fn forget_text(&mut self) {
        self.line_breaks();
        self.original = Vec::new();
        self.edited = self.edited.take().map(|_| Vec::new());
    }

    pub(crate) fn place(&self, span: Span) -> Place {
        let Position { line, column } = self.position(span.start());
        let original = self.original_offset(span.start())..self.original_offset(span.end());
        let has_text = original.end <= self.original.len();
        let snippet = has_text.then(|| Snippet::around(&self.original, original)).flatten();
        Place { file: self.name.clone(), pipe: self.pipe.clone(), line, column, snippet }
    }

    /// The line of the input that holds `position`, with the token there marked.
    pub(crate) fn snippet_at(&self, position: Position) -> Option<Snippet> {
        Snippet::of_token(&self.original, self.start.offset_of(position, &self.original))
    }

    pub(crate) fn diagnose(&self, finding: Finding) -> Diagnostic {
        finding.locate(|span| self.place(span))
    }

    fn original_offset(&self, offset: usize) -> usize {
        self.history.iter().rev().fold(offset, |offset, map| map.before(offset))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_survive_edits() {
        let start = Position { line: 10, column: 1 };
        let mut source = Source::new("a.ll".into(), start, b"one\ntwo\n  three\n".to_vec());
        let mut edits = Edits::default();
        edits.delete(Span::new(0, 8));
        source.apply(edits);
        let place = source.place(Span::new(2, 7));
        assert_eq!(place.to_string(), "a.ll:12:3");
        assert_eq!(place.snippet.unwrap().text, "  three");
    }
}
