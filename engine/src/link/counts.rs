//! What linking did, for the statistics.

use super::Program;
use super::index::Index;
use crate::input::Module;
use crate::report::Stats;

/// The counts that no one table is in a place to keep.
#[derive(Debug, Default)]
pub(super) struct Counts {
    modules: usize,
    bytes: usize,
    nodes: usize,
    pub(super) duplicates: usize,
    pub(super) renamed_locals: usize,
    pub(super) added_comdats: usize,
    pub(super) moved_comdats: usize,
}

impl Counts {
    pub(super) fn add_module(&mut self, module: &Module, index: &Index) {
        self.modules += 1;
        self.bytes += module.size() as usize;
        self.nodes += index.nodes.iter().map(|(nodes, _)| nodes.count as usize).sum::<usize>();
    }
}

impl Program {
    /// Puts the counts of linking before those of the passes.
    pub(super) fn record(&self, stats: &mut Stats) {
        let counts = &self.counts;
        let of_passes = std::mem::take(&mut stats.counters);
        for (key, label, count) in [
            ("modules", "modules linked", counts.modules),
            ("bytes", "bytes linked", counts.bytes),
            ("metadata_nodes", "metadata nodes", counts.nodes),
            (
                "metadata_operands_merged",
                "repeated operands of named metadata dropped",
                self.lists.merged,
            ),
            ("flags_merged", "module flags merged", self.lists.merged_flags()),
            ("attribute_groups_merged", "attribute groups merged", self.groups.merged),
            ("types_merged", "types merged", self.types.merged),
            ("types_renamed", "types renamed", self.types.renamed),
            (
                "definitions_dropped",
                "definitions dropped for another of their name",
                counts.duplicates,
            ),
            ("locals_renamed", "local symbols renamed", counts.renamed_locals),
            ("comdats_added", "comdats added", counts.added_comdats),
            ("comdats_moved", "misplaced comdats moved", counts.moved_comdats),
            (
                "debug_records_converted",
                "debug calls or records converted",
                self.debug_form.converted,
            ),
        ] {
            stats.add(key, label, count);
        }
        stats.counters.extend(of_passes);
    }
}
