//! `--repair-debug`: mends what makes LLVM throw debug info away, where only one mend can be meant.

mod calls;
mod functions;
mod methods;
mod nodes;

use foldhash::HashSet;
use irstream_grammar::Span;
use irstream_grammar::full::NodeKind;

pub(super) use self::functions::subprogram_of;
use super::additions::Additions;
use super::query::nodes_of;
use crate::ir::WholeModule;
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
    Declaration,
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
            Self::Declaration => ("repaired_method_declarations", "methods given a declaration"),
        }
    }
}

struct Repairer<'m, 'a> {
    module: &'a WholeModule<'a>,
    additions: Additions<'a>,
    /// The nodes that had no field, and have been given one.
    filled: HashSet<Span>,
    stats: &'m mut Stats,
}

impl Repairer<'_, '_> {
    fn count(&mut self, mend: Mend, amount: usize) {
        if amount > 0 {
            let (key, label) = mend.counter();
            self.count_total(amount);
            self.stats.add(key, label, amount);
        }
    }

    fn count_total(&mut self, amount: usize) {
        self.stats.add("debug_repairs", "debug info repairs", amount);
    }
}

/// The mends that linking needs: a location for each call in a function with a subprogram, and a
/// declaration for each method.
pub(super) fn for_linking(module: &WholeModule) -> Edits {
    let mut additions = Additions::to(module);
    for &(head, body) in &module.definitions {
        if let Some(subprogram) = subprogram_of(module, head) {
            calls::locate(module, body, subprogram, calls::Calls::ForLinking, &mut additions);
        }
    }
    for (_, subprogram) in nodes_of(module, NodeKind::Subprogram) {
        if subprogram.lacks_method_declaration() && subprogram.is_definition() {
            methods::declare(module, subprogram, &mut additions);
        }
    }
    additions.finish()
}

pub(super) fn edits(module: &WholeModule, stats: &mut Stats) -> Edits {
    let additions = Additions::to(module);
    let mut repairer = Repairer { module, additions, filled: HashSet::default(), stats };
    repairer.count_total(0);
    repairer.declarations();
    let attached = repairer.functions();
    repairer.units();
    let made_unit = repairer.subprograms(&attached);
    let has_unit = made_unit || nodes_of(module, NodeKind::CompileUnit).next().is_some();
    if has_unit && repairer.additions.set_version() {
        repairer.count(Mend::Version, 1);
    }
    repairer.additions.finish()
}
