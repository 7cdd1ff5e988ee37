//! Gives a location to the calls of a function that have none.

use irstream_grammar::outline::{self, calls::Calls};
use irstream_grammar::scan::{self, Locals, Sigils, SiteKind};

use crate::text::edit::Edits;

/// The edits to the `function`.
///
/// The node is written in place, so it needs no id. Line 0 marks code that the compiler made up, as
/// these calls are, and keeps a debugger from ending the prologue at a sanitizer's call.
pub(super) fn added(function: &[u8]) -> Edits {
    let mut edits = Edits::default();
    let Some((global, body)) = outline::head(function) else { return edits };
    let Some(subprogram) = global.subprogram else { return edits };
    let attachment = format!(", !dbg !DILocation(line: 0, scope: !{subprogram})");
    let mut calls = Calls::new(function);
    for site in scan::sites(function, Locals::None, &mut Sigils::default()) {
        if site.kind == SiteKind::Global
            && site.span.start() > body
            && let Some(end) = calls.missing_location(site.span)
        {
            edits.insert(end, &attachment);
        }
    }
    edits
}
