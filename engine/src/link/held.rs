//! Text that waits for the end of the input, since a later module may beat it.

use std::borrow::Cow;

use super::symbols::{Handle, Hints};
use crate::report::Result;
use crate::text::spill::Spill;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Kept,
    Lost,
    /// Its comdat lost, and nothing has defined its name since.
    Declaration,
    /// It lost in a comdat that keeps every copy.
    Clone,
}

/// Text in the store.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fragment {
    offset: u64,
    length: u32,
    pub(super) module: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) fragment: Fragment,
    /// `None` for metadata and for copies.
    pub(super) owner: Option<Handle>,
    /// What its text says.
    pub(super) hints: Option<Hints>,
    pub(super) standing: Standing,
    pub(super) is_in_comdat: bool,
    pub(super) previous_in_comdat: Option<u32>,
    /// Whether it is a local symbol that must outlive its comdat.
    pub(super) is_needed_outside_comdat: bool,
}

#[derive(Debug)]
pub(super) struct Held {
    store: Spill,
    pub(super) entries: Vec<Entry>,
    /// Each entry that holds a `blockaddress`, with the entry of that function.
    pub(super) anchors: Vec<(u32, u32)>,
}

impl Held {
    pub(super) fn new(budget: usize) -> Self {
        Self { store: Spill::new(budget), entries: Vec::new(), anchors: Vec::new() }
    }

    pub(super) fn store(&mut self, text: &[u8], module: u32) -> Result<Fragment> {
        Ok(Fragment { offset: self.store.append(text)?, length: text.len() as u32, module })
    }

    pub(super) fn read(&self, fragment: Fragment) -> Result<Cow<'_, [u8]>> {
        self.store.read(fragment.offset, fragment.length as usize)
    }

    /// Both fragments as one, if they are neighbours that can be read and written as one.
    pub(super) fn joined(&self, first: Fragment, second: Fragment) -> Option<Fragment> {
        let are_neighbours = first.offset + u64::from(first.length) == second.offset;
        let end = second.offset + u64::from(second.length);
        (are_neighbours
            && first.module == second.module
            && self.store.is_one_piece(first.offset, end))
        .then(|| Fragment { length: first.length + second.length, ..first })
    }

    /// Adds an entry that has no owner yet.
    pub(super) fn add(&mut self, text: &[u8], module: u32) -> Result<u32> {
        let fragment = self.store(text, module)?;
        self.entries.push(Entry {
            fragment,
            owner: None,
            hints: None,
            standing: Standing::Kept,
            is_in_comdat: false,
            previous_in_comdat: None,
            is_needed_outside_comdat: false,
        });
        Ok(self.entries.len() as u32 - 1)
    }

    pub(super) fn text(&self, entry: u32) -> Result<Cow<'_, [u8]>> {
        self.read(self.entries[entry as usize].fragment)
    }

    pub(super) fn comdat_members(&self, last: Option<u32>) -> impl Iterator<Item = u32> {
        std::iter::successors(last, |&entry| self.entries[entry as usize].previous_in_comdat)
    }
}
