//! The final plan of a module on its own that loses what is not wanted.
//!
//! It was merged like any other, into a program that has nothing else. But all that stays keeps its
//! place, its name and its id, which is what makes a second run change nothing.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use irstream_grammar::keyword::Selection as ComdatKind;

use super::finish::{GlobalText, Globals, declare_shared};
use super::program::Program;
use crate::input::Trait;
use crate::link::plan::{
    ComdatEdit, Edit, Ending, Fate, Fragment, Line, NodeEdit, NodeTable, Plan, Step, Style,
};
use crate::link::resolve::rules::arrays::Arrays;
use crate::link::resolve::rules::nodes::NONE;
use crate::link::resolve::rules::relocation::Relocation;
use crate::link::resolve::selection::Selection;
use crate::link::resolve::settings::{Goal, Resolved, Settings};
use crate::link::resolve::tables::held::Global;
use crate::link::resolve::tables::modules::HeldModule;
use crate::link::summary::MemberId;
use crate::reference::{RefKind, Reference};
use crate::text::key::spell;

struct Placer<'a> {
    merged: &'a HeldModule,
    selection: &'a Selection,
    program: &'a Program,
    plan: Plan,
}

pub(crate) fn plan(
    globals: Globals,
    selection: &Selection,
    program: &Program,
    settings: &Settings,
) -> Resolved<(Plan, Ending)> {
    let merged = program.modules.get(1);
    let summary = &merged.plan.summary;
    let plan = Plan::new(summary.clone(), Style::Selected, Fate::Drop);
    let mut placer = Placer { merged, selection, program, plan };
    placer.place_comdats(&globals);
    placer.place_globals(globals.texts, matches!(settings.goal, Goal::Extract(_)));
    placer.place_nodes();
    placer.place_arrays()?;
    placer.place_lists();
    placer.place_types_and_groups();
    let mut plan = placer.plan;

    let keeps_assembly =
        !matches!(&settings.goal, Goal::Extract(extraction) if !extraction.deletes);
    let assembly = summary.assembly.iter().copied().filter(|_| keeps_assembly);
    // An edit to the last entity may leave blanks after it, and a second run must not drop those.
    let frame = summary.facts.header_items.iter().copied().chain(summary.facts.closing_blank);
    for item in assembly.chain(frame) {
        plan.fates[item as usize] = Fate::Write;
    }
    let mut lines = Vec::new();
    for symbol in globals.new_comdats {
        declare_shared(program.symbols.name(symbol), ComdatKind::Any, &mut lines);
    }
    let steps = lines.into_iter().map(|line| Step::Line(line.into())).collect();
    Ok((plan, Ending { steps, ..Ending::default() }))
}

