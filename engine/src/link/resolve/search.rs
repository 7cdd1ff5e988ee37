//! The one search for what is needed. Every command is a [`Graph`] and a set of roots.
//!
//! It goes breadth first, so that the chain to each vertex is a shortest one, and it follows each
//! vertex once. A vertex is written as the plainest reference that leads to it.

use crate::reference::Reference;

pub(super) trait Graph {
    /// A number above that of every vertex.
    fn size(&self) -> usize;

    /// The vertex that `reference` keeps, if it keeps one.
    fn target(&self, reference: Reference) -> Option<Reference>;

    /// Gives `visit` each reference that `vertex` has.
    fn follow(&self, vertex: Reference, visit: &mut impl FnMut(Reference));

    /// Whether `vertex` counts in the length of a chain.
    fn is_step(&self, _vertex: Reference) -> bool {
        true
    }
}

/// How a vertex was first reached: from which other one, and by which reference of that.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parent {
    /// The place of that one in the order of the search.
    pub(super) place: u32,
    pub(super) reference: Reference,
}

/// What has been reached so far. A later run from more roots adds to it.
#[derive(Clone, Debug, Default)]
pub(super) struct Search {
    /// By number: a bit for each kind of vertex.
    marks: Vec<u16>,
    order: Vec<Reference>,
    /// In the same order, if they were asked for. A root has no parent.
    parents: Option<Vec<Option<Parent>>>,
}

impl Search {
    pub(super) fn with_parents() -> Self {
        Self { parents: Some(Vec::new()), ..Self::default() }
    }

    #[inline]
    pub(super) fn has(&self, vertex: Reference) -> bool {
        self.marks.get(vertex.number() as usize).is_some_and(|&marks| marks & bit(vertex) != 0)
    }

    /// The vertices in the order in which they were reached.
    pub(super) fn order(&self) -> &[Reference] {
        &self.order
    }

    /// How the vertex at this `place` in that order was reached.
    pub(super) fn parent(&self, place: usize) -> Option<Parent> {
        self.parents.as_ref()?[place]
    }

    /// Reaches all that `roots` lead to.
    pub(super) fn run(&mut self, graph: &impl Graph, roots: impl IntoIterator<Item = Reference>) {
        if self.marks.is_empty() {
            // Pages of zeros cost nothing until they are written, and a part touches few.
            self.marks = vec![0; graph.size()];
        }
        let mut next = self.order.len();
        for root in roots {
            self.reach(graph, root, None);
        }
        // Where chains are wanted, what is no step is followed as soon as it is reached.
        let is_early = |search: &Self, place: usize| {
            search.parents.is_some() && !graph.is_step(search.order[place])
        };
        let mut swept = next;
        while next < self.order.len() {
            while self.parents.is_some() && swept < self.order.len() {
                if is_early(self, swept) {
                    self.follow(graph, swept);
                }
                swept += 1;
            }
            if !is_early(self, next) {
                self.follow(graph, next);
            }
            next += 1;
        }
    }

    #[inline]
    fn follow(&mut self, graph: &impl Graph, place: usize) {
        graph.follow(self.order[place], &mut |reference| {
            self.reach(graph, reference, Some(Parent { place: place as u32, reference }));
        });
    }

    #[inline]
    fn reach(&mut self, graph: &impl Graph, reference: Reference, parent: Option<Parent>) {
        let Some(target) = graph.target(reference) else { return };
        let marks = &mut self.marks[target.number() as usize];
        if *marks & bit(target) != 0 {
            return;
        }
        *marks |= bit(target);
        self.order.push(target);
        if let Some(parents) = &mut self.parents {
            parents.push(parent);
        }
    }
}

#[inline]
fn bit(vertex: Reference) -> u16 {
    1 << vertex.kind() as u16
}

/// A graph of `size` vertices, in which `edges` gives those that follow each one.
pub(super) struct Edges<F> {
    pub(super) size: usize,
    pub(super) edges: F,
}

impl<F: Fn(Reference) -> I, I: IntoIterator<Item = Reference>> Graph for Edges<F> {
    fn size(&self) -> usize {
        self.size
    }

    fn target(&self, reference: Reference) -> Option<Reference> {
        Some(reference)
    }

    fn follow(&self, vertex: Reference, visit: &mut impl FnMut(Reference)) {
        (self.edges)(vertex).into_iter().for_each(visit);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chain_to_a_vertex_is_a_shortest_one_and_a_cycle_ends() {
        let next: [&[u32]; 5] = [&[1, 3], &[2], &[3, 0], &[], &[0]];
        let edges = |vertex: Reference| {
            next[vertex.number() as usize].iter().map(|&it| Reference::node(it))
        };
        let mut search = Search::with_parents();
        search.run(&Edges { size: next.len(), edges }, [Reference::node(0)]);
        assert_eq!(search.order(), [0, 1, 3, 2].map(Reference::node));
        let place = search.order().iter().position(|&vertex| vertex == Reference::node(3));
        assert_eq!(search.parent(place.unwrap()).unwrap().place, 0);
        assert!(search.parent(0).is_none() && !search.has(Reference::node(4)));
    }
}
