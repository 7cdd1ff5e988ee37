//! One module as a graph, for finding which of its members llvm-link would link.

use index_vec::{IndexVec, index_vec};

use super::rules::prevailing::Linking;
use super::search::{self, Search};
use crate::link::summary::{ComdatId, Graph, MemberId, Summary};
use crate::reference::{RefKind, Reference};

/// How much of a member's own text is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// None: its name means something that another module has.
    Name,
    Declaration,
    Definition,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    /// `None` if nothing uses its name.
    pub(super) need: Option<Need>,
    /// Whether an alias or a `blockaddress` needs its body, though another definition prevails.
    pub(super) is_copied: bool,
}

/// What has been found so far. A later search from more roots adds to it.
#[derive(Debug)]
pub(super) struct Liveness {
    pub(super) members: IndexVec<MemberId, Mark>,
}

impl Liveness {
    pub(super) fn is_defined(&self, member: MemberId) -> bool {
        self.members[member].need == Some(Need::Definition)
    }

    pub(super) fn none(summary: &Summary) -> Self {
        Self { members: index_vec![Mark::default(); summary.members.len()] }
    }

    /// This, and all that `roots` reach. `search` is the one that found this.
    pub(super) fn and(
        &self,
        search: &mut Search,
        linking: &Linking,
        graph: Option<&Graph>,
        roots: impl IntoIterator<Item = Reference>,
    ) -> Self {
        let summary = linking.contest.summary;
        // Nodes matter here only as a way to globals.
        let graph = graph.filter(|_| !summary.global_nodes.is_empty());
        let known = search.order().len();
        search.run(&ModuleGraph { summary, graph, linking, known: self }, roots);
        let mut members = self.members.clone();
        for &vertex in &search.order()[known..] {
            match vertex.member() {
                Some(id) if vertex.kind() == RefKind::Block => members[id].is_copied = true,
                Some(id) => members[id].need = Some(linking.need(id)),
                None => {}
            }
        }
        Self { members }
    }
}

/// A member is two vertices: an `Address` for its name, and a `Block` for a local copy of its body.
struct ModuleGraph<'a> {
    summary: &'a Summary,
    graph: Option<&'a Graph>,
    linking: &'a Linking<'a>,
    known: &'a Liveness,
}

impl ModuleGraph<'_> {
    fn need(&self, id: MemberId) -> Need {
        self.known.members[id].need.unwrap_or_else(|| self.linking.need(id))
    }

    /// Goes on to what `id` refers to: all of it, or only what a declaration of it would.
    fn follow_text(&self, id: MemberId, is_whole: bool, visit: &mut impl FnMut(Reference)) {
        let summary = self.summary;
        let member = &self.summary.members[id];
        if let Some((graph, item)) = self.graph.zip(member.item()) {
            let (declared, others) = graph.of_global(item);
            declared.iter().copied().for_each(&mut *visit);
            if is_whole {
                others.iter().copied().for_each(&mut *visit);
            }
        }
        if !is_whole && member.head.is_definition {
            return;
        }
        if let Some(array) = summary.arrays.get(&id) {
            // A constructor's key is a use only if that links the key's definition.
            for element in &array.elements {
                let runs = |key| match self.linking.contest.share(key) {
                    Some(share) => share.runs_constructors,
                    None => self.need(key) == Need::Definition,
                };
                if element.key.is_none_or(runs) {
                    array.values.references_in(&element.part).for_each(&mut *visit);
                }
            }
            return;
        }
        for &reference in summary.references(id) {
            if reference.kind() == RefKind::Block && !self.linking.keeps_blocks(id) {
                continue;
            }
            let follows_name =
                |target| self.linking.contest.share(target).is_some_and(|it| it.was_replaced);
            let needs_body = member.head.kind.is_indirect()
                && reference.member().is_some_and(|it| !follows_name(it));
            visit(if needs_body { reference.with_kind(RefKind::Block) } else { reference });
        }
    }
}

impl search::Graph for ModuleGraph<'_> {
    fn size(&self) -> usize {
        let nodes = self.graph.map_or(0, |graph| graph.identities.len());
        nodes.max(self.summary.members.len()).max(self.summary.comdats.len())
    }

    #[inline]
    fn target(&self, reference: Reference) -> Option<Reference> {
        match (reference.kind(), reference.member()) {
            (RefKind::Block, Some(id))
                if self.summary.members[id].head.is_definition
                    && self.need(id) != Need::Definition =>
            {
                Some(reference)
            }
            (_, Some(id)) => Some(id.via(RefKind::Address)),
            (RefKind::Comdat, _) => Some(reference),
            (RefKind::Node, _) => self.graph.map(|_| reference),
            _ => None,
        }
    }

    #[inline]
    fn follow(&self, vertex: Reference, visit: &mut impl FnMut(Reference)) {
        let id = MemberId::from_raw(vertex.number());
        match vertex.kind() {
            RefKind::Address => {
                let need = self.need(id);
                if need != Need::Name {
                    self.follow_text(id, need == Need::Definition, visit);
                }
                if need == Need::Definition
                    && let Some(comdat) = self.linking.contest.comdat(id)
                {
                    visit(Reference::new(RefKind::Comdat, comdat.raw()));
                }
            }
            RefKind::Block => self.follow_text(id, true, visit),
            RefKind::Comdat => {
                for other in self.summary.members_of(ComdatId::from_raw(vertex.number())) {
                    let is_linkonce = self.linking.contest.scope[other].linkage.is_linkonce();
                    if is_linkonce && self.linking.need(other) == Need::Definition {
                        visit(other.via(RefKind::Address));
                    }
                }
            }
            _ => {
                let references = self.graph.iter().flat_map(|it| it.of_node(vertex.number()));
                references.copied().for_each(visit);
            }
        }
    }
}
