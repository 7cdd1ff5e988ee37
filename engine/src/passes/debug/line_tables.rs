//! `--dwarf`: line tables that point into the IR's own text.

use std::env;
use std::path::PathBuf;

use irstream_grammar::full::{Body, EntityKind, Function, NodeKind};

use super::additions::{Additions, Flag, quoted};
use super::query::{dbg, debug_call, nodes_of};
use super::{skip, strip};
use crate::context::Context;
use crate::ir::{Module, WholeModule};
use crate::text::edit::Edits;
use crate::text::position::Position;
use crate::text::source::Source;

const PRODUCER: &str = "irstream";

pub(super) fn edits(module: &WholeModule, source: &Source, context: &mut Context) -> Edits {
    let mut additions = Additions::to(module);
    let is_skipped = skip::decide(module, source, &mut additions, context);
    let bare: Vec<_> = (module.definitions.iter().copied())
        .filter(|(function, _)| !is_skipped && dbg(function.symbol.attachments).is_none())
        .collect();
    context.stats.add("dwarf_functions", "functions given a line table", bare.len());
    if bare.is_empty() {
        return additions.finish();
    }

    additions.set_version();
    if targets_msvc(module) {
        // `CodeView` alone would turn DWARF off.
        additions.default_flag(Flag::CODE_VIEW);
        additions.default_flag(Flag::DWARF);
    }
    // Code that was inlined from elsewhere may hold scopes, which would clash with the new one.
    strip::clear_bodies(module, bare.iter().map(|&(_, body)| body), &mut additions.edits);

    let file = define_file(source, &mut additions);
    let unit = additions.unit(format_args!("!{file}"), PRODUCER);
    let mut table = Table { source, additions, file, unit };
    for (function, body) in bare {
        table.describe(function, body);
    }
    table.additions.finish()
}

/// Whether `module` has been through this pass, and has no debug info from anywhere else.
pub(super) fn is_sole_producer(module: &Module) -> bool {
    let mut units = nodes_of(module, NodeKind::CompileUnit).peekable();
    (units.peek().is_some() || skip::is_marked(module))
        && units.all(|(_, unit)| unit.get("producer").text() == Some(PRODUCER.as_bytes()))
}

struct Table<'a> {
    source: &'a Source,
    additions: Additions<'a>,
    file: u32,
    unit: u32,
}

impl Table<'_> {
    fn describe(&mut self, function: &Function, body: Body) {
        let scope = self.subprogram(function);
        self.additions.attach_subprogram(function, scope);
        for instruction in body.instructions().filter(|one| debug_call(one).is_none()) {
            let (line, column) = self.line_and_column(instruction.span.start());
            let id = self
                .additions
                .node(format_args!("!DILocation(line: {line}, column: {column}, scope: !{scope})"));
            self.additions.attach_location(instruction, format!("!{id}"));
        }
    }

    fn subprogram(&mut self, function: &Function) -> u32 {
        let Self { file, unit, .. } = *self;
        let symbol = function.symbol.name.name.bytes();
        // A leading `\01` only asks LLVM not to mangle the rest.
        let name = quoted(symbol.strip_prefix(b"\x01").unwrap_or(&symbol));
        let (line, _) = self.line_and_column(function.head.start());
        let signature = self.additions.untyped_signature();
        let local = if function.symbol.is_local() { " | DISPFlagLocalToUnit" } else { "" };
        self.additions.node(format_args!(
            "distinct !DISubprogram(name: {name}, scope: !{file}, file: !{file}, line: {line}, \
             type: !{signature}, scopeLine: {line}, spFlags: DISPFlagDefinition{local}, \
             unit: !{unit})"
        ))
    }

    /// What is too large for LLVM's fields becomes 0, which stands for unknown.
    fn line_and_column(&self, offset: usize) -> (u32, u16) {
        let Position { line, column } = self.source.position(offset);
        (line.try_into().unwrap_or(0), column.try_into().unwrap_or(0))
    }
}

/// A relative name gets the working directory, so that a debugger finds it from anywhere.
fn define_file(source: &Source, additions: &mut Additions) -> u32 {
    let path = source.path.clone().unwrap_or_else(|| name_in_pipe(source.name()));
    let directory = env::current_dir().ok().filter(|_| path.is_relative()).unwrap_or_default();
    additions.file(path.as_os_str().as_encoded_bytes(), directory.as_os_str().as_encoded_bytes())
}

/// A piped module goes by the name of what it was compiled from. A debugger would show lines of
/// that file for lines of the IR.
fn name_in_pipe(name: &str) -> PathBuf {
    match name {
        // LLVM throws away a unit whose file has no name.
        "" | "<stdin>" => "<stdin>".into(),
        _ if name.ends_with(".ll") => name.into(),
        _ => format!("{name}.ll").into(),
    }
}

fn targets_msvc(module: &Module) -> bool {
    let triple = module.entities.iter().rev().find_map(|entity| match entity.kind {
        EntityKind::Triple(triple) => Some(triple.bytes()),
        _ => None,
    });
    triple.is_some_and(|triple| is_msvc(&triple))
}

/// Windows with no environment, as in `x86_64-pc-win32`, means MSVC too.
fn is_msvc(triple: &[u8]) -> bool {
    let is_windows = |part: &[u8]| part.starts_with(b"windows") || part.starts_with(b"win32");
    let mut parts = triple.split(|&byte| byte == b'-');
    parts.any(is_windows) && parts.all(|part| part.starts_with(b"msvc") || part == b"coff")
}

#[cfg(test)]
mod tests {
    use super::is_msvc;

    #[test]
    fn msvc_triples() {
        for triple in ["x86_64-pc-windows-msvc19.33.0", "aarch64-windows-msvc", "i686-pc-win32"] {
            assert!(is_msvc(triple.as_bytes()), "{triple}");
        }
        for triple in ["x86_64-w64-windows-gnu", "x86_64-pc-windows-msvc-elf", "x86_64-linux", ""] {
            assert!(!is_msvc(triple.as_bytes()), "{triple}");
        }
    }
}
