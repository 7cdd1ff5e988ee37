//! The order in which the rules are applied to one of several modules.

use std::mem::take;

use super::emit::Emitter;
use super::index::Index;
use super::metadata::Reader;
use super::patch::{Bulk, Patcher};
use super::symbols::Resolver;
use crate::output::Writer;
use crate::report::{Context, Diagnostic, Result};

pub(super) fn module<'a>(
    patcher: &mut Patcher<'_, 'a>,
    mut index: Index<'a>,
    writer: &mut Writer,
    context: &mut Context,
) -> Result<()> {
    let bulk = Bulk::start(patcher, index.end);
    let (program, module, number) = (&mut *patcher.program, &*patcher.module, patcher.scope.number);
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
    lists(patcher, &mut index, context)?;
    patcher.seen.anchors.clear();
    let mut emitter = Emitter::new(patcher, &index, writer);
    emitter.walk(&groups.new_lines, bulk)?;
    emitter.revive_what_is_needed()?;
    emitter.finish();
    if patcher.program.debug_form.dropped > dropped {
        let message = "debug calls or records that the output's form cannot express were dropped";
        context.report(Diagnostic::warning("debug-form", patcher.module.start_place(), message));
    }
    patcher.program.header.release_if_due(writer);
    Ok(())
}

/// Adds the module's named metadata to the output's.
pub(super) fn lists(patcher: &mut Patcher, index: &mut Index, context: &mut Context) -> Result<()> {
    let mut lists = take(&mut patcher.program.lists);
    lists.add(&index.lists, &mut Reader::new(patcher, &mut index.nodes), context)?;
    patcher.program.lists = lists;
    Ok(())
}
