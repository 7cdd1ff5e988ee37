//! Which definitions become internal, and what that does to their comdats. This follows LLVM's
//! `internalize` pass.

use foldhash::HashSet;
use irstream_grammar::keyword::{DllStorage, Linkage, Selection};

use super::comdats::Comdats;
use crate::input::Trait;
use crate::link::plan::EntryId;
use crate::link::resolve::tables::held::{Entry, Held};
use crate::link::resolve::tables::symbols::Symbols;

/// Whether the visible definition `entry` stays external whatever is asked.
pub(crate) fn is_preserved(entry: &Entry, symbols: &Symbols) -> bool {
    let Some(symbol) = entry.symbol else { return false };
    let name = symbols.name(symbol);
    let is_stack_guard =
        matches!(name, b"__stack_chk_fail" | b"__stack_chk_guard" | b"__ssp_canary_word");
    is_preserved_by_its_head(entry)
        || symbols[symbol].is_in_llvm_used
        || name.starts_with(b"llvm.")
        || name == b"__llvm_rpc_client"
        || is_stack_guard
}

fn is_preserved_by_its_head(entry: &Entry) -> bool {
    entry.head.linkage == Linkage::AvailableExternally
        || entry.head.dll_storage == Some(DllStorage::Export)
        || entry.head.has(Trait::ExternallyInitialized)
}

/// The tables that internalizing changes.
pub(crate) struct Internalizer<'a> {
    pub(crate) held: &'a mut Held,
    pub(crate) comdats: &'a mut Comdats,
    pub(crate) symbols: &'a Symbols,
    pub(crate) is_wasm: bool,
}

impl Internalizer<'_> {
    /// Of the definitions from `first` on that `stay`, makes those internal that are `wanted` so,
    /// and returns them. A comdat stays external as a whole if one of its members does.
    pub(crate) fn run(
        self,
        first: usize,
        stays: impl Fn(EntryId, &Entry) -> bool,
        is_wanted: impl Fn(EntryId, &Entry) -> bool,
    ) -> Vec<EntryId> {
        let Self { held, comdats, symbols, is_wasm } = self;
        let counts = |held: &Held, id| held[id].is_definition() && stays(id, &held[id]);
        // LLVM's pass judges comdats before it has read `llvm.used`.
        let goes = |held: &Held, id| {
            let entry: &Entry = &held[id];
            let must_stay = match entry.comdat {
                Some(_) => is_preserved_by_its_head(entry),
                None => is_preserved(entry, symbols),
            };
            is_wanted(id, entry) && !must_stay
        };
        let mut internalized = Vec::new();
        let mut seen = HashSet::default();
        for id in held.entries.indices().skip(first) {
            if !counts(held, id) {
                continue;
            }
            let mut members = vec![id];
            if let Some(comdat) = held[id].comdat {
                if !seen.insert(comdat) {
                    continue;
                }
                let all = held.members(comdats.all[comdat].last_member);
                members = all.filter(|&member| counts(held, member)).collect();
            }
            let is_external = |id: EntryId| !held[id].linkage().is_local();
            if members.iter().any(|&member| is_external(member) && !goes(held, member)) {
                continue;
            }
            let known = internalized.len();
            internalized.extend(members.iter().copied().filter(|&member| is_external(member)));
            for &member in &internalized[known..] {
                held[member].new_linkage = Some(Linkage::Internal);
            }
            let Some(comdat) = held[id].comdat.map(|comdat| &mut comdats.all[comdat]) else {
                continue;
            };
            if let [only] = members[..] {
                held[only].comdat = None;
                comdat.last_member = None;
            } else if !is_wasm {
                // It still ties its members together, and must no longer lose to another object's.
                comdat.selection = Selection::NoDeduplicate;
            }
        }
        internalized
    }
}
