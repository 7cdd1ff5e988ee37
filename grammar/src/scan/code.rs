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
}

/// Walks over a text that starts outside strings and comments.
pub(super) struct Walk<'a> {
    text: &'a [u8],
    rest: &'a [u8],
    strings: Strings,
}

/// Follows strings from block to block. It is all ones if the next block starts inside one.
#[derive(Clone, Copy, Default)]
pub(super) struct Strings(u64);

impl Strings {
    /// The bytes outside strings, in the block that has these `quotes`.
    #[inline(always)]
    pub(super) fn outside<B: Block>(&mut self, quotes: u64) -> u64 {
        let inside = B::odd_so_far(quotes) ^ self.0;
        self.0 = (inside as i64 >> 63) as u64;
        !inside
    }
}

impl<'a> Walk<'a> {
    #[inline(always)]
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, rest: text, strings: Strings::default() }
    }

    /// Where the next block starts.
    #[inline(always)]
    pub(super) fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    /// The next step, unless its block is short or its code has any of `rare`, which must include
    /// what starts a comment.
    #[inline(always)]
    pub(super) fn plain_step<B: Block, const N: usize>(
        &mut self,
        rare: [u8; N],
    ) -> Option<Step<B>> {
        let ((bytes, after), offset) = (self.rest.split_first_chunk()?, self.offset());
        let (block, mut strings) = (B::load(bytes), self.strings);
        let quotes = block.equal(b'"');
        let code = strings.outside::<B>(quotes);
        if block.among(rare) & code != 0 {
            return None;
        }
        (self.rest, self.strings) = (after, strings);
        Some(Step { offset, block, code, quotes })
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
        let mut code = self.strings.outside::<B>(quotes);
        let comments = block.among(*b";/") & code;
        if comments != 0 {
            // Quotes in a comment mean nothing, so this block counts only up to the comment,
            // and the next one starts after it.
            let start = comments.trailing_zeros() as usize;
            code &= (1 << start) - 1;
            self.rest = after_comment::<B>(&rest[start..]);
            self.strings = Strings::default();
        }
        Some(Step { offset: self.text.len() - rest.len(), block, code, quotes })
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
        match B::load(bytes).among(*b"\n\r") {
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
