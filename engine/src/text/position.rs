//! Lines and columns.

use irstream_grammar::scan::Backend;
use memchr::memrchr;

/// A line and a byte column, each from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub(crate) line: u64,
    pub(crate) column: u64,
}

impl Position {
    pub(crate) const START: Self = Self { line: 1, column: 1 };

    /// This position, as if the text began at `start`.
    pub(crate) fn counted_from(self, start: Self) -> Self {
        let skipped = if self.line == start.line { start.column } else { 1 };
        let line = self.line.saturating_sub(start.line) + 1;
        Self { line, column: self.column.saturating_sub(skipped) + 1 }
    }

    /// The position just after `text`, which starts here.
    pub(crate) fn after(self, text: &[u8]) -> Self {
        // Most texts are entities, which end with their line.
        let last = if text.ends_with(b"\n") { Some(text.len() - 1) } else { memrchr(b'\n', text) };
        match last {
            None => Self { line: self.line, column: self.column + text.len() as u64 },
            Some(last) => Self {
                line: self.line + Backend::best().line_feeds(text) as u64,
                column: (text.len() - last) as u64,
            },
        }
    }
}
