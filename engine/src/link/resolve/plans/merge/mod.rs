//! The plan of a module that joins others.
//!
//! [`decide`] only reads what llvm-link would have so far, and finds what stays. [`commit`] then
//! enters that into the tables, and [`references`] records what the text that stays refers to.

mod commit;
mod decide;
mod references;

use std::sync::Arc;

use super::program::Program;
use crate::link::plan::{Edit, Fate, HeldNodes, Line, Plan, Style};
use crate::link::resolve::rules::relocation::Relocation;
use crate::link::resolve::settings::{Resolved, Settings, Warnings};
use crate::link::summary::Summary;

pub(crate) fn plan(
    summary: Arc<Summary>,
    program: &mut Program,
    settings: &Settings,
    warnings: &mut Warnings,
) -> Resolved<Plan> {
    let mut plan = Plan::new(summary.clone(), Style::Merged, Fate::Drop);
    program.target.add(&mut plan, &mut program.late, warnings)?;
    let types = program.types.add(&summary);
    program.previous.check_cut(&summary, &types.names)?;
    warnings.extend(super::in_place::undefined_group(&summary));
    let known_groups = program.groups.len();
    plan.groups = Some(program.groups.add(&summary, &types));

    let decision = decide::decide(&summary, &types.names, &mut plan.names, program, settings)?;
    plan.types = types.names;
    plan.debug_form = program.debug_form.add(&summary, &decision.live);
    let placed = commit::commit(&decision, &mut plan, program, settings)?;
    program.target.add_early_functions(&plan, &program.late);
    program.aliases.add(&plan, &decision.scope, &decision.live);

    let others = summary.assembly.iter().chain(summary.nodes.iter().map(|run| &run.item));
    others.for_each(|&item| plan.fates[item as usize] = Fate::Write);
    plan.nodes.held = if settings.prunes() { HeldNodes::All } else { HeldNodes::AssignIds };
    references::number_nodes(&decision, &placed, &types.ids, &mut plan, program)?;
    let written_types = references::record(&decision, &placed, &types.ids, &mut plan, program);

    let relocation = Relocation { plan: &plan, members: &placed.links, types: &types.ids };
    program.lists.add(&relocation, settings, warnings)?;
    for (id, symbol) in decision.scope.externals().filter(|&(id, _)| decision.live.is_defined(id)) {
        let Some(array) = summary.arrays.get(&id) else { continue };
        let is_linked = |key| decision.live.is_defined(key);
        let links = program.arrays.add(
            (id, array, symbol),
            is_linked,
            &relocation,
            &program.types,
            &program.symbols,
        )?;
        program.held.roots.extend(links.into_iter().map(|link| link.packed()));
        if decision.internalized.has(id) {
            program.arrays.internalize(symbol);
            program.symbols[symbol].internalize();
        }
    }

    let type_lines = if settings.prunes() {
        let awaited: Vec<u32> =
            types.defined.into_iter().filter(|&id| program.types.is_awaited(id)).collect();
        program.types.lines_for([awaited, written_types].concat(), false)
    } else {
        place_groups(known_groups, &mut plan, program);
        types.defined.into_iter().filter_map(|id| program.types.line(id, false)).collect()
    };
    // Many pruned modules write nothing, and each would leave a blank line.
    let gap = (!settings.prunes()).then_some(Line::Blank);
    plan.preamble.splice(..0, gap.into_iter().chain(type_lines));
    Ok(plan)
}

/// The groups that no earlier module had take the place of the module's first.
fn place_groups(known: u32, plan: &mut Plan, program: &mut Program) {
    let summary = &plan.summary;
    let first =
        summary.groups.first().map(|group| group.item).filter(|_| known < program.groups.len());
    if let Some(item) = first {
        let lines = (known..program.groups.len()).map(|id| program.groups.line(id));
        plan.edits.insert(item, Edit::Replace([Line::Blank].into_iter().chain(lines).collect()));
        plan.fates[item as usize] = Fate::Write;
    }
    if let Some(last) = plan.fates.iter().rposition(|&fate| fate == Fate::Write) {
        program.ends_in_ids =
            summary.owners[last].is_none() && summary.assembly.last() != Some(&(last as u32));
    }
}
