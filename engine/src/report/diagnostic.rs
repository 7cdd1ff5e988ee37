//! What the engine tells its caller about the input.

use std::fmt;
use std::ops::Range;

/// Whether a [`Diagnostic`] fails the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The input is wrong.
    Error,
    /// Worth a look. It fails a run only if the caller wants it to.
    Warning,
}

/// One fault or warning, with everything needed to show it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it fails the run.
    pub severity: Severity,
    /// The stable name of the rule, such as `duplicate-symbol`.
    pub rule: &'static str,
    /// The cause. It quotes the input, so it may hold control characters.
    pub message: String,
    /// Where it is.
    pub place: Place,
    /// The function that it is in, without `@`.
    pub function: Option<String>,
    /// Other places that explain it, such as the first of two definitions.
    pub notes: Vec<Note>,
    /// What to do about it.
    pub help: Option<String>,
}

/// A second place that a [`Diagnostic`] points to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// What is there.
    pub message: String,
    /// Where it is.
    pub place: Place,
}

/// A place in the input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file, or for a module in a pipe, the name that its header gives.
    pub file: String,
    /// The name of that pipe, if `file` is the name in a header. No file need have that name.
    pub pipe: Option<String>,
    /// The line, from 1. For a named module in a pipe it counts from the module's start.
    pub line: u64,
    /// The column in bytes, from 1.
    pub column: u64,
    /// The source line, unless it has already streamed past.
    pub snippet: Option<Snippet>,
}

/// A source line, clipped to fit a terminal, with control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snippet {
    /// The text.
    pub text: String,
    /// The bytes of `text` to underline.
    pub highlight: Range<usize>,
}

impl Diagnostic {
    pub(crate) fn error(rule: &'static str, place: Place, message: impl Into<String>) -> Self {
        let (severity, message) = (Severity::Error, message.into());
        Self { severity, rule, message, place, function: None, notes: Vec::new(), help: None }
    }

    pub(crate) fn warning(rule: &'static str, place: Place, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(rule, place, message) }
    }

    pub(crate) fn note(mut self, place: Place, message: impl Into<String>) -> Self {
        self.notes.push(Note { message: message.into(), place });
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

impl Place {
    /// Stands for the whole of `file`, which may have no lines to show.
    pub(crate) fn start_of(file: &str) -> Self {
        Self { file: file.into(), pipe: None, line: 1, column: 1, snippet: None }
    }
}

/// Input as a message quotes it: readable, and not too long.
pub(crate) fn quoted(text: &[u8]) -> String {
    const LONGEST: usize = 200;
    let more = if text.len() > LONGEST { "..." } else { "" };
    format!("`{}{more}`", String::from_utf8_lossy(&text[..text.len().min(LONGEST)]))
}

impl Snippet {
    /// How many bytes are kept on each side of the highlight, and of the highlight itself.
    const REACH: usize = 72;

    /// The line of `text` that holds `offset`, with the token there marked.
    pub(crate) fn of_token(text: &[u8], offset: usize) -> Option<Self> {
        let token = irstream_grammar::lex::token(&text[offset..]);
        Self::around(text, offset..offset + token.map_or(0, |(_, token)| token.text.len()))
    }

    /// The line of `text` in which `span` starts, unless it is binary data.
    pub(crate) fn around(text: &[u8], span: Range<usize>) -> Option<Self> {
        let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let before = &text[span.start.saturating_sub(Self::REACH)..span.start];
        let after = &text[span.start..text.len().min(span.start + 2 * Self::REACH)];
        let (open, before) = match before.iter().rposition(is_break) {
            Some(line_break) => ("", &before[line_break + 1..]),
            None => (if before.len() < span.start { "..." } else { "" }, before),
        };
        let (after, close) = match after.iter().position(is_break) {
            Some(line_break) => (&after[..line_break], ""),
            None => (after, if span.start + after.len() < text.len() { "..." } else { "" }),
        };
        let line = String::from_utf8_lossy(&[before, after].concat()).into_owned();
        let is_odd = |c: &char| *c == char::REPLACEMENT_CHARACTER || c.is_control() && *c != '\t';
        if line.contains('\0') || line.chars().filter(is_odd).count() * 3 > line.chars().count() {
            return None;
        }
        let (marked, after) = after.split_at(span.len().min(after.len()).min(Self::REACH));
        let [before, marked, after] =
            [before, marked, after].map(|part| printable(&String::from_utf8_lossy(part)));
        let start = open.len() + before.len();
        let highlight = start..start + marked.len();
        Some(Self { text: format!("{open}{before}{marked}{after}{close}"), highlight })
    }
}

/// `text` with every character escaped that a terminal would act on, except tabs.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        if (character.is_control() && character != '\t') || reorders {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.pipe {
            Some(pipe) => write!(f, "{}({})", printable(pipe), printable(&self.file))?,
            None => f.write_str(&printable(&self.file))?,
        }
        write!(f, ":{}:{}", self.line, self.column)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.place, self.severity, printable(&self.message))?;
        for note in &self.notes {
            write!(f, "\n{}: note: {}", note.place, printable(&note.message))?;
        }
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {}", printable(help)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snippet_is_one_line() {
        let snippet = Snippet::around(b"one\r\ntwo three\r\nfour", 9..18).unwrap();
        assert_eq!((&*snippet.text, snippet.highlight), ("two three", 4..9));
    }

    #[test]
    fn a_long_line_is_clipped_around_the_highlight() {
        let text = format!("{}HERE{}", "a".repeat(9000), "b".repeat(9000));
        let snippet = Snippet::around(text.as_bytes(), 9000..9004).unwrap();
        assert_eq!(&snippet.text[snippet.highlight], "HERE");
        assert!(snippet.text.len() < 250 && snippet.text.starts_with("...a"));
    }

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(Snippet::around(b"a\x1b[2J\xff", 0..1).unwrap().text, "a\\u{1b}[2J\u{fffd}");
    }

    #[test]
    fn binary_data_is_not_shown() {
        assert_eq!(Snippet::around(b"\x7FELF\x02\x01\x01\0", 0..1), None);
        assert_eq!(Snippet::around(b"\x89\xA3z\x11\xF0q", 0..1), None);
    }
}
