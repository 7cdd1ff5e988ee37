//! The tables, and what each rule remembers. Only a plan sees all of them.

use foldhash::HashSet;

use crate::link::plan::{EntryId, LateLayout};
use crate::link::resolve::rules::{
    aliases, arrays, boundary, casts, comdats, commons, debug_form, draft, groups, intrinsics,
    lists, locations, nodes, sections, target, types,
};
use crate::link::resolve::settings::Settings;
use crate::link::resolve::tables::counts::Counts;
use crate::link::resolve::tables::held::Held;
use crate::link::resolve::tables::late::Late;
use crate::link::resolve::tables::modules::HeldModules;
use crate::link::resolve::tables::symbols::Symbols;
use crate::link::summary::Places;
use crate::report::Stats;
use crate::text::table::Table;

#[derive(Default)]
pub(crate) struct Program {
    pub(crate) symbols: Symbols,
    pub(crate) held: Held,
    pub(crate) late: Late,
    pub(crate) modules: HeldModules,
    pub(crate) counts: Counts,
    pub(crate) places: Places,

    pub(crate) outlook: draft::Outlook,
    pub(crate) previous: boundary::Previous,
    pub(crate) target: target::Target,
    pub(crate) types: types::Types,
    pub(crate) groups: groups::Groups,
    pub(crate) nodes: nodes::Nodes,
    pub(crate) comdats: comdats::Comdats,
    pub(crate) aliases: aliases::Aliases,
    pub(crate) commons: commons::Commons,
    pub(crate) casts: casts::Casts,
    pub(crate) intrinsics: intrinsics::Intrinsics,
    pub(crate) arrays: arrays::Arrays,
    pub(crate) sections: sections::Sections,
    pub(crate) locations: locations::Locations,
    pub(crate) lists: lists::Lists,
    pub(crate) debug_form: debug_form::Form,

    /// How many unnamed globals the output has.
    pub(crate) unnamed: u32,
    /// The latest unit, if what it defines is still to be made internal.
    pub(crate) open_unit: Option<super::unit::OpenUnit>,
    /// The length of each entry's text, where the program is cut into parts.
    pub(crate) sizes: Vec<u32>,
    /// Likewise, the entries whose values are strings of C.
    pub(crate) strings: HashSet<EntryId>,
    /// Whether the text so far ends in a node or an attribute group.
    pub(crate) ends_in_ids: bool,
    /// Whether text that stays in place gets comdats, once the first module has settled that.
    pub(crate) adds_comdats: Option<bool>,
    /// The comdats that such text has or was given, and whether each is declared.
    pub(crate) comdats_in_place: Table<bool>,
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
        let counts = &self.counts;
        let pruned = &self.counts.pruned;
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
