//! What is taken of an archive.
//!
//! llvm-link links the members with each other, and then the result like any one module. So a member
//! may be needed by a later one, and what loses within the archive never meets the program. The first
//! link is rehearsed, on tables of its own. This finds what the second would take, and each member is
//! then linked in its turn, under its own name and lines, with that knowledge.

use foldhash::HashMap;
use index_vec::IndexVec;
use irstream_grammar::keyword::{Linkage, Selection};

use super::comdats::Comdats;
use super::prevailing::{Mode, outranks};
use crate::link::resolve::search::{Edges, Search};
use crate::link::resolve::tables::symbols::{Hints, Presence, Symbol, Symbols};
use crate::link::summary::{Graph, MemberId, Summary};
use crate::reference::{RefKind, Reference};

/// What the archive makes of one global of one member that is not local.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Share {
    /// Whether the program takes its definition.
    pub(crate) is_needed: bool,
    /// Whether its name has another definition in the archive, or has lost this one with its comdat.
    pub(crate) is_outranked: bool,
    /// Whether it was linked before that happened. An alias of it then follows its name.
    pub(crate) was_replaced: bool,
    /// Whether the archive had a use for its name by the end of its turn.
    pub(crate) was_present: bool,
    /// Whether the constructors run that have it as their key.
    pub(crate) runs_constructors: bool,
    /// What the members agree on, unless they all leave the name unused.
    pub(crate) hints: Option<Hints>,
}

pub(crate) type Shares = IndexVec<MemberId, Share>;

/// The members of an archive, once they have been linked with each other.
pub(crate) struct Rehearsal<'a> {
    pub(crate) modules: &'a [&'a Summary],
    /// Those of the modules whose nodes may lead to globals.
    pub(crate) graphs: Vec<Option<&'a Graph>>,
    pub(crate) symbols: Symbols,
    /// By module: whether each member's own definition was linked in its turn, or else its name.
    pub(crate) turns: Vec<IndexVec<MemberId, Presence>>,
}

/// A global: the place of its module in the archive, and which member of that it is.
type At = (usize, MemberId);

struct Archive<'a> {
    rehearsal: &'a Rehearsal<'a>,
    /// The number of the first vertex of each module. Its globals and its nodes count from there.
    starts: Vec<u32>,
    prevailing: HashMap<&'a [u8], At>,
    symbols: &'a Symbols,
    comdats: &'a Comdats,
    mode: Mode<'a>,
}

/// The shares of each module of an archive that is linked in this `mode`, given the program so far.
pub(crate) fn shares(
    rehearsal: &Rehearsal,
    mode: Mode,
    symbols: &Symbols,
    comdats: &Comdats,
) -> Vec<Shares> {
    let mut starts = Vec::new();
    let mut all = Vec::new();
    let mut size = 0;
    for (index, module) in rehearsal.modules.iter().enumerate() {
        starts.push(size as u32);
        size +=
            module.members.len().max(rehearsal.graphs[index].map_or(0, |_| module.node_count()));
        all.extend(module.members.indices().map(|id| (index, id)));
    }
    let prevailing = all.iter().filter(|&&at| rehearsal.prevails(at));
    let prevailing = prevailing.map(|&at| (rehearsal.modules[at.0].name(at.1), at)).collect();
    let archive = Archive { rehearsal, starts, prevailing, symbols, comdats, mode };
    let roots = all
        .iter()
        .filter(|&&at| archive.is_root(at) || archive.stays_as_copy(at))
        .map(|&at| archive.vertex(at));
    let mut search = Search::default();
    search.run(&Edges { size, edges: |vertex| archive.edges(vertex) }, roots);
    let mut shares = vec![Shares::new(); rehearsal.modules.len()];
    for &at in &all {
        shares[at.0].push(archive.share(at, &search));
    }
    shares
}

/// What `symbols` have linked of the name of the global `at`.
fn present<'s>(symbols: &'s Symbols, modules: &[&Summary], (index, id): At) -> Option<&'s Symbol> {
    let member = &modules[index].members[id];
    let symbol = symbols.find(&modules[index].names.key(member.name))?;
    Some(&symbols[symbol]).filter(|it| it.presence != Presence::Absent && !member.is_local())
}

impl Rehearsal<'_> {
    fn was_linked(&self, (index, id): At) -> bool {
        self.turns[index][id] == Presence::Defined
    }

    fn prevails(&self, at: At) -> bool {
        present(&self.symbols, self.modules, at).is_some_and(|symbol| {
            symbol.presence == Presence::Defined
                && symbol.location == self.modules[at.0].location(at.1)
        })
    }
}

