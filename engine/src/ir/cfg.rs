//! The control-flow graph of one function.

use irstream_grammar::full::{Body, Ident};

/// Edges between blocks, which are numbered in text order. Block 0 is the entry.
///
/// An edge that is written twice, as a `switch` may do, is listed twice.
#[derive(Debug)]
pub(crate) struct Cfg {
    successors: Adjacency,
    predecessors: Adjacency,
}

impl Cfg {
    /// The graph of `blocks` blocks with these edges, each from its first block to its second.
    pub(crate) fn from_edges(blocks: usize, edges: &[(u32, u32)]) -> Self {
        Self {
            successors: Adjacency::new(blocks, edges.iter().copied()),
            predecessors: Adjacency::new(blocks, edges.iter().map(|&(from, to)| (to, from))),
        }
    }

    /// The graph of `body`. `block_of` gives the block of a label, or None to leave its edge out.
    pub(crate) fn of_body<'a>(
        body: &Body<'a>,
        mut block_of: impl FnMut(&'a Ident<'a>) -> Option<u32>,
    ) -> Self {
        let mut edges = Vec::new();
        for (block, from) in body.blocks.iter().zip(0..) {
            let Some(terminator) = block.terminator() else { continue };
            let add = |label| edges.extend(block_of(label).map(|to| (from, to)));
            terminator.operation.for_each_successor(add);
        }
        Self::from_edges(body.blocks.len(), &edges)
    }

    pub(crate) fn block_count(&self) -> usize {
        self.successors.starts.len() - 1
    }

    /// In the order in which the edges were given.
    pub(crate) fn successors(&self, block: u32) -> &[u32] {
        self.successors.of(block)
    }

    /// In the order in which the edges were given.
    pub(crate) fn predecessors(&self, block: u32) -> &[u32] {
        self.predecessors.of(block)
    }
}

/// Every block's neighbours, in one array.
#[derive(Debug)]
struct Adjacency {
    starts: Vec<u32>,
    neighbours: Vec<u32>,
}

impl Adjacency {
    fn new(blocks: usize, edges: impl DoubleEndedIterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0u32; blocks + 1];
        edges.clone().for_each(|(from, _)| starts[from as usize] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        // Each entry now holds the end of its run. Filling backwards moves it to the start.
        let mut neighbours = vec![0; total as usize];
        for (from, to) in edges.rev() {
            starts[from as usize] -= 1;
            neighbours[starts[from as usize] as usize] = to;
        }
        Self { starts, neighbours }
    }

    fn of(&self, block: u32) -> &[u32] {
        let block = block as usize;
        &self.neighbours[self.starts[block] as usize..self.starts[block + 1] as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_keep_their_order_and_their_repeats() {
        let cfg = Cfg::from_edges(3, &[(0, 2), (0, 1), (0, 2), (1, 2)]);
        assert_eq!(cfg.successors(0), [2, 1, 2]);
        assert_eq!(cfg.predecessors(2), [0, 0, 1]);
        assert_eq!(cfg.predecessors(0), []);
    }
}
