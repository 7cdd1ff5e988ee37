//! The way from tuples in the graph to their operands in the text.

use irstream_grammar::full::{Metadata, MetadataKind};

use crate::ir::WholeModule;
use crate::ir::metadata::{Node, NodeSet};

/// Visits each tuple of `nodes` with its written operands. One that is written in place is found
/// through the tuple that holds it, or among `references`.
pub(super) fn for_each_tuple<'a>(
    module: &'a WholeModule<'a>,
    nodes: &NodeSet<'a>,
    references: impl Iterator<Item = &'a Metadata<'a>>,
    mut visit: impl FnMut(Node<'a>, &'a [Metadata<'a>]),
) {
    let in_place = |reference: &'a Metadata<'a>| match reference.kind {
        MetadataKind::Node(syntax) if syntax.kind.is_none() => {
            Some((module.node(reference).filter(|&node| nodes.contains(node))?, syntax))
        }
        _ => None,
    };
    let tuples = nodes.iter().filter(|node| node.kind().is_none());
    let numbered = tuples.filter_map(|tuple| Some((tuple, module.syntax(tuple)?)));
    let mut pending = Vec::new();
    for outermost in numbered.chain(references.filter_map(in_place)) {
        pending.push(outermost);
        while let Some((tuple, syntax)) = pending.pop() {
            visit(tuple, syntax.operands);
            pending.extend(syntax.operands.iter().filter_map(in_place));
        }
    }
}
