//! What each `!N` of a module becomes.

use irstream_grammar::limits::MAX_NODE_ID;
use irstream_grammar::outline::Nodes;

use crate::input::{Extent, Module};
use crate::report::Diagnostic;

/// The first module keeps its ids, unless they leave less room than this for the other modules.
const ROOM: u32 = 1 << 28;

/// The lowest id above all that the output has.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::link) struct NextId(u32);

impl NextId {
    pub(super) fn take(&mut self) -> u32 {
        self.0 += 1;
        self.0 - 1
    }
}

/// `count` ids from `old` on become those from `new` on.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::link) struct Run {
    pub(in crate::link) old: u32,
    pub(in crate::link) count: u32,
    pub(in crate::link) new: u32,
}

impl Run {
    pub(in crate::link) fn is_unchanged(self) -> bool {
        self.old == self.new
    }

    #[inline(always)]
    pub(in crate::link) fn get(self, id: u32) -> Option<u32> {
        let step = id.wrapping_sub(self.old);
        (step < self.count).then(|| self.new + step)
    }
}

#[derive(Debug, Default)]
pub(in crate::link) struct NodeIds {
    /// Compilers number in order, which makes this run the only one.
    pub(in crate::link) longest: Run,
    /// In the order of their old ids.
    runs: Vec<Run>,
}

impl NodeIds {
    pub(in crate::link) fn assign(
        nodes: &[(Nodes, Extent)],
        is_first: bool,
        next: &mut NextId,
        module: &Module,
    ) -> Result<Self, Box<Diagnostic>> {
        let keeps_ids = is_first && nodes.iter().all(|(nodes, _)| nodes.first < u32::MAX - ROOM);
        let mut runs: Vec<Run> = Vec::new();
        for &(Nodes { first, count }, extent) in nodes {
            let new = if keeps_ids { first } else { next.0 };
            if new > MAX_NODE_ID - count {
                let message = "the output would have more metadata nodes than 32 bits can number";
                return Err(Diagnostic::error("limit", module.place(extent), message).into());
            }
            next.0 = next.0.max(new + count);
            match runs.last_mut() {
                Some(run) if run.old.checked_add(run.count) == Some(first) => run.count += count,
                _ => runs.push(Run { old: first, count, new }),
            }
        }
        runs.sort_unstable_by_key(|run| run.old);
        Ok(Self {
            longest: runs.iter().copied().max_by_key(|run| run.count).unwrap_or_default(),
            runs,
        })
    }

    pub(in crate::link) fn are_unchanged(&self) -> bool {
        self.runs.iter().all(|run| run.is_unchanged())
    }

    pub(in crate::link) fn highest_new(&self) -> u32 {
        self.runs.iter().map(|run| run.new + (run.count - 1)).max().unwrap_or(0)
    }

    /// `None` if the module does not define `id`.
    pub(in crate::link) fn get(&self, id: u32) -> Option<u32> {
        self.runs[..self.runs.partition_point(|run| run.old <= id)].last()?.get(id)
    }
}
