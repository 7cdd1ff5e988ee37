//! The locations inside `!llvm.loop` metadata.

use foldhash::HashMap;
use irstream_grammar::full::{Attachment, NodeKind};

use super::tuples::for_each_tuple;
use crate::ir::WholeModule;
use crate::ir::metadata::{Node, NodeSet, Parents};
use crate::passes::erase;
use crate::text::edit::Edits;

pub(super) struct Loops<'a> {
    /// The loops' nodes and the tuples inside them, such as those of follow-up loops.
    tuples: NodeSet<'a>,
    /// The locations in those, and the tuples that hold nothing else.
    spent: NodeSet<'a>,
}

impl<'a> Loops<'a> {
    /// Deletes the locations that the loops with these `attachments` hold.
    pub(super) fn strip(
        module: &'a WholeModule<'a>,
        attachments: &[&'a Attachment<'a>],
        edits: &mut Edits,
    ) -> Self {
        let roots = attachments.iter().map(|one| &one.node);
        let loops = Self::find(roots.clone().filter_map(|root| module.node(root)));
        for_each_tuple(module, &loops.tuples, roots, |tuple, operands| {
            erase::operands(edits, operands, |operand| {
                module.node(operand).is_some_and(|child| loops.drops(tuple, child))
            });
        });
        loops
    }

    fn find(roots: impl Iterator<Item = Node<'a>>) -> Self {
        let is_tuple = |node: &Node| node.kind().is_none();
        let tuples =
            NodeSet::reachable(roots.filter(is_tuple), |tuple| tuple.children().filter(is_tuple));
        let parents = Parents::among(&tuples, Node::children);

        // A loop's reference to itself only makes it unique, and is no reason to keep it.
        let payload = |tuple: Node<'a>| {
            tuple.operands().filter(|operand| operand.any_node() != Some(tuple)).count()
        };
        // Only a tuple that is partly spent needs a count.
        let mut remaining = HashMap::default();
        let children = tuples.iter().flat_map(Node::children);
        let locations = children.filter(|child| child.kind() == Some(NodeKind::Location));
        let spent = NodeSet::reachable(locations, |node| {
            let is_emptied = |&parent: &Node<'a>| {
                let left = remaining.remove(&parent.span()).unwrap_or_else(|| payload(parent)) - 1;
                remaining.extend((left > 0).then_some((parent.span(), left)));
                left == 0
            };
            parents.of(node).filter(|&parent| parent != node).filter(is_emptied).collect::<Vec<_>>()
        });
        Self { tuples, spent }
    }

    /// Whether nothing is left of `node` without locations.
    pub(super) fn is_spent(&self, node: Node) -> bool {
        self.spent.contains(node)
    }

    /// Whether `parent` loses its reference to `child`.
    pub(super) fn drops(&self, parent: Node<'a>, child: Node<'a>) -> bool {
        self.tuples.contains(parent) && self.is_spent(child) && parent != child
    }
}
