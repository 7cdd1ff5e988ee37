//! Gives a location to each call that linking could make a fault of.

use crate::input::UnlocatedCall;
use crate::text::edit::Edits;

/// The edits to the function that has these `calls`, and starts at `start` of their block.
///
/// The node is written in place, so it needs no id. Line 0 marks code that the compiler made up, as
/// these calls are, and keeps a debugger from ending the prologue at a sanitizer's call.
pub(super) fn added(calls: &[UnlocatedCall], start: usize) -> Edits {
    let mut edits = Edits::default();
    if let Some(UnlocatedCall { subprogram, .. }) = calls.first() {
        let attachment = format!(", !dbg !DILocation(line: 0, scope: !{subprogram})");
        for call in calls {
            edits.insert(call.end as usize - start, &attachment);
        }
    }
    edits
}
