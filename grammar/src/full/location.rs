//! A short cut for `!DILocation` as compilers write it, which is most of all nodes.

use crate::Span;
use crate::lex::{Digits, short_metadata_id};

/// `!7 = [distinct] !DILocation(...)` with a scope, and no other fields than these.
#[derive(Clone, Copy, Debug, Default)]
pub struct Location {
    /// From its id to its closing parenthesis.
    pub span: Span,
    /// Its own number.
    pub id: u32,
    /// Whether it is marked `distinct`.
    pub distinct: bool,
    /// Its line.
    pub line: Option<u32>,
    /// Its column.
    pub column: Option<u16>,
    /// The `N` of its scope, and where `!N` is written. It is never `None`.
    pub scope: Option<(u32, Span)>,
    /// The same for the location that it is inlined at.
    pub inlined_at: Option<(u32, Span)>,
}

impl Location {
    /// The location at `offset`. `None` leaves any other text to the grammar, with all its faults.
    #[inline]
    pub(super) fn at(text: &[u8], offset: usize) -> Option<Self> {
        let (id, length) = short_metadata_id(&text[offset..])?;
        let node = text[offset + length..].strip_prefix(b" = ")?;
        let after_distinct = node.strip_prefix(b"distinct ");
        let mut rest = after_distinct.unwrap_or(node).strip_prefix(b"!DILocation(")?;
        let mut found = Self { id, distinct: after_distinct.is_some(), ..Self::default() };
        loop {
            let is_repeat = if let Some(value) = rest.strip_prefix(b"line: ") {
                rest = value;
                found.line.replace(number(&mut rest)?).is_some()
            } else if let Some(value) = rest.strip_prefix(b"column: ") {
                rest = value;
                found.column.replace(number(&mut rest)?.try_into().ok()?).is_some()
            } else if let Some(value) = rest.strip_prefix(b"scope: ") {
                rest = value;
                found.scope.replace(reference(text, &mut rest)?).is_some()
            } else {
                rest = rest.strip_prefix(b"inlinedAt: ")?;
                found.inlined_at.replace(reference(text, &mut rest)?).is_some()
            };
            match rest {
                [b',', b' ', next @ ..] if !is_repeat => rest = next,
                [b')', after @ ..] if !is_repeat && found.scope.is_some() => {
                    return Some(Self {
                        span: Span::new(offset, text.len() - after.len()),
                        ..found
                    });
                }
                _ => return None,
            }
        }
    }
}

#[inline(always)]
fn number(rest: &mut &[u8]) -> Option<u32> {
    let (digits, length) = Digits::leading(rest.first_chunk()?)?;
    *rest = &rest[length..];
    Some(digits.value())
}

#[inline(always)]
fn reference(text: &[u8], rest: &mut &[u8]) -> Option<(u32, Span)> {
    let (id, length) = short_metadata_id(rest)?;
    let start = text.len() - rest.len();
    *rest = &rest[length..];
    Some((id, Span::new(start, start + length)))
}
