//! Counts and finds lines. `memchr` can too, but takes three times as many instructions for each byte.

use super::block::{Block, Question, WIDTH};

/// How many line feeds a text has.
pub(super) struct LineFeeds<'a>(pub(super) &'a [u8]);

impl Question for LineFeeds<'_> {
    type Answer = usize;

    #[inline(always)]
    fn answer<B: Block>(self) -> usize {
        let (blocks, rest) = self.0.as_chunks();
        let mut count = 0;
        for block in blocks {
            count += B::load(block).equal(b'\n').count_ones() as usize;
        }
        count
            + match self.0.last_chunk() {
                // The last 64 bytes overlap those that were counted.
                Some(last) => {
                    let uncounted = !(u64::MAX >> rest.len());
                    (B::load(last).equal(b'\n') & uncounted).count_ones() as usize
                }
                None => rest.iter().filter(|&&byte| byte == b'\n').count(),
            }
    }
}

/// Where the first line starts that follows a line feed, and begins like the last line of an entity.
pub(super) struct TopLevelLine<'a>(pub(super) &'a [u8]);

impl Question for TopLevelLine<'_> {
    type Answer = Option<usize>;

    #[inline(always)]
    fn answer<B: Block>(self) -> Option<usize> {
        let (mut offset, mut follows_line) = (0, 0);
        for bytes in self.0.as_chunks().0 {
            let block = B::load(bytes);
            let line_feeds = block.equal(b'\n');
            let starts = block.among(*b"}!@$%") | block.among(*b"ad");
            match starts & (line_feeds << 1 | follows_line) {
                0 => (offset, follows_line) = (offset + WIDTH, line_feeds >> 63),
                found => return Some(offset + found.trailing_zeros() as usize),
            }
        }
        (offset.max(1)..self.0.len())
            .find(|&at| self.0[at - 1] == b'\n' && b"}!@$%ad".contains(&self.0[at]))
    }
}
