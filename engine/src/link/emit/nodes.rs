//! Changes to the operands of one node.

use irstream_grammar::Span;
use irstream_grammar::outline::{self, nodes, parts};

use crate::link::plan::NodeEdit;
use crate::text::edit::Edits;

/// `text`, which holds one `!N = node`, with `edit` made.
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
        NodeEdit::Retain(stays) => {
            let braces = outline::node(text).ok().and_then(|(_, (_, node))| nodes::tuple(node));
            if let Some(braces) = braces.filter(|_| stays.contains(&false)) {
                let kept: Vec<_> = parts::items(braces)
                    .zip(stays)
                    .filter(|(_, stays)| **stays)
                    .map(|(item, _)| item)
                    .collect();
                edits.replace(
                    Span::of(text, braces),
                    [b"{", &kept.join(&b", "[..])[..], b"}"].concat(),
                );
            }
        }
    }
    edits.apply(text)
}
