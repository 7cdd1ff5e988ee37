//! Lines and columns.

use memchr::{memchr_iter, memrchr};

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
        match memrchr(b'\n', text) {
            None => Self { line: self.line, column: self.column + text.len() as u64 },
            Some(last) => Self {
                line: self.line + memchr_iter(b'\n', text).count() as u64,
                column: (text.len() - last) as u64,
            },
        }
    }
}
