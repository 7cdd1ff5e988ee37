//! The `target triple`, as far as rules depend on it.

use irstream_grammar::full::EntityKind;

use super::Module;

#[derive(Clone, Copy)]
pub(crate) struct Triple {
    pub(crate) is_amdgpu: bool,
    /// Whether objects are in the format of Windows.
    pub(crate) is_coff: bool,
}

impl Module<'_> {
    pub(crate) fn triple(&self) -> Triple {
        let written = self.entities.iter().rev().find_map(|entity| match entity.kind {
            EntityKind::Triple(text) => Some(text.escaped),
            _ => None,
        });
        let mut parts = written.unwrap_or_default().splitn(4, |&byte| byte == b'-');
        let [architecture, _, system, environment] =
            [(); 4].map(|()| parts.next().unwrap_or_default());
        let names = |format: &str| environment.ends_with(format.as_bytes());
        let is_windows =
            ["windows", "win32", "uefi"].iter().any(|one| system.starts_with(one.as_bytes()));
        Triple {
            is_amdgpu: matches!(architecture, b"amdgcn" | b"r600"),
            is_coff: (names("coff") && !names("xcoff"))
                || (is_windows && !names("elf") && !names("macho")),
        }
    }
}
