//! The plan of the end of a merged output: all that had to wait for the last module.

mod survival;

use index_vec::{IndexVec, index_vec};
use irstream_grammar::keyword::{Linkage, Selection};

use self::survival::Survivors;
use super::in_place::undeclared;
use super::program::Program;
use crate::link::plan::{Change, ComdatEdit, Ending, EntryId, HeadEdit, Line, Step};
use crate::link::resolve::rules::{hints, names, weak_comdat};
use crate::link::resolve::settings::{Resolved, Settings, Warnings};
use crate::link::resolve::tables::held::Standing;
use crate::link::resolve::tables::symbols::{GroupId, Owner, SymbolId, Text};
use crate::text::key::{Key, spell};

pub(crate) fn plan(
    program: &mut Program,
    settings: &Settings,
    warnings: &mut Warnings,
) -> Resolved<Ending> {
    let symbols = &program.symbols;
    let lacks_text =
        |&id: &SymbolId| symbols[id].owner == Owner::External && symbols[id].text == Text::None;
    if let Some(id) =
        symbols.ids().filter(lacks_text).find(|&id| !symbols.name(id).starts_with(b"llvm."))
    {
        return Err(undeclared(symbols.name(id), symbols[id].location));
    }
    let survivors = Survivors::of(program, settings);
    program.aliases.check(&program.symbols, |id| {
        survivors.entries[id] && program.held[id].standing != Standing::Declaration
    })?;
    let node_edits = survivors.nulls(program);
    let adds_comdats = weak_comdat::is_in_force(program.target.triple(), settings, warnings);

    let all_types = 0..if settings.prunes() { 0 } else { program.types.len() as u32 };
    let mut lines: Vec<Line> = all_types.filter_map(|id| program.types.line(id, true)).collect();
    let awaited: Vec<u32> =
        (0..program.types.len() as u32).filter(|&id| program.types.is_awaited(id)).collect();
    lines.extend(
        program.types.lines_for(awaited.into_iter().chain(survivors.types.iter().copied()), true),
    );
    let mut used_comdats = comdat_lines(program, &survivors, &mut lines);

    let (mut in_sections, mut others) = (Vec::new(), Vec::new());
    for id in program.held.entries.indices() {
        let own = survivors.entries[id].then(|| {
            entry_step(id, program, adds_comdats.then_some((&mut used_comdats, &mut lines)))
        });
        let copy = survivors.copies[id].then(|| copy_step(id, program));
        let entry = &program.held[id];
        if !survivors.entries[id] && entry.standing == Standing::Optional {
            program.counts.pruned.add_global(entry.head.is_some_and(|head| head.is_definition));
        }
        let steps = own.flatten().into_iter().chain(copy);
        match entry.head.is_some_and(|head| head.has_section && head.is_definition) {
            true => in_sections.extend(steps.map(|step| {
                (entry.symbol.map_or(entry.rank, |it| program.symbols[it].rank), step)
            })),
            false => others.extend(steps),
        }
    }
    in_sections.sort_by_key(|&(rank, _)| rank);

    let line = |line| Step::Line(Box::new(line));
    let mut steps: Vec<Step> = lines.into_iter().map(line).collect();
    // These may hold a `blockaddress`, which must come before its function.
    steps.extend(
        in_sections.into_iter().map(|(_, step)| step).chain(program.arrays.lines().map(line)),
    );
    steps.extend(others);
    let is_declared = |name: &[u8]| {
        let entry =
            program.symbols.find(&Key::new(name)).and_then(|id| program.symbols[id].text.entry());
        entry.is_some_and(|entry| survivors.entries[entry])
    };
    steps.extend(program.debug_form.declarations(is_declared).map(line));
    let needs_closing_node = !settings.prunes()
        && program.lists.is_empty()
        && (program.nodes.len() > 0 || program.groups.len() > 0);
    let needs_closing_node = needs_closing_node && !(steps.is_empty() && program.ends_in_ids);
    let groups = (0..).zip(&survivors.groups).filter(|(_, is_live)| **is_live);
    steps.extend(groups.map(|(id, _)| line(program.groups.line(id))));
    steps.push(Step::HeldNodes);
    // If a module with no header is pasted after this output, it starts where the metadata ends.
    if needs_closing_node {
        steps.push(line(Line::Tuple {
            id: program.nodes.take_id(),
            is_distinct: false,
            operands: Vec::new(),
        }));
    }
    steps.extend(program.lists.lines(&mut program.nodes).into_iter().map(line));

    let live = |flags: &[bool]| flags.iter().filter(|&&is_live| is_live).count();
    let pruned = &mut program.counts.pruned;
    (pruned.types, pruned.groups) =
        (program.types.unwritten(), survivors.groups.len() - live(&survivors.groups));
    pruned.nodes = program.counts.nodes - live(&survivors.nodes);

    names::rename_evicted(&mut program.symbols, &mut program.late);
    program.late.edits.layout = program.late_layout();
    Ok(Ending {
        steps,
        live_nodes: survivors.nodes,
        node_owners: program
            .nodes
            .replaced
            .iter()
            .map(|(&id, &(module, _))| (id, module))
            .collect(),
        node_edits,
        late: program.late.finish(program.counts.modules),
    })
}

