//! The header of the output, and what the target decides.

use irstream_grammar::name;
use irstream_grammar::outline::HeaderKind;

use super::index::Excerpt;
use crate::input::Module;
use crate::ir::data_layout::DataLayout;
use crate::output::Writer;
use crate::report::{Context, Diagnostic, Place, quoted};

/// How much output waits for a later module to name the triple or the data layout.
const MOST_HELD_BYTES: usize = 4 << 20;

const KINDS: [(HeaderKind, &str, &str); 3] = [
    (HeaderKind::SourceFilename, "source_filename", "source file"),
    (HeaderKind::DataLayout, "target datalayout", "data layout"),
    (HeaderKind::Triple, "target triple", "target triple"),
];

/// One module's header.
#[derive(Debug, Default)]
pub(super) struct Lines<'a> {
    pub(super) module_id: Option<&'a [u8]>,
    /// The string of each [`HeaderKind`].
    pub(super) values: [Option<Excerpt<'a>>; 3],
}

impl Lines<'_> {
    pub(super) fn value(&self, kind: HeaderKind) -> Option<Vec<u8>> {
        self.values[kind as usize]
            .map(|(string, _)| name::unescape(&string[1..string.len() - 1]).into())
    }
}

#[derive(Debug, Default)]
pub(super) struct Header {
    module_id: Option<Vec<u8>>,
    values: [Option<(Vec<u8>, Place)>; 3],
    has_assembly: bool,
}

impl Header {
    pub(super) fn add(
        &mut self,
        lines: &Lines,
        module: &Module,
        is_first: bool,
        is_open: bool,
        context: &mut Context,
    ) {
        if is_first {
            self.module_id = lines.module_id.map(<[u8]>::to_vec);
        }
        for (kind, _, noun) in &KINDS[usize::from(!is_first)..] {
            let (Some(new), Some((_, extent))) = (lines.value(*kind), lines.values[*kind as usize])
            else {
                continue;
            };
            let old = self.value(*kind);
            let is_first_line = self.values[*kind as usize].is_none();
            if is_open
                && (is_first_line
                    || (old.is_empty() && !new.is_empty())
                    || is_later_apple_system(&new, old))
            {
                self.values[*kind as usize] = Some((new, module.place(extent)));
            } else if !are_compatible(&new, old) {
                let old = if is_first_line { "none".into() } else { quoted(old) };
                let message = format!(
                    "the {noun} {} differs from the output's, which is {old}",
                    quoted(&new)
                );
                let warning = Diagnostic::warning("target", module.place(extent), message);
                context.report(match &self.values[*kind as usize] {
                    Some((_, place)) => warning.note(place.clone(), "that comes from here"),
                    None => warning.help("put a module that names the target first"),
                });
            }
        }
    }

    /// Lets the output flow, once the header is complete or has been waited for long enough.
    #[inline]
    pub(super) fn release_if_due(&self, writer: &mut Writer) {
        if writer.is_held()
            && (self.values[1..].iter().all(Option::is_some)
                || writer.buffer.len() > MOST_HELD_BYTES)
        {
            self.release(writer);
        }
    }

    pub(super) fn release(&self, writer: &mut Writer) {
        let mut text =
            self.module_id.iter().flat_map(|line| [line, &b"\n"[..]].concat()).collect::<Vec<_>>();
        for (kind, keyword, _) in KINDS {
            if let Some((value, _)) = &self.values[kind as usize] {
                text.extend_from_slice(format!("{keyword} = ").as_bytes());
                name::write_string(&mut text, value);
                text.push(b'\n');
            }
        }
        writer.release(&text);
    }

    pub(super) fn value(&self, kind: HeaderKind) -> &[u8] {
        self.values[kind as usize].as_ref().map_or(&[], |(value, _)| value)
    }

    pub(super) fn triple(&self) -> Option<&(Vec<u8>, Place)> {
        self.values[HeaderKind::Triple as usize].as_ref()
    }

    pub(super) fn data_layout(&self) -> DataLayout {
        DataLayout::parse(self.value(HeaderKind::DataLayout)).unwrap_or_default()
    }

    /// The lines that must precede the assembly of a module with these `lines`, since on 32-bit
    /// ARM each module's is read in that module's own mode.
    pub(super) fn assembly_prefix(&mut self, lines: &Lines) -> &'static str {
        let output = arm_mode(self.value(HeaderKind::Triple));
        let own = lines.value(HeaderKind::Triple).and_then(|triple| arm_mode(&triple));
        match own.filter(|_| std::mem::replace(&mut self.has_assembly, true) || own != output) {
            Some("thumb") => {
                "module asm \".text\"\nmodule asm \".balign 2\"\nmodule asm \".thumb\"\n"
            }
            Some(_) => "module asm \".text\"\nmodule asm \".balign 4\"\nmodule asm \".arm\"\n",
            None => "",
        }
    }
}

fn arm_mode(triple: &[u8]) -> Option<&'static str> {
    ["arm", "thumb"]
        .into_iter()
        .find(|mode| triple.starts_with(mode.as_bytes()) && !triple.starts_with(b"arm64"))
}

fn are_compatible(new: &[u8], old: &[u8]) -> bool {
    let modes = arm_mode(new).zip(arm_mode(old));
    new == old
        || modes.is_some_and(|(one, other)| new[one.len()..] == old[other.len()..])
        || is_later_apple_system(old, new)
}

/// Whether `one` and `other` are triples of one Apple system, and `one` has the higher version.
fn is_later_apple_system(one: &[u8], other: &[u8]) -> bool {
    fn split(triple: &[u8]) -> Option<(String, Vec<u32>)> {
        let (architecture, system) = str::from_utf8(triple).ok()?.split_once("-apple-")?;
        let (system, environment) = system.split_once('-').unwrap_or((system, ""));
        let (name, version) =
            system.split_at(system.find(|c: char| c.is_ascii_digit()).unwrap_or(system.len()));
        let version = version.split('.').filter_map(|part| part.parse().ok()).collect();
        Some((format!("{architecture} {name} {environment}"), version))
    }
    split(one).zip(split(other)).is_some_and(|(one, other)| one.0 == other.0 && one.1 > other.1)
}
