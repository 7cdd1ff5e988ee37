//! The plans that leave text where it is: a module on its own, and the fragments of `metadata_only`.

use std::sync::Arc;

use irstream_grammar::keyword::Selection;
use irstream_grammar::outline::HeaderKind;

use super::program::Program;
use crate::demangle;
use crate::input::Trait;
use crate::link::node_ids::Run;
use crate::link::plan::{ComdatEdit, Ending, Fate, Fragment, Line, Plan, Step, Style};
use crate::link::resolve::rules::relocation::Relocation;
use crate::link::resolve::rules::weak_comdat;
use crate::link::resolve::settings::{Resolved, Settings, Warnings};
use crate::link::resolve::tables::numbers::Numbers;
use crate::link::summary::{Location, MemberId, Summary};
use crate::report::Finding;
use crate::text::key::spell;

pub(super) fn undeclared(name: &[u8], location: Location) -> Box<Finding<Location>> {
    let message =
        format!("{} is used, and no module declares or defines it", demangle::quoted(name));
    Finding::error("undefined-symbol", location, message)
        .help("declare it, or check whether the input is cut off")
        .into()
}

/// LLVM reads an `#N` that nothing defines as an empty group.
pub(super) fn undefined_group(summary: &Summary) -> Option<Finding<Location>> {
    let (id, &location) = summary.undefined_groups.first_key_value()?;
    let message = format!("`#{id}` is used, and its module does not define it, so it is empty");
    Some(
        Finding::warning("undefined-attributes", location, message)
            .help("check whether the input is cut off"),
    )
}

/// A module on its own must declare all that it uses, but for intrinsics.
pub(crate) fn check_alone(summary: &Summary) -> Resolved {
    let is_missing =
        |&id: &MemberId| summary.members[id].item().is_none() && !summary.is_intrinsic(id);
    summary
        .members
        .indices()
        .find(is_missing)
        .map_or(Ok(()), |id| Err(undeclared(summary.name(id), summary.location(id))))
}

/// A module stays byte for byte, but for comdats that must be moved or are asked for.
pub(crate) fn copy(
    summary: Arc<Summary>,
    program: &mut Program,
    settings: &Settings,
    warnings: &mut Warnings,
) -> Plan {
    warnings.extend(undefined_group(&summary));
    let mut plan = Plan::new(summary.clone(), Style::Verbatim, Fate::Write);
    plan.nodes.ids = summary
        .nodes
        .iter()
        .map(|run| Run { old: run.first, count: run.count, new: run.first })
        .collect();
    for &item in summary.facts.inner_module_ids.iter().filter(|_| summary.facts.is_edited) {
        plan.fates[item as usize] = Fate::Drop;
    }
    mend_comdats(&mut plan, program, settings, warnings);
    plan
}

/// A fragment gets new ids for its nodes, and its named metadata joins that of the others.
pub(crate) fn fragment(
    summary: Arc<Summary>,
    program: &mut Program,
    settings: &Settings,
    warnings: &mut Warnings,
) -> Resolved<Plan> {
    let mut plan = Plan::new(summary.clone(), Style::Fragment, Fate::Write);
    let facts = &summary.facts;
    plan.nodes.ids = program.nodes.number(&summary)?;
    if !(facts.is_last
        && !facts.has_repeats
        && program.lists.is_empty()
        && plan.nodes.ids.is_identity())
    {
        summary.lists.iter().for_each(|list| plan.fates[list.item as usize] = Fate::Drop);
        program.lists.add(
            (
                &Relocation { plan: &plan, spelling: &plan, numbers: &Numbers::default() },
                &program.nodes,
            ),
            false,
            settings,
            warnings,
        )?;
    }
    // A pass needs a module's named metadata, so after one the output must be a single module.
    if settings.options.has_passes() {
        let is_past_header = |&(index, &item): &(u32, &u32)| facts.number > 1 || index != item;
        (0..)
            .zip(&facts.header_items)
            .filter(is_past_header)
            .map(|(_, item)| item)
            .chain(&facts.inner_module_ids)
            .for_each(|&item| plan.fates[item as usize] = Fate::Drop);
    }
    if settings.options.weak_comdat {
        mend_comdats(&mut plan, program, settings, warnings);
    }
    Ok(plan)
}

/// Moves each misplaced comdat, and adds those that `weak_comdat` asks for.
fn mend_comdats(
    plan: &mut Plan,

    program: &mut Program,
    settings: &Settings,
    warnings: &mut Warnings,
) {
    let summary = plan.summary.clone();
    let triple = summary.header.lines[HeaderKind::Triple as usize].as_ref();
    let triple =
        triple.map_or((&[][..], summary.facts.start), |(value, location)| (value, *location));
    let adds = *program
        .adds_comdats
        .get_or_insert_with(|| weak_comdat::is_in_force(triple, settings, warnings));
    for comdat in summary.comdats.iter().filter(|_| adds) {
        if comdat.declaration.is_some_and(|(item, _)| plan.fates[item as usize] == Fate::Write) {
            let id = program.comdats_in_place.intern(&summary.names.key(comdat.name));
            program.comdats_in_place[id] = true;
        }
    }
    for member in &summary.members {
        let gets_one = adds && !member.is_unnamed() && weak_comdat::applies_to(&member.head);
        let Some(item) =
            member.item().filter(|_| gets_one || member.head.has(Trait::MisplacedComdat))
        else {
            continue;
        };
        if gets_one {
            program.comdats_in_place.intern(&summary.names.key(member.name));
        }
        *(if gets_one {
            &mut program.counts.added_comdats
        } else {
            &mut program.counts.moved_comdats
        }) += 1;
        plan.head(item).comdat.get_or_insert(ComdatEdit::Place);
    }
}

/// Declares the comdats that were added, and writes the lists of fragments.
pub(crate) fn finish(program: &mut Program) -> Ending {
    let comdats = &program.comdats_in_place;
    let added = comdats.ids().filter(|&id| !comdats[id]).map(|id| Line::Comdat {
        name: Fragment { module: 0, text: spell(b'$', comdats.name(id)) },
        selection: Selection::Any,
    });
    let lines = added.chain(program.lists.lines(&mut || program.nodes.take_id(), |_, _| true));
    Ending { steps: lines.map(|line| Step::Line(line.into())).collect(), ..Ending::default() }
}
