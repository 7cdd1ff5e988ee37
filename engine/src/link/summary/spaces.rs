//! Symbolic address spaces, such as `addrspace("A")`, in what modules share.
//!
//! A module's own data layout gives their numbers. Types, attribute groups, appending arrays and
//! nodes are merged by their text, so the numbers must stand in it before it is compared.

use irstream_grammar::full::AddressSpace;
use irstream_grammar::outline::{HeaderKind, parts};

use super::Summary;
use crate::input::{Kind, Module};
use crate::ir::data_layout::DataLayout;
use crate::report::Result;
use crate::text::edit::Edits;

/// The module's data layout, if something that it may share depends on it.
pub(super) fn layout_if_needed(summary: &Summary, module: &Module) -> Result<Option<DataLayout>> {
    let written = summary.header.value(HeaderKind::DataLayout);
    let Ok(layout) = DataLayout::parse(written) else { return Ok(None) };
    // Nodes are half of all text, and to read them again would slow every link. The symbols are of
    // use only where a space is not 0, or to a module that leaves the layout to others.
    let may_be_in_nodes = written.is_empty() || has_own_spaces(&layout);
    let is_needed = is_in_summary(summary) || (may_be_in_nodes && is_in_nodes(module)?);
    Ok(is_needed.then_some(layout))
}

/// The edits that give each symbolic address space in `text` its number under `layout`.
pub(crate) fn numbered(text: &[u8], layout: &DataLayout) -> Edits {
    let mut edits = Edits::default();
    for (span, space) in parts::symbolic_address_spaces(text) {
        edits.replace(span, format!("({})", layout.address_space(space)));
    }
    edits
}

fn has_own_spaces(layout: &DataLayout) -> bool {
    let spaces = [AddressSpace::Alloca, AddressSpace::Global, AddressSpace::Program];
    spaces.into_iter().any(|space| layout.address_space(space) != 0)
}

fn is_in(text: &[u8]) -> bool {
    parts::symbolic_address_spaces(text).next().is_some()
}

fn is_in_summary(summary: &Summary) -> bool {
    let mut types = summary.types.ids().filter_map(|id| summary.types[id].body.as_ref());
    types.any(|body| is_in(&body.text))
        || summary.groups.iter().any(|group| is_in(&group.body.text))
        || summary.arrays.values().any(|array| {
            is_in(&array.head) || is_in(&array.element_type.text) || is_in(&array.values.text)
        })
}

fn is_in_nodes(module: &Module) -> Result<bool> {
    for slice in module.slices() {
        for item in slice.items() {
            if matches!(item.kind, Kind::Nodes(_)) && is_in(&slice.read(item.span)?) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
