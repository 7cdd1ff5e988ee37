//! What becomes of text that is not an entity.

use irstream_grammar::{Error, Problem, Span, lex, outline};
use memchr::memchr_iter;

use super::{Ending, Kind, Tolerance};
use crate::input::sniff;
use crate::report::Finding;

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
/// How many unclosed entities may be passed on. Each costs a search to the end.
const MOST_UNCLOSED: u32 = 256;

pub(super) struct Recovery {
    tolerance: Tolerance,
    unclosed_left: u32,
}

pub(super) enum Recovered {
    /// The error may be no more than the end of the text so far.
    NeedsMore,
    Item(Kind, Span),
}

impl Recovery {
    pub(super) fn new(tolerance: Tolerance) -> Self {
        Self { tolerance, unclosed_left: MOST_UNCLOSED }
    }

    /// Deals with `error`, which was met in the entity whose extent starts at `offset`.
    #[cold]
    pub(super) fn after(
        &mut self,
        error: Error,
        text: &[u8],
        offset: usize,
        ending: Ending,
    ) -> Result<Recovered, Box<Finding>> {
        let (start, at) =
            (text.len() - lex::skip_trivia(&text[offset..]).len(), error.offset(text));
        if text[start..].starts_with(BYTE_ORDER_MARK) {
            let mark = Span::new(start, start + BYTE_ORDER_MARK.len());
            return Ok(Recovered::Item(Kind::ByteOrderMark, mark));
        }
        let is_cut_short = outline::is_cut_short(&error, text);
        if is_cut_short && ending != Ending::Input {
            return Ok(Recovered::NeedsMore);
        }
        if let Some(kind) = sniff::foreign(&text[start..]) {
            let message = format!("this looks like {}, not LLVM IR text", kind.what);
            return Err(Finding::error("not-ir", Span::at(start), message)
                .help(kind.remedy)
                .into());
        }
        let is_unclosed = matches!(error.problem, Problem::Unclosed(_));
        self.unclosed_left = self.unclosed_left.saturating_sub(is_unclosed.into());
        if self.tolerance == Tolerance::None || self.unclosed_left == 0 {
            let length = lex::token(&text[at..]).map_or(0, |(_, token)| token.text.len());
            let fault =
                Finding::error("syntax", Span::new(at, at + length), error.problem.to_string());
            let help = match text[start..] {
                _ if is_cut_short => {
                    "the input may be cut off: check that what wrote it ran to its end".into()
                }
                // Other text decodes to such characters when it is taken for UTF-16.
                [0xE0..=0xEF, ..] => sniff::MIXED_ENCODINGS.into(),
                _ if at == start => format!("if this is source code, {}", sniff::EMIT_IR),
                _ => return Err(fault.into()),
            };
            return Err(fault.help(help).into());
        }
        let end =
            next_likely_entity(text, start).or((ending == Ending::Input).then_some(text.len()));
        Ok(end.map_or(Recovered::NeedsMore, |end| {
            Recovered::Item(Kind::Unknown, Span::new(start, end))
        }))
    }
}

/// The first line after `start` that looks like the start of an entity.
fn next_likely_entity(text: &[u8], start: usize) -> Option<usize> {
    const KEYWORDS: [&str; 7] = [
        "define ",
        "declare ",
        "attributes ",
        "module ",
        "target ",
        "source_filename",
        "; ModuleID",
    ];
    memchr_iter(b'\n', &text[start..]).map(|line_end| start + line_end + 1).find(|&at| {
        let line = &text[at..];
        let code = &line[line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()..];
        matches!(code, [b'@' | b'!' | b'$' | b'^', ..])
            || KEYWORDS.iter().any(|keyword| code.starts_with(keyword.as_bytes()))
            || line.starts_with(b"%")
            || line.starts_with(BYTE_ORDER_MARK)
    })
}
