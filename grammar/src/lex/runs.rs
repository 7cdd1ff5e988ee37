//! Runs of name bytes and of digits, which most tokens are.

use wide::i8x16;

const NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut index = 0;
    while index < 256 {
        let byte = index as u8;
        table[index] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        index += 1;
    }
    table
};

/// Whether `byte` may stand in a name or a label without quotes.
#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

#[inline]
pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

#[inline(always)]
pub(super) fn digit_count(input: &[u8]) -> usize {
    input.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(input.len())
}

/// The number and the length of `!N` at the start of `input`, with no branch on how long it is.
///
/// One stands in every 40 bytes or so. `None` leaves the rare forms to [`token`](super::token()): eight digits or
/// more, a blank after the `!`, and the last bytes of the text.
#[inline(always)]
pub fn short_metadata_id(input: &[u8]) -> Option<(u32, usize)> {
    const EACH: u64 = u64::from_ne_bytes([1; 8]);
    let [b'!', eight @ ..] = *input.first_chunk::<9>()? else { return None };
    let values = u64::from_le_bytes(eight) ^ (EACH * 0x30);
    // Digits are now 0 to 9. Any other byte has its top bit set, or gets it by adding 0x76.
    let others = (values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80);
    let digits = others.trailing_zeros() as usize / 8;
    if !(1..8).contains(&digits) {
        return None;
    }
    // Shifting pads the number to eight digits. Each multiplication then joins neighbours.
    let ones = values << (64 - 8 * digits);
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, 1 + digits))
}

/// Splits off the leading name bytes, in nom's order: the rest comes first.
#[inline]
pub(super) fn name_bytes(input: &[u8]) -> (&[u8], &[u8]) {
    let length = run_length::<true>(input);
    (&input[length..], &input[..length])
}

/// How many name bytes start `input`.
#[inline]
pub(crate) fn name_length(input: &[u8]) -> usize {
    run_length::<true>(input)
}

/// How many name bytes, or else word bytes, start `input`.
///
/// A loop over bytes ends on a branch that no processor predicts, so this tests 16 at once.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn run_length<const NAME: bool>(input: &[u8]) -> usize {
    let splat = |byte: u8| i8x16::splat(byte as i8);
    let within = |bytes: i8x16, low: u8, high: u8| {
        bytes.simd_gt(splat(low - 1)) & bytes.simd_lt(splat(high + 1))
    };
    let mut length = 0;
    while let Some(chunk) = input[length..].first_chunk::<16>() {
        let bytes = i8x16::from_array(chunk.map(u8::cast_signed));
        let mut fits = within(bytes | splat(0x20), b'a', b'z')
            | within(bytes, b'0', b'9')
            | bytes.simd_eq(splat(b'_'));
        if NAME {
            fits |= within(bytes, b'-', b'.') | bytes.simd_eq(splat(b'$'));
        }
        let run = fits.to_bitmask().trailing_ones() as usize;
        if run < 16 {
            return length + run;
        }
        length += 16;
    }
    let fits = if NAME { is_name_byte } else { is_word_byte };
    length + input[length..].iter().take_while(|&&byte| fits(byte)).count()
}
