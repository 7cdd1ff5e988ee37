//! Changes to the operands of one node.

use irstream_grammar::Span;
use irstream_grammar::outline::{self, nodes};

use crate::link::plan::NodeEdit;
use crate::text::edit::Edits;

/// `text`, which holds one `!N = node`, with `edit` made. Both are in the output's ids.
pub(super) fn edited(text: &[u8], edit: &NodeEdit) -> Vec<u8> {
    let mut edits = Edits::default();
    match edit {
        NodeEdit::Null(globals) => {
            let operands = nodes::constant_operands(text);
            let mut spans: Vec<_> =
                globals.iter().filter_map(|&index| operands.get(index)).collect();
            spans.dedup();
            spans.into_iter().for_each(|&span| edits.replace(span, "null"));
        }
        NodeEdit::Lists(lists) => {
            let unit = outline::node(text)
                .ok()
                .and_then(|(_, (_, node))| nodes::fields(node, "!DICompileUnit"));
            for (label, value) in unit.into_iter().flat_map(nodes::labelled) {
                if let Some((_, ids)) = lists.iter().find(|(known, _)| known.as_bytes() == label) {
                    let operands: Vec<_> = ids.iter().map(|id| format!("!{id}")).collect();
                    edits.replace(Span::of(text, value), format!("!{{{}}}", operands.join(", ")));
                }
            }
        }
    }
    edits.apply(text)
}
