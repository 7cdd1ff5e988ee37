//! Counts lines. `memchr` can too, but takes three times as many instructions for each byte.

use super::block::{Block, Question};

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
