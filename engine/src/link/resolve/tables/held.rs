//! The entities whose text waits for the end of the input, and what keeps each of them alive.

use std::ops::{Index, IndexMut, Range};

use index_vec::IndexVec;

use super::symbols::{GroupId, SymbolId};
use crate::input::Head;
use crate::link::plan::EntryId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It is written whatever happens to others.
    Kept,
    /// It is written if something that is written leads to it.
    Optional,
    /// Another has its name. Only a `blockaddress` of it brings it back, as an internal copy.
    Lost,
    /// Its comdat was replaced, and nothing has defined its name since.
    Declaration,
    /// It lost in a comdat that keeps every copy, so it stays as a private one.
    Cloned,
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) module: u32,
    /// `None` for locals, copies and nodes.
    pub(crate) symbol: Option<SymbolId>,
    /// What its text says. Its names mean nothing here.
    pub(crate) head: Option<Head>,
    pub(crate) standing: Standing,
    pub(crate) group: Option<GroupId>,
    /// The entry that joined its comdat before it.
    pub(crate) previous_in_group: Option<EntryId>,
    /// The place of a local variable among all variables.
    pub(crate) rank: u32,
    pub(crate) links: Range<u32>,
}

impl Entry {
    /// An entry that is no global's, and is in no comdat.
    pub(crate) fn new(module: u32, standing: Standing) -> Self {
        let (symbol, head, group, previous_in_group) = Default::default();
        Self { module, symbol, head, standing, group, previous_in_group, rank: 0, links: 0..0 }
    }
}

/// What some text of the output refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    /// Whichever text that name has at the end.
    Symbol(SymbolId),
    Entry(EntryId),
    /// That very function, through a `blockaddress`.
    Block(EntryId),
    Node(u32),
    Type(u32),
    Group(u32),
    /// A local symbol that has been written.
    Written,
    /// A local symbol that was dropped.
    Dropped,
}

/// A [`Link`] in four bytes, as pruning keeps one for each reference between nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PackedLink(pub(crate) u32);

impl Link {
    /// The numbers in a link must stay under this.
    pub(crate) const LIMIT: u32 = 1 << 29;

    #[inline]
    pub(crate) fn packed(self) -> PackedLink {
        let (number, tag) = match self {
            Self::Symbol(id) => (id.raw(), 0),
            Self::Entry(id) => (id.raw(), 1),
            Self::Block(id) => (id.raw(), 2),
            Self::Node(id) => (id, 3),
            Self::Type(id) => (id, 4),
            Self::Group(id) => (id, 5),
            Self::Written => (0, 6),
            Self::Dropped => (0, 7),
        };
        PackedLink(number << 3 | tag)
    }
}

impl PackedLink {
    #[inline]
    pub(crate) fn link(self) -> Link {
        let number = self.0 >> 3;
        match self.0 & 7 {
            0 => Link::Symbol(SymbolId::from_raw(number)),
            1 => Link::Entry(EntryId::from_raw(number)),
            2 => Link::Block(EntryId::from_raw(number)),
            3 => Link::Node(number),
            4 => Link::Type(number),
            5 => Link::Group(number),
            6 => Link::Written,
            _ => Link::Dropped,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Held {
    pub(crate) entries: IndexVec<EntryId, Entry>,
    links: Vec<PackedLink>,
    /// What the text that has been written refers to.
    pub(crate) roots: Vec<PackedLink>,
}

impl Held {
    pub(crate) fn set_links(&mut self, entry: EntryId, links: &[Link]) {
        let start = self.links.len() as u32;
        self.links.extend(links.iter().map(|link| link.packed()));
        self.entries[entry].links = start..self.links.len() as u32;
    }

    pub(crate) fn links(&self, entry: EntryId) -> impl Iterator<Item = Link> {
        let Range { start, end } = self.entries[entry].links;
        self.links[start as usize..end as usize].iter().map(|link| link.link())
    }

    /// The entries of a comdat, given the `last` to join it.
    pub(crate) fn members(&self, last: Option<EntryId>) -> impl Iterator<Item = EntryId> {
        std::iter::successors(last, |&entry| self.entries[entry].previous_in_group)
    }
}

impl Index<EntryId> for Held {
    type Output = Entry;

    fn index(&self, id: EntryId) -> &Entry {
        &self.entries[id]
    }
}

impl IndexMut<EntryId> for Held {
    fn index_mut(&mut self, id: EntryId) -> &mut Entry {
        &mut self.entries[id]
    }
}
