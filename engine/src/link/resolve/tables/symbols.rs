//! What is known of each global name, across modules.
//!
//! llvm-link leaves out what nothing uses, and its choices depend on that. irstream keeps such text
//! as a spare. So a symbol has two sides: what llvm-link would have so far, which is its
//! [`Presence`], and what the output has, which is its [`Text`].

use std::ops::{Index, IndexMut};

use foldhash::HashSet;

use irstream_grammar::keyword::{Linkage, UnnamedAddr, Visibility};
use irstream_grammar::outline::GlobalKind;

use crate::demangle;
use crate::input::Head;
use crate::link::id::Id;
use crate::link::plan::EntryId;
use crate::link::summary::{Location, Summary};
use crate::text::key::{Key, fingerprint, suffixed};
use crate::text::table::Table;

/// A symbol of the program, or a name that none has.
pub(crate) type SymbolId = Id<'s'>;

/// A comdat of the program.
pub(crate) type OutputComdatId = Id<'g'>;

/// Who has a name in the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Owner {
    #[default]
    Nobody,
    /// Assembly or a comdat has it, so no local symbol may take it.
    Reserved,
    External,
    Local(Local),
}

/// A local symbol that has kept its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Local {
    /// The first module in whose text the name means this symbol. The last is that of its location.
    pub(crate) first_module: u32,
    /// Whether assembly names it, so that it cannot give the name up.
    pub(crate) is_pinned: bool,
    /// Whether a comdat of the same name goes with it.
    pub(crate) has_comdat: bool,
}

/// What llvm-link would have of a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Presence {
    #[default]
    Absent,
    Declared,
    Defined,
}

/// Where the output's text for a symbol is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Text {
    #[default]
    None,
    Written,
    Held(EntryId),
    Array,
}

impl Text {
    pub(crate) fn entry(self) -> Option<EntryId> {
        if let Self::Held(entry) = self { Some(entry) } else { None }
    }
}

/// How much a text gives. A spare takes the place only of one that gives less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    #[default]
    Nothing,
    Declaration,
    AvailableExternally,
    Definition,
}

/// The parts of a head that other modules can weaken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hints {
    pub(crate) visibility: Visibility,
    pub(crate) unnamed_addr: Option<UnnamedAddr>,
    pub(crate) kind: GlobalKind,
}

