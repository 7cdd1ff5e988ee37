//! A block in two AVX2 registers. This and [`avx512`](super::avx512) are the only `unsafe` code.
//!
//! A build for any x86-64 processor may use AVX2 only after asking for it at run time, and the
//! compiler cannot check that we did. [`Portable`](super::portable::Portable) is the safe twin.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::{
    __m256i, _MM_HINT_T0, _mm_clmulepi64_si128, _mm_cvtsi64_si128, _mm_cvtsi128_si64, _mm_prefetch,
    _mm256_add_epi8, _mm256_cmpeq_epi8, _mm256_cmpgt_epi8, _mm256_loadu_si256,
    _mm256_movemask_epi8, _mm256_or_si256, _mm256_set1_epi8, _mm256_shuffle_epi8,
};

use super::block::{Block, Question, WIDTH, by_low_bits};

/// Proof that this processor has AVX2, and the bit instructions that came with it.
#[derive(Clone, Copy, Debug)]
pub struct Detected(());

impl Detected {
    pub(super) fn new() -> Option<Self> {
        let is_present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("pclmulqdq")
            && is_x86_feature_detected!("popcnt");
        is_present.then_some(Self(()))
    }

    #[inline]
    pub(super) fn answer<Q: Question>(self, question: Q) -> Q::Answer {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,pclmulqdq,popcnt")]
        fn compiled<Q: Question>(question: Q) -> Q::Answer {
            question.answer::<Avx2>()
        }
        // SAFETY: `self` proves that the features are present.
        unsafe { compiled(question) }
    }
}

/// Private to this file, so that only [`Detected::answer`] can use it.
#[derive(Clone, Copy)]
struct Avx2(__m256i, __m256i);

impl Avx2 {
    /// The top bit of each byte.
    #[inline(always)]
    fn mask(self) -> u64 {
        // SAFETY: an `Avx2` exists only where AVX2 was detected.
        let (low, high) = unsafe { (_mm256_movemask_epi8(self.0), _mm256_movemask_epi8(self.1)) };
        let mut mask = u64::from(low as u32) | u64::from(high as u32) << 32;
        // If the compiler sees where a mask came from, it may turn others into vectors to match, bit by bit.
        // SAFETY: this is no instruction, and leaves the register as it is.
        unsafe {
            asm!("/* {} */", inout(reg) mask, options(pure, nomem, nostack, preserves_flags))
        };
        mask
    }

    #[inline(always)]
    fn compare(self, byte: u8) -> Self {
        // SAFETY: an `Avx2` exists only where AVX2 was detected.
        unsafe {
            let wanted = _mm256_set1_epi8(byte as i8);
            Self(_mm256_cmpeq_epi8(self.0, wanted), _mm256_cmpeq_epi8(self.1, wanted))
        }
    }
}

impl Block for Avx2 {
    #[inline(always)]
    fn load(bytes: &[u8; WIDTH]) -> Self {
        let halves = bytes.as_ptr().cast::<__m256i>();
        // SAFETY: AVX2 was detected, the array holds both halves, and these loads need no alignment.
        unsafe { Self(_mm256_loadu_si256(halves), _mm256_loadu_si256(halves.add(1))) }
    }

    #[inline(always)]
    fn equal(self, byte: u8) -> u64 {
        self.compare(byte).mask()
    }

    #[inline(always)]
    fn among<const N: usize>(self, set: [u8; N]) -> u64 {
        let table = Self::load(&by_low_bits(set)).0;
        // SAFETY: an `Avx2` exists only where AVX2 was detected.
        unsafe {
            let [low, high] =
                [_mm256_shuffle_epi8(table, self.0), _mm256_shuffle_epi8(table, self.1)];
            Self(_mm256_cmpeq_epi8(self.0, low), _mm256_cmpeq_epi8(self.1, high)).mask()
        }
    }

    #[inline(always)]
    fn under(self, limit: u8) -> u64 {
        // SAFETY: an `Avx2` exists only where AVX2 was detected.
        unsafe {
            let limit = _mm256_set1_epi8(limit as i8);
            Self(_mm256_cmpgt_epi8(limit, self.0), _mm256_cmpgt_epi8(limit, self.1)).mask()
        }
    }

    /// Makes them lower case, and moves those to the lowest values that a signed byte has.
    #[inline(always)]
    fn letters(self) -> u64 {
        // SAFETY: an `Avx2` exists only where AVX2 was detected.
        unsafe {
            let (case, distance) = (_mm256_set1_epi8(0x20), _mm256_set1_epi8((128 - b'a') as i8));
            let end = _mm256_set1_epi8(i8::MIN + 26);
            let low = _mm256_add_epi8(_mm256_or_si256(self.0, case), distance);
            let high = _mm256_add_epi8(_mm256_or_si256(self.1, case), distance);
            Self(_mm256_cmpgt_epi8(end, low), _mm256_cmpgt_epi8(end, high)).mask()
        }
    }

    #[inline(always)]
    fn odd_so_far(bits: u64) -> u64 {
        // SAFETY: PCLMULQDQ was detected with AVX2.
        unsafe { odd_so_far(bits) }
    }
}

/// Multiplying by all ones with no carries adds up, by XOR, every shift of the bits.
#[inline]
#[target_feature(enable = "pclmulqdq")]
pub(super) fn odd_so_far(bits: u64) -> u64 {
    let product = _mm_clmulepi64_si128(_mm_cvtsi64_si128(bits as i64), _mm_cvtsi64_si128(-1), 0);
    _mm_cvtsi128_si64(product) as u64
}

#[inline(always)]
pub(super) fn prefetch(address: *const u8) {
    // SAFETY: every x86-64 processor has it, and it reads nothing, so any address will do.
    unsafe { _mm_prefetch(address.cast(), _MM_HINT_T0) }
}
