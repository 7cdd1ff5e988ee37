//! What linking did, for the statistics.

use crate::link::summary::Summary;

/// The counts that no one rule is in a place to keep.
#[derive(Debug, Default)]
pub(crate) struct Counts {
    pub(crate) modules: usize,
    pub(crate) bytes: usize,
    pub(crate) nodes: usize,
    pub(crate) duplicates: usize,
    pub(crate) added_comdats: usize,
    pub(crate) moved_comdats: usize,
    pub(crate) internalized: usize,
    pub(crate) pruned: Pruned,
}

/// What was dropped because nothing needs it.
#[derive(Debug, Default)]
pub(crate) struct Pruned {
    pub(crate) definitions: usize,
    pub(crate) declarations: usize,
    pub(crate) types: usize,
    pub(crate) groups: usize,
    /// The nodes that equal another are among these.
    pub(crate) nodes: usize,
}

impl Counts {
    pub(crate) fn add_module(&mut self, summary: &Summary) {
        self.modules += 1;
        self.bytes += summary.facts.bytes;
        self.nodes += summary.node_count();
    }
}

impl Pruned {
    pub(crate) fn add_global(&mut self, is_definition: bool) {
        *(if is_definition { &mut self.definitions } else { &mut self.declarations }) += 1;
    }
}
