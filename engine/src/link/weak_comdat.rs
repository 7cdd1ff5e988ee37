//! `weak_comdat`: on COFF, two objects that define one weak symbol collide unless it has a comdat.

use irstream_grammar::Name;
use irstream_grammar::outline::Global;

use crate::report::{Context, Diagnostic, Place};

/// Whether the option is on and can act on this target. If it cannot, it says so.
pub(super) fn is_in_force(triple: Option<&(Vec<u8>, Place)>, context: &mut Context) -> bool {
    let Some((triple, place)) = triple.filter(|_| context.options.weak_comdat) else {
        return context.options.weak_comdat;
    };
    let Some(format) = format_without_comdats(&String::from_utf8_lossy(triple)) else {
        return true;
    };
    let message = format!("`--weak-comdat` does nothing, as {format} has no comdats");
    context.report(Diagnostic::warning("weak-comdat", place.clone(), message));
    false
}

fn format_without_comdats(triple: &str) -> Option<&'static str> {
    const APPLE: [&str; 9] =
        ["darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "driverkit", "bridgeos"];
    let has_part = |prefix| triple.split('-').skip(1).any(|part| part.starts_with(prefix));
    if triple.ends_with("xcoff") || has_part("aix") {
        Some("XCOFF")
    } else if triple.ends_with("elf") || triple.ends_with("coff") {
        None
    } else if triple.ends_with("macho") || APPLE.into_iter().any(has_part) {
        Some("Mach-O")
    } else {
        triple.starts_with("dxil").then_some("DXContainer")
    }
}

/// Whether `global`, which is in `text`, gets a comdat.
pub(super) fn applies_to(text: &[u8], global: &Global) -> bool {
    (global.linkage.is_weak() || global.linkage.is_linkonce())
        && global.is_definition()
        && !global.kind.is_indirect()
        && global.comdat.is_empty()
        && !Name::after_sigil(&text[global.name]).is_number()
}

/// The line that declares the comdat for the symbol `token`.
pub(super) fn line(token: &[u8]) -> Vec<u8> {
    [b"$", &token[1..], b" = comdat any\n"].concat()
}
