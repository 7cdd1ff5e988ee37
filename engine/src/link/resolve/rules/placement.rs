//! What is written at once, and what waits for the end of the input.
//!
//! Text waits if a later module can replace it, change it or move it. When pruning it also waits if
//! only such text needs it.

use foldhash::HashMap;
use index_vec::IndexVec;
use irstream_grammar::keyword::Linkage;

use super::comdats::{Verdict, Verdicts};
use super::internalize::Internalized;
use super::locals::Claim;
use crate::link::resolve::liveness::Liveness;
use crate::link::resolve::scope::Scope;
use crate::link::resolve::settings::Settings;
use crate::link::summary::{MemberId, Reference, Summary};
use crate::options::LocalNames;

#[derive(Debug)]
pub(crate) struct Placement {
    pub(crate) members: IndexVec<MemberId, bool>,
    /// For each of the summary's `global_nodes`.
    pub(crate) nodes: Vec<bool>,
}

/// What has been decided of a module when it comes to be placed.
pub(crate) struct Decided<'a> {
    pub(crate) summary: &'a Summary,
    pub(crate) scope: &'a Scope,
    pub(crate) verdicts: &'a Verdicts,
    pub(crate) live: &'a Liveness,
    pub(crate) claims: &'a IndexVec<MemberId, Claim>,
    pub(crate) internalized: &'a Internalized,
}

/// Whether each member and each node that refers to one is held.
pub(crate) fn held(decided: &Decided, settings: &Settings) -> Placement {
    let Decided { summary, scope, verdicts, live, internalized, .. } = *decided;
    let can_change = |id: MemberId| {
        let binding = &scope[id];
        let is_final = match binding.symbol {
            Some(_) => binding.linkage == Linkage::External && !settings.expects_overrides,
            None => !binding.is_demoted,
        };
        let is_shared = binding.comdat.is_some_and(|comdat| verdicts[comdat].0 != Verdict::Local);
        // Where a variable stands in its section depends on the last module that mentions it.
        !live.is_defined(id)
            || summary.members[id].head.has_section
            || !internalized.has(id) && (!is_final || is_shared)
    };
    let mut placement = Placement {
        members: summary.members.indices().map(can_change).collect(),
        nodes: vec![false; summary.global_nodes.len()],
    };
    if settings.naming == LocalNames::Suffix {
        hold_users_of_soft_names(decided, &mut placement);
    }
    if settings.prunes() {
        hold_what_only_held_text_needs(decided, &mut placement);
    }
    hold_blocks_with_their_functions(decided, &mut placement);
    // LLVM wants numbers in the order of the text, and an unnamed external cannot be given a name.
    for (id, member) in summary.members.iter_enumerated() {
        placement.members[id] &= !member.is_unnamed || member.head.linkage.is_local();
    }
    placement
}

/// A local that keeps its name on a pipe must give it up to a later external symbol. That can be
/// done while all text that names it is held.
fn hold_users_of_soft_names(Decided { summary, claims, .. }: &Decided, placement: &mut Placement) {
    if !claims.iter().any(|&claim| claim == Claim::Soft) {
        return;
    }
    let names_one = |references| {
        summary.references(references).iter().any(|it| claims[it.member()] == Claim::Soft)
    };
    for (id, member) in summary.members.iter_enumerated() {
        placement.members[id] |= claims[id] == Claim::Soft || names_one(member.references());
    }
    for (is_held, node) in placement.nodes.iter_mut().zip(&summary.global_nodes) {
        *is_held |= names_one(&node.references);
    }
}

fn hold_what_only_held_text_needs(
    Decided { summary, scope, .. }: &Decided,
    placement: &mut Placement,
) {
    let is_local = |id: MemberId| scope[id].symbol.is_none() && scope[id].is_lazy();
    let mut unreached: IndexVec<MemberId, bool> =
        summary.members.indices().map(|id| !placement.members[id] && is_local(id)).collect();
    let mut stack: Vec<_> =
        summary.members.indices().filter(|&id| !placement.members[id] && !is_local(id)).collect();
    while let Some(user) = stack.pop() {
        stack
            .extend(summary.targets(user).filter(|&target| std::mem::take(&mut unreached[target])));
    }
    placement
        .members
        .iter_mut()
        .zip(unreached)
        .for_each(|(is_held, is_unreached)| *is_held |= is_unreached);
}

/// A function that loses later stays as a copy for any `blockaddress` of it, which must then be
/// changed. And LLVM reads one of a numbered block only before its function. So if either side
/// waits, both do.
fn hold_blocks_with_their_functions(
    Decided { summary, live, .. }: &Decided,
    placement: &mut Placement,
) {
    // A node is numbered after all members.
    let members = summary
        .members
        .iter_enumerated()
        .filter(|&(id, _)| live.is_defined(id) || live.members[id].is_copied);
    let nodes = summary
        .global_nodes
        .iter()
        .zip(summary.members.len()..)
        .map(|(node, index)| (index, &node.references));
    let mut neighbours = HashMap::<usize, Vec<usize>>::default();
    for (user, references) in
        members.map(|(id, member)| (id.index(), member.references())).chain(nodes)
    {
        for reference in summary.references(references) {
            if let Reference::Block(function) = *reference
                && live.is_defined(function)
            {
                neighbours.entry(user).or_default().push(function.index());
                neighbours.entry(function.index()).or_default().push(user);
            }
        }
    }
    if neighbours.is_empty() {
        return;
    }
    let Placement { members, nodes } = placement;
    let mut all: Vec<&mut bool> = members.iter_mut().chain(nodes).collect();
    let mut stack: Vec<usize> = neighbours.keys().copied().filter(|&index| *all[index]).collect();
    while let Some(index) = stack.pop() {
        stack.extend(
            neighbours[&index].iter().filter(|&&other| !std::mem::replace(all[other], true)),
        );
    }
}
