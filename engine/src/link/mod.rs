//! The linker. Each module is indexed, resolved against the [`Program`] so far, and then patched
//! and emitted. What a later module could still beat is held, and written by [`finish`].

mod appending;
mod attributes;
mod canonical;
mod counts;
mod debug_form;
mod emit;
mod finish;
mod head;
mod header;
mod held;
mod in_place;
mod index;
mod metadata;
mod patch;
mod spot;
mod symbols;
mod table;
mod types;
mod weak_comdat;

use std::mem::take;

use bumpalo::Bump;
use foldhash::HashMap;

use self::emit::Emitter;
use self::in_place::{InPlace, Mode};
use self::index::Index;
use self::metadata::{DebugVersion, NodeIds, Reader};
use self::patch::Patcher;
use self::symbols::Resolver;
use self::types::Renames;
use crate::context::Context;
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::input::{Extent, Module, Tolerance};
use crate::options::{LocalNames, Options};
use crate::output::{Buffer, LateRenames, Writer};
use crate::passes;

/// All that is remembered of the modules so far.
struct Program {
    naming: LocalNames,
    header: header::Header,
    symbols: symbols::Symbols,
    comdats: symbols::Comdats,
    commons: HashMap<u32, symbols::Common>,
    signatures: symbols::Signatures,
    held: held::Held,
    arrays: appending::Arrays,
    types: types::Types,
    groups: attributes::Groups,
    lists: metadata::Lists,
    next_node: metadata::NextId,
    debug_form: debug_form::DebugForm,

    counts: counts::Counts,
    /// Working memory that all modules share.
    scratch: Vec<u32>,
    spare_buffer: Buffer,
}

pub(crate) struct Linker<'w> {
    program: Program,
    writer: Writer<'w>,
    /// Holds one module's index at a time.
    arena: Bump,
    in_place: InPlace,
    /// Whether every rule applies, as there are two modules or more.
    is_merging: bool,
}

impl<'w> Linker<'w> {
    pub(crate) fn new(writer: Writer<'w>, naming: LocalNames, options: &Options) -> Self {
        let (header, symbols, comdats, commons, signatures, arrays, types, groups) =
            Default::default();
        let (lists, next_node, debug_form, counts, scratch, spare_buffer) = Default::default();
        let held = held::Held::new(options.held_budget());
        let program = Program {
            naming,
            header,
            symbols,
            comdats,
            commons,
            signatures,
            held,
            arrays,
            types,
            groups,
            lists,
            next_node,
            debug_form,
            counts,
            scratch,
            spare_buffer,
        };
        Self {
            program,
            writer,
            arena: Bump::new(),
            in_place: InPlace::default(),
            is_merging: false,
        }
    }

    pub(crate) fn add(&mut self, module: &mut Module, context: &mut Context) -> Result<()> {
        let Some(flag) = self.try_to_add(module, true, context)? else { return Ok(()) };
        // Under another module's version, this debug info would pass for today's.
        let message = "the debug info of this module is dropped, as its version is not 3";
        context.report(Diagnostic::warning("debug-version", module.place(flag), message));
        let mut source = module.take_source()?;
        passes::strip_debug_info(&mut source, context)?;
        module.restore(source, Tolerance::None)?;
        self.try_to_add(module, false, context).map(drop)
    }

