//! The locations inside `!llvm.loop` metadata.

use foldhash::HashMap;
use irstream_grammar::full::{Attachment, Node, NodeKind};

use crate::passes::debug::graph::{NodeSet, Parents};
use crate::passes::debug::module::Module;
use crate::passes::erase;
use crate::text::edit::Edits;

pub(super) struct Loops<'a> {
    /// The loops' nodes and the tuples inside them, such as those of follow-up loops.
    tuples: NodeSet<'a>,
    /// The locations in those, and the tuples that hold nothing else.
    spent: NodeSet<'a>,
}

impl<'a> Loops<'a> {
    pub(super) fn of(module: &Module<'a>, attachments: &[&Attachment<'a>]) -> Self {
        let is_tuple = |node: &&Node| node.kind.is_none();
        let roots = attachments.iter().filter_map(|one| module.node(&one.node)).filter(is_tuple);
        let tuples = NodeSet::reachable(roots, |tuple| module.children(tuple).filter(is_tuple));
        let parents = Parents::among(&tuples, |tuple| module.children(tuple));

        // A loop's reference to itself only makes it unique, and is no reason to keep it.
        let payload = |tuple: &'a Node<'a>| {
            let own = module.children(tuple).filter(|child| child.span == tuple.span).count();
            (tuple.span, tuple.operands.len() - own)
        };
        let mut remaining: HashMap<_, _> = tuples.iter().map(payload).collect();
        let children = tuples.iter().flat_map(|tuple| module.children(tuple));
        let locations = children.filter(|child| child.kind == Some(NodeKind::Location));
        let spent = NodeSet::reachable(locations, |node| {
            let mut emptied = Vec::new();
            for parent in parents.of(node).filter(|parent| parent.span != node.span) {
                if let Some(count) = remaining.get_mut(&parent.span) {
                    *count -= 1;
                    emptied.extend((*count == 0).then_some(parent));
                }
            }
            emptied
        });
        Self { tuples, spent }
    }

    /// Whether nothing is left of `node` without locations.
    pub(super) fn is_spent(&self, node: &Node) -> bool {
        self.spent.contains(node)
    }

    /// Whether `parent` loses its reference to `child`.
    pub(super) fn drops(&self, parent: &Node, child: &Node) -> bool {
        self.tuples.contains(parent) && self.is_spent(child) && parent.span != child.span
    }

    pub(super) fn erase_locations(&self, module: &Module<'a>, edits: &mut Edits) {
        for tuple in self.tuples.iter() {
            erase::operands(edits, tuple.operands, |operand| {
                module.node(operand).is_some_and(|child| self.drops(tuple, child))
            });
        }
    }
}
