//! `--dwarf-skip`: which modules get no line tables.

use glob::{MatchOptions, Pattern};
use irstream_grammar::full::EntityKind;
use irstream_grammar::outline;

use super::additions::{Additions, quoted};
use super::query::string;
use crate::context::Context;
use crate::ir::Module;
use crate::ir::metadata::{Item, Node};
use crate::text::source::Source;

/// Named metadata with the patterns of the run that a module has been through. Linking loses the
/// names of the parts, so without it a second run would give a skipped part line tables after all.
pub(super) const MARK: &str = "irstream.dwarf.skip";

/// Whether to leave `module` out. One that is left out stays byte for byte as it is, so the
/// [`MARK`] goes on the others.
pub(super) fn decide(
    module: &Module,
    source: &Source,
    additions: &mut Additions,
    context: &mut Context,
) -> bool {
    let patterns = &context.options.dwarf_skip;
    if patterns.is_empty() {
        return false;
    }
    let names = names(module, source);
    let is_skipped = patterns.iter().any(|pattern| {
        is_marked_with(module, pattern)
            || Pattern::new(pattern).is_ok_and(|glob| names.iter().any(|name| matches(&glob, name)))
    });

    context.stats.add("dwarf_modules_matched_against", "modules tested against --dwarf-skip", 1);
    context.stats.add(
        "dwarf_modules_skipped",
        "modules left without line tables",
        is_skipped.into(),
    );
    if !is_skipped {
        for pattern in patterns {
            let id = additions.node(format_args!("!{{!{}}}", quoted(pattern.as_bytes())));
            additions.list(MARK, id);
        }
    }
    is_skipped
}

pub(super) fn is_marked(module: &Module) -> bool {
    module.metadata.listed(MARK).next().is_some()
}

fn is_marked_with(module: &Module, pattern: &str) -> bool {
    let nodes = module.metadata.listed(MARK).filter_map(Item::node);
    let mut marks = nodes.flat_map(Node::operands).filter_map(string);
    marks.any(|mark| *mark == *pattern.as_bytes())
}

/// All that a user may call `module`: its file, its `ModuleID` and its `source_filename`.
fn names(module: &Module, source: &Source) -> Vec<String> {
    let lossy = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let mut names = vec![source.name().to_owned()];
    names.extend(module_id(module.text).map(lossy));
    names.extend(module.entities.iter().filter_map(|entity| match entity.kind {
        EntityKind::SourceFilename(name) => Some(lossy(&name.bytes())),
        _ => None,
    }));
    names
}

fn module_id(text: &[u8]) -> Option<&[u8]> {
    match outline::entity(text, 0).ok()?.kind {
        outline::EntityKind::ModuleId(name) => Some(&text[name]),
        _ => None,
    }
}

/// Whether `glob` matches all of `path`, or its last components. In those a `*` stops at a
/// separator, so that `lib*` does not take `/usr/lib/main.ll`.
fn matches(glob: &Pattern, path: &str) -> bool {
    let by_component = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let mut tails = path.match_indices(['/', '\\']).map(|(at, _)| &path[at + 1..]);
    glob.matches(path) || tails.any(|tail| glob.matches_with(tail, by_component))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_a_path_or_its_last_components() {
        let matches = |glob, path| matches(&Pattern::new(glob).unwrap(), path);
        assert!(matches("lib*.ll", "build/libm.ll"));
        assert!(matches("std/*", "./std/io.ll"));
        assert!(matches("std/*", "std/io/file.ll"));
        assert!(matches("*/vendor/*", "/src/vendor/zlib/crc.ll"));
        assert!(!matches("lib*", "/usr/lib/main.ll"));
        assert!(!matches("m.ll", "libm.ll"));
    }
}
