//! The plan of a module that joins others.
//!
//! [`bind`] gives its members their symbols and judges its comdats. [`decide`] only reads what
//! llvm-link would have so far, and finds what stays. [`commit`] then enters that into the tables,
//! and [`references`] records what the text that stays refers to.

mod bind;
mod commit;
mod decide;
mod references;

use std::sync::Arc;

use super::program::Program;
use super::unit;
use crate::link::plan::{Edit, Fate, HeldNodes, Line, Plan, Style};
use crate::link::resolve::rules::archive::{self, Rehearsal, Shares};
use crate::link::resolve::rules::nodes::too_many;
use crate::link::resolve::rules::prevailing::Mode;
use crate::link::resolve::rules::relocation::Relocation;
use crate::link::resolve::settings::{Resolved, Settings, Warnings};
use crate::link::resolve::tables::held::Global;
use crate::link::resolve::tables::numbers::Numbers;
use crate::link::resolve::tables::symbols::Presence;
use crate::link::summary::{Graph, MemberId, Summary};
use crate::reference::Reference;

/// What is known of a module before its turn.
pub(crate) struct Incoming<'a> {
    pub(crate) summary: Arc<Summary>,
    pub(crate) graph: Option<&'a Graph>,
    pub(crate) shares: Option<&'a Shares>,
}

pub(crate) fn plan(
    Incoming { summary, graph, shares }: Incoming,
    program: &mut Program,
    settings: &Settings,
    warnings: &mut Warnings,
) -> Resolved<(Plan, Numbers)> {
    let facts = &summary.facts;
    let is_alone = settings.is_alone(&summary);
    check_room(&summary, program)?;
    if settings.options.internalize {
        unit::enter(facts, program);
    }
    let mut plan = Plan::new(summary.clone(), Style::Merged, Fate::Drop);
    program.target.add(&mut plan, &mut program.late, warnings)?;
    let types = program.types.add(&summary);
    program.previous.check_cut(&summary, &types.names)?;
    warnings.extend(super::in_place::undefined_group(&summary));
    let known_groups = program.groups.len();
    plan.groups = Some(if is_alone {
        program.groups.add_unmerged(&summary, &types)
    } else {
        program.groups.add(&summary, &types)
    });
    plan.types = types.names;

    let mode = Mode { shares, ..mode(&summary, settings) };
    let bound = bind::bind(&mut plan, mode, program)?;
    let decision = decide::decide(&summary, graph, bound, mode, program, settings)?;
    if !is_alone {
        plan.debug_form = program.debug_form.add(&summary, &decision.live);
    }
    let placed = commit::commit(&decision, types.ids, &mut plan, program, settings)?;
    program.target.add_early_functions(&plan, &program.late);
    program.locations.add(&mut plan, &decision.scope, &program.symbols);
    program.aliases.add(&plan, &decision.scope, &decision.live);

    let others = summary.assembly.iter().chain(summary.nodes.iter().map(|run| &run.item));
    others.for_each(|&item| plan.fates[item as usize] = Fate::Write);
    plan.nodes.held = if settings.prunes() { HeldNodes::All } else { HeldNodes::AssignIds };
    references::number_nodes(&decision, graph, &placed.numbers, &mut plan, program, settings)?;
    let written_types = references::record(&decision, graph, &placed, &mut plan, program, settings);

    let relocation = Relocation { plan: &plan, spelling: &plan, numbers: &placed.numbers };
    program.lists.add((&relocation, &program.nodes), is_alone, settings, warnings)?;
    let mut arrays: Vec<_> =
        summary.arrays.iter().filter(|(id, _)| decision.live.is_defined(**id)).collect();
    arrays.sort_unstable_by_key(|&(id, _)| id);
    for (&id, array) in arrays {
        let Some(symbol) = decision.scope[id].symbol else { continue };
        let is_linked = |key: MemberId| match shares.filter(|_| !summary.members[key].is_local()) {
            Some(shares) => shares[key].runs_constructors,
            None => decision.live.is_defined(key),
        };
        let types = &program.types;
        let symbols = &program.symbols;
        program.arrays.add((id, array, symbol), is_linked, &relocation, types, symbols)?;
        program.open_unit.iter_mut().for_each(|unit| unit.arrays.push(symbol));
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
    Ok((plan, placed.numbers))
}

fn mode<'a>(summary: &Summary, settings: &Settings) -> Mode<'a> {
    let is_only_needed = settings.options.only_needed && !summary.facts.is_in_first_unit;
    Mode { is_only_needed, is_overriding: summary.facts.is_overriding, shares: None }
}

/// Links the `members` of an archive with each other, to find what `program` takes of each.
pub(crate) fn shares(
    members: &[(Arc<Summary>, Option<&Graph>)],
    program: &Program,
    settings: &Settings,
) -> Resolved<Vec<Shares>> {
    let Some((first, _)) = members.first() else { return Ok(Vec::new()) };
    let plain = Settings::of_plain_link();
    let mut own = Program::default();
    let mut turns = Vec::new();
    for (summary, graph) in members {
        let mut plan = Plan::new(summary.clone(), Style::Merged, Fate::Drop);
        own.target.add(&mut plan, &mut own.late, &mut Vec::new())?;
        let types = own.types.add(summary);
        plan.types = types.names;
        let bound = bind::bind(&mut plan, Mode::default(), &mut own)?;
        let decision = decide::decide(summary, *graph, bound, Mode::default(), &own, &plain)?;
        commit::commit(&decision, types.ids, &mut plan, &mut own, &plain)?;
        let turn = |id: MemberId| match decision.scope[id].symbol.map(|it| own.symbols[it].presence)
        {
            _ if decision.linked.is_defined(id) => Presence::Defined,
            None | Some(Presence::Absent) => Presence::Absent,
            Some(Presence::Declared | Presence::Defined) => Presence::Declared,
        };
        turns.push(summary.members.indices().map(turn).collect());
    }
    let modules: Vec<&Summary> = members.iter().map(|(summary, _)| &**summary).collect();
    let graphs = members
        .iter()
        .map(|(summary, graph)| graph.filter(|_| !summary.global_nodes.is_empty()))
        .collect();
    let rehearsal = Rehearsal { modules: &modules, graphs, symbols: own.symbols, turns };
    Ok(archive::shares(&rehearsal, mode(first, settings), &program.symbols, &program.comdats))
}

/// Refuses a module whose globals could not all be numbered in a [`Reference`].
fn check_room(summary: &Summary, program: &Program) -> Resolved {
    // A member may come to have a copy, and a new name besides its own.
    let most = program.symbols.len().max(program.held.entries.len()) + 3 * summary.names.len();
    if Global::bound(most) >= Reference::LIMIT as usize {
        return Err(too_many("globals", summary.facts.start));
    }
    Ok(())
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
