//! Diagnostics for people. The text is styled, and the stream that prints it strips the styles.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use irstream_engine::{Diagnostic, Place, Severity, printable};

/// `diagnostic`, which was reported `count` times.
pub(crate) fn diagnostic(diagnostic: &Diagnostic, count: usize) -> String {
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(printable(&diagnostic.message)).id(diagnostic.rule);
    let mut groups = vec![title.elements(shown(&diagnostic.place))];
    for note in &diagnostic.notes {
        let title = Level::NOTE.secondary_title(printable(&note.message));
        groups.push(title.elements(shown(&note.place)));
    }
    let function = diagnostic.function.iter().map(|name| format!("in @{}", printable(name)));
    let repeats = (count > 1).then(|| format!("{count} times in all; this is the first"));
    let notes = function.chain(repeats).map(|note| Level::NOTE.message(note));
    let help = diagnostic.help.iter().map(|help| Level::HELP.message(printable(help)));
    let last = groups.pop().map(|last| last.elements(notes.chain(help)));
    groups.extend(last);
    Renderer::styled().term_width(usize::from(u8::MAX)).render(&groups)
}

pub(super) fn error(message: &str) -> String {
    Renderer::styled().render(&[Group::with_title(Level::ERROR.primary_title(printable(message)))])
}

/// The origin is given apart from the snippet, whose columns are off once it is clipped.
fn shown(place: &Place) -> impl Iterator<Item = Element<'_>> {
    let line = place.line as usize;
    let origin = Origin::path(printable(&place.file)).line(line).char_column(place.column as usize);
    let snippet = place.snippet.iter().map(move |snippet| {
        let mark = AnnotationKind::Primary.span(snippet.highlight.clone());
        Snippet::source(&snippet.text).line_start(line).annotation(mark).into()
    });
    std::iter::once(origin.into()).chain(snippet)
}
