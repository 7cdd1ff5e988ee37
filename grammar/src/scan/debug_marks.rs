//! Finds the places in a function that may concern debug info.

use super::block::{Block, Question};
use super::code::{Step, Walk};

/// Answers with the offset of each `!`, `#d`, `cal` and `inv` outside strings and comments.
///
/// A block cannot see into the next, so at its end the first letters of one of those are enough.
pub(super) struct DebugMarks<'a>(pub(super) &'a [u8]);

impl Question for DebugMarks<'_> {
    type Answer = Vec<u32>;

    #[inline(always)]
    fn answer<B: Block>(self) -> Vec<u32> {
        let mut marks = Vec::with_capacity(self.0.len() / 8);
        let mut walk = Walk::new(self.0);
        while let Some(Step { offset, block, code, .. }) = walk.step::<B>() {
            let records = block.equal(b'#') & ahead(block.equal(b'd'), 1);
            let calls =
                block.equal(b'c') & ahead(block.equal(b'a'), 1) & ahead(block.equal(b'l'), 2);
            let invokes =
                block.equal(b'i') & ahead(block.equal(b'n'), 1) & ahead(block.equal(b'v'), 2);
            let mut found = (block.equal(b'!') | records | calls | invokes) & code;
            while found != 0 {
                marks.push(offset as u32 + found.trailing_zeros());
                found &= found - 1;
            }
        }
        marks
    }
}

/// The bytes that have one of `bytes`, or the end of the block, at this `distance` after them.
#[inline(always)]
fn ahead(bytes: u64, distance: u32) -> u64 {
    !(!bytes >> distance)
}
