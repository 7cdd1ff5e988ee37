//! Which nodes go with the debug info, and which stay.
//!
//! Other metadata may refer to a debug node, as BPF's field accesses do to types, and then that
//! node stays. But LLVM refuses a compile unit that is not listed as debug info, so a reference to
//! a debug node that leads to one is cut.

use foldhash::HashSet;
use irstream_grammar::full::{Attachment, Metadata, NodeKind};

use super::loops::Loops;
use super::tuples::for_each_tuple;
use crate::ir::WholeModule;
use crate::ir::metadata::{Node, NodeSet};
use crate::passes::erase;
use crate::text::edit::Edits;

/// A use of metadata that is not debug info.
pub(super) enum Reference<'a> {
    Attachment(&'a Attachment<'a>),
    /// The operand of a call.
    Argument(&'a Metadata<'a>),
    /// Named metadata, and those of its operands that are not debug flags.
    List {
        operands: &'a [Metadata<'a>],
        kept: Vec<&'a Metadata<'a>>,
    },
}

impl<'a> Reference<'a> {
    fn targets(&self) -> impl Iterator<Item = &'a Metadata<'a>> {
        let (one, many) = match *self {
            Self::Attachment(attachment) => (Some(&attachment.node), &[][..]),
            Self::Argument(argument) => (Some(argument), &[][..]),
            Self::List { ref kept, .. } => (None, &kept[..]),
        };
        many.iter().copied().chain(one)
    }
}

pub(super) struct Sweep<'m, 'a> {
    module: &'a WholeModule<'a>,
    loops: &'m Loops<'a>,
    references: Vec<Reference<'a>>,
    leading_to_unit: NodeSet<'a>,
}

impl<'m, 'a> Sweep<'m, 'a> {
    pub(super) fn new(
        module: &'a WholeModule<'a>,
        loops: &'m Loops<'a>,
        references: Vec<Reference<'a>>,
    ) -> Self {
        let mut sweep = Self { module, loops, references, leading_to_unit: NodeSet::default() };
        let is_unit = |node: Node| node.kind() == Some(NodeKind::CompileUnit);
        sweep.leading_to_unit =
            NodeSet::leading_to(is_unit, sweep.roots(), |node| sweep.children(node));
        sweep
    }

    /// Deletes the nodes that served only debug info, and counts them. `dropped` are the tuples
    /// that lost a reference.
    pub(super) fn erase_unused(&self, dropped: Vec<Node<'a>>, edits: &mut Edits) -> usize {
        let roots = self.roots().chain(self.bystanders(dropped));
        let staying = NodeSet::reachable(roots, |node| self.children(node));
        self.cut_references(&staying, edits);
        let unused = self.module.metadata.nodes().filter(|&node| !staying.contains(node));
        unused.map(|node| erase::item(edits, self.module.text, node.span())).count()
    }

    /// The nodes that have nothing to do with debug info. They stay even if nothing uses them.
    fn bystanders(&self, dropped: Vec<Node<'a>>) -> Vec<Node<'a>> {
        let is_debug = |node: Node| node.kind().is_some();
        let numbered = || self.module.metadata.nodes();
        let debug_info = numbered().filter(|&node| is_debug(node)).chain(dropped);
        let held = NodeSet::reachable(debug_info, Node::children);
        let others = || numbered().filter(|&node| !held.contains(node));
        let holders = NodeSet::leading_to(is_debug, others(), |node| {
            node.children().take_while(move |_| !is_debug(node))
        });
        others().filter(|&node| !holders.contains(node)).collect()
    }

    fn cut_references(&self, staying: &NodeSet<'a>, edits: &mut Edits) {
        let is_cut = |one: &Metadata<'a>| self.module.node(one).is_some_and(|to| self.is_cut(to));
        for reference in &self.references {
            match reference {
                Reference::Attachment(one) if is_cut(&one.node) => erase::attachment(edits, one),
                Reference::Argument(one) if is_cut(one) => edits.replace(one.span, "!{}"),
                Reference::List { operands, kept } => {
                    let kept: HashSet<_> = kept.iter().map(|one| one.span).collect();
                    erase::operands(edits, operands, |one| {
                        !kept.contains(&one.span) || is_cut(one)
                    });
                }
                _ => {}
            }
        }
        let targets = self.references.iter().flat_map(Reference::targets);
        for_each_tuple(self.module, staying, targets, |tuple, operands| {
            for operand in operands {
                let child = self.module.node(operand);
                if child.is_some_and(|child| self.is_cut(child) && !self.loops.drops(tuple, child))
                {
                    edits.replace(operand.span, "null");
                }
            }
        });
    }

    fn roots(&self) -> impl Iterator<Item = Node<'a>> {
        let targets = self.references.iter().flat_map(Reference::targets);
        targets.filter_map(|target| self.module.node(target)).filter(|&node| !self.is_cut(node))
    }

    /// What `node` will still refer to.
    fn children(&self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        let stays = move |&child: &Node<'a>| !self.is_cut(child) && !self.loops.drops(node, child);
        node.children().filter(stays)
    }

    fn is_cut(&self, node: Node) -> bool {
        node.kind().is_some() && self.leading_to_unit.contains(node)
    }
}
