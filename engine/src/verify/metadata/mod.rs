//! Rules on metadata other than debug info: attachments, named metadata and module flags.

mod attachment;
mod named;
mod range;
mod tbaa;

pub(super) use attachment::Attachments;
pub(super) use named::check_named;
