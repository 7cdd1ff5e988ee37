//! Rules on metadata other than debug info: attachments, named metadata and module flags.

mod attachment;
mod global;
mod named;
mod profile;
mod range;
mod shape;
mod tbaa;

pub(super) use attachment::Attachments;
pub(super) use global::check_global;
pub(super) use named::check_named;
pub(super) use shape::is_alias_scope;
