//! Replaces struct objects by one object per field. `docs/structs.md` is its manual.
//!
//! It has three phases, and each reads only the earlier ones. [`trace`] writes every pointer as a
//! root plus an offset. [`plan`] places those offsets in the [`shape`]s of objects, and keeps any
//! object that it cannot account for. [`rewrite`] turns the plan into edits, and cannot fail.

mod limits;
mod plan;
mod program;
mod reason;
mod rewrite;
mod shape;
mod trace;
mod unused_types;

use irstream_grammar::full::Bump;

use self::plan::Plan;
use self::program::Program;
use self::shape::Catalog;
use self::trace::{Graph, Storage};
use crate::context::Context;
use crate::ir::WholeModule;
use crate::report::{Diagnostic, Finding, KeptObject, Stats};
use crate::text::edit::Edits;
use crate::text::source::Source;

pub(super) fn split(source: &mut Source, context: &mut Context) -> Result<(), Box<Diagnostic>> {
    let edits = edits(source, &mut context.stats).map_err(|finding| source.diagnose(*finding))?;
    if !edits.is_empty() {
        let used_before = unused_types::in_use(source.text());
        source.apply(edits);
        source.apply(unused_types::removal(source.text(), &used_before));
    }
    Ok(())
}

fn edits(source: &Source, stats: &mut Stats) -> Result<Edits, Box<Finding>> {
    let arena = Bump::new();
    let module = WholeModule::parse(source.text(), &arena).map_err(Finding::from)?;
    let program = Program::new(&module)?;
    let mut catalog = Catalog::new(&module, &arena);
    let graph = trace::trace(&program, &mut catalog, &arena);
    let plan = plan::plan(&program, &graph, &mut catalog);
    count(&graph, &plan, stats);
    stats.kept_objects.extend(plan.kept.iter().map(|(label, obstacle)| KeptObject {
        name: label.to_string(),
        function: label.function.map(|id| program.definitions[id].0.symbol.name.name.to_string()),
        reason: obstacle.reason.to_string(),
        place: source.place(obstacle.span),
    }));
    Ok(rewrite::edits(&program, &graph, &plan))
}

fn count(graph: &Graph, plan: &Plan, stats: &mut Stats) {
    let declared = graph.objects().filter(|(_, one)| !matches!(one.storage, Storage::ByValue(_)));
    let split: Vec<_> =
        declared.map(|(root, _)| root).filter(|&root| plan.is_split(root)).collect();
    let fields = split.iter().map(|&root| plan.leaves[root].len()).sum();
    let is_changed = |roots: &&Vec<_>| roots.iter().flatten().any(|&root| plan.is_split(root));
    let functions = graph.parameters.iter().filter(is_changed).count();
    stats.add("structs_split", "struct objects split", split.len());
    stats.add("struct_fields", "objects made of their fields", fields);
    stats.add("struct_functions", "functions that now take pointers to fields", functions);
    stats.add("structs_kept", "struct objects kept", plan.kept.len());
}
