//! What an instruction set must offer the scanner.

/// The bytes in a [`Block`], and the bits in its masks.
pub(super) const WIDTH: usize = 64;

/// 64 bytes in vector registers. In each mask, bit `n` describes byte `n`.
pub(super) trait Block: Copy {
    fn load(bytes: &[u8; WIDTH]) -> Self;

    /// Hints that the text some way past the start of `text` will be read soon.
    #[inline(always)]
    fn prefetch_after(_text: &[u8]) {}

    /// The bytes that equal `byte`.
    fn equal(self, byte: u8) -> u64;

    /// The bytes that equal `one` or `other`.
    fn either(self, one: u8, other: u8) -> u64;

    /// The bytes under `limit`, which is ASCII. Bytes that are not ASCII count as under it.
    fn under(self, limit: u8) -> u64;

    /// Sets each bit that has an odd number of set bits at or below it.
    ///
    /// IR has no escaped quotes, so for a mask of quotes these are exactly the bytes in strings.
    #[inline(always)]
    fn odd_so_far(mut bits: u64) -> u64 {
        for shift in [1, 2, 4, 8, 16, 32] {
            bits ^= bits << shift;
        }
        bits
    }
}
