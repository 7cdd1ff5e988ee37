//! The search for what is needed in one module.
//!
//! Linking, `--prune`, `--only-needed`, `--export` and `extract` all use it. They differ in their
//! roots, and in their [`Policy`]. It keeps its own stack, and follows each reference once.

use index_vec::{IndexVec, index_vec};

use crate::link::summary::{ComdatId, Edge, Hole, MemberId, Reference, Summary};

/// How much of a member's own text is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// None: its name means something that another module has.
    Name,
    Declaration,
    Definition,
}

/// What a kind of run makes of the members that the search reaches. It must not change its mind.
pub(super) trait Policy {
    fn need(&self, member: MemberId) -> Need;

    /// The comdat whose members come along with the definition of `member`.
    fn comdat(&self, member: MemberId) -> Option<ComdatId>;

    /// Whether `member` is one that comes along with its comdat.
    fn comes_along(&self, member: MemberId) -> bool;

    /// Whether the `blockaddress`es in `member` keep their functions.
    fn keeps_blocks(&self, _member: MemberId) -> bool {
        true
    }

    /// Whether a constructor is left out if its key is not defined.
    fn drops_constructors(&self) -> bool {
        true
    }

    /// Whether the search goes on past the node at `index`, and to which node in its place.
    fn node(&self, index: u32) -> Option<u32> {
        Some(index)
    }
}

/// Where the search goes next.
#[derive(Clone, Copy, Debug)]
pub(super) enum Visit {
    /// The member's name is used.
    Name(MemberId),
    /// Its very definition is used, by an alias or a `blockaddress`. If that is not the one which
    /// prevails, a local copy stays.
    Body(MemberId),
    Edge(Edge),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    /// `None` if nothing uses its name.
    pub(super) need: Option<Need>,
    pub(super) is_copied: bool,
}

/// What has been found so far. A later search from more roots adds to it.
#[derive(Clone, Debug)]
pub(super) struct Liveness {
    pub(super) members: IndexVec<MemberId, Mark>,
    comdats: IndexVec<ComdatId, bool>,
    /// These three are empty unless the summary has a graph.
    pub(super) nodes: Vec<bool>,
    pub(super) types: Vec<bool>,
    pub(super) groups: Vec<bool>,
}

impl Liveness {
    pub(super) fn new(summary: &Summary) -> Self {
        let flags = |count| vec![false; if summary.graph.is_some() { count } else { 0 }];
        Self {
            members: index_vec![Mark::default(); summary.members.len()],
            comdats: index_vec![false; summary.comdats.len()],
            nodes: flags(summary.node_count()),
            types: flags(summary.types.len()),
            groups: flags(summary.groups.len()),
        }
    }

    pub(super) fn is_defined(&self, member: MemberId) -> bool {
        self.members[member].need == Some(Need::Definition)
    }

    /// Marks all that `roots` reach.
    pub(super) fn search(
        &mut self,
        summary: &Summary,
        policy: &impl Policy,
        roots: impl IntoIterator<Item = Visit>,
    ) {
        self.run(summary, policy, roots, true);
    }

    /// The same, but a node keeps no member alive. That is how LLVM treats named metadata.
    pub(super) fn search_metadata(
        &mut self,
        summary: &Summary,
        policy: &impl Policy,
        roots: impl IntoIterator<Item = Visit>,
    ) {
        self.run(summary, policy, roots, false);
    }

    fn run(
        &mut self,
        summary: &Summary,
        policy: &impl Policy,
        roots: impl IntoIterator<Item = Visit>,
        nodes_keep_members: bool,
    ) {
        let mut stack = Vec::new();
        for root in roots {
            stack.push(root);
            while let Some(visit) = stack.pop() {
                match visit {
                    Visit::Name(member) => self.use_name(member, summary, policy, &mut stack),
                    Visit::Body(member) => self.use_body(member, summary, policy, &mut stack),
                    Visit::Edge(Edge::Member(member)) => {
                        stack.extend(nodes_keep_members.then_some(Visit::Name(member)))
                    }
                    Visit::Edge(Edge::Group(group))
                        if !replace(&mut self.groups[group as usize]) =>
                    {
                        stack.extend(
                            summary.groups[group as usize]
                                .body
                                .holes()
                                .filter_map(|hole| visit_of(hole, summary)),
                        );
                    }
                    Visit::Edge(Edge::Type(ty)) if !replace(&mut self.types[ty as usize]) => {
                        let holes = summary.types[ty].body.iter().flat_map(|body| body.holes());
                        stack.extend(holes.filter_map(|hole| visit_of(hole, summary)));
                    }
                    Visit::Edge(Edge::Node(index)) => {
                        if let Some((index, graph)) = policy.node(index).zip(summary.graph.as_ref())
                            && !replace(&mut self.nodes[index as usize])
                        {
                            stack.extend(
                                graph
                                    .of_node(index)
                                    .filter(|edge| !self.has(*edge))
                                    .map(Visit::Edge),
                            );
                        }
                    }
                    Visit::Edge(_) => {}
                }
            }
        }
    }

