//! Rewrites of one whole module, made before it is linked. Each is a set of span edits.

mod debug;
mod erase;
mod structs;
mod summary;

pub(crate) use debug::strip as strip_debug_info;
pub(crate) use debug::{add_line_tables, is_trusted_producer, make_linkable};

use crate::context::Context;
use crate::options::Options;
use crate::report::{Diagnostic, Result};
use crate::text::source::Source;
use crate::verify;

struct Pass {
    is_wanted: fn(&Options) -> bool,
    run: fn(&mut Source, &mut Context) -> Result<(), Box<Diagnostic>>,
    /// What a failed verification calls the moment after it.
    stage: &'static str,
    /// Whether it can turn faulty debug info into sound, which is then not verified before it.
    cures_debug_info: bool,
}

/// In the order in which they run.
const PASSES: [Pass; 4] = [
    Pass {
        is_wanted: |o| o.strip_debug,
        run: debug::strip,
        stage: "after stripping debug info",
        cures_debug_info: true,
    },
    Pass {
        is_wanted: |o| o.split_structs,
        run: structs::split,
        stage: "after splitting structs",
        cures_debug_info: false,
    },
    Pass {
        is_wanted: |o| o.repair_debug || o.dwarf,
        run: debug::repair,
        stage: "after repairing debug info",
        cures_debug_info: true,
    },
    Pass {
        is_wanted: |o| o.dwarf,
        run: debug::add_line_tables,
        stage: "after adding line tables",
        cures_debug_info: true,
    },
];

pub(crate) fn run(source: &mut Source, context: &mut Context) -> Result<verify::Verified> {
    let passes: Vec<_> = PASSES.iter().filter(|pass| (pass.is_wanted)(context.options)).collect();
    let cures_from = |next: usize| passes[next..].iter().any(|pass| pass.cures_debug_info);
    let mut gate = verify::Gate::default();
    gate.spares_debug_info = cures_from(0);
    gate.pass(source, "after parsing", context)?;
    for (index, pass) in passes.iter().enumerate() {
        (pass.run)(source, context)?;
        if source.is_edited() {
            source.apply(summary::dropped(source.text()));
        }
        gate.spares_debug_info = cures_from(index + 1);
        gate.pass(source, pass.stage, context)?;
    }
    Ok(gate.finish())
}
