//! The entities whose text waits for the end of the input, and what each of them refers to.

use std::ops::{Index, IndexMut};

use index_vec::IndexVec;
use irstream_grammar::keyword::Linkage;
use irstream_grammar::outline::GlobalKind;

use super::symbols::{OutputComdatId, SymbolId};
use crate::input::Head;
use crate::link::plan::EntryId;
use crate::link::summary::{Location, MemberId};
use crate::reference::{RefKind, Reference};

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

impl Standing {
    /// Whether its text is still the one that its name means.
    pub(crate) fn is_current(self) -> bool {
        matches!(self, Self::Kept | Self::Optional)
    }
}

/// One held text of a global, or a node that must wait with one.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) module: u32,
    /// `None` for a node.
    pub(crate) member: Option<MemberId>,
    /// `None` for locals, copies and nodes.
    pub(crate) symbol: Option<SymbolId>,
    /// What its text says. That of a node says nothing.
    pub(crate) head: Head,
    pub(crate) standing: Standing,
    /// Whether llvm-link has it too, or else it is a spare.
    pub(crate) is_linked: bool,
    /// The linkage that it gets in the place of its own.
    pub(crate) new_linkage: Option<Linkage>,
    /// It is `None` though the head has one, if it leaves its comdat.
    pub(crate) comdat: Option<OutputComdatId>,
    /// The entry that joined its comdat before it.
    pub(crate) previous_in_comdat: Option<EntryId>,
    /// Where its references start, where those end that a declaration of it has, and where all end.
    references: [u32; 3],
}

const _: () = assert!(size_of::<Entry>() == 48);

impl Entry {
    /// An entry that is no global's, and is in no comdat.
    pub(crate) fn new(module: u32, standing: Standing) -> Self {
        Self {
            module,
            member: None,
            symbol: None,
            head: Head::declaration(GlobalKind::Function),
            standing,
            is_linked: false,
            new_linkage: None,
            comdat: None,
            previous_in_comdat: None,
            references: [0; 3],
        }
    }

    pub(crate) fn linkage(&self) -> Linkage {
        self.new_linkage.unwrap_or(self.head.linkage)
    }

    /// Whether it has a body, a value or a target under its own name.
    pub(crate) fn is_definition(&self) -> bool {
        self.head.is_definition && self.standing.is_current()
    }

    /// Whether another object could refer to it.
    pub(crate) fn is_visible(&self) -> bool {
        self.symbol.is_some() && !self.linkage().is_local()
    }

    pub(crate) fn vertex(id: EntryId) -> Reference {
        Global::Entry(id).via(RefKind::Address)
    }

    /// The vertex of the local copy that stays of an entry which has lost.
    pub(crate) fn copy_vertex(id: EntryId) -> Reference {
        Global::Entry(id).via(RefKind::Block)
    }
}

/// What the number of a reference to a global means in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Global {
    /// A local symbol that has been written.
    Written,
    /// A local symbol that was dropped.
    Dropped,
    /// Whichever text that symbol has at the end.
    Symbol(SymbolId),
    Entry(EntryId),
}

impl Global {
    /// A number above that of each global, if there are at most `count` symbols and entries.
    pub(crate) fn bound(count: usize) -> usize {
        2 + 2 * count
    }

    #[inline]
    pub(crate) fn via(self, kind: RefKind) -> Reference {
        let number = match self {
            Self::Written => 0,
            Self::Dropped => 1,
            Self::Symbol(id) => 2 + 2 * id.raw(),
            Self::Entry(id) => 3 + 2 * id.raw(),
        };
        Reference::new(kind, number)
    }

    /// The global that a `reference` of the program leads to or defines, if it has to do with one.
    #[inline]
    pub(crate) fn of(reference: Reference) -> Option<Self> {
        let kind = reference.kind();
        (kind.is_global() || kind == RefKind::Label).then(|| match reference.number() {
            0 => Self::Written,
            1 => Self::Dropped,
            number if number % 2 == 0 => Self::Symbol(SymbolId::from_raw(number / 2 - 1)),
            number => Self::Entry(EntryId::from_raw(number / 2 - 1)),
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Held {
    pub(crate) entries: IndexVec<EntryId, Entry>,
    references: Vec<Reference>,
    /// What the text that has been written refers to.
    pub(crate) roots: Vec<Reference>,
    /// What module-level assembly and flags name, with the start of the module that has them.
    pub(crate) named: Vec<(Reference, Location)>,
}

impl Held {
    /// The first `declared` of the `references` are those that a declaration of `entry` would have.
    pub(crate) fn set_references(
        &mut self,
        entry: EntryId,
        references: &[Reference],
        declared: usize,
    ) {
        let start = self.references.len();
        self.references.extend(references);
        self.entries[entry].references =
            [start, start + declared, self.references.len()].map(|offset| offset as u32);
    }

    #[inline]
    pub(crate) fn references(&self, entry: EntryId) -> &[Reference] {
        let [start, _, end] = self.entries[entry].references;
        &self.references[start as usize..end as usize]
    }

    pub(crate) fn references_of_declaration(&self, entry: EntryId) -> &[Reference] {
        let [start, end, _] = self.entries[entry].references;
        &self.references[start as usize..end as usize]
    }

    /// The entries of a comdat, given the `last` to join it.
    pub(crate) fn members(&self, last: Option<EntryId>) -> impl Iterator<Item = EntryId> + Clone {
        std::iter::successors(last, |&entry| self.entries[entry].previous_in_comdat)
    }
}

impl Index<EntryId> for Held {
    type Output = Entry;

    #[inline]
    fn index(&self, id: EntryId) -> &Entry {
        &self.entries[id]
    }
}

impl IndexMut<EntryId> for Held {
    #[inline]
    fn index_mut(&mut self, id: EntryId) -> &mut Entry {
        &mut self.entries[id]
    }
}
