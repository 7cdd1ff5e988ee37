//! How long the output of a pipe stays in a draft.
//!
//! A draft makes every late edit possible, but it costs a copy, and the reader of the pipe waits for
//! it. So text streams unless it is of a kind that often needs such an edit.

use irstream_grammar::keyword::Linkage;

use super::target::Target;
use crate::link::resolve::tables::late::Late;
use crate::link::summary::{MemberId, Summary};

/// After this much of a pipe, its output streams even though a late edit may yet be needed.
const MOST_BYTES_BEFORE_STREAMING: usize = 16 << 20;

/// What the modules so far show of the need for a draft.
#[derive(Debug, Default)]
pub(crate) struct Outlook {
    /// Their size before any pass.
    bytes: usize,
    has_opaque_pointers: bool,
    may_need_casts: bool,
    is_streaming_for_good: bool,
}

impl Outlook {
    /// Whether the text of a module that has just been resolved streams. `is_pipe` says that the end
    /// of the input may be far off.
    pub(crate) fn streams(
        &mut self,
        summary: &Summary,
        target: &Target,
        late: &Late,
        is_pipe: bool,
    ) -> bool {
        let facts = &summary.facts;
        if self.is_streaming_for_good {
            return true;
        }
        // No module is left that could ask for an edit, so this one need not be copied.
        if facts.is_last && !late.edits.touches_draft {
            return true;
        }
        self.bytes += facts.input_bytes;
        self.has_opaque_pointers |= facts.has_opaque_pointers;
        // Text that shows neither kind of pointer can stream for as long as no cast could apply to
        // it. If a later module turns out to have typed ones, a draft begins there.
        self.may_need_casts |= facts.has_typed_pointers || uses_replaceable_symbols(summary);
        let is_safe = target.is_settled() && (self.has_opaque_pointers || !self.may_need_casts);
        let is_overdue = self.bytes > MOST_BYTES_BEFORE_STREAMING && late.edits.header.is_none();
        let streams = if late.is_streaming || facts.number == 1 {
            is_safe || is_pipe && is_overdue
        } else {
            is_pipe && !late.edits.touches_draft && (is_safe || is_overdue)
        };
        self.is_streaming_for_good = streams && (self.has_opaque_pointers || !is_safe);
        streams
    }
}

/// Whether the module refers to a symbol that a later one may define with another type.
fn uses_replaceable_symbols(summary: &Summary) -> bool {
    let is_final = |id: MemberId| {
        let member = &summary.members[id];
        let is_strong = member.head.is_definition && member.head.linkage == Linkage::External;
        is_strong || member.is_local() || summary.is_intrinsic(id)
    };
    !summary.members.indices().flat_map(|user| summary.targets(user)).all(is_final)
}
