//! Records what the text that stays refers to, so that the end of the link can tell what is alive.

use super::commit::Placed;
use super::decide::Decision;
use crate::link::plan::{Fate, Plan};
use crate::link::resolve::plans::program::Program;
use crate::link::resolve::settings::Resolved;
use crate::link::resolve::tables::held::{Entry, Link, Standing};
use crate::link::summary::{Edge, Hole, MemberId, Reference, Summary};

/// Each text of a member that stays: the member, its fate, and whether it has its body.
fn texts<'a>(
    summary: &'a Summary,
    decision: &'a Decision,
    plan: &'a Plan,
) -> impl Iterator<Item = (MemberId, Fate, bool)> + 'a {
    summary.members.iter_enumerated().flat_map(move |(id, member)| {
        let item = member.item.unwrap_or_default();
        let is_whole = decision.live.is_defined(id) || !member.head.is_definition;
        let own = member
            .item
            .map(|_| (id, plan.fates[item as usize], is_whole))
            .filter(|own| own.1 != Fate::Drop);
        let copy = decision.live.members[id].is_copied.then(|| (id, plan.copies[&item].0, true));
        own.into_iter().chain(copy)
    })
}

pub(super) fn number_nodes(
    decision: &Decision,
    placed: &Placed,
    types: &[u32],
    plan: &mut Plan,
    program: &mut Program,
) -> Resolved {
    let summary = plan.summary.clone();
    let Some(graph) = &summary.graph else {
        plan.nodes.ids = program.nodes.number(&summary)?;
        return Ok(());
    };
    let of_members = texts(&summary, decision, plan).flat_map(|(id, _, is_whole)| {
        graph.of_global(summary.members[id].item.unwrap_or_default(), is_whole)
    });
    let of_members =
        of_members.filter_map(|edge| if let Edge::Node(index) = edge { Some(index) } else { None });
    let operands =
        summary.lists.iter().flat_map(|list| &list.operands).map(|operand| &operand.text);
    let holes = operands
        .chain(summary.arrays.values().map(|array| &array.tail))
        .flat_map(|text| text.holes());
    let of_lists = holes.filter_map(|hole| {
        if let Hole::Node(id) = hole { summary.node_indexes.get(id) } else { None }
    });
    let link = |edge| {
        let link = match edge {
            Edge::Member(id) => placed.links[id],
            Edge::Type(ty) => Link::Type(types[ty as usize]),
            Edge::Node(_) | Edge::Group(_) => Link::Written,
        };
        // A local symbol equals none of another module.
        let meaning = match edge {
            Edge::Member(id) if decision.scope[id].symbol.is_none() => {
                u64::from(summary.facts.number) << 32 | u64::from(id.raw())
            }
            _ => link.packed().0.into(),
        };
        (link, meaning)
    };
    let table = program.nodes.merge(&summary, graph, of_members.chain(of_lists), link)?;
    (plan.nodes.ids, plan.nodes.table) = (summary.node_indexes.clone(), Some(table));
    Ok(())
}

