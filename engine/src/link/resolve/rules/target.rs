//! The header of the output, and what it entails for a module that has another.

use irstream_grammar::full::AddressSpace;
use irstream_grammar::outline::HeaderKind::{self, DataLayout as Layout, SourceFilename, Triple};

use crate::ir::data_layout::DataLayout;
use crate::link::plan::{Line, OutputHeader, OwnLayout, Plan};
use crate::link::resolve::settings::{Resolved, USE_A_DRAFT, Warnings};
use crate::link::resolve::tables::late::Late;
use crate::link::summary::{Location, Summary};
use crate::report::{Finding, quoted};
use crate::text::key::{Key, fingerprint};

#[derive(Debug, Default)]
pub(crate) struct Target {
    header: OutputHeader,
    /// Where each value comes from.
    locations: [Location; 3],

    /// The module that brought the first data layout, if others were emitted before it.
    pub(crate) late_layout: Option<u32>,
    /// The functions that were emitted while there was none.
    pub(crate) early_functions: Vec<(u64, Location)>,
    has_assembly: bool,
}

fn noun(kind: HeaderKind) -> &'static str {
    if kind == Layout { "data layout" } else { "target triple" }
}

/// llvmlite writes these for a target that it does not know yet.
fn is_known(value: &[u8]) -> bool {
    !matches!(value, b"" | b"unknown-unknown-unknown")
}

impl Target {
    fn value(&self, kind: HeaderKind) -> &[u8] {
        self.header.values[kind as usize].as_deref().unwrap_or_default()
    }

    pub(crate) fn triple(&self) -> (&[u8], Location) {
        (self.value(Triple), self.locations[Triple as usize])
    }

    pub(crate) fn header(&self) -> &OutputHeader {
        &self.header
    }

    pub(crate) fn is_wasm(&self) -> bool {
        self.value(Triple).starts_with(b"wasm")
    }

    pub(crate) fn is_coff(&self) -> bool {
        let is_windows = |part: &[u8]| part.starts_with(b"windows") || part.starts_with(b"mingw");
        self.value(Layout).split(|&byte| byte == b'-').any(|part| matches!(part, b"m:w" | b"m:x"))
            || self.value(Triple).split(|&byte| byte == b'-').any(is_windows)
    }

    /// Whether the back end takes the ABI of a whole object from the attributes of its functions.
    pub(crate) fn has_abi_in_functions(&self) -> bool {
        self.is_wasm() || self.value(Triple).starts_with(b"mips")
    }

    pub(crate) fn data_layout(&self) -> DataLayout {
        DataLayout::parse(self.value(Layout)).unwrap_or_default()
    }

    pub(crate) fn compared_with(&self, layout: DataLayout) -> OwnLayout {
        let [own, output] =
            [&layout, &self.data_layout()].map(|it| it.address_space(AddressSpace::Program));
        OwnLayout { layout, moves_functions: own != output }
    }

    /// Whether the header is unlikely to change, and symbols to change their address spaces. Modules
    /// for one Apple system often name different versions, and those for a GPU mix address spaces.
    pub(crate) fn is_settled(&self) -> bool {
        let triple = self.value(Triple);
        let is_gpu = triple.starts_with(b"nvptx") || self.needs_whole_program();
        let is_apple = triple.split(|&byte| byte == b'-').any(|part| part == b"apple");
        is_known(self.value(Layout)) && is_known(triple) && !is_gpu && !is_apple
    }

    /// Whether it is one of the GPUs for which the compiler of a kernel must see all that it calls.
    pub(crate) fn needs_whole_program(&self) -> bool {
        const GPUS: [&str; 6] = ["amdgcn", "r600", "spir", "dxil", "air", "amdil"];
        GPUS.iter().any(|name| self.value(Triple).starts_with(name.as_bytes()))
    }

    /// Whether the module's value of this `kind` must replace the output's.
    fn yields(&self, kind: HeaderKind, summary: &Summary) -> bool {
        let old = self.value(kind);
        let new = summary.header.value(kind);
        is_known(new) && !is_known(old) || kind == Triple && is_later_apple_system(new, old)
    }

    fn take(&mut self, kind: HeaderKind, summary: &Summary) {
        if let Some((value, location)) = &summary.header.lines[kind as usize] {
            self.header.values[kind as usize] = Some(value.clone());
            self.locations[kind as usize] = *location;
        }
    }