/// Declares each comdat that some text is in, and returns which those are.
fn comdat_lines(
    program: &Program,
    survivors: &Survivors,
    lines: &mut Vec<Line>,
) -> IndexVec<GroupId, bool> {
    let mut used = index_vec![false; program.comdats.groups.len()];
    for (id, entry) in program.held.entries.iter_enumerated() {
        if survivors.copies[id] || survivors.entries[id] && entry.standing != Standing::Declaration
        {
            entry.group.iter().for_each(|&group| used[group] = true);
        }
    }
    for (id, group) in program.comdats.groups.iter_enumerated() {
        used[id] |= group.is_in_written_text;
        match &group.own_token {
            _ if !used[id] => {}
            Some(name) => {
                lines.push(Line::Comdat { name: name.clone(), selection: group.selection })
            }
            None => declare_shared(program.symbols.name(group.name), group.selection, lines),
        }
    }
    used
}

fn declare_shared(name: &[u8], selection: Selection, lines: &mut Vec<Line>) {
    match lines.last_mut() {
        // A line is spelled in one piece, which should stay in the cache.
        Some(Line::Comdats { names, ends }) if names.len() < 32 << 10 => {
            names.extend_from_slice(name);
            ends.push((names.len(), selection));
        }
        _ => lines.push(Line::Comdats { names: name.into(), ends: vec![(name.len(), selection)] }),
    }
}

/// With `comdats`, a weak definition gets one. They are those in use, and the lines so far.
fn entry_step(
    id: EntryId,
    program: &mut Program,
    comdats: Option<(&mut IndexVec<GroupId, bool>, &mut Vec<Line>)>,
) -> Option<Step> {
    let entry = &program.held[id];
    let Some((symbol, head)) = entry.symbol.zip(entry.head.as_ref()) else {
        return Some(Step::Entry(id, None));
    };
    let (name, merged) = (program.symbols.name(symbol), &program.symbols[symbol]);
    if !head.is_definition
        && (program.debug_form.makes_needless(name)
            || program.intrinsics.must_stay_undeclared(symbol))
    {
        return None;
    }
    let mut edit = merged.hints.map(|hints| hints::edit(head, hints)).unwrap_or_default();
    edit.becomes_declaration = entry.standing == Standing::Declaration;
    if head.linkage == Linkage::Common {
        edit.align = program.commons.align(symbol);
    }
    if let Some((used, lines)) =
        comdats.filter(|_| weak_comdat::applies_to(head) && !edit.becomes_declaration)
    {
        if merged.group.is_none_or(|group| !used[group]) {
            declare_shared(name, Selection::Any, lines);
        }
        edit.comdat = Some(ComdatEdit::Place);
        program.counts.added_comdats += 1;
    }
    Some(Step::Entry(id, (edit != HeadEdit::default()).then(|| Box::new(edit))))
}

/// A loser stays as a local copy if a `blockaddress` names it, or if its comdat keeps every copy.
fn copy_step(id: EntryId, program: &mut Program) -> Step {
    let entry = &program.held[id];
    let name = entry.symbol.map(|symbol| program.symbols.name(symbol).to_vec()).unwrap_or_default();
    let token = spell(b'@', &program.symbols.make_name(&name, entry.module).bytes);
    // All text with such a `blockaddress` is held, so this never fails.
    let _ = program.late.add(
        &Key::new(name),
        entry.module..=entry.module,
        Change::BlockOwner(token.clone()),
        false,
    );
    let linkage =
        if entry.standing == Standing::Cloned { Linkage::Private } else { Linkage::Internal };
    let comdat = entry.head.and_then(|head| head.comdat).map(|_| ComdatEdit::SpellOut);
    Step::Entry(
        id,
        Some(Box::new(HeadEdit {
            name: Some(token),
            linkage: Some(linkage),
            comdat,
            ..HeadEdit::default()
        })),
    )
}
