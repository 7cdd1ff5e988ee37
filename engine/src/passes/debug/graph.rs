//! Walks over metadata. Nodes form cycles and long chains, so no walk recurses.

use foldhash::{HashMap, HashSet};
use irstream_grammar::Span;
use irstream_grammar::full::Node;

/// Nodes, numbered or written in place, told apart by where they stand.
#[derive(Default)]
pub(super) struct NodeSet<'a> {
    spans: HashSet<Span>,
    in_order: Vec<&'a Node<'a>>,
}

impl<'a> NodeSet<'a> {
    /// The `roots`, and all that `edges` leads to from them.
    pub(super) fn reachable<E: IntoIterator<Item = &'a Node<'a>>>(
        roots: impl IntoIterator<Item = &'a Node<'a>>,
        mut edges: impl FnMut(&'a Node<'a>) -> E,
    ) -> Self {
        let mut set: Self = roots.into_iter().collect();
        let mut visited = 0;
        while let Some(&node) = set.in_order.get(visited) {
            set.extend(edges(node));
            visited += 1;
        }
        set
    }

    /// Those of the [`reachable`](Self::reachable) nodes that are, or lead to, a target.
    pub(super) fn leading_to<E: IntoIterator<Item = &'a Node<'a>>>(
        is_target: impl Fn(&Node) -> bool,
        roots: impl IntoIterator<Item = &'a Node<'a>>,
        edges: impl Fn(&'a Node<'a>) -> E,
    ) -> Self {
        let reached = Self::reachable(roots, &edges);
        let parents = Parents::among(&reached, edges);
        Self::reachable(reached.iter().filter(|node| is_target(node)), |node| parents.of(node))
    }

    /// Whether `node` is new to the set.
    pub(super) fn insert(&mut self, node: &'a Node<'a>) -> bool {
        let is_new = self.spans.insert(node.span);
        if is_new {
            self.in_order.push(node);
        }
        is_new
    }

    pub(super) fn contains(&self, node: &Node) -> bool {
        self.spans.contains(&node.span)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &'a Node<'a>> {
        self.in_order.iter().copied()
    }
}

impl<'a> Extend<&'a Node<'a>> for NodeSet<'a> {
    fn extend<I: IntoIterator<Item = &'a Node<'a>>>(&mut self, nodes: I) {
        for node in nodes {
            self.insert(node);
        }
    }
}

impl<'a> FromIterator<&'a Node<'a>> for NodeSet<'a> {
    fn from_iter<I: IntoIterator<Item = &'a Node<'a>>>(nodes: I) -> Self {
        let mut set = Self::default();
        set.extend(nodes);
        set
    }
}

/// Edges turned around.
pub(super) struct Parents<'a>(HashMap<Span, Vec<&'a Node<'a>>>);

impl<'a> Parents<'a> {
    pub(super) fn among<E: IntoIterator<Item = &'a Node<'a>>>(
        nodes: &NodeSet<'a>,
        edges: impl Fn(&'a Node<'a>) -> E,
    ) -> Self {
        let mut parents = HashMap::<_, Vec<_>>::default();
        for parent in nodes.iter() {
            for child in edges(parent) {
                parents.entry(child.span).or_default().push(parent);
            }
        }
        Self(parents)
    }

    /// The nodes that refer to `node`, each as often as it does.
    pub(super) fn of<'p>(
        &'p self,
        node: &Node,
    ) -> impl Iterator<Item = &'a Node<'a>> + use<'a, 'p> {
        self.0.get(&node.span).into_iter().flatten().copied()
    }
}
