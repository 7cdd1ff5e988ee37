//! The plan of the end of a merged output: all that had to wait for the last module.

use foldhash::HashMap;
use index_vec::{IndexVec, index_vec};
use irstream_grammar::keyword::{Linkage, Selection as ComdatKind, Visibility};

use super::in_place::undeclared;
use super::program::Program;
use crate::input::Trait;
use crate::link::plan::{Change, ComdatEdit, Ending, EntryId, HeadEdit, Line, Step};
use crate::link::resolve::rules::types::Types;
use crate::link::resolve::rules::{hints, weak_comdat};
use crate::link::resolve::selection::roots::Reason;
use crate::link::resolve::selection::{Selection, export};
use crate::link::resolve::settings::{Goal, Resolved, Settings, Warnings};
use crate::link::resolve::tables::held::{Global, Standing};
use crate::link::resolve::tables::symbols::{OutputComdatId, Owner, SymbolId, Text};
use crate::reference::{RefKind, Reference};
use crate::report::Finding;
use crate::text::key::{Key, spell};

/// The globals of the output that were held, in their final form.
pub(crate) struct Globals {
    /// In the order of their entries.
    pub(crate) texts: Vec<GlobalText>,
    /// The comdats that some text is in.
    pub(crate) comdats: IndexVec<OutputComdatId, bool>,
    /// The symbols that get a new comdat of their own name.
    pub(crate) new_comdats: Vec<SymbolId>,
}

pub(crate) struct GlobalText {
    pub(crate) entry: EntryId,
    /// Whether it is the local copy of an entry that has lost.
    pub(crate) is_copy: bool,
    pub(crate) edit: Option<Box<HeadEdit>>,
}

/// Refuses a program that uses a symbol which no module declares.
pub(crate) fn check_declared(program: &Program) -> Resolved {
    let symbols = &program.symbols;
    let lacks_text =
        |&id: &SymbolId| symbols[id].owner == Owner::External && symbols[id].text == Text::None;
    let missing =
        symbols.ids().filter(lacks_text).find(|&id| !symbols.name(id).starts_with(b"llvm."));
    missing.map_or(Ok(()), |id| Err(undeclared(symbols.name(id), symbols[id].location)))
}

pub(crate) fn globals(
    selection: &Selection,
    program: &mut Program,
    settings: &Settings,
    warnings: &mut Warnings,
) -> Resolved<Globals> {
    program.aliases.check(&program.symbols, |id| selection.has_whole(id, &program.held[id]))?;
    let adds_comdats = weak_comdat::is_in_force(program.target.triple(), settings, warnings);
    let exports_nothing = matches!(settings.goal, Goal::Export(_))
        && selection.roots.iter().all(|&(_, reason)| reason != Reason::Selected);
    if let Some(first) = program.modules.0.first().filter(|_| exports_nothing) {
        let message = "no name to export matches a definition, so next to nothing stays";
        warnings.push(Finding::warning("export", first.plan.summary.facts.start, message));
    }
    let need_locations = program.locations.due(&program.symbols);
    let mut globals = Globals {
        texts: Vec::new(),
        comdats: used_comdats(selection, program),
        new_comdats: Vec::new(),
    };
    for id in program.held.entries.indices() {
        let entry = &program.held[id];
        let is_whole = selection.has_whole(id, entry);
        if entry.standing.is_current() && entry.member.is_some() && !is_whole {
            program.counts.pruned.add_global(entry.head.is_definition);
        }
        if selection.has(id) && !is_needless(id, program) {
            let mut edit = final_edit(id, is_whole, program, settings);
            edit.adds_locations = need_locations.contains(&id);
            if let Some(symbol) =
                entry.symbol.filter(|_| adds_comdats && is_whole && entry.is_visible())
                && weak_comdat::applies_to(&entry.head)
            {
                if program.symbols[symbol].comdat.is_none_or(|comdat| !globals.comdats[comdat]) {
                    globals.new_comdats.push(symbol);
                }
                edit.comdat = Some(ComdatEdit::Place);
                program.counts.added_comdats += 1;
            }
            let edit = (edit != HeadEdit::default()).then(|| Box::new(edit));
            globals.texts.push(GlobalText { entry: id, is_copy: false, edit });
        }
        if selection.has_copy(id) {
            let edit = Some(Box::new(copy_edit(id, program)));
            globals.texts.push(GlobalText { entry: id, is_copy: true, edit });
        }
    }
    if settings.prunes() {
        let pruned = &mut program.counts.pruned;
        pruned.types = program.types.unwritten()
            - program.types.with_parts(types(selection, &program.types)).len();
        pruned.groups = program.groups.len() as usize - selection.all(RefKind::Group).count();
        let nodes = selection.all(RefKind::Node).count() - selection.merged_nodes.len();
        pruned.nodes = program.counts.nodes - nodes;
    }
    Ok(globals)
}

