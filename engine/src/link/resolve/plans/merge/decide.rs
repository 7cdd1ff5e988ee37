//! Finds which members of a module stay.

use index_vec::IndexVec;
use irstream_grammar::keyword::Linkage;

use crate::link::plan::{Spellings, TypeNames};
use crate::link::resolve::liveness::{Liveness, Visit, visit_of, visit_of_reference};
use crate::link::resolve::plans::program::Program;
use crate::link::resolve::rules::comdats::{self, Choice, Verdict, Verdicts};
use crate::link::resolve::rules::hints;
use crate::link::resolve::rules::internalize::Internalized;
use crate::link::resolve::rules::prevailing::{Contest, Eager, Linking, Mode};
use crate::link::resolve::scope::Scope;
use crate::link::resolve::settings::{Resolved, Settings};
use crate::link::resolve::tables::symbols::{GroupId, Presence, SymbolId, Text};
use crate::link::summary::{ComdatId, Hole, MemberId, Summary};

pub(super) struct Decision {
    pub(super) scope: Scope,
    pub(super) verdicts: Verdicts,
    pub(super) eager: Eager,
    /// What llvm-link would link.
    pub(super) linked: Liveness,
    /// That, and the spares.
    pub(super) live: Liveness,
    /// The comdats whose members stay only if something uses them.
    outranked: IndexVec<ComdatId, bool>,
    pub(super) internalized: Internalized,
}

impl Decision {
    /// Whether `id` would stay as a spare even if nothing used it.
    pub(super) fn stays_unused(&self, id: MemberId) -> bool {
        !self.scope[id].is_demoted
            && self.scope[id].comdat.is_none_or(|comdat| !self.outranked[comdat])
    }
}

/// Whether a definition in `comdat` is among those that are `live`.
pub(super) fn has_member(comdat: ComdatId, live: &Liveness, summary: &Summary) -> bool {
    summary.members_of(comdat).any(|id| live.is_defined(id) || live.members[id].is_copied)
}

pub(super) fn decide(
    summary: &Summary,
    type_names: &TypeNames,
    spellings: &mut Spellings,
    program: &mut Program,
    settings: &Settings,
) -> Resolved<Decision> {
    let Program { symbols, held, late, comdats, types, target, .. } = program;
    // As in llvm-link, the options do not apply to the first module, nor to the first that overrides.
    let is_overriding = summary.facts.is_overriding;
    let is_first = summary.facts.number == 1 || is_overriding && !program.has_seen_override;
    program.has_seen_override |= is_overriding;
    let mode = Mode { is_only_needed: settings.options.only_needed && !is_first, is_overriding };

    let mut scope = Scope::new(summary, symbols);
    program.intrinsics.bind(summary, type_names, &mut scope, symbols, spellings);
    let choice = Choice { summary, type_names, types, target };
    let verdicts = comdats.choose(&choice, &scope, symbols, held)?;
    comdats::demote_private_losers(summary, &verdicts, &mut scope, symbols);

    let contest = Contest { summary, scope: &scope, verdicts: &verdicts, symbols, mode };
    let larger = program.commons.add(&choice, &scope, symbols, |id| contest.considers(id));
    let eager = contest.eager(|id| larger.contains(&id))?;

    let mut linked = Liveness::new(summary);
    let roots = summary.members.indices().filter(|&id| eager.members[id]).map(Visit::Name);
    let clones = eager.cloned.iter().filter(|(_, wins)| !wins).map(|&(id, _)| Visit::Body(id));
    linked.search(
        summary,
        &Linking { contest, eager: &eager, is_spare: false },
        roots.chain(clones),
    );

    let is_outranked = |(id, &(verdict, group)): (ComdatId, &(Verdict, GroupId))| {
        let yields_to_spares =
            || comdats.groups[group].last_member.is_some() && !has_member(id, &linked, summary);
        verdict == Verdict::Loses || verdict == Verdict::Wins && yields_to_spares()
    };
    let outranked = verdicts.iter_enumerated().map(is_outranked).collect();
    let (live, internalized) = (linked.clone(), Internalized::default());
    let mut decision = Decision { scope, verdicts, eager, linked, live, outranked, internalized };
    let contest =
        Contest { summary, scope: &decision.scope, verdicts: &decision.verdicts, symbols, mode };
    let roots = spare_roots(&decision, contest, settings);
    decision.live.search(
        summary,
        &Linking { contest, eager: &decision.eager, is_spare: true },
        roots,
    );

    let has_rival = |&(id, symbol): &(MemberId, SymbolId)| {
        symbols[symbol].presence != Presence::Absent
            && contest.considers(id)
            && summary.members[id].item.is_some()
    };
    let rivals: Vec<_> = decision.scope.externals().filter(has_rival).collect();
    for (id, symbol) in
        rivals.into_iter().filter(|&(id, _)| decision.scope[id].linkage != Linkage::Appending)
    {
        hints::merge(symbol, &summary.members[id], symbols, late)?;
    }

    for symbol in summary.listed_in("llvm.used").filter_map(|id| decision.scope[id].symbol) {
        symbols[symbol].is_in_llvm_used = true;
    }
    if settings.options.internalize && !is_first {
        let is_wanted = |id: MemberId| {
            decision.scope[id].symbol.is_some_and(|symbol| !symbols[symbol].is_in_llvm_used)
        };
        let is_shared = |comdat: ComdatId| {
            matches!(decision.verdicts[comdat].0, Verdict::Loses | Verdict::Joins)
        };
        decision.internalized =
            Internalized::new(summary, |id| decision.linked.is_defined(id), is_wanted, is_shared);
    }
    Ok(decision)
}

/// What stays though llvm-link would leave it out, and what text that is not searched refers to.
fn spare_roots(decision: &Decision, contest: Contest, settings: &Settings) -> Vec<Visit> {
    let summary = contest.summary;
    let is_root = |&id: &MemberId| {
        let is_wanted = match decision.scope[id].symbol.map(|symbol| &contest.symbols[symbol]) {
            None => !settings.prunes(),
            // A module may have used the name without declaring it.
            Some(symbol) if contest.mode.is_only_needed => {
                symbol.presence == Presence::Declared && symbol.text == Text::None
            }
            // When pruning too, a later module may turn out to use it.
            Some(_) => true,
        };
        is_wanted
            && decision.linked.members[id].need.is_none()
            && summary.members[id].item.is_some()
            && decision.stays_unused(id)
    };
    let members =
        summary.members.indices().filter(is_root).chain(summary.named_roots.iter().copied());
    let nodes = summary.global_nodes.iter().filter(|_| summary.graph.is_none());
    let of_nodes =
        nodes.flat_map(|node| summary.references(&node.references)).map(visit_of_reference);
    let of_flags = summary.all_flags().flat_map(|flag| flag.operands.iter().chain([&flag.value]));
    let operands = summary.lists.iter().flat_map(|list| &list.operands).chain(of_flags);
    let holes = operands
        .flat_map(|operand| operand.text.holes())
        .filter(|hole| !matches!(hole, Hole::Node(_)));
    members
        .map(Visit::Name)
        .chain(of_nodes)
        .chain(holes.filter_map(|hole| visit_of(hole, summary)))
        .collect()
}
