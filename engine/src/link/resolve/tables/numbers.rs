//! What the numbers of one module are in the program.

use foldhash::HashMap;
use index_vec::IndexVec;

use super::held::Global;
use super::symbols::OutputComdatId;
use crate::link::plan::{EntryId, Plan};
use crate::link::summary::{ComdatId, MemberId};
use crate::reference::{RefKind, Reference};

#[derive(Debug, Default)]
pub(crate) struct Numbers {
    /// By member: an address of what a use of it leads to. It is empty for a fragment.
    pub(crate) globals: IndexVec<MemberId, Reference>,
    /// The local copies of members that have lost.
    pub(crate) copies: HashMap<MemberId, EntryId>,
    pub(crate) comdats: IndexVec<ComdatId, OutputComdatId>,
    pub(crate) types: Vec<u32>,
}

impl Numbers {
    /// What a `reference` to a member, a type or a node is in the program. `plan` is the one that
    /// merged the module. Without a graph, only members matter.
    #[inline]
    pub(crate) fn relocate(&self, reference: Reference, plan: &Plan) -> Option<Reference> {
        let kind = reference.kind();
        let number = reference.number() as usize;
        if let Some(id) = reference.member() {
            let body = if kind == RefKind::Block { self.body(id, plan) } else { None };
            return Some(body.unwrap_or(self.globals.get(id)?.with_kind(kind)));
        }
        let table = plan.nodes.table.as_ref()?;
        match kind {
            RefKind::Node => Some(Reference::node(table.ids[number])),
            RefKind::Type => Some(Reference::new(kind, self.types[number])),
            _ => None,
        }
    }

    /// A reference to the very text of `id`, if that is held.
    fn body(&self, id: MemberId, plan: &Plan) -> Option<Reference> {
        let entry = self.copies.get(&id).copied().or_else(|| plan.entry_of(id))?;
        Some(Global::Entry(entry).via(RefKind::Block))
    }
}
