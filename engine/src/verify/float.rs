//! Floating-point literals. LLVM never rounds one to a narrower type.

use irstream_grammar::full::FloatKind;

/// Whether `literal` spells a value of `kind` exactly.
pub(super) fn spells(literal: &[u8], kind: FloatKind) -> bool {
    let bits = match literal {
        [b'0', b'x', b'H', ..] => return kind == FloatKind::Half,
        [b'0', b'x', b'R', ..] => return kind == FloatKind::BFloat,
        [b'0', b'x', b'K', ..] => return kind == FloatKind::X86Fp80,
        [b'0', b'x', b'L', ..] => return kind == FloatKind::Fp128,
        [b'0', b'x', b'M', ..] => return kind == FloatKind::PpcFp128,
        _ => double(literal).map(f64::to_bits),
    };
    bits.is_some_and(|bits| match kind {
        FloatKind::Double => true,
        FloatKind::Float => narrows(bits, 8, 23),
        FloatKind::Half => narrows(bits, 5, 10),
        FloatKind::BFloat => narrows(bits, 8, 7),
        FloatKind::X86Fp80 | FloatKind::Fp128 | FloatKind::PpcFp128 => false,
    })
}

/// The value of a literal that is written in decimal, or as the bits of a `double`.
pub(super) fn double(literal: &[u8]) -> Option<f64> {
    let text = str::from_utf8(literal).ok()?;
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
        None => text.parse().ok(),
    }
}

/// Whether the `double` with these `bits` fits a format with fields of the given widths.
fn narrows(bits: u64, exponent_width: u32, fraction_width: i32) -> bool {
    let (exponent, fraction) = ((bits >> 52 & 0x7FF) as i32 - 1023, bits & ((1 << 52) - 1));
    let needed = 52 - (fraction | 1 << 52).trailing_zeros() as i32;
    let greatest = (1 << (exponent_width - 1)) - 1;
    match exponent {
        -1023 => fraction == 0,
        1024 => needed <= fraction_width,
        // Below the least normal exponent, each step costs one bit of the fraction.
        _ => exponent <= greatest && needed <= fraction_width - (1 - greatest - exponent).max(0),
    }
}

#[cfg(test)]
mod tests {
    use quickcheck::{Gen, QuickCheck};

    use super::*;

    #[test]
    fn a_float_is_what_survives_the_round_trip() {
        fn agrees(bits: u32, extra: u8) -> bool {
            let wide = f64::from(f32::from_bits(bits)).to_bits() ^ 1 << (extra % 64);
            let value = f64::from_bits(wide);
            value.is_nan() || narrows(wide, 8, 23) == (f64::from(value as f32) == value)
        }
        let mut check = QuickCheck::new().rng(Gen::from_size_and_seed(50, 1)).tests(10_000);
        check.quickcheck(agrees as fn(_, _) -> bool);
    }

    #[test]
    fn the_edges_of_half() {
        let fits = |literal: &str| spells(literal.as_bytes(), FloatKind::Half);
        assert!(["65504.0", "-0.0", "0x3E70000000000000", "0xH7C00"].into_iter().all(fits));
        assert!(!["65536.0", "0.1", "0x3E60000000000000", "0xR7C00"].into_iter().any(fits));
    }
}
