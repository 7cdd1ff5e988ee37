//! Calling conventions, which may be written as a word or as `cc` and a number.

use irstream_grammar::full::Convention;
use irstream_grammar::lex::tokens;
use irstream_grammar::name::decimal;

/// The conventions that have rules of their own.
#[rustfmt::skip]
const NUMBERED: [(u64, &str); 22] = [
    (0, "ccc"), (8, "fastcc"), (9, "coldcc"), (13, "anyregcc"), (18, "tailcc"), (20, "swifttailcc"),
    (71, "ptx_kernel"), (72, "ptx_device"), (76, "spir_kernel"), (77, "intel_ocl_bicc"),
    (83, "x86_intrcc"), (87, "amdgpu_vs"), (88, "amdgpu_gs"), (89, "amdgpu_ps"), (90, "amdgpu_cs"),
    (91, "amdgpu_kernel"), (93, "amdgpu_hs"), (95, "amdgpu_ls"), (96, "amdgpu_es"),
    (104, "amdgpu_cs_chain"), (105, "amdgpu_cs_chain_preserve"), (124, "amdgpu_gfx_whole_wave"),
];

/// The word for `convention`, which is written in `text`. It is empty for any other number.
pub(crate) fn word<'a>(text: &[u8], convention: Option<Convention<'a>>) -> &'a str {
    let Some(Convention { span, word }) = convention else { return "ccc" };
    let number = match word {
        b"cc" => tokens(&text[span]).last().and_then(|token| decimal(token.text)),
        _ => word.strip_prefix(b"cc").and_then(decimal),
    };
    match number {
        Some(number) => NUMBERED.iter().find(|one| one.0 == number).map_or("", |one| one.1),
        None => str::from_utf8(word).unwrap_or_default(),
    }
}

/// Whether two words from [`word`] are sure to be different conventions.
pub(crate) fn differ(one: &str, other: &str) -> bool {
    let is_listed = |word| NUMBERED.iter().any(|listed| listed.1 == word);
    one != other && (is_listed(one) || is_listed(other) || !(one.is_empty() || other.is_empty()))
}
