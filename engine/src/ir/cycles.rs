//! The nested cycles of a control-flow graph, irreducible ones included.

use super::cfg::Cfg;

/// A cycle is known by its header: the block of it that a search from the entry finds first.
pub(crate) struct Cycles {
    /// The reachable blocks, each before its successors unless the edge closes a cycle.
    pub(crate) order: Vec<u32>,
    /// The innermost cycle that each block lies in.
    innermost: Vec<Option<u32>>,
    /// For each header, the cycle around its own.
    parents: Vec<Option<u32>>,
    /// For each header, whether its cycle can also be entered at another block.
    has_side_entry: Vec<bool>,
}

impl Cycles {
    pub(crate) fn new(cfg: &Cfg) -> Self {
        let count = cfg.block_count();
        let (mut found, mut order) = (Vec::new(), Vec::new());
        // The places in `found` of each block and of those that were found through it.
        let mut below = vec![0..0; count];
        let mut stack = Vec::from_iter((count > 0).then_some((0, false)));
        while let Some((block, is_done)) = stack.pop() {
            if is_done {
                below[block as usize].end = found.len();
                order.push(block);
            } else if below[block as usize].is_empty() {
                below[block as usize] = found.len()..found.len() + 1;
                found.push(block);
                stack.push((block, true));
                stack.extend(cfg.successors(block).iter().map(|&next| (next, false)));
            }
        }
        order.reverse();

        let mut cycles = Self {
            order,
            innermost: vec![None; count],
            parents: vec![None; count],
            has_side_entry: vec![false; count],
        };
        let mut last_header = vec![None; count];
        for &header in found.iter().rev() {
            let mut stack = cfg.predecessors(header).to_vec();
            let is_below = |block: u32| {
                let own = &below[block as usize];
                !own.is_empty() && below[header as usize].contains(&own.start)
            };
            while let Some(block) = stack.pop() {
                if !is_below(block) {
                    continue;
                }
                match last_header[block as usize].replace(header) {
                    None => cycles.innermost[block as usize] = Some(header),
                    Some(inner) if inner == header => continue,
                    Some(inner) => cycles.parents[inner as usize] = Some(header),
                }
                if block != header {
                    let is_outside =
                        |&from: &u32| !below[from as usize].is_empty() && !is_below(from);
                    cycles.has_side_entry[header as usize] |=
                        cfg.predecessors(block).iter().any(is_outside);
                    stack.extend(cfg.predecessors(block));
                }
            }
        }
        cycles
    }

    /// Whether the only way into the cycle is through its `header`.
    pub(crate) fn is_reducible(&self, header: u32) -> bool {
        !self.has_side_entry[header as usize]
    }

    /// The headers of the cycles that `block` lies in, innermost first.
    pub(crate) fn around(&self, block: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.innermost[block as usize], |&inner| self.parents[inner as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cycles_nest() {
        let edges = [(0, 1), (1, 2), (2, 2), (2, 3), (3, 1), (3, 4), (5, 5), (5, 2)];
        let cycles = Cycles::new(&Cfg::from_edges(6, &edges));
        let around = |block| Vec::from_iter(cycles.around(block));
        assert_eq!([0, 1, 2, 3, 4, 5].map(around), [&[][..], &[1], &[2, 1], &[1], &[], &[]]);
        assert_eq!(cycles.order, [0, 1, 2, 3, 4]);
    }
}
