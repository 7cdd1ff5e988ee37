//! The producers that run LLVM's verifier on what they write.

/// What each compiler calls itself, up to its version number.
const COMPILERS: [&str; 6] = [
    "clang version ",
    "clang LLVM (rustc version ",
    "flang version ",
    "flang-new version ",
    "Swift version ",
    "zig ",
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
    let version = COMPILERS.iter().find_map(|compiler| without_vendor(name).strip_prefix(compiler));
    name == "irstream" || version.is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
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
            "Apple Swift version 5.9",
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
