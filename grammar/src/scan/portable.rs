//! A block in safe code. `wide` turns it into SSE2, NEON or integer arithmetic.

use wide::i8x16;

use super::block::{Block, WIDTH};

#[derive(Clone, Copy)]
pub(super) struct Portable([i8x16; 4]);

impl Portable {
    #[inline(always)]
    fn mask(self, test: impl Fn(i8x16) -> i8x16) -> u64 {
        let [a, b, c, d] = self.0.map(|lane| u64::from(test(lane).to_bitmask()));
        a | b << 16 | c << 32 | d << 48
    }
}

#[inline(always)]
fn splat(byte: u8) -> i8x16 {
    i8x16::splat(byte as i8)
}

impl Block for Portable {
    #[inline(always)]
    fn load(bytes: &[u8; WIDTH]) -> Self {
        use std::array::from_fn;
        Self(from_fn(|lane| i8x16::from_array(from_fn(|index| bytes[lane * 16 + index] as i8))))
    }

    #[inline(always)]
    fn equal(self, byte: u8) -> u64 {
        self.mask(|lane| lane.simd_eq(splat(byte)))
    }

    #[inline(always)]
    fn among<const N: usize>(self, set: [u8; N]) -> u64 {
        self.mask(|lane| {
            set.iter().fold(splat(0), |found, &byte| found | lane.simd_eq(splat(byte)))
        })
    }

    #[inline(always)]
    fn under(self, limit: u8) -> u64 {
        self.mask(|lane| lane.simd_lt(splat(limit)))
    }
}
