//! Diagnostics for people. The text is styled, and the stream that prints it strips the styles.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use irstream_engine::{Diagnostic, Place, Severity, printable};

/// `diagnostic`, which was reported `count` times.
///
/// Each place starts a line, where editors look for it. The renderer would work a column out from
/// the snippet, and be wrong once that is clipped.
pub(crate) fn diagnostic(diagnostic: &Diagnostic, count: usize) -> String {
    let Diagnostic { severity, place, .. } = diagnostic;
    let level = if *severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    // A command's own words follow on lines of their own, as it wrote them.
    let split = diagnostic.message.split_once('\n').filter(|_| diagnostic.rule == "command");
    let (message, words) = split.unwrap_or((&diagnostic.message, ""));
    let title = level.with_name(format!("{place}: {severity}")).primary_title(printable(message));
    let mut groups = vec![title.id(diagnostic.rule).elements(snippet(place))];
    for note in &diagnostic.notes {
        let level = Level::NOTE.with_name(format!("{}: note", note.place));
        groups.push(level.secondary_title(printable(&note.message)).elements(snippet(&note.place)));
    }
    let function = diagnostic.function.iter().map(|name| format!("in @{}", printable(name)));
    let mut repeats = (count > 1).then(|| format!("{count} times in all; this is the first"));
    let after_words = repeats.take_if(|_| !words.is_empty()).map(|note| format!("note: {note}"));
    let notes = function.chain(repeats).map(|note| Level::NOTE.message(note));
    let help = diagnostic.help.iter().map(|help| Level::HELP.message(printable(help)));
    let last = groups.pop().map(|last| last.elements(notes.chain(help)));
    groups.extend(last);
    let mut lines = vec![Renderer::styled().term_width(usize::from(u8::MAX)).render(&groups)];
    lines.extend(anstream::adapter::strip_str(words).to_string().lines().map(printable));
    lines.extend(after_words);
    lines.join("\n")
}

pub(super) fn error(message: &str) -> String {
    Renderer::styled().render(&[Group::with_title(Level::ERROR.primary_title(printable(message)))])
}

fn snippet(place: &Place) -> Option<Snippet<'_, Annotation<'_>>> {
    let snippet = place.snippet.as_ref()?;
    let mark = AnnotationKind::Primary.span(snippet.highlight.clone());
    Some(Snippet::source(&snippet.text).line_start(place.line as usize).annotation(mark))
}
