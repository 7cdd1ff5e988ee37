//! What is written at once, and what waits for the end of the input.
//!
//! Text waits if a later module can replace it, change it or move it. When pruning it also waits if
//! only such text needs it.

use foldhash::HashMap;
use index_vec::{IndexVec, index_vec};
use irstream_grammar::keyword::Linkage;

use super::comdats::{Verdict, Verdicts};

use super::locals::Claim;
use super::{hints, locations};
use crate::input::Trait;
use crate::link::resolve::liveness::Liveness;
use crate::link::resolve::scope::Scope;
use crate::link::resolve::search::{Edges, Search};
use crate::link::resolve::settings::Settings;
use crate::link::resolve::tables::symbols::Symbols;
use crate::link::summary::{MemberId, Summary};
use crate::options::LocalNames;
use crate::reference::{RefKind, Reference};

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
    pub(crate) symbols: &'a Symbols,
}

/// Whether each member and each node that refers to one is held.
pub(crate) fn held(decided: &Decided, settings: &Settings) -> Placement {
    let Decided { summary, scope, verdicts, live, symbols, claims: _ } = *decided;
    if settings.holds_all(summary) {
        return Placement { members: index_vec![true; summary.members.len()], nodes: Vec::new() };
    }
    let can_change = |id: MemberId| {
        let binding = &scope[id];
        let head = &summary.members[id].head;
        let is_final = match binding.symbol {
            Some(_) => binding.linkage == Linkage::External && settings.first_override.is_none(),
            None => !binding.is_demoted,
        };
        let is_shared = binding.comdat.is_some_and(|comdat| verdicts[comdat].0 != Verdict::Local);
        // What is written at once may lose its `unnamed_addr` in advance, and these need theirs.
        let needs_unnamed_addr = binding.symbol.is_some_and(|symbol| {
            let is_target = head.has(Trait::RelativeTarget) || symbols[symbol].is_relative_target;
            head.has(Trait::JumpTable) || is_target && hints::serves_relative_pointers(head)
        });
        // Where a variable stands in its section depends on the last module that mentions it.
        let may_move = head.has(Trait::Section);
        !live.is_defined(id) || !is_final || is_shared || needs_unnamed_addr || may_move
    };
    let mut placement = Placement {
        members: summary.members.indices().map(can_change).collect(),
        nodes: vec![false; summary.global_nodes.len()],
    };
    for caller in locations::undecided(summary, scope, symbols) {
        placement.members[caller] = true;
    }
    if settings.naming == LocalNames::Suffix {
        hold_users_of_soft_names(decided, &mut placement);
    }
    if settings.prunes() {
        hold_what_only_held_text_needs(decided, &mut placement);
    }
    hold_blocks_with_their_functions(decided, &mut placement);
    // LLVM wants numbers in the order of the text, and an unnamed external cannot be given a name.
    for (id, member) in summary.members.iter_enumerated() {
        placement.members[id] &= !member.is_unnamed() || member.head.linkage.is_local();
    }
    placement
}

/// A local that keeps its name on a pipe must give it up to a later external symbol. That can be
/// done while all text that names it is held.
fn hold_users_of_soft_names(Decided { summary, claims, .. }: &Decided, placement: &mut Placement) {
    if !claims.iter().any(|&claim| claim == Claim::Soft) {
        return;
    }
    let names_one = |references: &[Reference]| {
        references.iter().filter_map(|it| it.member()).any(|id| claims[id] == Claim::Soft)
    };
    for id in summary.members.indices() {
        placement.members[id] |= claims[id] == Claim::Soft || names_one(summary.references(id));
    }
    for (is_held, node) in placement.nodes.iter_mut().zip(&summary.global_nodes) {
        *is_held |= names_one(summary.references_in(&node.references));
    }
}

fn hold_what_only_held_text_needs(
    Decided { summary, scope, .. }: &Decided,
    placement: &mut Placement,
) {
    let is_local = |id: MemberId| scope[id].symbol.is_none() && scope[id].is_lazy();
    let written = |id: &MemberId| !placement.members[*id];
    let vertex = |id: MemberId| id.via(RefKind::Address);
    let edges = |user: Reference| {
        summary.targets(MemberId::from_raw(user.number())).filter(written).map(vertex)
    };
    let roots = summary.members.indices().filter(written).filter(|&id| !is_local(id));
    let mut search = Search::default();
    search.run(&Edges { size: summary.members.len(), edges }, roots.map(vertex));
    for (id, is_held) in placement.members.iter_mut_enumerated() {
        *is_held = !search.has(vertex(id));
    }
}

/// A function that loses later stays as a copy for any `blockaddress` of it, which must then be
/// changed. And LLVM reads one of a numbered block only before its function. So if either side
/// waits, both do.
fn hold_blocks_with_their_functions(
    Decided { summary, live, .. }: &Decided,
    placement: &mut Placement,
) {
    // A node is numbered after all members.
    let vertex = |index: usize| Reference::new(RefKind::Address, index as u32);
    let stays = |id: &MemberId| live.is_defined(*id) || live.members[*id].is_copied;
    let members =
        summary.members.indices().filter(stays).map(|id| (id.index(), summary.references(id)));
    let nodes = summary.global_nodes.iter().map(|node| summary.references_in(&node.references));
    let mut neighbours = HashMap::<Reference, Vec<Reference>>::default();
    for (user, references) in members.chain((summary.members.len()..).zip(nodes)) {
        for function in references.iter().filter_map(|reference| reference.to(RefKind::Block)) {
            if live.is_defined(MemberId::from_raw(function)) {
                neighbours.entry(vertex(user)).or_default().push(vertex(function as usize));
                neighbours.entry(vertex(function as usize)).or_default().push(vertex(user));
            }
        }
    }
    if neighbours.is_empty() {
        return;
    }
    let Placement { members, nodes } = placement;
    let mut all: Vec<&mut bool> = members.iter_mut().chain(nodes).collect();
    let held = neighbours.keys().copied().filter(|vertex| *all[vertex.number() as usize]);
    let mut search = Search::default();
    search
        .run(&Edges { size: all.len(), edges: |vertex| neighbours[&vertex].iter().copied() }, held);
    for vertex in search.order() {
        *all[vertex.number() as usize] = true;
    }
}