impl Archive<'_> {
    fn vertex(&self, (index, id): At) -> Reference {
        Reference::new(RefKind::Address, self.starts[index] + id.raw())
    }

    fn linkage(&self, (index, id): At) -> Linkage {
        self.rehearsal.modules[index].members[id].head.linkage
    }

    fn rival(&self, at: At) -> Option<&Symbol> {
        present(self.symbols, self.rehearsal.modules, at)
    }

    /// Whether the global `at` is linked though nothing uses it.
    fn is_root(&self, at: At) -> bool {
        let linkage = self.linkage(at);
        if linkage == Linkage::Appending {
            return true;
        }
        let comdat = self.rival_comdat(at);
        // The sizes that decide between `largest` ones are compared in its turn.
        let loses_to = |rival| !matches!(rival, Selection::NoDeduplicate | Selection::Largest);
        if !self.rehearsal.prevails(at) || comdat.is_some_and(loses_to) {
            return false;
        }
        match self.rival(at) {
            rival if self.mode.is_only_needed => {
                rival.is_some_and(|it| it.presence == Presence::Declared)
            }
            _ if self.mode.is_overriding => true,
            // A duplicate is refused in its turn.
            Some(rival) => outranks(linkage, rival).unwrap_or(true),
            None => !is_linked_on_use(linkage),
        }
    }

    /// Whether `at` stays even if it loses, as its comdat keeps every copy.
    fn stays_as_copy(&self, at: At) -> bool {
        !self.mode.is_only_needed
            && self.rehearsal.prevails(at)
            && self.rival(at).is_some()
            && self.rival_comdat(at) == Some(Selection::NoDeduplicate)
    }

    /// The kind of the comdat that the program has under the name of that of `at`.
    fn rival_comdat(&self, (index, id): At) -> Option<Selection> {
        let module = self.rehearsal.modules[index];
        let name =
            module.members[id].comdat.map(|comdat| module.names.key(module.comdats[comdat].name));
        let rival = name.and_then(|name| self.symbols[self.symbols.find(&name)?].comdat);
        Some(&self.comdats.all[rival?]).filter(|rival| rival.is_linked).map(|rival| rival.selection)
    }

    /// The definition in the archive that a use of the global `at` would link.
    fn meant_by(&self, at: At) -> Option<Reference> {
        let module = self.rehearsal.modules[at.0];
        if module.members[at.1].is_local() || self.linkage(at) == Linkage::Appending {
            return Some(self.vertex(at));
        }
        let &winner = self.prevailing.get(module.name(at.1))?;
        let is_lazy = self.mode.is_only_needed || is_linked_on_use(self.linkage(winner));
        let is_linked =
            self.is_root(winner) || is_lazy && !self.rival(at).is_some_and(Symbol::is_defined);
        is_linked.then(|| self.vertex(winner))
    }

    fn runs_constructors(&self, at: At) -> bool {
        self.rehearsal.was_linked(at) && self.meant_by(at).is_some()
    }

    fn edges(&self, vertex: Reference) -> Vec<Reference> {
        let index = self.starts.partition_point(|&start| start <= vertex.number()) - 1;
        let module = self.rehearsal.modules[index];
        let number = vertex.number() - self.starts[index];
        let graph = self.rehearsal.graphs[index];
        let of_graph = |reference: &Reference| match reference.to(RefKind::Node) {
            Some(node) => Some(Reference::node(self.starts[index] + node)),
            None => self.meant_by((index, reference.member()?)),
        };
        if vertex.kind() == RefKind::Node {
            return graph.iter().flat_map(|it| it.of_node(number)).filter_map(of_graph).collect();
        }
        let id = MemberId::from_raw(number);
        let member = &module.members[id];
        if let Some(array) = module.arrays.get(&id) {
            let elements = array.elements.iter();
            let kept =
                elements.filter(|it| it.key.is_none_or(|key| self.runs_constructors((index, key))));
            let references = kept.flat_map(|element| array.values.references_in(&element.part));
            return references.filter_map(|it| self.meant_by((index, it.member()?))).collect();
        }
        let (declared, others) =
            graph.zip(member.item()).map(|(it, item)| it.of_global(item)).unwrap_or_default();
        let mut edges: Vec<_> = declared.iter().chain(others).filter_map(of_graph).collect();
        for reference in module.references(id) {
            let Some(target) = reference.member() else { continue };
            let meant = self.meant_by((index, target));
            // An alias or a `blockaddress` of what has lost needs a copy of that very body.
            let needs_body = reference.kind() == RefKind::Block || member.head.kind.is_indirect();
            let was_replaced = self.rehearsal.was_linked((index, target)) && meant.is_some();
            if needs_body && meant != Some(self.vertex((index, target))) && !was_replaced {
                edges.push(self.vertex((index, target)).with_kind(RefKind::Block));
            } else {
                edges.extend(meant);
            }
        }
        // The linkonce members of a comdat come along. Its first member stands for the comdat.
        if let Some(comdat) = member.comdat.filter(|_| !member.is_local()) {
            let members = module.members_of(comdat).map(|other| (index, other));
            if vertex.kind() == RefKind::Comdat {
                let along = members
                    .filter(|&at| self.linkage(at).is_linkonce() && self.rehearsal.prevails(at));
                return along.filter_map(|at| self.meant_by(at)).collect();
            }
            let mut visible = members.filter(|&(_, other)| !module.members[other].is_local());
            edges.extend(visible.next().map(|first| self.vertex(first).with_kind(RefKind::Comdat)));
        }
        edges
    }

    fn share(&self, at: At, search: &Search) -> Share {
        let module = self.rehearsal.modules[at.0];
        let Some(symbol) = present(&self.rehearsal.symbols, self.rehearsal.modules, at) else {
            return Share::default();
        };
        let was_linked = self.rehearsal.was_linked(at);
        let winner = self.prevailing.get(module.name(at.1)).copied();
        // Each common symbol has a say in the size and the alignment.
        let is_common = |at: At| self.linkage(at) == Linkage::Common;
        let counts =
            winner.is_some_and(|winner| winner == at || is_common(at) && is_common(winner));
        let is_outranked = !counts && (winner.is_some() || was_linked);
        Share {
            is_needed: counts && winner.is_some_and(|winner| search.has(self.vertex(winner))),
            is_outranked,
            was_replaced: is_outranked && was_linked && self.meant_by(at).is_some(),
            was_present: self.rehearsal.turns[at.0][at.1] != Presence::Absent,
            runs_constructors: self.runs_constructors(at),
            hints: symbol.hints,
        }
    }
}

fn is_linked_on_use(linkage: Linkage) -> bool {
    linkage.is_linkonce() || linkage == Linkage::AvailableExternally
}
