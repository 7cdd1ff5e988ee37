//! Debug info: strip it, mend it, add it.

mod additions;
mod line_tables;
mod linkable;
mod producer;
mod query;
mod repair;
mod skip;
mod strip;

use irstream_grammar::full::Bump;
use memchr::memmem;

pub(crate) use self::linkable::make_linkable;
pub(crate) use self::producer::is_trusted_producer;
use crate::context::Context;
use crate::ir::WholeModule;
use crate::report::{Diagnostic, Finding, Severity};
use crate::text::edit::Edits;
use crate::text::source::Source;
use crate::verify;

type Outcome = Result<(), Box<Diagnostic>>;

pub(crate) fn strip(source: &mut Source, context: &mut Context) -> Outcome {
    rewrite(source, |module, _| {
        // Stripping what an earlier run added, only to add it again, would move every line to
        // that run's output: the same options must change nothing the second time.
        if context.options.dwarf && line_tables::is_sole_producer(module) {
            return Edits::default();
        }
        strip::edits(module, &mut context.stats)
    })
}

pub(super) fn repair(source: &mut Source, context: &mut Context) -> Outcome {
    rewrite(source, |module, _| repair::edits(module, &mut context.stats))?;
    // Line tables replace the debug info of some functions, and with it their faults.
    if !context.options.dwarf && may_have_debug_info(source.text()) {
        report_faults(source, context);
    }
    Ok(())
}

pub(crate) fn add_line_tables(source: &mut Source, context: &mut Context) -> Outcome {
    let may_have_faults = may_have_debug_info(source.text());
    rewrite(source, |module, source| line_tables::edits(module, source, context))?;
    if may_have_faults {
        report_faults(source, context);
    }
    Ok(())
}

fn may_have_debug_info(text: &[u8]) -> bool {
    ["!DI", "dbg"].iter().any(|word| memmem::find(text, word.as_bytes()).is_some())
}

/// Warns of what is still wrong with the debug info, unless verification is about to say it.
fn report_faults(source: &Source, context: &mut Context) {
    if context.options.verify {
        return;
    }
    let arena = Bump::new();
    let Ok(module) = WholeModule::parse(source.text(), &arena) else { return };
    let help = if context.options.strip_debug {
        "this cannot be mended safely"
    } else {
        "this cannot be mended safely: fix it, or use `--strip-debug`"
    };
    for fault in verify::check_debug_info(&module) {
        let warning = Finding { severity: Severity::Warning, ..fault }.help(help);
        context.report(source.diagnose(warning));
    }
}

/// Parses `source`, and makes the edits that `pass` asks for.
fn rewrite(source: &mut Source, pass: impl FnOnce(&WholeModule, &Source) -> Edits) -> Outcome {
    let edits = {
        let arena = Bump::new();
        let module = WholeModule::parse(source.text(), &arena)
            .map_err(|error| source.diagnose(error.into()))?;
        pass(&module, source)
    };
    source.apply(edits);
    Ok(())
}