/// The types that `selection` needs, and those that written text still waits for.
fn types(selection: &Selection, types: &Types) -> Vec<u32> {
    let awaited = (0..types.len() as u32).filter(|&id| types.is_awaited(id));
    awaited.chain(selection.all(RefKind::Type)).collect()
}

fn used_comdats(selection: &Selection, program: &Program) -> IndexVec<OutputComdatId, bool> {
    let mut used: IndexVec<_, _> = index_vec![false; program.comdats.all.len()];
    for (id, entry) in program.held.entries.iter_enumerated() {
        if let Some(comdat) = entry.comdat {
            used[comdat] |= selection.has_copy(id) || selection.has_whole(id, entry);
        }
    }
    for (id, comdat) in program.comdats.all.iter_enumerated() {
        used[id] |= comdat.is_in_written_text;
    }
    used
}

/// Whether `id` declares an intrinsic that the output must do without.
fn is_needless(id: EntryId, program: &Program) -> bool {
    let entry = &program.held[id];
    let symbol = entry.symbol.filter(|_| !entry.head.is_definition);
    symbol.is_some_and(|symbol| {
        program.debug_form.makes_needless(program.symbols.name(symbol))
            || program.intrinsics.must_stay_undeclared(symbol)
    })
}

/// What the modules after its own and the selection change in the head of `id`.
fn final_edit(id: EntryId, is_whole: bool, program: &Program, settings: &Settings) -> HeadEdit {
    let entry = &program.held[id];
    let hints = entry.symbol.and_then(|symbol| program.symbols[symbol].hints);
    let mut edit = hints.map(|hints| hints::edit(&entry.head, hints)).unwrap_or_default();
    edit.becomes_declaration = !is_whole;
    edit.linkage = entry.new_linkage;
    if let Some(symbol) = entry.symbol.filter(|_| entry.head.linkage == Linkage::Common) {
        edit.align = program.commons.align(symbol);
    }
    if entry.head.has(Trait::Comdat) && entry.comdat.is_none() {
        edit.comdat = Some(ComdatEdit::Remove);
    }
    // The two sides of an extraction must be able to link again, and neither may lose what is unused.
    if matches!(settings.goal, Goal::Extract(_)) {
        if entry.head.linkage.is_local() {
            edit.linkage = Some(Linkage::External);
            edit.visibility = Some(Visibility::Hidden);
        } else if is_whole {
            edit.linkage = export::surviving(entry.head.linkage);
        }
    }
    edit
}

/// A loser stays as a local copy if a `blockaddress` names it, or if its comdat keeps every copy.
fn copy_edit(id: EntryId, program: &mut Program) -> HeadEdit {
    let entry = &program.held[id];
    let name = entry.symbol.map(|symbol| program.symbols.name(symbol).to_vec()).unwrap_or_default();
    let token = spell(b'@', &program.symbols.make_name(&name, entry.module).bytes);
    // All text with such a `blockaddress` is held, so this never fails.
    let change = Change::BlockOwner(token.clone());
    let _ = program.late.add(&Key::new(name), entry.module..=entry.module, change, false);
    let linkage =
        if entry.standing == Standing::Cloned { Linkage::Private } else { Linkage::Internal };
    let comdat = entry.head.has(Trait::Comdat).then_some(ComdatEdit::SpellOut);
    HeadEdit { name: Some(token), linkage: Some(linkage), comdat, ..HeadEdit::default() }
}

/// The place among all variables that llvm-link gives `id`, if its place matters.
pub(crate) fn rank(id: EntryId, program: &Program) -> Option<u32> {
    let entry = &program.held[id];
    let has_place = entry.head.has(Trait::Section) && entry.head.is_definition;
    has_place.then(|| {
        entry.symbol.map_or_else(|| program.sections.ranks[&id], |it| program.symbols[it].rank)
    })
}

