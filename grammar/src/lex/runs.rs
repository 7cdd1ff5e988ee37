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
