//! The dominator tree, by Semi-NCA, with no recursion.

use super::cfg::Cfg;

const UNREACHED: u32 = u32::MAX;

/// Answers in constant time whether every path from the entry to a block passes another.
#[derive(Debug)]
pub(crate) struct Dominators {
    /// Each block's place in a preorder walk of the tree, and the size of its subtree.
    intervals: Vec<(u32, u32)>,
}

impl Dominators {
    pub(crate) fn new(cfg: &Cfg) -> Self {
        let search = Search::new(cfg);
        let parents = immediate_dominators(&search.parents, &semidominators(cfg, &search));
        // A dominator is found before what it dominates, so two sweeps number the tree.
        let mut sizes = vec![1; parents.len()];
        for node in (1..parents.len()).rev() {
            sizes[parents[node] as usize] += sizes[node];
        }
        let mut intervals = vec![(UNREACHED, 0); cfg.block_count()];
        let mut next_child = vec![0; parents.len()];
        for (node, &block) in search.blocks.iter().enumerate() {
            let start = next_child[parents[node] as usize];
            next_child[parents[node] as usize] += sizes[node];
            next_child[node] = start + 1;
            intervals[block as usize] = (start, sizes[node]);
        }
        Self { intervals }
    }

    pub(crate) fn is_reachable(&self, block: u32) -> bool {
        self.intervals[block as usize].0 != UNREACHED
    }

    /// A block dominates itself. As in LLVM, every block dominates an unreachable one.
    pub(crate) fn dominates(&self, above: u32, below: u32) -> bool {
        let (start, size) = self.intervals[above as usize];
        !self.is_reachable(below) || self.intervals[below as usize].0.wrapping_sub(start) < size
    }
}

/// A depth-first search from the entry. A node is a block's number in the order of discovery.
struct Search {
    blocks: Vec<u32>,
    nodes: Vec<u32>,
    parents: Vec<u32>,
}

impl Search {
    fn new(cfg: &Cfg) -> Self {
        let mut nodes = vec![UNREACHED; cfg.block_count()];
        let (mut blocks, mut parents) = (Vec::new(), Vec::new());
        let mut stack = if nodes.is_empty() { Vec::new() } else { vec![(0, 0)] };
        while let Some((block, parent)) = stack.pop() {
            if nodes[block as usize] == UNREACHED {
                let node = blocks.len() as u32;
                nodes[block as usize] = node;
                blocks.push(block);
                parents.push(parent);
                stack.extend(cfg.successors(block).iter().map(|&next| (next, node)));
            }
        }
        Self { blocks, nodes, parents }
    }
}

fn semidominators(cfg: &Cfg, search: &Search) -> Vec<u32> {
    let mut semi: Vec<u32> = (0..search.blocks.len() as u32).collect();
    // A forest of the finished nodes, with the least semidominator on each compressed path.
    let (mut ancestors, mut least) = (search.parents.clone(), semi.clone());
    let mut path = Vec::new();
    for node in (1..semi.len()).rev() {
        for &predecessor in cfg.predecessors(search.blocks[node]) {
            let from = search.nodes[predecessor as usize];
            if from == UNREACHED {
                continue;
            }
            let mut top = from as usize;
            while ancestors[top] as usize > node {
                path.push(top);
                top = ancestors[top] as usize;
            }
            while let Some(below) = path.pop() {
                ancestors[below] = ancestors[top];
                least[below] = least[below].min(least[top]);
                top = below;
            }
            semi[node] = semi[node].min(least[from as usize]);
        }
        least[node] = semi[node];
    }
    semi
}

/// For each node, its parent's nearest dominator that is not below its semidominator.
///
/// Climbing one node at a time is quadratic on ladders. Skew-binary jump pointers make each climb
/// logarithmic.
fn immediate_dominators(parents: &[u32], semi: &[u32]) -> Vec<u32> {
    let mut dominators = vec![0u32; parents.len()];
    let (mut jumps, mut depths) = (dominators.clone(), dominators.clone());
    for node in 1..parents.len() {
        let mut up = parents[node] as usize;
        while up as u32 > semi[node] {
            up = if jumps[up] > semi[node] { jumps[up] } else { dominators[up] } as usize;
        }
        dominators[node] = up as u32;
        depths[node] = depths[up] + 1;
        let (once, twice) = (jumps[up] as usize, jumps[jumps[up] as usize] as usize);
        let evenly_spaced = depths[up] - depths[once] == depths[once] - depths[twice];
        jumps[node] = if evenly_spaced { twice } else { up } as u32;
    }
    dominators
}

#[cfg(test)]
mod tests {
    use quickcheck::{Gen, QuickCheck};

    use super::*;

    /// Whether the entry leads to `goal` without passing `removed`.
    fn reaches(cfg: &Cfg, goal: u32, removed: Option<u32>) -> bool {
        let mut seen = vec![false; cfg.block_count()];
        let mut stack = vec![0];
        while let Some(block) = stack.pop() {
            if Some(block) != removed && !std::mem::replace(&mut seen[block as usize], true) {
                stack.extend(cfg.successors(block));
            }
        }
        seen[goal as usize]
    }

    #[test]
    fn agrees_with_the_definition() {
        fn agrees(size: u8, chained: bool, edges: Vec<(u16, u16)>) -> bool {
            let blocks = u32::from(size % 20) + 1;
            let block = |number| u32::from(number) % blocks;
            let mut edges: Vec<_> = edges.into_iter().map(|(a, b)| (block(a), block(b))).collect();
            if chained {
                edges.truncate(blocks as usize / 2);
                edges.extend((1..blocks).map(|to| (to - 1, to)));
            }
            let cfg = Cfg::from_edges(blocks as usize, &edges);
            let tree = Dominators::new(&cfg);
            (0..blocks).all(|b| {
                tree.is_reachable(b) == reaches(&cfg, b, None)
                    && (0..blocks).all(|a| tree.dominates(a, b) != reaches(&cfg, b, Some(a)))
            })
        }
        let mut check = QuickCheck::new().rng(Gen::from_size_and_seed(50, 1)).tests(1000);
        check.quickcheck(agrees as fn(_, _, _) -> bool);
    }

    #[test]
    fn a_long_chain_needs_no_stack() {
        let edges: Vec<_> = (1..200_000).flat_map(|to| [(to - 1, to), (to, 1)]).collect();
        let tree = Dominators::new(&Cfg::from_edges(200_000, &edges));
        assert!(tree.dominates(7, 199_999) && !tree.dominates(199_999, 7));
    }
}