impl Hints {
    pub(crate) fn of(head: &Head) -> Self {
        Self { visibility: head.visibility, unnamed_addr: head.unnamed_addr, kind: head.kind }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Symbol {
    pub(crate) owner: Owner,
    pub(crate) presence: Presence,
    pub(crate) linkage: Linkage,
    /// What all modules agree on, once one that has a head for it is linked.
    pub(crate) hints: Option<Hints>,
    pub(crate) text: Text,
    pub(crate) strength: Strength,
    /// Where its text is from, or else its first use.
    pub(crate) location: Location,
    /// The comdat of this name. Nearly every comdat has a symbol's name, which is then kept once.
    pub(crate) comdat: Option<OutputComdatId>,
    /// The place of a variable among all variables.
    pub(crate) rank: u32,
    pub(crate) address_space: u32,
    /// The number of its type, where pointers may be typed.
    pub(crate) ty: Option<u32>,
    /// Whether any text of the output refers to it.
    pub(crate) is_referenced: bool,
    /// Whether text that was not held refers to it or defines it.
    pub(crate) is_in_written_text: bool,
    pub(crate) is_dll_visible: bool,
    pub(crate) is_in_llvm_used: bool,
    /// Whether its text is a function with debug info.
    pub(crate) has_subprogram: bool,
    /// Whether a relative pointer of some module leads to it.
    pub(crate) is_relative_target: bool,
    /// Whether it was written without the `unnamed_addr` that such a pointer would need.
    pub(crate) lacks_unnamed_addr: bool,
}

impl Default for Symbol {
    fn default() -> Self {
        Self {
            owner: Owner::Nobody,
            presence: Presence::Absent,
            linkage: Linkage::External,
            hints: None,
            text: Text::None,
            strength: Strength::Nothing,
            location: Location::default(),
            comdat: None,
            rank: 0,
            address_space: 0,
            ty: None,
            is_referenced: false,
            is_in_written_text: false,
            is_dll_visible: false,
            is_in_llvm_used: false,
            has_subprogram: false,
            is_relative_target: false,
            lacks_unnamed_addr: false,
        }
    }
}

impl Symbol {
    /// Whether llvm-link has a definition that will be emitted.
    pub(crate) fn is_defined(&self) -> bool {
        self.presence == Presence::Defined && self.linkage != Linkage::AvailableExternally
    }
}

#[derive(Debug, Default)]
pub(crate) struct Symbols {
    table: Table<Symbol>,
    /// Hashes of the names that were made for locals. They are too many to keep whole.
    made: HashSet<u64>,
    /// How many variables have been given a rank.
    ranked: u32,
    pub(crate) renamed: usize,
}

impl Symbols {
    /// Makes room for the names of a module that is larger than all before it.
    pub(crate) fn reserve(&mut self, summary: &Summary) {
        let externals = summary.members.iter().filter(|member| !member.is_local()).count();
        self.table.reserve(externals.saturating_sub(self.table.len()), 0);
    }

    #[inline]
    pub(crate) fn intern(&mut self, key: &Key) -> SymbolId {
        SymbolId::from_raw(self.table.intern(key))
    }

    #[inline]
    pub(crate) fn find(&self, key: &Key) -> Option<SymbolId> {
        self.table.find(key).map(SymbolId::from_raw)
    }

    /// Makes `id` local after the module `last`. It stays the symbol that earlier text means, and its
    /// name gets a new one for later modules.
    pub(crate) fn retire(&mut self, id: SymbolId, last: u32) {
        let name = Symbol {
            owner: Owner::Local(Local { first_module: 1, is_pinned: false, has_comdat: false }),
            location: Location { module: last, ..self[id].location },
            comdat: self[id].comdat,
            ..Symbol::default()
        };
        self.table.replace(id.raw(), name);
    }

    pub(crate) fn len(&self) -> usize {
        self.table.len()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        self.table.ids().map(SymbolId::from_raw)
    }

    pub(crate) fn name(&self, id: SymbolId) -> &[u8] {
        self.table.name(id.raw())
    }

    pub(crate) fn key(&self, id: SymbolId) -> Key<'_> {
        self.table.key(id.raw())
    }

    pub(crate) fn quoted(&self, id: SymbolId) -> String {
        demangle::quoted(self.name(id))
    }

    pub(crate) fn next_rank(&mut self) -> u32 {
        self.ranked += 1;
        self.ranked
    }

    /// Whether `name` was made for a local symbol, and cannot be taken back.
    #[inline]
    pub(crate) fn was_made(&self, name: &[u8]) -> bool {
        name.last().is_some_and(u8::is_ascii_digit) && self.made.contains(&fingerprint(name))
    }

    /// A name like `name` that no symbol and no comdat has so far.
    pub(crate) fn fresh_name(&self, name: &[u8], module: u32) -> Key<'static> {
        suffixed(name, module, |key| self.table.find(key).is_none() && !self.was_made(&key.bytes))
    }

    /// The same, and no other will get it.
    pub(crate) fn make_name(&mut self, name: &[u8], module: u32) -> Key<'static> {
        let key = self.fresh_name(name, module);
        self.made.insert(fingerprint(&key.bytes));
        key
    }
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    #[inline]
    fn index(&self, id: SymbolId) -> &Symbol {
        &self.table[id.raw()]
    }
}

impl IndexMut<SymbolId> for Symbols {
    #[inline]
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.table[id.raw()]
    }
}
