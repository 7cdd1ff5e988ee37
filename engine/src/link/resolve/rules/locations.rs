//! A call in a function with debug info needs a location if its callee has debug info too.
//!
//! Sanitizers and OpenMP call their runtimes with none, which is lawful until the runtime is linked
//! in. LLVM then drops the debug info of the whole program. So a function with such a call waits
//! until it is known what the call leads to, and gets locations only if it needs them.

use foldhash::HashSet;

use crate::input::Trait;
use crate::link::plan::{EntryId, Fate, Plan};
use crate::link::resolve::scope::Scope;
use crate::link::resolve::tables::symbols::{SymbolId, Symbols};
use crate::link::summary::{MemberId, Summary};

/// The held functions whose calls may yet need locations, each with one of its callees.
#[derive(Debug, Default)]
pub(crate) struct Locations(Vec<(EntryId, SymbolId)>);

fn has_subprogram(callee: MemberId, summary: &Summary, scope: &Scope, symbols: &Symbols) -> bool {
    summary.members[callee].head.has(Trait::Subprogram)
        || scope[callee].symbol.is_some_and(|symbol| symbols[symbol].has_subprogram)
}

/// The functions of a module that must wait for the end.
pub(crate) fn undecided(summary: &Summary, scope: &Scope, symbols: &Symbols) -> HashSet<MemberId> {
    let mut callers = HashSet::default();
    for &(caller, callee) in &summary.unlocated_calls {
        if scope[callee].symbol.is_some() && !has_subprogram(callee, summary, scope, symbols) {
            callers.insert(caller);
        }
    }
    callers
}

impl Locations {
    pub(crate) fn add(&mut self, plan: &mut Plan, scope: &Scope, symbols: &Symbols) {
        let summary = plan.summary.clone();
        for &(caller, callee) in &summary.unlocated_calls {
            let Some(item) = summary.members[caller].item() else { continue };
            let is_needed = has_subprogram(callee, &summary, scope, symbols);
            // The rare local copy is not worth the wait.
            if let Some((_, edit)) = plan.copies.get_mut(&item) {
                edit.adds_locations = true;
            }
            match (plan.fates[item as usize], scope[callee].symbol) {
                (Fate::Drop, _) => {}
                (Fate::Hold(entry), Some(symbol)) if !is_needed => self.0.push((entry, symbol)),
                (_, symbol) if is_needed || symbol.is_some() => {
                    plan.head(item).adds_locations = true
                }
                _ => {}
            }
        }
    }

    /// The entries that have turned out to need locations.
    pub(crate) fn due(&self, symbols: &Symbols) -> HashSet<EntryId> {
        let due = self.0.iter().filter(|&&(_, callee)| symbols[callee].has_subprogram);
        due.map(|&(entry, _)| entry).collect()
    }
}
