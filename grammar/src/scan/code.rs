//! Tells code from strings and comments, a block at a time.

use super::block::{Block, WIDTH};
use crate::lex;

/// One block of a text.
pub(super) struct Step<B> {
    pub(super) offset: usize,
    pub(super) block: B,
    /// The bytes outside strings and comments.
    pub(super) code: u64,
    pub(super) quotes: u64,
    /// Its lowest bit is where a comment may start. Nothing from there on is `code`.
    pub(super) comments: u64,
}

/// Walks over a text that starts outside strings and comments.
pub(super) struct Walk<'a> {
    text: &'a [u8],
    rest: &'a [u8],
    /// All ones if the next block starts inside a string.
    in_string: u64,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, rest: text, in_string: 0 }
    }

    /// Where the next block starts.
    #[inline(always)]
    pub(super) fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    #[inline(always)]
    pub(super) fn step<B: Block>(&mut self) -> Option<Step<B>> {
        let rest = self.rest;
        let block;
        (block, self.rest) = match rest.split_first_chunk() {
            Some((bytes, after)) => (B::load(bytes), after),
            None if rest.is_empty() => return None,
            None => (B::load(&padded(rest)), &rest[rest.len()..]),
        };
        let quotes = block.equal(b'"');
        let in_string = B::odd_so_far(quotes) ^ self.in_string;
        let mut code = !in_string;
        let comments = block.either(b';', b'/') & code;
        if comments == 0 {
            self.in_string = (in_string as i64 >> 63) as u64;
        } else {
            // Quotes in a comment mean nothing, so this block counts only up to the comment,
            // and the next one starts after it.
            let start = comments.trailing_zeros() as usize;
            code &= (1 << start) - 1;
            self.rest = after_comment::<B>(&rest[start..]);
            self.in_string = 0;
        }
        Some(Step { offset: self.text.len() - rest.len(), block, code, quotes, comments })
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; WIDTH] {
    let mut bytes = [b' '; WIDTH];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}

/// Compilers put a comment on every label, so the common kind is skipped with no call.
#[inline(always)]
fn after_comment<B: Block>(text: &[u8]) -> &[u8] {
    let mut rest = text;
    while text[0] == b';'
        && let Some((bytes, after)) = rest.split_first_chunk()
    {
        match B::load(bytes).either(b'\n', b'\r') {
            0 => rest = after,
            line_ends => return &rest[line_ends.trailing_zeros() as usize..],
        }
    }
    after_any_comment(text)
}

#[cold]
fn after_any_comment(text: &[u8]) -> &[u8] {
    match lex::comment(text) {
        Ok((rest, _)) => rest,
        Err(_) if text.starts_with(b"/*") => &text[text.len()..],
        Err(_) => &text[1..],
    }
}
