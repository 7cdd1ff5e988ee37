//! What the members of the module that is being merged are to the program.

use std::ops::{Index, IndexMut};

use index_vec::IndexVec;
use irstream_grammar::keyword::Linkage;

use super::tables::symbols::{SymbolId, Symbols};
use crate::link::summary::{ComdatId, MemberId, Summary};

/// One member. It starts as its head says, and a rule may then change it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    /// `None` if it is local.
    pub(super) symbol: Option<SymbolId>,
    pub(super) linkage: Linkage,
    pub(super) comdat: Option<ComdatId>,
    /// Whether it was private, and lost with its comdat, and so is now `available_externally`.
    pub(super) is_demoted: bool,
}

impl Binding {
    /// Whether llvm-link links it only once something uses it.
    pub(super) fn is_lazy(&self) -> bool {
        self.linkage.is_local()
            || self.linkage.is_linkonce()
            || self.linkage == Linkage::AvailableExternally
    }
}

#[derive(Debug)]
pub(super) struct Scope(IndexVec<MemberId, Binding>);

impl Scope {
    /// Binds each member that is not local to the symbol of its name.
    pub(super) fn new(summary: &Summary, symbols: &mut Symbols) -> Self {
        symbols.reserve(summary);
        let bindings = summary.members.iter().map(|member| Binding {
            symbol: (!member.is_local()).then(|| symbols.intern(&summary.names.key(member.name))),
            linkage: member.head.linkage,
            comdat: member.comdat,
            is_demoted: false,
        });
        Self(bindings.collect())
    }

    /// Each member that is not local, with its symbol.
    pub(super) fn externals(&self) -> impl Iterator<Item = (MemberId, SymbolId)> {
        self.0.iter_enumerated().filter_map(|(id, binding)| Some((id, binding.symbol?)))
    }
}

impl Index<MemberId> for Scope {
    type Output = Binding;

    #[inline]
    fn index(&self, id: MemberId) -> &Binding {
        &self.0[id]
    }
}

impl IndexMut<MemberId> for Scope {
    #[inline]
    fn index_mut(&mut self, id: MemberId) -> &mut Binding {
        &mut self.0[id]
    }
}
