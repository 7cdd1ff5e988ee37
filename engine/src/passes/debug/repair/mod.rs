//! `--repair-debug`: mends what makes LLVM throw debug info away, where only one mend can be meant.

mod calls;
mod functions;
mod nodes;
mod scopes;

use foldhash::HashSet;
use irstream_grammar::Span;
use irstream_grammar::full::NodeKind;

use self::scopes::Scopes;
use super::additions::Additions;
use super::module::Module;
use crate::report::Stats;
use crate::text::edit::Edits;

#[derive(Clone, Copy)]
enum Mend {
    CallLocation,
    Version,
    Listing,
    Distinct,
    EmissionKind,
    Unit,
    Signature,
    DefinitionFlag,
    Attachment,
    Detachment,
}

impl Mend {
    /// The key and the label of its count.
    fn counter(self) -> (&'static str, &'static str) {
        match self {
            Self::CallLocation => ("repaired_call_locations", "calls given a location"),
            Self::Version => ("repaired_versions", "debug info versions set"),
            Self::Listing => ("repaired_unit_listings", "compile units listed"),
            Self::Distinct => ("repaired_distinct", "debug nodes made distinct"),
            Self::EmissionKind => ("repaired_emission_kinds", "emission kinds set"),
            Self::Unit => ("repaired_subprogram_units", "subprograms given a unit"),
            Self::Signature => ("repaired_subprogram_types", "subprograms given a type"),
            Self::DefinitionFlag => ("repaired_definitions", "subprograms marked as definitions"),
            Self::Attachment => ("repaired_attachments", "subprograms attached to their function"),
            Self::Detachment => ("repaired_declarations", "subprograms taken off a declaration"),
        }
    }
}

struct Repairer<'m, 'a> {
    module: &'m Module<'a>,
    additions: Additions<'m, 'a>,
    scopes: Scopes<'m, 'a>,
    /// The nodes that had no field, and have been given one.
    filled: HashSet<Span>,
    stats: &'m mut Stats,
}

impl Repairer<'_, '_> {
    fn count(&mut self, mend: Mend) {
        let (key, label) = mend.counter();
        self.count_total(1);
        self.stats.add(key, label, 1);
    }

    fn count_total(&mut self, amount: usize) {
        self.stats.add("debug_repairs", "debug info repairs", amount);
    }
}

pub(super) fn edits(module: &Module, stats: &mut Stats) -> Edits {
    let (additions, scopes) = (Additions::to(module), Scopes::new(module));
    let mut repairer = Repairer { module, additions, scopes, filled: HashSet::default(), stats };
    repairer.count_total(0);
    repairer.declarations();
    let attached = repairer.functions();
    repairer.units();
    let made_unit = repairer.subprograms(&attached);
    let has_unit = made_unit || module.nodes_of(NodeKind::CompileUnit).next().is_some();
    if has_unit && repairer.additions.set_version() {
        repairer.count(Mend::Version);
    }
    repairer.additions.finish()
}