    #[inline]
    fn has(&self, edge: Edge) -> bool {
        matches!(edge, Edge::Node(index) if self.nodes[index as usize])
    }

    fn use_name(
        &mut self,
        member: MemberId,
        summary: &Summary,
        policy: &impl Policy,
        stack: &mut Vec<Visit>,
    ) {
        if self.members[member].need.is_some() {
            return;
        }
        let need = *self.members[member].need.insert(policy.need(member));
        if need != Need::Name {
            self.follow(member, need == Need::Definition, summary, policy, stack);
        }
        let comdat = policy.comdat(member).filter(|_| need == Need::Definition);
        if let Some(comdat) = comdat.filter(|&comdat| !replace(&mut self.comdats[comdat])) {
            let others = summary.members_of(comdat);
            let along = others.filter(|&other| {
                policy.comes_along(other) && policy.need(other) == Need::Definition
            });
            stack.extend(along.map(Visit::Name));
        }
    }

    fn use_body(
        &mut self,
        member: MemberId,
        summary: &Summary,
        policy: &impl Policy,
        stack: &mut Vec<Visit>,
    ) {
        let need = self.members[member].need.unwrap_or_else(|| policy.need(member));
        if need == Need::Definition || !summary.members[member].head.is_definition {
            stack.push(Visit::Name(member));
        } else if !replace(&mut self.members[member].is_copied) {
            self.follow(member, true, summary, policy, stack);
        }
    }

    /// Goes on to what `id` refers to: all of it, or only what a declaration of it would.
    fn follow(
        &self,
        id: MemberId,
        is_whole: bool,
        summary: &Summary,
        policy: &impl Policy,
        stack: &mut Vec<Visit>,
    ) {
        let member = &summary.members[id];
        if let Some((graph, item)) = summary.graph.as_ref().zip(member.item) {
            stack.extend(
                graph.of_global(item, is_whole).filter(|edge| !self.has(*edge)).map(Visit::Edge),
            );
        }
        if !is_whole && member.head.is_definition {
            return;
        }
        if let Some(array) = summary.arrays.get(&id).filter(|_| policy.drops_constructors()) {
            // A constructor's key is a use only if that links the key's definition.
            let runs = |key: MemberId| {
                self.members[key].need.unwrap_or_else(|| policy.need(key)) == Need::Definition
            };
            let elements = array.elements.iter().filter(|element| element.key.is_none_or(runs));
            let holes = elements.flat_map(|element| array.values.holes_in(&element.part));
            return stack.extend(holes.filter_map(|hole| visit_of(hole, summary)));
        }
        for reference in summary.references(member.references()) {
            match *reference {
                Reference::Block(_) if !policy.keeps_blocks(id) => {}
                _ if member.head.kind.is_indirect() => stack.push(Visit::Body(reference.member())),
                Reference::Block(target) => stack.push(Visit::Body(target)),
                _ if self.members[reference.member()].need.is_some() => {}
                _ => stack.push(Visit::Name(reference.member())),
            }
        }
    }
}

/// Sets `flag`, and returns what it was.
#[inline]
fn replace(flag: &mut bool) -> bool {
    std::mem::replace(flag, true)
}

pub(super) fn visit_of_reference(reference: &Reference) -> Visit {
    match *reference {
        Reference::Block(member) => Visit::Body(member),
        _ => Visit::Name(reference.member()),
    }
}

/// Where a reference in a template leads. Without a graph, only members are followed.
pub(super) fn visit_of(hole: Hole, summary: &Summary) -> Option<Visit> {
    match hole {
        Hole::Member(member) => Some(Visit::Name(member)),
        Hole::Block(member) => Some(Visit::Body(member)),
        _ if summary.graph.is_none() => None,
        Hole::Node(id) => summary.node_indexes.get(id).map(|index| Visit::Edge(Edge::Node(index))),
        Hole::Type(ty) => Some(Visit::Edge(Edge::Type(ty))),
    }
}
