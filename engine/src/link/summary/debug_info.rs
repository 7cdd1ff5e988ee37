//! Mends or strips the debug info of a module that is about to be merged with others.

use super::Summary;
use super::model::{List, Location};
use crate::context::Context;
use crate::input::{Module, Tolerance};
use crate::ir::rule::without_given_advice;
use crate::passes;
use crate::pool::Pool;
use crate::report::{Diagnostic, Result};
use crate::text::source::Source;

/// LLVM drops all debug info of a module if any is invalid, and after merging that is everyone's.
/// Returns `true` if the text was replaced.
pub(super) fn mend(module: &mut Module, summary: &Summary, context: &mut Context) -> Result<bool> {
    let is_fragment = context.options.metadata_only;
    if is_fragment || !summary.facts.has_debug_info {
        return Ok(false);
    }
    let warning = |location: Location, message: &str| {
        Diagnostic::warning("debug-version", module.place_at(location.position()), message)
    };
    let mut units = summary.lists.iter().filter(|list| list.name == List::COMPILE_UNITS);
    match (summary.flag("Debug Info Version"), units.find_map(|list| list.operands.first())) {
        // Under another module's version, this debug info would pass for today's.
        (Some(flag), _) if flag.value.integer.is_none_or(|(_, version)| version != 3) => {
            let message = "the debug info of this module is dropped, as its version is not 3";
            context.report(warning(flag.location, message));
            let mut source = module.take_source()?;
            passes::strip_debug_info(&mut source, context)?;
            return restore(module, source, true, context);
        }
        (None, Some(unit)) => {
            let message =
                "this module has debug info and no `Debug Info Version`, so LLVM may drop it";
            context.report(warning(unit.location, message).help("`--repair-debug` adds the flag"));
        }
        _ => {}
    }
    if summary.facts.has_verified_debug_info {
        return Ok(false);
    }
    let text = module.source_text(&Pool::new(1))?;
    let linkable = passes::make_linkable(&text);
    let is_stripped = linkable.finding.is_some();
    if !is_stripped && linkable.edits.is_empty() {
        return Ok(false);
    }
    let mut source = module.take_source_with(|_| Ok(text))?;
    if let Some(warning) = linkable.finding {
        context.report(source.diagnose(without_given_advice(warning, context.options)));
    }
    source.apply(linkable.edits);
    restore(module, source, is_stripped, context)
}

fn restore(
    module: &mut Module,
    mut source: Source,
    is_stripped: bool,
    context: &mut Context,
) -> Result<bool> {
    // The pass has run already, and passed over the functions that had debug info then.
    if is_stripped && context.options.dwarf {
        passes::add_line_tables(&mut source, context)?;
    }
    module.restore(source, Tolerance::None).map(|()| true)
}
