//! What a node says besides its references.

use irstream_grammar::outline::nodes;
use irstream_grammar::scan::{self, Locals, Sigils, SiteKind};
use xxhash_rust::xxh3::xxh3_128;

use crate::text::edit::Edits;

/// A hash of a node's text, in which each reference is only its sigil.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape(pub(crate) [u8; 11]);

impl Shape {
    #[inline]
    pub(super) fn of(bytes: &[u8]) -> Self {
        let hash = xxh3_128(bytes).to_le_bytes();
        Self(std::array::from_fn(|index| hash[index]))
    }

    /// The shape of `node` once the operands are `null` that hold its globals which are `gone`,
    /// counted from 0. With it comes whether each of its references is still there.
    pub(crate) fn with_nulls(node: &[u8], gone: &[usize]) -> (Self, Vec<bool>) {
        let operands = nodes::constant_operands(node);
        let mut nulls: Vec<_> = gone.iter().filter_map(|&index| operands.get(index)).collect();
        nulls.dedup();
        let mut edits = Edits::default();
        let mut stay = Vec::new();
        nulls.iter().for_each(|&&span| edits.replace(span, "null"));
        for site in scan::sites(node, Locals::All, &mut Sigils::default()) {
            if matches!(site.kind, SiteKind::Metadata(_) | SiteKind::Global | SiteKind::Local) {
                let is_null = nulls.iter().any(|null| null.range().contains(&site.span.start()));
                stay.push(!is_null);
                if !is_null {
                    edits.replace(site.span, &node[site.span][..1]);
                }
            }
        }
        (Self::of(&edits.apply(node)), stay)
    }
}
