//! The producers that run LLVM's verifier on what they write.

/// What each compiler calls itself up to its version number, and the first version to trust.
///
/// A compiler's own verification passes a method with no declaration, which `llvm-link` and `opt`
/// do not. rustc wrote those before 1.71, and Swift is not here because it still may.
const COMPILERS: [(&str, [u32; 2]); 5] = [
    ("clang version ", [0, 0]),
    ("clang LLVM (rustc version ", [1, 71]),
    ("flang version ", [0, 0]),
    ("flang-new version ", [0, 0]),
    ("zig ", [0, 0]),
];

/// Those who ship one of the compilers with their own name in front. Any other name may be that
/// of a different compiler, and to distrust one only costs time.
const VENDORS: [&str; 10] = [
    "AMD ",
    "Alpine ",
    "Android ",
    "Apple ",
    "Debian ",
    "FreeBSD ",
    "Fuchsia ",
    "Homebrew ",
    "OpenBSD ",
    "Ubuntu ",
];

/// Whether `producer`, the string of a compile unit with its quotes, verifies its own debug info.
pub(crate) fn is_trusted_producer(producer: &[u8]) -> bool {
    let name = str::from_utf8(producer).ok().and_then(|text| text.strip_prefix('"'));
    let Some(name) = name.and_then(|text| text.strip_suffix('"')) else { return false };
    let is_named = |&(compiler, first): &(&str, [u32; 2])| {
        let version = without_vendor(name).strip_prefix(compiler).and_then(major_and_minor);
        version.is_some_and(|version| version >= first)
    };
    name == "irstream" || COMPILERS.iter().any(is_named)
}

fn major_and_minor(version: &str) -> Option<[u32; 2]> {
    let mut numbers = version.split(|character: char| !character.is_ascii_digit());
    Some([numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?])
}

fn without_vendor(name: &str) -> &str {
    let Some(rest) = VENDORS.iter().find_map(|vendor| name.strip_prefix(vendor)) else {
        return name;
    };
    // Android describes its build in parentheses.
    let build = rest.strip_prefix('(').and_then(|build| build.split_once(") "));
    build.map_or(rest, |(_, compiler)| compiler)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_trusted(name: &str) -> bool {
        is_trusted_producer(format!("\"{name}\"").as_bytes())
    }

    #[test]
    fn a_producer_is_known_by_its_whole_name() {
        for name in [
            "clang version 22.1.8",
            "Debian clang version 14.0.6",
            "Android (9352603, based on r450784d1) clang version 14.0.7",
            "clang LLVM (rustc version 1.90.0 (1159e78c4 2025-09-14))",
            "Apple clang version 15.0.0 (clang-1500.3.9.4)",
            "flang version 20.1.0",
            "zig 0.13.0",
            "irstream",
        ] {
            assert!(is_trusted(name), "{name}");
        }
        for name in [
            "",
            "toy (based on clang version 15)",
            "toy clang version 15",
            "toy, built by rustc version 1.90.0",
            "clang LLVM (rustc version 1.63.0)",
            "Swift version 5.9",
            "selflang",
            "flang",
            "zigzig 1.0",
            "zig zag 1.0",
            "irstream2",
        ] {
            assert!(!is_trusted(name), "{name}");
        }
    }
}
