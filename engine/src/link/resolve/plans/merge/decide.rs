//! Finds which members of a module stay.

use foldhash::HashMap;
use index_vec::IndexVec;

use super::bind::Bound;
use crate::input::{Head, Trait};
use crate::link::resolve::liveness::Liveness;
use crate::link::resolve::plans::program::Program;
use crate::link::resolve::rules::archive::Share;
use crate::link::resolve::rules::comdats::{Verdict, Verdicts};
use crate::link::resolve::rules::prevailing::{Contest, Eager, Linking, Mode};
use crate::link::resolve::scope::Scope;
use crate::link::resolve::search::Search;
use crate::link::resolve::settings::{Resolved, Settings};
use crate::link::resolve::tables::symbols::{Hints, OutputComdatId, Presence, SymbolId, Text};
use crate::link::summary::{ComdatId, Graph, MemberId, Summary};
use crate::reference::{RefKind, Reference};

pub(super) struct Decision {
    pub(super) scope: Scope,
    pub(super) verdicts: Verdicts,
    pub(super) eager: Eager,
    /// What llvm-link would link.
    pub(super) linked: Liveness,
    /// That, and the spares.
    pub(super) live: Liveness,
    /// The members whose heads llvm-link merges with those of earlier modules.
    pub(super) rivals: Vec<(MemberId, SymbolId)>,
    /// What its archive makes of each member, if it is in one.
    shares: HashMap<MemberId, Share>,
    /// The comdats whose members stay only if something uses them.
    outranked: IndexVec<ComdatId, bool>,
}

impl Decision {
    /// What llvm-link takes the `head` of `id` to say.
    pub(super) fn hints(&self, id: MemberId, head: &Head) -> Hints {
        self.shares.get(&id).and_then(|share| share.hints).unwrap_or(Hints::of(head))
    }

    pub(super) fn is_unused_in_its_archive(&self, id: MemberId) -> bool {
        self.shares.get(&id).is_some_and(|share| !share.was_present)
    }

    /// Whether `id` would stay as a spare even if nothing used it.
    pub(super) fn stays_unused(&self, id: MemberId) -> bool {
        stays_unused(id, &self.scope, &self.outranked)
    }
}

fn stays_unused(id: MemberId, scope: &Scope, outranked: &IndexVec<ComdatId, bool>) -> bool {
    !scope[id].is_demoted && scope[id].comdat.is_none_or(|comdat| !outranked[comdat])
}

/// Whether a definition in `comdat` is among those that are `live`.
pub(super) fn has_member(comdat: ComdatId, live: &Liveness, summary: &Summary) -> bool {
    summary.members_of(comdat).any(|id| live.is_defined(id) || live.members[id].is_copied)
}

pub(super) fn decide(
    summary: &Summary,
    graph: Option<&Graph>,
    Bound { scope, verdicts, larger }: Bound,
    mode: Mode,
    program: &Program,
    settings: &Settings,
) -> Resolved<Decision> {
    let symbols = &program.symbols;
    let contest = Contest { summary, scope: &scope, verdicts: &verdicts, symbols, mode };
    let eager = contest.eager(|id| larger.contains(&id))?;

    let mut search = Search::default();
    let members = summary.members.indices().filter(|&id| eager.members[id]);
    let clones =
        eager.cloned.iter().filter(|(_, wins)| !wins).map(|(id, _)| id.via(RefKind::Block));
    let roots = members.map(|id| id.via(RefKind::Address)).chain(clones);
    let linking = Linking { contest, eager: &eager, is_spare: false };
    let linked = Liveness::none(summary).and(&mut search, &linking, graph, roots);

    let is_outranked = |(id, &(verdict, output)): (ComdatId, &(Verdict, OutputComdatId))| {
        let has_spares = program.comdats.all[output].last_member.is_some();
        match verdict {
            Verdict::Loses => true,
            Verdict::Wins => has_spares && !has_member(id, &linked, summary),
            Verdict::Local | Verdict::Joins => false,
        }
    };
    let outranked = verdicts.iter_enumerated().map(is_outranked).collect();
    let is_spare = |&id: &MemberId| {
        linked.members[id].need.is_none()
            && summary.members[id].item().is_some()
            && is_wanted_as_spare(id, contest, settings)
            && stays_unused(id, &scope, &outranked)
    };
    let spares = summary.members.indices().filter(is_spare).map(|id| id.via(RefKind::Address));
    let roots = spares.chain(unsearched_references(summary, graph));
    let linking = Linking { contest, eager: &eager, is_spare: true };
    let live = linked.and(&mut search, &linking, graph, roots);

    let rivals = scope.externals().filter(|&(id, _)| contest.merges_hints(id)).collect();
    let shares = scope.externals().filter_map(|(id, _)| Some((id, contest.share(id)?))).collect();
    Ok(Decision { scope, verdicts, eager, linked, live, rivals, shares, outranked })
}

/// Whether `id` stays though llvm-link would leave it out.
fn is_wanted_as_spare(id: MemberId, contest: Contest, settings: &Settings) -> bool {
    let Some(symbol) = contest.scope[id].symbol.map(|symbol| &contest.symbols[symbol]) else {
        // The program may turn out to walk its section.
        let has_section = contest.summary.members[id].head.has(Trait::Section);
        // An earlier export may have made it internal, and kept it for its comdat.
        let has_companions =
            contest.scope[id].comdat.is_some() && settings.is_alone(contest.summary);
        return settings.keeps_unused() || settings.selects() && (has_section || has_companions);
    };
    if contest.mode.is_only_needed {
        // A module may have used the name without declaring it.
        return symbol.presence == Presence::Declared && symbol.text == Text::None;
    }
    // When pruning too, a later module may turn out to use it.
    true
}

/// What the text refers to that stays, and that the search does not come to.
fn unsearched_references<'a>(
    summary: &'a Summary,
    graph: Option<&Graph>,
) -> impl Iterator<Item = Reference> + 'a {
    let nodes = if graph.is_none() { &summary.global_nodes[..] } else { &[] };
    let of_nodes = nodes.iter().flat_map(|node| summary.references_in(&node.references));
    let of_flags = summary.all_flags().flat_map(|flag| flag.operands.iter().chain([&flag.value]));
    let operands = summary.lists.iter().flat_map(|list| &list.operands).chain(of_flags);
    let of_operands = operands.flat_map(|operand| operand.text.references());
    let named = summary.named_roots.iter().chain(of_nodes).copied();
    named.chain(of_operands.filter(|reference| reference.kind().is_global()))
}
