//! A block in one AVX-512 register, whose comparisons give masks directly.
//!
//! It is `unsafe` for the same reason as [`avx2`](super::avx2), and has the same safe twin.
#![allow(unsafe_code)]

use std::arch::x86_64::{
    __m512i, _mm512_add_epi32, _mm512_castsi512_si128, _mm512_cmpeq_epi8_mask,
    _mm512_cmplt_epi8_mask, _mm512_cvtepu8_epi32, _mm512_loadu_si512, _mm512_maskz_compress_epi8,
    _mm512_set1_epi8, _mm512_set1_epi32, _mm512_shuffle_epi8, _mm512_storeu_si512,
};

use super::avx2;
use super::block::{Block, Question, WIDTH, by_low_bits, write_offsets_in_groups};

/// Proof that this processor has AVX-512 with VBMI2. Earlier ones slow their clock to run it.
#[derive(Clone, Copy, Debug)]
pub struct Detected(());

impl Detected {
    pub(super) fn new() -> Option<Self> {
        let is_present = avx2::Detected::new().is_some()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vbmi2");
        is_present.then_some(Self(()))
    }

    #[inline]
    pub(super) fn answer<Q: Question>(self, question: Q) -> Q::Answer {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,pclmulqdq,popcnt")]
        #[target_feature(enable = "avx512f,avx512bw,avx512vbmi2")]
        fn compiled<Q: Question>(question: Q) -> Q::Answer {
            question.answer::<Avx512>()
        }
        // SAFETY: `self` proves that the features are present.
        unsafe { compiled(question) }
    }
}

/// Private to this file, so that only [`Detected::answer`] can use it.
#[derive(Clone, Copy)]
struct Avx512(__m512i);

impl Block for Avx512 {
    #[inline(always)]
    fn load(bytes: &[u8; WIDTH]) -> Self {
        // SAFETY: AVX-512 was detected, the array fills the register, and this needs no alignment.
        unsafe { Self(_mm512_loadu_si512(bytes.as_ptr().cast())) }
    }

    #[inline(always)]
    fn equal(self, byte: u8) -> u64 {
        // SAFETY: AVX-512 was detected.
        unsafe { _mm512_cmpeq_epi8_mask(self.0, _mm512_set1_epi8(byte as i8)) }
    }

    #[inline(always)]
    fn among<const N: usize>(self, set: [u8; N]) -> u64 {
        let table = Self::load(&by_low_bits(set));
        // SAFETY: AVX-512 was detected.
        unsafe { _mm512_cmpeq_epi8_mask(self.0, _mm512_shuffle_epi8(table.0, self.0)) }
    }

    #[inline(always)]
    fn under(self, limit: u8) -> u64 {
        // SAFETY: AVX-512 was detected.
        unsafe { _mm512_cmplt_epi8_mask(self.0, _mm512_set1_epi8(limit as i8)) }
    }

    #[inline(always)]
    fn odd_so_far(bits: u64) -> u64 {
        // SAFETY: PCLMULQDQ was detected with AVX-512.
        unsafe { avx2::odd_so_far(bits) }
    }

    /// Packs the numbers of the set bits together, and widens the first sixteen.
    #[inline(always)]
    fn write_offsets<const USUAL: usize>(bits: u64, base: usize, slots: &mut [u32; WIDTH]) {
        if bits.count_ones() > 16 {
            return write_offsets_in_groups::<USUAL>(bits, base, slots);
        }
        let numbers = Self::load(&std::array::from_fn(|number| number as u8));
        // SAFETY: AVX-512 was detected, `slots` has room for sixteen, and this needs no alignment.
        unsafe {
            let packed = _mm512_castsi512_si128(_mm512_maskz_compress_epi8(bits, numbers.0));
            let offsets =
                _mm512_add_epi32(_mm512_cvtepu8_epi32(packed), _mm512_set1_epi32(base as i32));
            _mm512_storeu_si512(slots.as_mut_ptr().cast(), offsets);
        }
    }
}
