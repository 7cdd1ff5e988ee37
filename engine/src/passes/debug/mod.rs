//! Debug info: strip it, mend it, add it.

mod additions;
pub(super) mod erase;
mod graph;
mod line_tables;
mod module;
mod repair;
mod skip;
mod strip;

use irstream_grammar::full::Bump;

use self::module::Module;
use crate::context::Context;
use crate::diagnostic::Diagnostic;
use crate::edit::Edits;
use crate::finding::Finding;
use crate::source::Source;

type Outcome = Result<(), Box<Diagnostic>>;

pub(super) fn strip(source: &mut Source, context: &mut Context) -> Outcome {
    rewrite(source, |module, _| {
        // Stripping what an earlier run added, only to add it again, would move every line to
        // that run's output: the same options must change nothing the second time.
        if context.options.dwarf && line_tables::are_all_debug_info_of(module) {
            return Edits::default();
        }
        strip::edits(module, &mut context.stats)
    })
}

pub(super) fn repair(source: &mut Source, context: &mut Context) -> Outcome {
    rewrite(source, |module, _| repair::edits(module, &mut context.stats))?;
    for finding in repair::remaining_faults(source.text()) {
        context.report(source.diagnose(finding));
    }
    Ok(())
}

pub(super) fn add_line_tables(source: &mut Source, context: &mut Context) -> Outcome {
    rewrite(source, |module, source| line_tables::edits(module, source, context))
}

/// Parses `source`, and makes the edits that `pass` asks for.
fn rewrite(source: &mut Source, pass: impl FnOnce(&Module, &Source) -> Edits) -> Outcome {
    let edits = {
        let arena = Bump::new();
        let module = Module::parse(source.text(), &arena).map_err(|error| {
            source.diagnose(Finding::error("syntax", error.span, error.problem.to_string()))
        })?;
        pass(&module, source)
    };
    source.apply(edits);
    Ok(())
}
