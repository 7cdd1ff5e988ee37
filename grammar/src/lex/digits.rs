//! Short numbers, read, added and written with no branch on their length.

/// 1 in each byte.
const EACH: u64 = u64::from_ne_bytes([1; 8]);

/// A number of up to eight decimal digits, one to a byte, with the last digit in the lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digits(u64);

impl Digits {
    /// The largest number.
    pub const MAX: u32 = 99_999_999;

    /// The last eight digits of `number`.
    #[inline(always)]
    pub fn of(number: u32) -> Self {
        // Each step halves every part at once. Multiplying and shifting divides such small numbers.
        let number = u64::from(number % (Self::MAX + 1));
        let fours = (number % 10_000) | ((number / 10_000) << 32);
        let hundreds = ((fours * 10_486) >> 20) & 0x7F_0000_007F;
        let twos = (fours - hundreds * 100) | (hundreds << 16);
        let tens = ((twos * 103) >> 10) & 0x000F_000F_000F_000F;
        Self((twos - tens * 10) | (tens << 8))
    }

    /// The digits that start `eight` bytes and how many they are, if they are one to seven.
    #[inline(always)]
    pub fn leading(eight: &[u8; 8]) -> Option<(Self, usize)> {
        let values = u64::from_le_bytes(*eight) ^ (EACH * 0x30);
        // Digits are now 0 to 9. Any other byte has its top bit set, or gets it by adding 0x76.
        let others = (values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80);
        let bits = others.trailing_zeros() & 56;
        (bits != 0).then(|| (Self(values.swap_bytes() >> (64 - bits)), bits as usize / 8))
    }

    /// The number in binary.
    #[inline(always)]
    pub fn value(self) -> u32 {
        // Each multiplication joins neighbours.
        let twos = (self.0.swap_bytes().wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
        let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
        (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32
    }

    /// Whether it is at least `first` and under `end`, which is no less than `first`.
    #[inline(always)]
    pub fn is_within(self, first: Self, end: Self) -> bool {
        self.0.wrapping_sub(first.0) < end.0 - first.0
    }

    /// The last eight digits of the sum.
    #[inline(always)]
    pub fn wrapping_add(self, other: Self) -> Self {
        // With 246 more, a byte carries just when its digits reach ten. One that does not is left
        // with 0xF6 too much, and its high half then supplies the 6 to take from its low half.
        let sum = self.0.wrapping_add(other.0 + EACH * 246);
        Self((sum & (EACH * 0x0F)) - ((sum >> 4) & (EACH * 6)))
    }

    /// Its text with no leading zeros, and how many of the eight bytes that takes.
    #[inline(always)]
    pub fn spelled(self) -> ([u8; 8], usize) {
        let unused = (self.0 | 1).leading_zeros() & 56;
        (((self.0 | (EACH * 0x30)) << unused).to_be_bytes(), 8 - unused as usize / 8)
    }
}

/// The number and the length of `!N` at the start of `input`.
///
/// `None` leaves the rare forms to [`token`](super::token()): eight digits or more, a blank after
/// the `!`, and the last bytes of the text.
#[inline(always)]
pub fn short_metadata_id(input: &[u8]) -> Option<(u32, usize)> {
    let eight = input.strip_prefix(b"!")?.first_chunk()?;
    Digits::leading(eight).map(|(digits, count)| (digits.value(), 1 + count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_agree_with_binary_ones() {
        let edges = (0..8).flat_map(|power| [10u32.pow(power) - 1, 10u32.pow(power)]);
        let numbers: Vec<u32> = edges.chain((0..=Digits::MAX).rev().step_by(399_989)).collect();
        for (&one, &other) in numbers.iter().flat_map(|a| numbers.iter().map(move |b| (a, b))) {
            let sum = Digits::of(one).wrapping_add(Digits::of(other));
            let ((text, length), expected) = (sum.spelled(), (one + other) % (Digits::MAX + 1));
            assert_eq!(&text[..length], expected.to_string().as_bytes());
            assert_eq!(sum.value(), expected);
        }
    }
}
