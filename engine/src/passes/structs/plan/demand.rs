//! Decides which leaves each root needs a pointer to.
//!
//! An object gets every field. It gets its padding only if some load or copy may read that, and
//! any other root gets only the leaves that are used through it.

use foldhash::HashMap;

use super::pieces::Piece;
use super::sets::Sets;
use super::{Action, Plan};
use crate::passes::structs::trace::{FlowSource, Graph, RootId};

/// The leaves of roots that are used, in sets that may be the same bytes or copies of them.
#[derive(Default)]
struct Cells {
    ids: HashMap<(RootId, usize), usize>,
    cells: Vec<(RootId, usize)>,
    sets: Sets,
    /// Those whose sets hold data that matters.
    observed: Vec<usize>,
}

impl Cells {
    fn get(&mut self, root: RootId, leaf: usize) -> usize {
        *self.ids.entry((root, leaf)).or_insert_with(|| {
            self.cells.push((root, leaf));
            self.sets.add()
        })
    }

    fn touch(&mut self, piece: &Piece) -> usize {
        self.get(piece.root, piece.leaf)
    }

    fn observe(&mut self, piece: &Piece) {
        let cell = self.touch(piece);
        self.observed.push(cell);
    }

    fn add(&mut self, action: &Action) {
        match action {
            Action::Redirect { piece, .. } => self.observe(piece),
            Action::Load { members, .. } => {
                members.iter().for_each(|one| one.part.for_each_piece(&mut |p| self.observe(p)));
            }
            Action::Store { members, .. } => {
                members.iter().for_each(|one| one.part.for_each_piece(&mut |p| _ = self.touch(p)));
            }
            Action::Fill(pieces) => pieces.iter().for_each(|piece| _ = self.touch(piece)),
            Action::Copy(moves) => moves.iter().for_each(|one| match &one.ends {
                [Some(target), Some(source)] => {
                    let (target, source) = (self.touch(target), self.touch(source));
                    self.sets.join(target, source);
                }
                [Some(target), None] => _ = self.touch(target),
                [None, source] => source.iter().for_each(|source| self.observe(source)),
            }),
            Action::Lifetime => {}
        }
    }
}

/// The leaves of each root, in order.
pub(super) fn leaves(graph: &Graph, plan: &Plan) -> Vec<Vec<usize>> {
    let mut cells = Cells::default();
    plan.actions.iter().for_each(|(_, action)| cells.add(action));
    let mut incoming = vec![Vec::new(); graph.roots.len()];
    graph.flows.iter().zip(&plan.sites).for_each(|pair| incoming[pair.0.target].push(pair));
    let mut next = 0;
    while let Some(&(root, leaf)) = cells.cells.get(next) {
        if graph.object(root).is_some() && !plan.leaf(root, leaf).is_padding {
            cells.observed.push(next);
        }
        for &(flow, site) in &incoming[root] {
            if let Some((address, site)) = flow.address().zip(site.as_ref()) {
                let source = cells.get(address.root, site.first_leaf + leaf);
                cells.sets.join(next, source);
            } else if !matches!(flow.source, FlowSource::Nowhere) {
                cells.observed.push(next);
            }
        }
        next += 1;
    }
    let mut is_live = vec![false; next];
    cells.observed.iter().for_each(|&cell| is_live[cells.sets.find(cell)] = true);
    let mut leaves = vec![Vec::new(); graph.roots.len()];
    for (cell, &(root, leaf)) in cells.cells.iter().enumerate() {
        leaves[root].extend(is_live[cells.sets.find(cell)].then_some(leaf));
    }
    for (root, _) in graph.objects() {
        let all = plan.views[root].iter().flat_map(|view| view.shape.leaves().enumerate());
        leaves[root].extend(all.filter(|(_, leaf)| !leaf.is_padding).map(|(index, _)| index));
    }
    for leaves in &mut leaves {
        leaves.sort_unstable();
        leaves.dedup();
    }
    leaves
}
