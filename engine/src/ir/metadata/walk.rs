//! Walks over metadata. Nodes form cycles and long chains, so no walk recurses.

use super::view::Node;

/// Nodes in the order in which they were added.
#[derive(Default)]
pub(crate) struct NodeSet<'g> {
    /// One bit for each offset of the text, set where a member starts. Nodes mostly refer to their
    /// neighbours, so this stays in the cache where a hash table would not.
    starts: Vec<u64>,
    in_order: Vec<Node<'g>>,
}

impl<'g> NodeSet<'g> {
    /// The `roots`, and all that `edges` leads to from them.
    pub(crate) fn reachable<E: IntoIterator<Item = Node<'g>>>(
        roots: impl IntoIterator<Item = Node<'g>>,
        mut edges: impl FnMut(Node<'g>) -> E,
    ) -> Self {
        let mut set: Self = roots.into_iter().collect();
        let mut visited = 0;
        while let Some(&node) = set.in_order.get(visited) {
            edges(node).into_iter().for_each(|next| _ = set.insert(next));
            visited += 1;
        }
        set
    }

    /// Those of the [`reachable`](Self::reachable) nodes that are, or lead to, a target.
    pub(crate) fn leading_to<E: IntoIterator<Item = Node<'g>>>(
        is_target: impl Fn(Node<'g>) -> bool,
        roots: impl IntoIterator<Item = Node<'g>>,
        edges: impl Fn(Node<'g>) -> E,
    ) -> Self {
        let reached = Self::reachable(roots, &edges);
        let parents = Parents::among(&reached, edges);
        Self::reachable(reached.iter().filter(|&node| is_target(node)), |node| parents.of(node))
    }

    /// Returns `false` if `node` was in the set already.
    pub(crate) fn insert(&mut self, node: Node<'g>) -> bool {
        if self.contains(node) {
            return false;
        }
        let start = node.span().start();
        self.starts.resize(self.starts.len().max(start / 64 + 1), 0);
        self.starts[start / 64] |= 1 << (start % 64);
        self.in_order.push(node);
        true
    }

    pub(crate) fn contains(&self, node: Node<'_>) -> bool {
        let start = node.span().start();
        self.starts.get(start / 64).is_some_and(|bits| bits >> (start % 64) & 1 == 1)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Node<'g>> {
        self.in_order.iter().copied()
    }
}

impl<'g> FromIterator<Node<'g>> for NodeSet<'g> {
    fn from_iter<I: IntoIterator<Item = Node<'g>>>(nodes: I) -> Self {
        let mut set = Self::default();
        nodes.into_iter().for_each(|node| _ = set.insert(node));
        set
    }
}

/// Edges turned around: each parent beside the offset of its child, in order of that.
pub(crate) struct Parents<'g>(Vec<(usize, Node<'g>)>);

impl<'g> Parents<'g> {
    pub(crate) fn among<E: IntoIterator<Item = Node<'g>>>(
        nodes: &NodeSet<'g>,
        edges: impl Fn(Node<'g>) -> E,
    ) -> Self {
        let of = |parent| edges(parent).into_iter().map(move |to| (to.span().start(), parent));
        let mut reversed: Vec<_> = nodes.iter().flat_map(of).collect();
        reversed.sort_by_key(|&(child, _)| child);
        Self(reversed)
    }

    /// The nodes that refer to `node`, each as often as it does.
    pub(crate) fn of(&self, node: Node<'g>) -> impl Iterator<Item = Node<'g>> {
        let start = node.span().start();
        let from_first = &self.0[self.0.partition_point(|&(child, _)| child < start)..];
        from_first.iter().take_while(move |&&(child, _)| child == start).map(|&(_, parent)| parent)
    }
}
