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
mod merge;
mod metadata;
mod patch;
mod program;
mod roster;
mod spot;
mod symbols;
mod table;
mod types;
mod weak_comdat;

use bumpalo::Bump;
use foldhash::HashMap;

use self::in_place::{InPlace, Mode};
use self::index::Index;
use self::metadata::{DebugVersion, Reader};
use self::patch::Patcher;
use self::program::Program;
use self::roster::Roster;
use crate::chores::{Chores, Helper};
use crate::input::{Extent, Module, Tolerance};
use crate::options::{LocalNames, Options};
use crate::output::{LateRenames, Writer};
use crate::passes;
use crate::report::{Context, Diagnostic, Result};

pub(crate) struct Linker<'w> {
    program: Program,
    writer: Writer<'w>,
    chores: Chores,
    /// Holds one module's index at a time.
    arena: Bump,
    /// That of the module that is arriving.
    roster: Option<Roster>,
    in_place: InPlace,
    /// Whether every rule applies, as there are two modules or more.
    is_merging: bool,
}

impl<'w> Linker<'w> {
    pub(crate) fn new(writer: Writer<'w>, naming: LocalNames, options: &Options) -> Self {
        let mut program = Program::new(naming, options.held_budget());
        program.symbols.table.reserve(1 << 14);
        Self {
            program,
            writer,
            chores: Chores::new(),
            arena: Bump::new(),
            roster: None,
            in_place: InPlace::default(),
            is_merging: false,
        }
    }

    /// What lets another thread take on some of its work.
    pub(crate) fn helper(&self) -> Helper {
        self.chores.helper()
    }

    /// Starts on the module that is arriving. Its entities before `end` are sure to be its own.
    pub(crate) fn preview(&mut self, module: &Module, end: u64, options: &Options) {
        let roster = self.roster.get_or_insert_with(|| Roster::new(module, &mut self.program));
        if !options.metadata_only {
            roster.enter(module, end, &mut self.program, &self.chores);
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
        module: &mut Module,
        minds_debug_version: bool,
        context: &mut Context,
    ) -> Result<Option<Extent>> {
        self.preview(module, u64::MAX, context.options);
        self.arena.reset();
        let (program, writer) = (&mut self.program, &mut self.writer);
        let is_metadata_only = context.options.metadata_only;
        let roster = self.roster.take().expect("it was just made").close(&program.symbols)?;
        let number = roster.scope.number;
        let mut index = Index::build(module, roster, is_metadata_only, &self.chores, &self.arena)?;
        let next_node = program.next_node;
        let mut patcher =
            Patcher::new(program, module, &self.chores, &mut index, is_metadata_only)?;
        let mode = in_place_mode(&mut patcher, &mut index)?;
        if mode.is_none()
            && minds_debug_version
            && let Some(flag) = foreign_debug_version(&mut patcher, &mut index, context)?
        {
            patcher.scope.withdraw(&mut patcher.program.symbols);
            index.comdats.iter().for_each(|group| patcher.program.comdats[group.id].group = (0, 0));
            patcher.program.next_node = next_node;
            return Ok(Some(flag));
        }
        self.is_merging = mode.is_none();
        patcher.program.counts.add_module(patcher.module, &index);
        writer.switch_to(number);
        match mode {
            None => merge::module(&mut patcher, index, writer, context)?,
            Some(mode) => {
                self.in_place.write(&mut patcher, mode, &index.header, writer, context)?;
                if mode == Mode::Renumber {
                    merge::lists(&mut patcher, &mut index, context)?;
                }
            }
        }
        if let Some(warning) = patcher.undefined_group_warning() {
            context.report(warning);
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
        let names = program.symbols.rename_evicted();
        program.counts.renamed_locals += names.values().map(HashMap::len).sum::<usize>();
        program.record(&mut context.stats);
        Ok(LateRenames { segments: writer.take_segments(), names })
    }

    /// Ends the output of a run that failed.
    pub(crate) fn abandon(&mut self) {
        self.writer.poison();
    }
}

/// How the module's text is left in place, or `None` if every rule must be applied to it.
fn in_place_mode(patcher: &mut Patcher, index: &mut Index) -> Result<Option<Mode>> {
    let has_nothing_to_join = match patcher.is_metadata_only {
        true => patcher.program.lists.is_empty() && patcher.renumbering.nodes.are_unchanged(),
        false => patcher.scope.number == 1,
    };
    let is_copy = has_nothing_to_join
        && patcher.module.is_last
        && !index.has_repeats
        && !metadata::has_repeated_flags(
            &index.lists,
            &mut Reader::new(patcher, &mut index.nodes),
        )?;
    Ok(if is_copy { Some(Mode::Copy) } else { patcher.is_metadata_only.then_some(Mode::Renumber) })
}

fn foreign_debug_version(
    patcher: &mut Patcher,
    index: &mut Index,
    context: &mut Context,
) -> Result<Option<Extent>> {
    match metadata::debug_version(&index.lists, &mut Reader::new(patcher, &mut index.nodes))? {
        DebugVersion::Sound => Ok(None),
        DebugVersion::Foreign(flag) => Ok(Some(flag)),
        DebugVersion::Missing(unit) => {
            let message =
                "this module has debug info and no `Debug Info Version`, so LLVM may drop it";
            let warning = Diagnostic::warning("debug-version", patcher.module.place(unit), message);
            context.report(warning.help("`--repair-debug` adds the flag"));
            Ok(None)
        }
    }
}