    pub(crate) fn add(
        &mut self,
        plan: &mut Plan,
        late: &mut Late,
        warnings: &mut Warnings,
    ) -> Resolved {
        let summary = plan.summary.clone();
        if summary.facts.number == 1 {
            self.header.module_id.clone_from(&summary.header.module_id);
            for kind in [SourceFilename, Layout, Triple] {
                self.take(kind, &summary);
            }
            plan.header = Some(self.header.clone());
        }
        for kind in [Layout, Triple] {
            if self.yields(kind, &summary) {
                self.change_late(kind, &summary, late)?;
            } else if self.differs(kind, &summary) {
                warnings.extend(self.warning(kind, &summary));
            }
        }
        if self.differs(Layout, &summary) {
            plan.layout = DataLayout::parse(summary.header.value(Layout))
                .ok()
                .map(|own| self.compared_with(own));
        }
        if !summary.assembly.is_empty() {
            plan.preamble
                .extend(self.assembly_mode(&summary).iter().map(|code| Line::Assembly(code)));
        }
        Ok(())
    }

    /// Remembers where the functions of a module are, if a data layout may yet come for them.
    pub(crate) fn add_early_functions(&mut self, plan: &Plan, late: &Late) {
        if is_known(self.value(Layout)) || late.last_streamed > 0 {
            return;
        }
        for (id, member) in plan.summary.members.iter_enumerated() {
            if member.is_function() && member.head.is_definition {
                let own = plan.summary.names.key(member.name);
                let name = plan.names.token(id).map_or(own, Key::of);
                self.early_functions.push((fingerprint(&name.bytes), plan.summary.location(id)));
            }
        }
    }

    fn change_late(&mut self, kind: HeaderKind, summary: &Summary, late: &mut Late) -> Resolved {
        let old = quoted(self.value(kind));
        let was_known = is_known(self.value(kind));
        self.take(kind, summary);
        if late.last_streamed > 0 {
            let noun = noun(kind);
            let new = quoted(self.value(kind));
            let message = if was_known {
                format!("the {noun} {new} must replace {old}, which has been written")
            } else {
                format!("the {noun} {new} comes after the output has begun with none")
            };
            let help = format!("{USE_A_DRAFT}, or put this module first");
            return Err(Finding::error("target", self.locations[kind as usize], message)
                .help(help)
                .into());
        }
        late.edits.header = Some(self.header.clone());
        if kind == Layout {
            self.late_layout = Some(summary.facts.number);
        }
        Ok(())
    }

    fn differs(&self, kind: HeaderKind, summary: &Summary) -> bool {
        let own = summary.header.value(kind);
        let output = self.value(kind);
        own != output
            && match kind {
                Layout => !before_upgrades(own).eq(before_upgrades(output)) || own.is_empty(),
                _ => is_known(own) && !are_compatible(own, output),
            }
    }

    fn warning(&self, kind: HeaderKind, summary: &Summary) -> Option<Finding<Location>> {
        let own = &summary.header.lines[kind as usize];
        let origin = self.locations[kind as usize];
        // Until some module names a layout, llvm-link takes each as it comes.
        let is_silent =
            origin.module > summary.facts.number || own.is_none() && summary.members.is_empty();
        if is_silent || is_libdevice(kind, summary) && self.value(Triple).starts_with(b"nvptx") {
            return None;
        }
        let noun = noun(kind);
        let output = quoted(self.value(kind));
        let (location, message) = match own.as_ref().filter(|(value, _)| !value.is_empty()) {
            Some((value, location)) => (
                *location,
                format!(
                    "the {noun} {} differs from the output's, which is {output}",
                    quoted(value)
                ),
            ),
            None => (
                summary.facts.start,
                format!("this module has no {noun}, and the output's is {output}"),
            ),
        };
        Some(
            Finding::warning("target", location, message)
                .note(origin, format!("the output's {noun} comes from here")),
        )
    }