/// The lines of the types that are still to be written. They must come before what is held.
pub(crate) fn type_lines(
    selection: &Selection,
    program: &mut Program,
    settings: &Settings,
) -> Vec<Line> {
    if settings.prunes() {
        return program.types.lines_for(types(selection, &program.types), true);
    }
    (0..program.types.len() as u32).filter_map(|id| program.types.line(id, true)).collect()
}

/// The rest of the output, which begins with `lines`.
pub(crate) fn ending(
    mut lines: Vec<Line>,
    globals: Globals,
    selection: &Selection,
    program: &mut Program,
    settings: &Settings,
) -> Ending {
    for (_, comdat) in program.comdats.all.iter_enumerated().filter(|&(id, _)| globals.comdats[id])
    {
        match &comdat.own_token {
            Some(name) => {
                lines.push(Line::Comdat { name: name.clone(), selection: comdat.selection })
            }
            None => declare_shared(program.symbols.name(comdat.name), comdat.selection, &mut lines),
        }
    }
    for &symbol in &globals.new_comdats {
        declare_shared(program.symbols.name(symbol), ComdatKind::Any, &mut lines);
    }
    let line = |line| Step::Line(Box::new(line));
    let mut steps: Vec<Step> = lines.into_iter().map(line).collect();

    // Sections and arrays may hold a `blockaddress`, which must come before its function.
    let (mut in_sections, others): (Vec<_>, Vec<_>) =
        globals.texts.into_iter().partition(|text| rank(text.entry, program).is_some());
    in_sections.sort_by_key(|text| rank(text.entry, program));
    let step = |text: GlobalText| Step::Entry(text.entry, text.edit);
    steps.extend(in_sections.into_iter().map(step));
    for array in &program.arrays.all {
        if selection.search.has(Global::Symbol(array.symbol).via(RefKind::Address)) {
            let is_defined = |key| selection.defines_target(key, program);
            steps.push(line(array.line_with_keys(array.elements(), is_defined)));
        }
    }
    steps.extend(others.into_iter().map(step));
    steps.extend(debug_intrinsics(program, |entry| selection.has(entry)).map(line));

    let has_ids = program.nodes.len() > 0 || program.groups.len() > 0;
    let ends_in_ids = steps.is_empty() && program.ends_in_ids;
    let needs_closing_node =
        !settings.prunes() && program.lists.is_empty() && has_ids && !ends_in_ids;
    let groups = 0..program.groups.len();
    let groups = groups.filter(|&id| selection.search.has(Reference::new(RefKind::Group, id)));
    steps.extend(groups.map(|id| line(program.groups.line(id))));
    steps.push(Step::HeldNodes);
    // If a module with no header is pasted after this output, it starts where the metadata ends.
    if needs_closing_node {
        let id = program.nodes.take_id();
        steps.push(line(Line::Tuple { id, is_distinct: false, operands: Vec::new() }));
    }
    let live_nodes = if settings.prunes() { 0..program.nodes.len() } else { 0..0 };
    let lists = program.lists.lines(&mut || program.nodes.take_id(), selection.keeps_operand());
    steps.extend(lists.into_iter().map(line));
    Ending {
        steps,
        live_nodes: live_nodes.map(|id| selection.has_node(id)).collect(),
        node_owners: node_owners(program),
        node_edits: selection.node_edits.clone(),
        late: Default::default(),
    }
}

/// For each id that several modules gave a text, the module whose text stays.
pub(crate) fn node_owners(program: &Program) -> HashMap<u32, u32> {
    program.nodes.replaced.iter().map(|(&id, &(module, _))| (id, module)).collect()
}

/// Declares the intrinsics that converted records call, but for those whose entries a module `has`.
pub(crate) fn debug_intrinsics(
    program: &Program,
    has: impl Fn(EntryId) -> bool,
) -> impl Iterator<Item = Line> {
    program.debug_form.declarations(move |name| {
        let symbol = program.symbols.find(&Key::new(name));
        symbol.and_then(|id| program.symbols[id].text.entry()).is_some_and(&has)
    })
}

pub(crate) fn declare_shared(name: &[u8], selection: ComdatKind, lines: &mut Vec<Line>) {
    match lines.last_mut() {
        // A line is spelled in one piece, which should stay in the cache.
        Some(Line::Comdats { names, ends }) if names.len() < 32 << 10 => {
            names.extend_from_slice(name);
            ends.push((names.len(), selection));
        }
        _ => lines.push(Line::Comdats { names: name.into(), ends: vec![(name.len(), selection)] }),
    }
}
