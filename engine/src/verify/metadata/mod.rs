//! Metadata: a compact copy of its graph, and the rules on all of it but debug info.

mod attachment;
mod dwarf;
mod graph;
mod lower;
mod named;
mod range;
mod schema;
mod tbaa;
mod view;

pub(super) use attachment::Attachments;
pub(super) use dwarf::{DEFINITION, operator, tag_name};
pub(super) use graph::{Datum, Graph};
pub(super) use named::{Named, check_named};
pub(super) use schema::{Class, Form};
pub(super) use view::{Item, Node};
