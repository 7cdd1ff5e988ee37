//! Places in modules that have streamed past, small enough to keep one for every symbol.

use crate::report::Place;
use crate::text::position::Position;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spot {
    /// The module's number, from 1.
    pub(super) module: u32,
    line: u32,
    column: u32,
}

impl Spot {
    pub(super) fn new(module: u32, position: Position) -> Self {
        let narrow = |wide| u32::try_from(wide).unwrap_or(u32::MAX);
        Self { module, line: narrow(position.line), column: narrow(position.column) }
    }
}

#[derive(Debug, Default)]
pub(super) struct ModuleNames {
    text: String,
    ends: Vec<usize>,
}

impl ModuleNames {
    /// Returns the module's number.
    pub(super) fn add(&mut self, name: &str) -> u32 {
        self.text.push_str(name);
        self.ends.push(self.text.len());
        self.ends.len() as u32
    }

    pub(super) fn remove_last(&mut self) {
        self.ends.pop();
        self.text.truncate(self.ends.last().copied().unwrap_or(0));
    }

    pub(super) fn place(&self, spot: Spot) -> Place {
        let index = spot.module as usize - 1;
        let start = self.ends[..index].last().copied().unwrap_or(0);
        let file = self.text[start..self.ends[index]].into();
        Place { file, line: spot.line.into(), column: spot.column.into(), snippet: None }
    }
}