    /// Adds `module`, unless it `minds_debug_version` and returns the place of a foreign one.
    fn try_to_add(
        &mut self,
        module: &Module,
        minds_debug_version: bool,
        context: &mut Context,
    ) -> Result<Option<Extent>> {
        self.arena.reset();
        let (program, writer) = (&mut self.program, &mut self.writer);
        let is_metadata_only = context.options.metadata_only;
        let number = program.symbols.modules.add(module.name());
        let mut index =
            Index::build(module, number, is_metadata_only, &mut program.symbols, &self.arena)?;
        let mut next_node = program.next_node;
        let mut patcher = Patcher {
            nodes: NodeIds::assign(&index.nodes, number == 1, &mut next_node, module)?,
            program,
            module,
            scope: take(&mut index.scope),
            groups: index.attributes.iter().map(|&(id, _)| (id, id)).collect(),
            types: Renames::default(),
            is_metadata_only,
            copies: HashMap::default(),
            seen: Default::default(),
            decade: Default::default(),
        };
        // With nothing before it to join, a module stays as it is.
        let is_alone = if is_metadata_only {
            patcher.program.lists.is_empty() && patcher.nodes.are_unchanged()
        } else {
            number == 1
        };
        let is_copy = is_alone
            && module.is_last
            && !index.has_repeats
            && !metadata::has_repeated_flags(
                &index.lists,
                &mut Reader::new(&mut patcher, &mut index.nodes),
            )?;
        self.is_merging = !is_copy && !is_metadata_only;
        if minds_debug_version && self.is_merging {
            match metadata::debug_version(
                &index.lists,
                &mut Reader::new(&mut patcher, &mut index.nodes),
            )? {
                DebugVersion::Sound => {}
                DebugVersion::Missing(unit) => {
                    let message = "this module has no `Debug Info Version`, so llvm-link would drop its debug info";
                    let warning = Diagnostic::warning("debug-version", module.place(unit), message);
                    context.report(warning.help("`--repair-debug` adds the flag"));
                }
                DebugVersion::Foreign(flag) => {
                    patcher.scope.withdraw(&mut patcher.program.symbols);
                    return Ok(Some(flag));
                }
            }
        }
        patcher.program.next_node = next_node;
        patcher.program.counts.add_module(module, &index);
        writer.switch_to(number);
        if self.is_merging {
            merge(&mut patcher, index, writer, context)?;
        } else {
            if writer.is_held() {
                writer.release(&[]);
            }
            let mode = if is_copy { Mode::Copy } else { Mode::Renumber };
            self.in_place.write(&mut patcher, mode, &index.header, writer, context)?;
            if mode == Mode::Renumber {
                merge_lists(&mut patcher, &mut index, context)?;
            }
        }
        if let Some((id, extent)) = patcher.seen.undefined_group {
            let message =
                format!("`#{id}` is used, and its module does not define it, so it is empty");
            let warning =
                Diagnostic::warning("undefined-attributes", module.place(extent), message);
            context.report(warning.help("check whether the input is cut off"));
        }
        Ok(None)
    }

    /// Writes what can be written.
    pub(crate) fn flush(&mut self) -> Result<()> {
        self.writer.flush()
    }

    pub(crate) fn finish(&mut self, context: &mut Context) -> Result<LateRenames> {
        let (program, writer) = (&mut self.program, &mut self.writer);
        if writer.is_held() {
            program.header.release(writer);
        }
        if self.is_merging {
            program.write_held(writer, context)?;
        }
        self.in_place.finish(writer)?;
        if !program.lists.is_empty() {
            self.in_place.end_line(writer);
            program.lists.finish(&mut program.next_node, writer)?;
        }
        writer.flush()?;
        let names = program.symbols.rename_evicted(&program.comdats);
        program.counts.renamed_locals += names.values().map(HashMap::len).sum::<usize>();
        program.record(&mut context.stats);
        Ok(LateRenames { segments: writer.take_segments(), names })
    }

    /// Ends the output of a run that failed.
    pub(crate) fn abandon(&mut self) {
        self.writer.poison();
    }
}

/// Applies every rule to one of several modules.
fn merge<'a>(
    patcher: &mut Patcher<'_, 'a>,
    mut index: Index<'a>,
    writer: &mut Writer,
    context: &mut Context,
) -> Result<()> {
    let (program, module, number) = (&mut *patcher.program, patcher.module, patcher.scope.number);
    program.header.add(&index.header, module, number == 1, writer.is_held(), context);
    program.header.release_if_due(writer);
    writer.buffer.push(b"\n");
    patcher.types = program.types.add(take(&mut index.types), number, &mut writer.buffer);
    let groups = program.groups.add(&index.attributes, &patcher.types);
    patcher.groups = groups.ids;
    if index.has_module_assembly {
        writer.buffer.push(program.header.assembly_prefix(&index.header).as_bytes());
    }

    index.scope = take(&mut patcher.scope);
    Resolver { program, module, index: &mut index, types: &patcher.types, context }.run()?;
    patcher.scope = take(&mut index.scope);

    let dropped = patcher.program.debug_form.dropped;
    merge_lists(patcher, &mut index, context)?;
    patcher.seen.anchors.clear();
    let mut emitter = Emitter::new(patcher, &index, writer);
    emitter.walk(&groups.new_lines)?;
    emitter.revive_what_is_needed()?;
    emitter.finish();
    if patcher.program.debug_form.dropped > dropped {
        let message = "debug calls or records that the output's form cannot express were dropped";
        context.report(Diagnostic::warning("debug-form", module.start_place(), message));
    }
    patcher.program.header.release_if_due(writer);
    Ok(())
}

fn merge_lists(patcher: &mut Patcher, index: &mut Index, context: &mut Context) -> Result<()> {
    let mut lists = take(&mut patcher.program.lists);
    lists.add(&index.lists, &mut Reader::new(patcher, &mut index.nodes), context)?;
    patcher.program.lists = lists;
    Ok(())
}