/// Returns the types that the text which is written at once needs, if the module is pruned.
pub(super) fn record(
    decision: &Decision,
    placed: &Placed,
    types: &[u32],
    plan: &mut Plan,
    program: &mut Program,
) -> Vec<u32> {
    let summary = plan.summary.clone();
    let mut recorder = Recorder { summary: &summary, decision, placed, program, links: Vec::new() };
    let mut written_types = Vec::new();
    for (id, fate, is_whole) in texts(&summary, decision, plan) {
        let member = &summary.members[id];
        // What llvm-link links is kept whatever happens, and so are the symbols that it uses.
        let is_known_alive = summary.graph.is_none() && decision.linked.is_defined(id);
        if is_whole {
            recorder.add_references(
                Some(id),
                summary.references(member.references()),
                fate,
                !is_known_alive,
                plan,
            );
        }
        for edge in summary
            .graph
            .iter()
            .flat_map(|graph| graph.of_global(member.item.unwrap_or_default(), is_whole))
        {
            let link = match edge {
                Edge::Node(index) => {
                    plan.nodes.table.as_ref().map(|table| Link::Node(table.ids[index as usize]))
                }
                Edge::Type(ty) if fate == Fate::Write => {
                    written_types.push(types[ty as usize]);
                    None
                }
                Edge::Type(ty) => Some(Link::Type(types[ty as usize])),
                Edge::Group(index) => {
                    let ids = plan
                        .groups
                        .as_ref()
                        .map(|ids| ids[&summary.groups[index as usize].id])
                        .unwrap_or_default();
                    if summary.is_intrinsic(id) { ids.for_intrinsics } else { ids.for_others }
                        .map(Link::Group)
                }
                Edge::Member(_) => None,
            };
            recorder.links.extend(link);
        }
        recorder.store(fate);
    }
    for (node, &is_held) in
        summary.global_nodes.iter().zip(&placed.placement.nodes).filter(|_| summary.graph.is_none())
    {
        let entry = is_held.then(|| {
            recorder.program.held.entries.push(Entry::new(summary.facts.number, Standing::Kept))
        });
        let fate = entry.map_or(Fate::Write, Fate::Hold);
        plan.fates[node.item as usize] = fate;
        recorder.add_references(None, summary.references(&node.references), fate, true, plan);
        recorder.store(fate);
    }
    let mut arrays: Vec<_> =
        summary.arrays.keys().filter(|&&id| decision.live.is_defined(id)).collect();
    arrays.sort_unstable();
    for &id in arrays {
        // Its elements are held, and only those that stay keep their symbols alive.
        recorder.add_references(
            Some(id),
            summary.references(summary.members[id].references()),
            Fate::Drop,
            false,
            plan,
        );
        recorder.links.retain(|link| matches!(link, Link::Block(_)));
        recorder.store(Fate::Write);
    }
    let copies = summary.arrays.values().flat_map(|array| array.values.holes());
    let copies = copies
        .filter_map(|hole| if let Hole::Block(id) = hole { placed.copies.get(&id) } else { None });
    recorder.links.extend(copies.map(|&copy| Link::Entry(copy)));
    recorder.links.extend(summary.named_roots.iter().map(|&id| placed.links[id]));
    recorder.store(Fate::Write);
    written_types
}

struct Recorder<'a> {
    summary: &'a Summary,
    decision: &'a Decision,
    placed: &'a Placed,
    program: &'a mut Program,
    /// Those of the text in hand.
    links: Vec<Link>,
}

impl Recorder<'_> {
    /// Adds the `references` of the member `user`, or of a node. Symbols count if it `needs_symbols`.
    fn add_references(
        &mut self,
        user: Option<MemberId>,
        references: &[Reference],
        fate: Fate,
        needs_symbols: bool,
        plan: &Plan,
    ) {
        let is_indirect = user.is_some_and(|id| self.summary.members[id].head.kind.is_indirect());
        let is_demoted = user.is_some_and(|id| self.decision.scope[id].is_demoted);
        for reference in references {
            let (target, is_block) = (reference.member(), matches!(reference, Reference::Block(_)));
            if is_block && is_demoted {
                continue;
            }
            if let Some(&copy) =
                (is_block || is_indirect).then(|| self.placed.copies.get(&target)).flatten()
            {
                self.links.push(Link::Entry(copy));
                continue;
            }
            if let Some(item) = self.summary.members[target].item.filter(|_| is_block)
                && let Fate::Hold(function) = plan.fates[item as usize]
            {
                self.links.push(Link::Block(function));
            }
            if let Some(name) = self.placed.names[target] {
                let symbol = &mut self.program.symbols[name];
                (symbol.is_referenced, symbol.is_in_written_text) =
                    (true, symbol.is_in_written_text || fate == Fate::Write);
            }
            match self.placed.links[target] {
                link @ Link::Entry(_) => self.links.push(link),
                link @ Link::Symbol(_) if needs_symbols => self.links.push(link),
                _ => {}
            }
        }
    }

    /// Gives the links so far to the text that has this `fate`.
    fn store(&mut self, fate: Fate) {
        match fate {
            Fate::Hold(entry) => self.program.held.set_links(entry, &self.links),
            _ => self.program.held.roots.extend(self.links.iter().map(|link| link.packed())),
        }
        self.links.clear();
    }
}
