//! `weak_comdat`: on COFF, two objects that define one weak symbol collide unless it has a comdat.

use crate::input::Head;
use crate::input::Trait;
use crate::link::resolve::settings::{Settings, Warnings};
use crate::link::summary::Location;
use crate::report::Finding;

/// Whether the option is on and can act on this target. If it cannot, it says so.
pub(crate) fn is_in_force(
    (triple, location): (&[u8], Location),
    settings: &Settings,
    warnings: &mut Warnings,
) -> bool {
    let format = settings
        .options
        .weak_comdat
        .then(|| format_without_comdats(&String::from_utf8_lossy(triple)));
    if let Some(Some(format)) = format {
        let message = format!("`--weak-comdat` does nothing, as {format} has no comdats");
        warnings.push(Finding::warning("weak-comdat", location, message));
    }
    format == Some(None)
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

/// Whether a named global with this `head` gets a comdat.
pub(crate) fn applies_to(head: &Head) -> bool {
    (head.linkage.is_weak() || head.linkage.is_linkonce())
        && head.is_definition
        && !head.kind.is_indirect()
        && !head.has(Trait::Comdat)
}
