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
    offset: usize,
    /// All ones if the next block starts inside a string.
    in_string: u64,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, offset: 0, in_string: 0 }
    }

    #[inline(always)]
    pub(super) fn step<B: Block>(&mut self) -> Option<Step<B>> {
        let offset = self.offset;
        let rest = self.text.get(offset..).filter(|rest| !rest.is_empty())?;
        let block = match rest.first_chunk() {
            Some(bytes) => B::load(bytes),
            None => B::load(&padded(rest)),
        };
        let quotes = block.equal(b'"');
        let in_string = B::odd_so_far(quotes) ^ self.in_string;
        let mut code = !in_string;
        let comments = block.either(b';', b'/') & code;
        if comments == 0 {
            self.offset += WIDTH;
            self.in_string = (in_string as i64 >> 63) as u64;
        } else {
            // Quotes in a comment mean nothing, so this block counts only up to the comment,
            // and the next one starts after it.
            let start = comments.trailing_zeros() as usize;
            code &= (1 << start) - 1;
            self.offset += start + comment_length(&rest[start..]);
            self.in_string = 0;
        }
        Some(Step { offset, block, code, quotes })
    }
}

#[inline(always)]
fn padded(rest: &[u8]) -> [u8; WIDTH] {
    let mut bytes = [b' '; WIDTH];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}

#[inline]
fn comment_length(text: &[u8]) -> usize {
    match lex::comment(text) {
        Ok((_, comment)) => comment.len(),
        Err(_) if text.starts_with(b"/*") => text.len(),
        Err(_) => 1,
    }
}