impl Placer<'_> {
    fn place_globals(&mut self, texts: Vec<GlobalText>, is_extract: bool) {
        let summary = &self.merged.plan.summary;
        let mut unnamed = 0;
        for GlobalText { entry, is_copy: _, edit } in texts {
            let Some(id) = self.program.held[entry].member else { continue };
            let member = &summary.members[id];
            let Some(item) = member.item() else { continue };
            self.plan.fates[item as usize] = Fate::Write;
            if member.head.has(Trait::MisplacedComdat) {
                self.plan.head(item).comdat = Some(ComdatEdit::Place);
            }
            if let Some(edit) = edit {
                self.plan.head(item).then(*edit);
            }
            match self.merged.plan.names.token(id) {
                _ if !member.is_unnamed() => {}
                // The two sides of an extraction can share only what has a name.
                Some(token) if is_extract => self.plan.names.set(id, token),
                // Before version 19, LLVM allows no gap in the numbers.
                _ => {
                    self.plan.names.set(id, format!("@{unnamed}").as_bytes());
                    unnamed += 1;
                }
            }
        }
        for id in summary.weakly_named() {
            if !self.program.is_reached(self.merged.numbers.globals[id], &self.selection.search) {
                self.plan.names.dead.insert(id);
            }
        }
    }

    fn place_comdats(&mut self, globals: &Globals) {
        let summary = &self.merged.plan.summary;
        for (comdat, &output) in summary.comdats.iter().zip(&self.merged.numbers.comdats) {
            let Some((item, kind)) = comdat.declaration.filter(|_| globals.comdats[output]) else {
                continue;
            };
            self.plan.fates[item as usize] = Fate::Write;
            let selection = self.program.comdats.all[output].selection;
            if selection != kind {
                let name =
                    Fragment { module: 0, text: spell(b'$', summary.names.name(comdat.name)) };
                self.plan.edits.insert(item, Edit::Replace(vec![Line::Comdat { name, selection }]));
            }
        }
    }

    fn place_nodes(&mut self) {
        let summary = &self.merged.plan.summary;
        let Some(merged) = &self.merged.plan.nodes.table else { return };
        let own_id = |index: usize| summary.node_ids.get(index as u32).unwrap_or_default();
        // By the program's id: that of the node whose text stands for it.
        let mut own_ids = vec![0; self.program.nodes.len() as usize];
        let mut is_kept = merged.is_kept.clone();
        for (index, &id) in
            merged.ids.iter().enumerate().filter(|&(index, _)| merged.is_kept[index])
        {
            own_ids[id as usize] = own_id(index);
            is_kept[index] = self.selection.has_node(id);
        }
        let renumbered = |id: u32| own_ids[self.selection.node(id) as usize];
        let ids = merged.ids.iter().enumerate();
        let ids = ids.map(|(index, &id)| if id == NONE { own_id(index) } else { renumbered(id) });
        let mut edits = HashMap::default();
        for (&id, edit) in
            self.selection.node_edits.iter().filter(|(id, _)| self.selection.has_node(**id))
        {
            let mut edit = edit.clone();
            if let NodeEdit::Lists(lists) = &mut edit {
                lists.iter_mut().flat_map(|(_, nodes)| nodes).for_each(|id| *id = renumbered(*id));
            }
            edits.insert(renumbered(id), edit);
        }
        self.plan.nodes.ids = summary.node_indexes.clone();
        self.plan.nodes.table = Some(NodeTable { ids: ids.collect(), is_kept });
        self.plan.nodes.edits = Arc::new(edits);
        summary.nodes.iter().for_each(|run| self.plan.fates[run.item as usize] = Fate::Write);
    }

    fn relocation(&self) -> Relocation<'_> {
        Relocation { plan: &self.merged.plan, spelling: &self.plan, numbers: &self.merged.numbers }
    }

    fn place_arrays(&mut self) -> Resolved {
        let Program { arrays, types, symbols, .. } = self.program;
        let summary = &self.merged.plan.summary;
        for (&id, array) in &summary.arrays {
            let vertex = self.merged.numbers.globals[id];
            let Some(Global::Symbol(symbol)) = Global::of(vertex) else { continue };
            let joined = arrays.get(symbol).filter(|_| self.selection.search.has(vertex));
            let Some((joined, item)) = joined.zip(summary.members[id].item()) else { continue };
            self.plan.fates[item as usize] = Fate::Write;
            let is_defined = |key| self.selection.defines_target(key, self.program);
            let unchanged = joined.elements().filter(|element| element.key.is_none_or(is_defined));
            if !joined.is_internal && unchanged.count() == array.elements.len() {
                continue;
            }
            let mut own = Arrays::default();
            let is_linked = |key: MemberId| summary.members[key].head.is_definition;
            own.add((id, array, symbol), is_linked, &self.relocation(), types, symbols)?;
            own.all[0].is_internal = joined.is_internal;
            let line = own.all[0].line_with_keys(own.all[0].elements(), is_defined);
            self.plan.edits.insert(item, Edit::Replace(vec![line]));
        }
        Ok(())
    }

    fn place_lists(&mut self) {
        let mut stays = self.selection.keeps_operand();
        for list in &self.merged.plan.summary.lists {
            let operands = list.operands.iter().map(|operand| self.relocation().of(&operand.text));
            let operands = operands.filter(|operand| stays(&list.name, operand));
            let operands: Vec<_> = operands.map(|operand| operand.fragment).collect();
            if !operands.is_empty() || list.operands.is_empty() {
                self.plan.fates[list.item as usize] = Fate::Write;
            }
            if operands.len() < list.operands.len() {
                let line = Line::List { name: list.token.clone(), operands };
                self.plan.edits.insert(list.item, Edit::Replace(vec![line]));
            }
        }
    }

    fn place_types_and_groups(&mut self) {
        let summary = &self.merged.plan.summary;
        let types = self.program.types.with_parts(self.selection.all(RefKind::Type));
        let types: HashSet<u32> = types.into_iter().collect();
        for (ty, id) in summary.types.ids().zip(&self.merged.numbers.types) {
            if let Some(item) = summary.types[ty].item.filter(|_| types.contains(id)) {
                self.plan.fates[item as usize] = Fate::Write;
            }
        }
        // The groups of a module on its own have the numbers of their places.
        for (group, id) in summary.groups.iter().zip(0..) {
            if self.selection.search.has(Reference::new(RefKind::Group, id)) {
                self.plan.fates[group.item as usize] = Fate::Write;
            }
        }
    }
}
