//! What an instruction set must offer the scanner.

/// The bytes in a [`Block`], and the bits in its masks.
pub(super) const WIDTH: usize = 64;

/// Work that is written once, and compiled for each instruction set.
///
/// `answer` and all that it calls must be `#[inline(always)]`, or they are compiled for none.
pub(super) trait Question {
    type Answer;

    fn answer<B: Block>(self) -> Self::Answer;
}

/// 64 bytes in vector registers. In each mask, bit `n` describes byte `n`.
pub(super) trait Block: Copy {
    fn load(bytes: &[u8; WIDTH]) -> Self;

    /// The bytes that equal `byte`.
    fn equal(self, byte: u8) -> u64;

    /// The bytes that are in `set`, which is ASCII, and has no two with the same low four bits.
    fn among<const N: usize>(self, set: [u8; N]) -> u64;

    /// The bytes under `limit`, which is ASCII. Bytes that are not ASCII count as under it.
    fn under(self, limit: u8) -> u64;

    /// The ASCII letters.
    #[inline(always)]
    fn letters(self) -> u64 {
        self.under(b'Z' + 1) & !self.under(b'A') | self.under(b'z' + 1) & !self.under(b'a')
    }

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

    /// Writes `base` plus the number of each set bit to the start of `slots`, and anything after.
    /// Most blocks should have no more than `USUAL`.
    #[inline(always)]
    fn write_offsets<const USUAL: usize>(bits: u64, base: usize, slots: &mut [u32; WIDTH]) {
        write_offsets_in_groups::<USUAL>(bits, base, slots);
    }
}

/// A loop that stopped at the last set bit would be mispredicted in most blocks.
#[inline(always)]
pub(super) fn write_offsets_in_groups<const FIRST: usize>(
    mut bits: u64,
    base: usize,
    slots: &mut [u32; WIDTH],
) {
    let mut fill = |group: &mut [u32]| {
        for slot in group {
            *slot = (base as u32).wrapping_add(bits.trailing_zeros());
            bits &= bits.wrapping_sub(1);
        }
        bits == 0
    };
    let (first, others) = slots.split_at_mut(FIRST);
    _ = fill(first) || others.chunks_mut(4).any(fill);
}

/// For each value of the low four bits: the byte of `set` that has them, or else one that has not.
///
/// A byte is in the set just if looking up its low bits gives itself, which takes one shuffle.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn by_low_bits<const N: usize>(set: [u8; N]) -> [u8; WIDTH] {
    let mut table = *b"\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";
    for byte in set {
        table[usize::from(byte & 15)] = byte;
    }
    let mut lanes = [0; WIDTH];
    lanes.as_chunks_mut().0.fill(table);
    lanes
}