    /// What must precede the assembly of a module, since on 32-bit Arm each module's is read in that
    /// module's own mode.
    fn assembly_mode(&mut self, summary: &Summary) -> &'static [&'static str] {
        let output = arm_mode(self.value(Triple));
        let own = arm_mode(summary.header.value(Triple));
        match own.filter(|_| std::mem::replace(&mut self.has_assembly, true) || own != output) {
            Some("thumb") => &[".text", ".balign 2", ".thumb"],
            Some(_) => &[".text", ".balign 4", ".arm"],
            None => &[],
        }
    }
}

/// The parts of a data layout, but for those that LLVM adds to an older one as it reads it.
fn before_upgrades(layout: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_added = |part: &[u8]| {
        matches!(part, b"i128:128" | b"p270:32:32" | b"p271:32:32" | b"p272:64:64" | b"Fn32")
    };
    layout.split(|&byte| byte == b'-').filter(move |part| !is_added(part))
}

/// CUDA's device library suits every NVPTX target, whatever its own header says.
fn is_libdevice(kind: HeaderKind, summary: &Summary) -> bool {
    let id = summary.header.module_id.as_deref().map(String::from_utf8_lossy).unwrap_or_default();
    let is_named =
        [summary.facts.name.as_str(), id.trim_end_matches(['\'', '"'])].into_iter().any(|path| {
            let file = path.rsplit(['/', '\\', '\'', '"']).next().unwrap_or_default();
            file.starts_with("libdevice") && file.contains(".10.")
        });
    let value = summary.header.value(kind);
    is_named
        && summary.header.value(Triple).starts_with(b"nvptx")
        && match kind {
            Layout => matches!(value, b"" | b"e-i64:64-v16:16-v32:32-n16:32:64"),
            _ => value.ends_with(b"-nvidia-gpulibs") || value.ends_with(b"-unknown-unknown"),
        }
}

fn arm_mode(triple: &[u8]) -> Option<&'static str> {
    ["arm", "thumb"]
        .into_iter()
        .find(|mode| triple.starts_with(mode.as_bytes()) && !triple.starts_with(b"arm64"))
}

/// The architecture of `triple` without any Arm mode, and its other parts without their versions.
fn essence(triple: &[u8]) -> Vec<&[u8]> {
    let mut parts = triple[arm_mode(triple).map_or(0, str::len)..].split(|&byte| byte == b'-');
    let architecture = parts.next().map(|name| if name == b"arm64" { b"aarch64" } else { name });
    let names =
        parts.map(|part| &part[..part.iter().position(u8::is_ascii_digit).unwrap_or(part.len())]);
    let names = names.map(|name| if name == b"macos" { b"macosx" } else { name });
    architecture
        .into_iter()
        .chain(names.filter(|name| !matches!(*name, b"" | b"unknown" | b"none")))
        .collect()
}

fn are_compatible(one: &[u8], other: &[u8]) -> bool {
    essence(one) == essence(other)
}

/// Whether `one` and `other` are triples of one Apple system, and `one` has the higher version.
fn is_later_apple_system(one: &[u8], other: &[u8]) -> bool {
    fn version(triple: &[u8]) -> Option<[u32; 3]> {
        let system = str::from_utf8(triple).ok()?.split_once("-apple-")?.1.split('-').next()?;
        let mut numbers = system.trim_start_matches(|c: char| !c.is_ascii_digit()).split('.');
        Some(std::array::from_fn(|_| {
            numbers.next().and_then(|number| number.parse().ok()).unwrap_or(0)
        }))
    }
    one != other
        && version(one).zip(version(other)).is_some_and(|(new, old)| new > old)
        && are_compatible(one, other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_and_arm_modes_do_not_part_triples() {
        assert!(are_compatible(b"thumbv7-none-eabi", b"armv7-unknown-none-eabi"));
        assert!(are_compatible(b"x86_64-pc-windows-msvc19.20.0", b"x86_64-pc-windows-msvc"));
        assert!(!are_compatible(b"x86_64-pc-linux-gnu", b"x86_64-unknown-linux-gnu"));
        assert!(is_later_apple_system(b"arm64-apple-macosx14.0.0", b"arm64-apple-macosx9.2"));
        assert!(!is_later_apple_system(b"arm64-apple-macosx14.0.0", b"arm64-apple-macosx14"));
        assert!(!is_later_apple_system(b"arm64-apple-ios17.0", b"arm64-apple-macosx14.0"));
    }
}
