//! The plan of a module on its own that loses what is not wanted. All that stays keeps its place.

mod metadata;
mod roots;

use std::sync::Arc;

use foldhash::HashSet;
use irstream_grammar::keyword::{Linkage, Selection as Kind, Visibility};

use self::roots::Selection;
use super::in_place::mend_comdats;
use super::program::Program;
use crate::link::plan::{ComdatEdit, Edit, Fate, Fragment, Line, Plan, Style};
use crate::link::resolve::liveness::{Liveness, Need, Visit};
use crate::link::resolve::rules::internalize::{ComdatChange, Internalized};
use crate::link::resolve::rules::library;
use crate::link::resolve::settings::{Goal, Settings, Warnings};
use crate::link::summary::{MemberId, Reference, Summary};
use crate::report::Error;
use crate::text::key::spell;

pub(crate) fn plan(
    summary: Arc<Summary>,
    program: &mut Program,
    settings: &Settings,
    warnings: &mut Warnings,
) -> Result<Plan, Error> {
    let mut selection = Selection::new(&summary, &settings.goal)?;
    metadata::prepare(&summary, &mut selection);
    // As in llvm-extract, assembly stays with the part that is not taken out.
    let keeps_assembly = !matches!(settings.goal, Goal::Extract { deletes: false, .. });
    let named = summary.named_roots.iter().copied().filter(|_| keeps_assembly);
    let mut live = Liveness::new(&summary);
    live.search(
        &summary,
        &selection,
        summary.members.indices().filter(|&id| selection.is_root(id)).chain(named).map(Visit::Name),
    );

    let mut plan = Plan::new(summary.clone(), Style::Selected, Fate::Drop);
    metadata::select(&selection, &mut live, &mut plan);
    let internalized = match settings.goal {
        Goal::Export(_) => internalize_all_but_exports(&summary, &selection, &live),
        _ => Internalized::default(),
    };
    for id in summary.members.indices() {
        place_member(id, &live, &internalized, &mut plan, program, &settings.goal);
    }
    place_comdats(&live, &internalized, &mut plan);
    let types = summary
        .types
        .ids()
        .filter(|&id| live.types[id as usize])
        .filter_map(|id| summary.types[id].item);
    let groups = summary
        .groups
        .iter()
        .zip(&live.groups)
        .filter(|(_, is_live)| **is_live)
        .map(|(group, _)| group.item);
    let assembly = summary.assembly.iter().copied().filter(|_| keeps_assembly);
    // An edit to the last entity may leave blanks after it, and a second run must not drop those.
    let frame = summary.facts.header_items.iter().copied().chain(summary.facts.closing_blank);
    for item in types.chain(groups).chain(assembly).chain(frame) {
        plan.fates[item as usize] = Fate::Write;
    }
    mend_comdats(
        &mut plan,
        |id| live.is_defined(id) && !internalized.has(id),
        program,
        settings,
        warnings,
    );

    let (pruned, dead) = (&mut program.counts.pruned, |flags: &[bool]| {
        flags.iter().filter(|&&is_live| !is_live).count()
    });
    (pruned.types, pruned.groups, pruned.nodes) =
        (dead(&live.types), dead(&live.groups), dead(&live.nodes));
    Ok(plan)
}

/// What is referred to by name must stay external too.
fn internalize_all_but_exports(
    summary: &Summary,
    selection: &Selection,
    live: &Liveness,
) -> Internalized {
    let users = summary
        .members
        .iter_enumerated()
        .filter(|&(id, _)| !summary.mentions.is_empty() && live.is_defined(id));
    let references = users.flat_map(|(_, member)| summary.references(member.references()));
    let mentioned =
        references.filter(|it| matches!(it, Reference::Mention(_))).map(Reference::member);
    let named: HashSet<_> = mentioned
        .chain(summary.named_roots.iter().copied())
        .chain(summary.listed_in("llvm.used"))
        .collect();
    let is_wanted = |id: MemberId| {
        !selection.chosen[id]
            && !named.contains(&id)
            && !library::may_be_called_by_back_end(summary.name(id))
    };
    Internalized::new(summary, |id| live.is_defined(id), is_wanted, |_| false)
}

fn place_member(
    id: MemberId,
    live: &Liveness,
    internalized: &Internalized,
    plan: &mut Plan,
    program: &mut Program,
    goal: &Goal,
) {
    let summary = plan.summary.clone();
    let (member, mark) = (&summary.members[id], live.members[id]);
    let (head, Some(item)) = (&member.head, member.item) else { return };
    if mark.need.is_none() || head.is_definition && mark.need != Some(Need::Definition) {
        program.counts.pruned.add_global(head.is_definition);
    }
    let Some(need) = mark.need else { return };
    plan.fates[item as usize] = Fate::Write;
    // Before version 19, LLVM allows no gap in the numbers.
    if member.is_unnamed {
        plan.names.set(id, format!("@{}", program.unnamed).as_bytes());
        program.unnamed += 1;
    }
    if head.is_definition && need == Need::Declaration {
        plan.head(item).becomes_declaration = true;
    }
    if internalized.has(id) {
        plan.head(item).linkage = Some(Linkage::Internal);
        program.counts.internalized += 1;
    }
    if head.comdat.is_some()
        && member
            .comdat
            .is_some_and(|it| internalized.comdats.get(&it) == Some(&ComdatChange::Remove))
    {
        plan.head(item).comdat = Some(ComdatEdit::Remove);
    }
    // The two sides of an extraction must be able to link again, and neither may lose what is unused.
    match head.linkage {
        _ if !matches!(goal, Goal::Extract { .. }) => {}
        linkage if linkage.is_local() => {
            (plan.head(item).linkage, plan.head(item).visibility) =
                (Some(Linkage::External), Some(Visibility::Hidden))
        }
        Linkage::Linkonce if need == Need::Definition => {
            plan.head(item).linkage = Some(Linkage::Weak)
        }
        Linkage::LinkonceOdr if need == Need::Definition => {
            plan.head(item).linkage = Some(Linkage::WeakOdr)
        }
        _ => {}
    }
}

fn place_comdats(live: &Liveness, internalized: &Internalized, plan: &mut Plan) {
    let summary = plan.summary.clone();
    for (id, comdat) in summary.comdats.iter_enumerated() {
        let (change, Some((item, selection))) = (internalized.comdats.get(&id), comdat.declaration)
        else {
            continue;
        };
        if change == Some(&ComdatChange::Remove)
            || !summary.members_of(id).any(|member| live.is_defined(member))
        {
            continue;
        }
        plan.fates[item as usize] = Fate::Write;
        if change.is_some() && selection != Kind::NoDeduplicate {
            let name = Fragment { module: 0, text: spell(b'$', summary.names.name(comdat.name)) };
            plan.edits.insert(
                item,
                Edit::Replace(vec![Line::Comdat { name, selection: Kind::NoDeduplicate }]),
            );
        }
    }
}
