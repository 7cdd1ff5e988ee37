//! An alias or an ifunc follows the name of its target, which a later module may define anew. LLVM
//! allows only some definitions there.

use irstream_grammar::keyword::Linkage;
use irstream_grammar::outline::GlobalKind;

use crate::link::plan::{EntryId, Fate, Plan};
use crate::link::resolve::liveness::Liveness;
use crate::link::resolve::scope::Scope;
use crate::link::resolve::settings::Resolved;
use crate::link::resolve::tables::symbols::{Presence, Strength, Symbol, SymbolId, Symbols};
use crate::link::summary::Location;
use crate::report::Finding;

/// The aliases and ifuncs of the output whose targets other modules can see.
#[derive(Debug, Default)]
pub(crate) struct Aliases(Vec<Alias>);

#[derive(Debug)]
struct Alias {
    kind: GlobalKind,
    linkage: Linkage,
    fate: Fate,
    location: Location,
    target: SymbolId,
}

impl Aliases {
    pub(crate) fn add(&mut self, plan: &Plan, scope: &Scope, live: &Liveness) {
        let summary = &plan.summary;
        for (id, member) in summary.members.iter_enumerated() {
            let kind = member.head.kind;
            let linkage = scope[id].linkage;
            let Some(item) = member.item().filter(|_| kind.is_indirect() && live.is_defined(id))
            else {
                continue;
            };
            let fate = plan.fates[item as usize];
            let location = summary.location(id);
            let named = summary.targets(id).filter(|&target| !live.members[target].is_copied);
            let targets = named.filter_map(|target| scope[target].symbol);
            self.0.extend(targets.map(|target| Alias { kind, linkage, fate, location, target }));
        }
    }

    /// Refuses the link if one that is written, or is held and `stays`, has lost a fit target.
    pub(crate) fn check(&self, symbols: &Symbols, stays: impl Fn(EntryId) -> bool) -> Resolved {
        for alias in &self.0 {
            let target = &symbols[alias.target];
            let is_in_output = match alias.fate {
                Fate::Hold(entry) => stays(entry),
                fate => fate == Fate::Write,
            };
            if let Some(what) = alias.objection(target).filter(|_| is_in_output) {
                let message = format!("once linked, {} is {what}", symbols.quoted(alias.target));
                return Err(Finding::error("alias", target.location, message)
                    .note(alias.location, "so it cannot be the target of this")
                    .help("make the target internal, or use `--prune` if nothing needs that")
                    .into());
            }
        }
        Ok(())
    }
}

impl Alias {
    fn objection(&self, target: &Symbol) -> Option<&'static str> {
        if target.strength == Strength::Declaration {
            return Some("only declared");
        }
        let kind = target.hints.filter(|_| target.presence == Presence::Defined)?.kind;
        let is_available = self.linkage == Linkage::AvailableExternally;
        match (self.kind, kind, target.linkage) {
            (.., Linkage::AvailableExternally) if !is_available => Some("`available_externally`"),
            (.., linkage) if is_available && linkage != Linkage::AvailableExternally => {
                Some("not `available_externally`")
            }
            (GlobalKind::Alias, GlobalKind::Alias, Linkage::Weak | Linkage::Linkonce) => {
                Some("an interposable alias")
            }
            (GlobalKind::IFunc, GlobalKind::Function | GlobalKind::Alias, _) => None,
            (GlobalKind::IFunc, ..) => Some("not a function"),
            _ => None,
        }
    }
}
