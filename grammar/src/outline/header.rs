//! Header lines, `module asm`, and the one comment that means something.

use nom::Parser;
use nom::branch::alt;

use super::EntityKind;
use super::atom::{of_kind, punct, word};
use crate::lex::{self, Kind};
use crate::{Parsed, Span};

/// Which header line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderKind {
    /// `source_filename = "..."`
    SourceFilename,
    /// `target datalayout = "..."`
    DataLayout,
    /// `target triple = "..."`
    Triple,
}

const MODULE_ID: &[u8] = b"; ModuleID =";

#[inline]
pub(super) fn skip_trivia_but_module_id(mut input: &[u8]) -> &[u8] {
    loop {
        input = match input {
            [byte, rest @ ..] if lex::is_blank(*byte) => rest,
            [b';' | b'/', ..] if !input.starts_with(MODULE_ID) => match lex::comment(input) {
                Ok((rest, _)) => rest,
                Err(_) => return input,
            },
            _ => return input,
        };
    }
}

/// Skips to the next line if only blanks and a comment are left on this one.
#[inline]
pub(super) fn skip_rest_of_line(input: &[u8]) -> &[u8] {
    let mut rest = input;
    loop {
        rest = match rest {
            [b'\n', next_line @ ..] | [b'\r', b'\n', next_line @ ..] | [b'\r', next_line @ ..] => {
                return next_line;
            }
            [b' ' | b'\t', after @ ..] => after,
            [b';', ..] if !rest.starts_with(MODULE_ID) => lex::comment(rest).map_or(&[], |c| c.0),
            [] => return rest,
            _ => return input,
        };
    }
}

pub(super) fn module_id<'a>(text: &'a [u8], input: &'a [u8]) -> Parsed<'a, EntityKind> {
    let (rest, comment) = lex::comment(input)?;
    let name = match comment[MODULE_ID.len()..].trim_ascii() {
        [b'\'', name @ .., b'\''] | [b'"', name @ .., b'"'] | name => name,
    };
    Ok((rest, EntityKind::ModuleId(Span::of(text, name))))
}

pub(super) fn line<'a>(text: &'a [u8], input: &'a [u8]) -> Parsed<'a, EntityKind> {
    let string = || of_kind(Kind::String, "a string").map(|token| Span::of(text, token.text));
    let key = alt((
        word("source_filename").map(|_| HeaderKind::SourceFilename),
        (word("target"), word("datalayout")).map(|_| HeaderKind::DataLayout),
        (word("target"), word("triple")).map(|_| HeaderKind::Triple),
    ));
    let header = (key, punct(b'='), string()).map(|(key, _, value)| EntityKind::Header(key, value));
    let assembly =
        (word("module"), word("asm"), string()).map(|(_, _, code)| EntityKind::ModuleAsm(code));
    header.or(assembly).parse(input)
}
