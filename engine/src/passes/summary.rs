//! A module's `^N` summary lists its globals, their references and its hash. After a pass these
//! are stale, and LLVM refuses a summary that names a global which is gone.

use irstream_grammar::Span;
use irstream_grammar::outline::{self, EntityKind};
use memchr::{memchr, memchr2};

use super::erase;
use crate::text::edit::Edits;

/// The edits that delete every summary entry of `text`.
pub(super) fn dropped(text: &[u8]) -> Edits {
    let mut edits = Edits::default();
    if memchr(b'^', text).is_none() {
        return edits;
    }
    for entity in outline::entities(text).flatten() {
        if matches!(entity.kind, EntityKind::Annotation) && text[entity.span].starts_with(b"^") {
            erase::item(&mut edits, text, with_comment(text, entity.span));
        }
    }
    edits
}

/// LLVM prints an entry's GUID in a comment after it.
fn with_comment(text: &[u8], entry: Span) -> Span {
    let rest = &text[entry.end()..];
    let line = &rest[..memchr2(b'\r', b'\n', rest).unwrap_or(rest.len())];
    if line.trim_ascii_start().starts_with(b";") {
        Span::new(entry.start(), entry.end() + line.len())
    } else {
        entry
    }
}
