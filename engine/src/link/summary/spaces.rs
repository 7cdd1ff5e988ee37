//! Symbolic address spaces, such as `addrspace("A")`, in what modules share.
//!
//! A module's own data layout gives their numbers. Types and attribute groups are merged by their
//! text, so the numbers must stand in it before it is compared.

use irstream_grammar::outline::{HeaderKind, parts};

use super::Summary;
use crate::ir::data_layout::DataLayout;
use crate::text::edit::Edits;

/// The module's data layout, if one of its types or attribute groups depends on it.
pub(super) fn layout_if_needed(summary: &Summary) -> Option<DataLayout> {
    let types = summary.types.ids().filter_map(|id| summary.types[id].body.as_ref());
    let mut bodies = types.chain(summary.groups.iter().map(|group| &group.body));
    if !bodies.any(|body| parts::symbolic_address_spaces(&body.text).next().is_some()) {
        return None;
    }
    DataLayout::parse(summary.header.value(HeaderKind::DataLayout)).ok()
}

/// The edits that give each symbolic address space in `text` its number under `layout`.
pub(crate) fn numbered(text: &[u8], layout: &DataLayout) -> Edits {
    let mut edits = Edits::default();
    for (span, space) in parts::symbolic_address_spaces(text) {
        edits.replace(span, format!("({})", layout.address_space(space)));
    }
    edits
}
