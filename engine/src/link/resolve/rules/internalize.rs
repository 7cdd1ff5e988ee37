//! Which definitions become internal, and what that does to their comdats. This follows LLVM's
//! `internalize` pass.

use foldhash::HashMap;
use index_vec::IndexVec;
use irstream_grammar::keyword::{DllStorage, Linkage};
use irstream_grammar::outline::HeaderKind;

use crate::link::summary::{ComdatId, MemberId, Summary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ComdatChange {
    /// It has one member, which now needs no comdat.
    Remove,
    /// It still ties its members together, and must no longer lose to another object's.
    NoDeduplicate,
}

#[derive(Debug, Default)]
pub(crate) struct Internalized {
    /// It is empty if nothing was asked for.
    members: IndexVec<MemberId, bool>,
    pub(crate) comdats: HashMap<ComdatId, ComdatChange>,
}

/// Whether `id` stays external whatever is asked.
pub(crate) fn is_preserved(id: MemberId, summary: &Summary) -> bool {
    let (head, name) = (&summary.members[id].head, summary.name(id));
    !head.is_definition
        || head.linkage == Linkage::AvailableExternally
        || head.dll_storage == Some(DllStorage::Export)
        || head.is_externally_initialized
        || name.starts_with(b"llvm.")
        || matches!(
            name,
            b"__stack_chk_fail"
                | b"__stack_chk_guard"
                | b"__ssp_canary_word"
                | b"__llvm_rpc_client"
        )
}

impl Internalized {
    /// Of the members that `stay`, makes those internal that are `wanted` so. A comdat stays
    /// external as a whole if one of its members does, or if it `is_shared` with another module.
    pub(crate) fn new(
        summary: &Summary,
        stays: impl Fn(MemberId) -> bool,
        is_wanted: impl Fn(MemberId) -> bool,
        is_shared: impl Fn(ComdatId) -> bool,
    ) -> Self {
        let is_external = |id: MemberId| stays(id) && !summary.members[id].head.linkage.is_local();
        let goes = |id| is_external(id) && is_wanted(id) && !is_preserved(id, summary);
        let mut all = Self {
            members: summary.members.indices().map(goes).collect(),
            comdats: HashMap::default(),
        };
        let is_wasm = summary.header.value(HeaderKind::Triple).starts_with(b"wasm");
        for id in summary.comdats.indices() {
            let members = || summary.members_of(id).filter(|&member| stays(member));
            if is_shared(id) || members().any(|member| is_external(member) && !all.members[member])
            {
                members().for_each(|member| all.members[member] = false);
            } else if members().count() == 1 {
                all.comdats.insert(id, ComdatChange::Remove);
            } else if !is_wasm {
                all.comdats.insert(id, ComdatChange::NoDeduplicate);
            }
        }
        all
    }

    pub(crate) fn has(&self, member: MemberId) -> bool {
        self.members.get(member).is_some_and(|&is_internal| is_internal)
    }
}
