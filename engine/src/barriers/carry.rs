//! Whether a phi can carry an object past the next run of its allocation.
//!
//! It can if a pointer that derives from the allocation is live there: if some path leads from the
//! allocation to a use of that pointer without passing its definition. Such a definition dominates
//! the allocation. A path that passes an outer one of them must also pass the inner ones to come to
//! their uses, so one search answers for all, if it opens their blocks from the innermost outward.

use std::cmp::Ordering;

use foldhash::HashSet;
use irstream_grammar::full::{Op, Operation};

use super::flow::Flow;
use super::pointers::{Kind, Pointers, Spread};
use crate::ir::cfg::Cfg;
use crate::ir::safepoint::Site;

/// A use of a pointer whose definition dominates the allocation.
struct Use {
    defined_in: u32,
    /// For a phi, the end of the incoming block.
    at: Site,
    user: u32,
}

/// Those of `derived`, the pointers that derive from `allocation`, that may hold an earlier object.
pub(super) fn carried(
    flow: &Flow<'_>,
    pointers: &Pointers<'_>,
    allocation: Site,
    derived: &Spread,
) -> Spread {
    let is_phi = |&pointer: &u32| {
        matches!(pointers.get(pointer).kind, Kind::Derived(Operation { op: Op::Phi { .. }, .. }))
    };
    if !derived.members.iter().any(is_phi) || !flow.dominators().is_reachable(allocation.block) {
        return Spread::default();
    }
    let mut uses = uses_of_dominating(flow, pointers, allocation, derived);
    uses.sort_by(|a, b| match (a.defined_in, b.defined_in) {
        (a, b) if a == b => Ordering::Equal,
        (a, b) if flow.dominators().dominates(b, a) => Ordering::Less,
        _ => Ordering::Greater,
    });
    let mut reach = Reach {
        cfg: &flow.cfg,
        closed: uses.iter().map(|one| one.defined_in).collect(),
        met: HashSet::default(),
        pending: vec![allocation.block],
    };
    let mut users = Vec::new();
    for uses in uses.chunk_by(|a, b| a.defined_in == b.defined_in) {
        reach.advance();
        let follows = |at: Site| at.block == allocation.block && at > allocation;
        let live = uses.iter().filter(|one| follows(one.at) || reach.has_entered(one.at.block));
        users.extend(live.map(|one| one.user));
        reach.open(uses[0].defined_in);
    }
    pointers.spread(users)
}

fn uses_of_dominating(
    flow: &Flow<'_>,
    pointers: &Pointers<'_>,
    allocation: Site,
    derived: &Spread,
) -> Vec<Use> {
    let dominates = |site: &Site| match site.block == allocation.block {
        true => *site < allocation,
        false => flow.dominators().dominates(site.block, allocation.block),
    };
    let mut uses = Vec::new();
    for &user in &derived.members {
        for (operand, &input) in pointers.inputs(user).iter().enumerate() {
            if derived.seed_of(input).is_some()
                && let Some(definition) = pointers.get(input).site.filter(dominates)
                && let Some(at) = place_of_use(flow, pointers.get(user).site, operand)
            {
                uses.push(Use { defined_in: definition.block, at, user });
            }
        }
    }
    uses
}

fn place_of_use(flow: &Flow<'_>, user: Option<Site>, operand: usize) -> Option<Site> {
    match flow.at(user?).operation.op {
        Op::Phi { incoming, .. } => {
            Some(Site { block: flow.block(&incoming[operand].block)?, index: u32::MAX })
        }
        _ => user,
    }
}

/// A forward search that waits at closed blocks.
struct Reach<'a> {
    cfg: &'a Cfg,
    closed: HashSet<u32>,
    met: HashSet<u32>,
    /// Blocks whose successors are still to be met.
    pending: Vec<u32>,
}

impl Reach<'_> {
    fn advance(&mut self) {
        while let Some(block) = self.pending.pop() {
            for &next in self.cfg.successors(block) {
                if self.met.insert(next) && !self.closed.contains(&next) {
                    self.pending.push(next);
                }
            }
        }
    }

    fn open(&mut self, block: u32) {
        self.closed.remove(&block);
        self.pending.extend(self.met.get(&block));
    }

    fn has_entered(&self, block: u32) -> bool {
        self.met.contains(&block) && !self.closed.contains(&block)
    }
}
