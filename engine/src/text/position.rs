//! Lines and columns.

use irstream_grammar::scan::Backend;
use memchr::{memchr_iter, memrchr};

/// A line and a byte column, each from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

    /// The inverse of [`counted_from`](Self::counted_from).
    pub(crate) fn placed_at(self, start: Self) -> Self {
        let skipped = if self.line == 1 { start.column } else { 1 };
        Self { line: self.line + start.line - 1, column: self.column + skipped - 1 }
    }

    /// The offset of `wanted` in `text`, which starts here, or else the end of `text`.
    pub(crate) fn offset_of(self, wanted: Self, text: &[u8]) -> usize {
        let Self { line, column } = wanted.counted_from(self);
        let mut starts = std::iter::once(0).chain(memchr_iter(b'\n', text).map(|end| end + 1));
        let offset = starts.nth(line as usize - 1).map(|start| start + column as usize - 1);
        offset.unwrap_or(usize::MAX).min(text.len())
    }

    /// The position just after `text`, which starts here.
    pub(crate) fn after(self, text: &[u8]) -> Self {
        // Most texts end with their line.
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
