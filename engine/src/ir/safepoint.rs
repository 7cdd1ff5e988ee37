//! Whether some path from an allocation to a write crosses a safepoint.
//!
//! One reverse search marks the blocks that can reach a write. One forward worklist then joins
//! a single bit by OR over those blocks, so each is visited at most twice. Neither knows of loops,
//! so irreducible graphs need no care.

use std::ops::Range;

use super::cfg::Cfg;

/// The place of an instruction. Sites are ordered as in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site {
    pub(crate) block: u32,
    pub(crate) index: u32,
}

/// The safepoints of one function.
#[derive(Debug)]
pub(crate) struct Safepoints {
    /// Where each block's run of `indices` starts, and where the last one ends.
    starts: Vec<u32>,
    indices: Vec<u32>,
}

impl Safepoints {
    /// `blocks` gives, for each block, the rising indices of its safepoints.
    pub(crate) fn new(blocks: impl Iterator<Item = impl Iterator<Item = u32>>) -> Self {
        let (mut starts, mut indices) = (vec![0], Vec::new());
        for block in blocks {
            indices.extend(block);
            starts.push(indices.len() as u32);
        }
        Self { starts, indices }
    }

    /// The first safepoint among these instructions of `block`.
    pub(crate) fn first(&self, block: u32, among: Range<u32>) -> Option<Site> {
        let run = self.starts[block as usize] as usize..self.starts[block as usize + 1] as usize;
        let indices = &self.indices[run];
        let &index = indices.get(indices.partition_point(|&index| index < among.start))?;
        (index < among.end).then_some(Site { block, index })
    }
}

/// Where paths start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allocation {
    pub(crate) site: Site,
    /// An `invoke` yields its object only along its first edge.
    pub(crate) is_invoke: bool,
    /// Whether the object outlives the next run of its allocation, which is then a safepoint.
    /// Otherwise a path ends there.
    pub(crate) is_carried: bool,
}

/// A safepoint on a path to a write.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crossing {
    pub(crate) safepoint: Site,
    /// The path's last visit, unless it never leaves the block of the allocation.
    last: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mark {
    /// No write can be reached from the block.
    Outside,
    Unvisited,
    /// The block's latest visit, which is the one that crossed a safepoint if any did.
    Visited(u32),
}

/// A path's arrival at the top of a block.
#[derive(Clone, Copy, Debug)]
struct Visit {
    block: u32,
    previous: Option<u32>,
    /// The bit that is joined, with its witness.
    crossed: Option<Site>,
}

/// Searches one function, an allocation at a time. A search costs only what it marks.
#[derive(Debug)]
pub(crate) struct Search<'a> {
    cfg: &'a Cfg,
    safepoints: &'a Safepoints,
    marks: Vec<Mark>,
    marked: Vec<u32>,
    visits: Vec<Visit>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(cfg: &'a Cfg, safepoints: &'a Safepoints) -> Self {
        let marks = vec![Mark::Outside; cfg.block_count()];
        Self { cfg, safepoints, marks, marked: Vec::new(), visits: Vec::new() }
    }

    /// Follows every path from `allocation` to any of `writes`.
    pub(crate) fn run(
        &mut self,
        allocation: Allocation,
        writes: impl Iterator<Item = Site>,
    ) -> Paths<'_> {
        for block in self.marked.drain(..) {
            self.marks[block as usize] = Mark::Outside;
        }
        self.visits.clear();
        self.mark_backward(allocation, writes);
        self.join_forward(allocation);
        Paths { search: self, allocation }
    }

    fn mark_backward(&mut self, allocation: Allocation, writes: impl Iterator<Item = Site>) {
        let Allocation { site: start, is_carried, .. } = allocation;
        // The top of the allocation's block leads nowhere but to the writes above the allocation.
        let is_open = |site: Site| is_carried || site.block != start.block || site < start;
        writes.filter(|&write| is_open(write)).for_each(|write| self.mark(write.block));
        let mut next = 0;
        while let Some(&block) = self.marked.get(next) {
            next += 1;
            for &block in self.cfg.predecessors(block) {
                if is_open(Site { block, index: u32::MAX }) {
                    self.mark(block);
                }
            }
        }
    }

    fn mark(&mut self, block: u32) {
        if self.marks[block as usize] == Mark::Outside {
            self.marks[block as usize] = Mark::Unvisited;
            self.marked.push(block);
        }
    }

    fn join_forward(&mut self, allocation: Allocation) {
        let start = allocation.site;
        let crossed = self.safepoints.first(start.block, start.index + 1..u32::MAX);
        let edges = if allocation.is_invoke { 1 } else { usize::MAX };
        for &block in self.cfg.successors(start.block).iter().take(edges) {
            self.join(Visit { block, previous: None, crossed });
        }
        let mut next = 0;
        while let Some(&visit) = self.visits.get(next as usize) {
            if visit.block != start.block || allocation.is_carried {
                let crossed = self.crossed_before(visit, u32::MAX, allocation);
                for &block in self.cfg.successors(visit.block) {
                    self.join(Visit { block, previous: Some(next), crossed });
                }
            }
            next += 1;
        }
    }

    fn join(&mut self, visit: Visit) {
        let mark = &mut self.marks[visit.block as usize];
        let is_news = match *mark {
            Mark::Outside => false,
            Mark::Unvisited => true,
            Mark::Visited(earlier) => {
                visit.crossed.is_some() && self.visits[earlier as usize].crossed.is_none()
            }
        };
        if is_news {
            *mark = Mark::Visited(self.visits.len() as u32);
            self.visits.push(visit);
        }
    }

    /// A safepoint that `visit` has crossed when it comes to instruction `end` of its block.
    fn crossed_before(&self, visit: Visit, end: u32, allocation: Allocation) -> Option<Site> {
        let again = Some(allocation.site).filter(|at| at.block == visit.block && at.index < end);
        visit.crossed.or_else(|| self.safepoints.first(visit.block, 0..end)).or(again)
    }
}

/// What a [`Search`] found for one allocation.
#[derive(Debug)]
pub(crate) struct Paths<'a> {
    search: &'a Search<'a>,
    allocation: Allocation,
}

impl Paths<'_> {
    /// A safepoint on some path to `write`, which is one of those that were searched for.
    pub(crate) fn crossing(&self, write: Site) -> Option<Crossing> {
        let start = self.allocation.site;
        if write.block == start.block && write > start {
            let direct = self.search.safepoints.first(start.block, start.index + 1..write.index);
            if direct.is_some() || !self.allocation.is_carried {
                return direct.map(|safepoint| Crossing { safepoint, last: None });
            }
        }
        let Mark::Visited(last) = self.search.marks[write.block as usize] else { return None };
        let visit = self.search.visits[last as usize];
        let safepoint = self.search.crossed_before(visit, write.index, self.allocation)?;
        Some(Crossing { safepoint, last: Some(last) })
    }

    /// The blocks of that path, from the allocation's to the write's.
    pub(crate) fn blocks(&self, crossing: Crossing) -> Vec<u32> {
        let visit = |number: Option<u32>| Some(self.search.visits[number? as usize]);
        let backward = std::iter::successors(visit(crossing.last), |last| visit(last.previous));
        let mut blocks: Vec<u32> = backward.map(|visit| visit.block).collect();
        blocks.push(self.allocation.site.block);
        blocks.reverse();
        blocks
    }
}
