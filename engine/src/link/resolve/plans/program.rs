//! The tables, and what each rule remembers. Only a plan sees all of them.

use crate::link::plan::LateLayout;
use crate::link::resolve::rules::{
    aliases, arrays, boundary, casts, comdats, commons, debug_form, draft, groups, intrinsics,
    lists, nodes, target, types,
};
use crate::link::resolve::settings::Settings;
use crate::link::resolve::tables::counts::Counts;
use crate::link::resolve::tables::held::Held;
use crate::link::resolve::tables::late::Late;
use crate::link::resolve::tables::symbols::Symbols;
use crate::link::summary::Places;
use crate::report::Stats;
use crate::text::table::Table;

#[derive(Default)]
pub(crate) struct Program {
    pub(super) symbols: Symbols,
    pub(super) held: Held,
    pub(crate) late: Late,
    pub(crate) counts: Counts,
    pub(crate) places: Places,

    pub(crate) outlook: draft::Outlook,
    pub(super) previous: boundary::Previous,
    pub(crate) target: target::Target,
    pub(super) types: types::Types,
    pub(super) groups: groups::Groups,
    pub(super) nodes: nodes::Nodes,
    pub(super) comdats: comdats::Comdats,
    pub(super) aliases: aliases::Aliases,
    pub(super) commons: commons::Commons,
    pub(super) casts: casts::Casts,
    pub(super) intrinsics: intrinsics::Intrinsics,
    pub(super) arrays: arrays::Arrays,
    pub(super) lists: lists::Lists,
    pub(super) debug_form: debug_form::Form,

    /// How many unnamed globals the output has.
    pub(super) unnamed: u32,
    pub(super) has_seen_override: bool,
    /// Whether the text so far ends in a node or an attribute group.
    pub(super) ends_in_ids: bool,
    /// Whether text that stays in place gets comdats, once the first module has settled that.
    pub(super) adds_comdats: Option<bool>,
    /// The comdats that such text has or was given, and whether each is declared.
    pub(super) comdats_in_place: Table<bool>,
}

impl Program {
    /// What the text of the modules before the first data layout must have spelled out.
    pub(crate) fn late_layout(&self) -> Option<LateLayout> {
        Some(LateLayout {
            module: self.target.late_layout?,
            own: self.target.compared_with(Default::default()),
            types: self.types.bodies(),
            functions: self.target.early_functions.clone(),
            places: self.places.clone(),
        })
    }
    pub(crate) fn record(&self, settings: &Settings, stats: &mut Stats) {
        let (counts, pruned) = (&self.counts, &self.counts.pruned);
        let always = [
            ("modules", "modules linked", counts.modules),
            ("bytes", "bytes linked", counts.bytes),
            ("metadata_nodes", "metadata nodes", counts.nodes),
            (
                "metadata_operands_merged",
                "repeated operands of named metadata dropped",
                self.lists.merged,
            ),
            ("flags_merged", "module flags merged", self.lists.flags.merged),
            ("attribute_groups_merged", "attribute groups merged", self.groups.merged),
            ("types_merged", "types merged", self.types.merged),
            ("types_renamed", "types renamed", self.types.renamed),
            (
                "definitions_dropped",
                "definitions dropped for another of their name",
                counts.duplicates,
            ),
            ("locals_renamed", "local symbols renamed", self.symbols.renamed),
            ("comdats_added", "comdats added", counts.added_comdats),
            ("comdats_moved", "misplaced comdats moved", counts.moved_comdats),
        ];
        let when_pruning = [
            ("definitions_pruned", "unneeded definitions dropped", pruned.definitions),
            ("declarations_pruned", "unneeded declarations dropped", pruned.declarations),
            ("types_pruned", "unneeded types dropped", pruned.types),
            ("attribute_groups_pruned", "unneeded attribute groups dropped", pruned.groups),
            ("metadata_nodes_pruned", "unneeded or repeated nodes dropped", pruned.nodes),
            ("definitions_internalized", "definitions made internal", counts.internalized),
        ];
        for (key, label, count) in
            always.into_iter().chain(when_pruning.into_iter().filter(|_| settings.prunes()))
        {
            stats.add(key, label, count);
        }
    }
}
