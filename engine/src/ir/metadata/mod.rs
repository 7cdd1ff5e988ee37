//! The graph of metadata nodes, in a compact form that keeps no syntax.
//!
//! The fields of a specialised node are decoded by its schema, so `DW_TAG_member` and `13` are one
//! value. A node keeps its span, from which its text can be edited or parsed again.

mod dwarf;
mod graph;
mod lower;
mod schema;
mod view;
mod walk;

pub(crate) use dwarf::{ALL_CALLS_DESCRIBED, DEFINITION, operator, tag_name};
pub(crate) use graph::{Graph, Record, UNITS};
pub(crate) use lower::Lowering;
pub(crate) use schema::{Class, Form};
pub(crate) use view::{Item, Node};
pub(crate) use walk::{NodeSet, Parents};
