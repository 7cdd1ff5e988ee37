//! The final plans of modules whose text has waited in its place for the whole program.
//!
//! What stays is then emitted once, where it stands. Only what must move is held as in a stream.

use std::sync::Arc;

use foldhash::HashSet;

use super::finish::{self, GlobalText, Globals};
use super::program::Program;
use crate::input::Trait;
use crate::link::plan::{Change, EntryId, Fate, HeldNodes, Plan};
use crate::link::resolve::rules::nodes::NONE;
use crate::link::resolve::selection::Selection;
use crate::link::resolve::settings::{Goal, Settings};
use crate::link::resolve::tables::modules::HeldModule;
use crate::reference::RefKind;
use crate::text::key::Key;

/// Takes the texts that can be written in place out of `globals`, and returns the plans.
pub(crate) fn plans(
    globals: &mut Globals,
    selection: &Selection,
    program: &mut Program,
    settings: &Settings,
) -> Vec<Plan> {
    let with_blocks = with_blocks(selection, program);
    let must_move = |text: &GlobalText| {
        text.is_copy
            || with_blocks.contains(&text.entry)
            || finish::rank(text.entry, program).is_some()
    };
    let (moved, in_place): (Vec<_>, Vec<_>) = globals.texts.drain(..).partition(must_move);
    globals.texts = moved;
    if matches!(settings.goal, Goal::Prune) {
        number_unnamed(&in_place, program);
    }
    let held = globals.texts.iter().map(|text| text.entry).collect();
    let mut plans = holding(&held, selection, program, settings);
    let node_edits = Arc::new(selection.node_edits.clone());
    for plan in &mut plans {
        plan.nodes.held = HeldNodes::AssignIds;
        plan.nodes.edits = node_edits.clone();
    }
    for GlobalText { entry: id, is_copy: _, edit } in in_place {
        let entry = &program.held[id];
        let plan = &mut plans[entry.module as usize - 1];
        let Some(item) = entry.member.and_then(|it| plan.summary.members[it].item()) else {
            continue;
        };
        let is_copy = entry.symbol.is_none() && plan.copies.contains_key(&item);
        if let Some((fate, own_edit)) = plan.copies.get_mut(&item).filter(|_| is_copy) {
            *fate = Fate::Write;
            own_edit.then(edit.map(|edit| *edit).unwrap_or_default());
            continue;
        }
        plan.fates[item as usize] = Fate::Write;
        if let Some(edit) = edit {
            plan.head(item).then(*edit);
        }
    }
    plans
}

/// Takes back the names that unnamed globals were given while they waited, where other objects
/// would see those. Only now is it known which numbers leave no gap.
fn number_unnamed(texts: &[GlobalText], program: &mut Program) {
    let Program { held, modules, late, .. } = program;
    let entries = texts.iter().map(|text| &held[text.entry]);
    let unnamed = entries.filter(|it| it.head.has(Trait::Unnamed) && !it.linkage().is_local());
    for (number, entry) in unnamed.enumerate() {
        let name = Key::new(modules.name(entry, &late.edits).into_owned());
        let change = Change::Rename { token: format!("@{number}").into(), has_comdat: false };
        // No text has been written, so this never fails.
        let _ = late.add(&name, entry.module..=entry.module, change, false);
    }
}

/// The entries that have a `blockaddress` or that one names. LLVM reads one of a numbered block only
/// before its function, so where one side moves, both must.
fn with_blocks(selection: &Selection, program: &Program) -> HashSet<EntryId> {
    let mut entries = HashSet::default();
    for user in
        program.held.entries.indices().filter(|&id| selection.has(id) || selection.has_copy(id))
    {
        for &block in program.held.references(user).iter().filter(|it| it.kind() == RefKind::Block)
        {
            entries.extend(program.entry(block).into_iter().chain([user]));
        }
    }
    let of_arrays = program.arrays.all.iter().flat_map(|array| array.references());
    entries.extend(
        of_arrays.filter(|it| it.kind() == RefKind::Block).filter_map(|it| program.entry(it)),
    );
    entries
}

/// The plans of all modules, in which the entries that are `held` and the nodes of `selection` are
/// held, and all other globals and nodes are dropped.
pub(crate) fn holding(
    held: &HashSet<EntryId>,
    selection: &Selection,
    program: &mut Program,
    settings: &Settings,
) -> Vec<Plan> {
    let modules = std::mem::take(&mut program.modules.0);
    let keeps_assembly =
        !matches!(&settings.goal, Goal::Extract(extraction) if !extraction.deletes);
    let plan_of = |HeldModule { mut plan, numbers }| {
        let summary = plan.summary.clone();
        let copies = plan.copies.values_mut().map(|(fate, _)| fate);
        for fate in plan.fates.iter_mut().chain(copies) {
            if matches!(*fate, Fate::Hold(entry) if !held.contains(&entry)) {
                *fate = Fate::Drop;
            }
        }
        if !keeps_assembly {
            summary.assembly.iter().for_each(|&item| plan.fates[item as usize] = Fate::Drop);
            plan.preamble.clear();
        }
        for id in summary.weakly_named() {
            if !program.is_reached(numbers.globals[id], &selection.search) {
                plan.names.dead.insert(id);
            }
        }
        if let Some(table) = &mut plan.nodes.table {
            for (id, is_kept) in table.ids.iter_mut().zip(&mut table.is_kept) {
                let owner = program.nodes.replaced.get(id).map(|&(module, _)| module);
                let is_owner = owner.is_none_or(|owner| owner == summary.facts.number);
                *is_kept &= *id != NONE && is_owner && selection.has_node(*id);
                *id = selection.node(*id);
            }
        }
        plan.header = None;
        plan
    };
    modules.into_iter().map(plan_of).collect()
}
