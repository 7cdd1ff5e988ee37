//! Named metadata: one list for each name, in which equal operands stand once.

use foldhash::HashSet;

use super::flags::Flags;
use super::nodes::Nodes;
use super::relocation::{Relocated, Relocation};
use crate::link::plan::Line;
use crate::link::resolve::settings::{Resolved, Settings, Warnings};
use crate::link::summary::List;
use crate::reference::Reference;
use crate::text::key::Key;
use crate::text::table::Table;

#[derive(Debug, Default)]
pub(crate) struct Lists {
    lists: Table<Joined>,
    pub(crate) flags: Flags,
    pub(crate) merged: usize,
}

#[derive(Debug, Default)]
struct Joined {
    /// Its name as it was first spelled.
    token: Vec<u8>,
    operands: Vec<Relocated>,
    contents: HashSet<u128>,
}

impl Lists {
    pub(crate) fn is_empty(&self) -> bool {
        self.lists.len() == 0
    }

    /// A module that `is_alone` keeps its flags as they are, like any other list.
    pub(crate) fn add(
        &mut self,
        (relocation, nodes): (&Relocation, &Nodes),
        is_alone: bool,
        settings: &Settings,
        warnings: &mut Warnings,
    ) -> Resolved {
        let summary = &relocation.plan.summary;
        for list in &summary.lists {
            let id = self.lists.intern(&Key::new(&list.name[..]));
            let joined = &mut self.lists[id];
            if joined.token.is_empty() {
                joined.token.clone_from(&list.token);
            }
            if list.name == List::FLAGS && !is_alone {
                continue;
            }
            for operand in &list.operands {
                let relocated = relocation.of(&operand.text);
                // Contents know a global by its name, which two symbols may have had. Ids do not.
                let by_id = relocated.node().filter(|&node| nodes.first_global(node).is_some());
                if is_alone || joined.contents.insert(by_id.map_or(operand.content, u128::from)) {
                    joined.operands.push(relocated);
                } else {
                    self.merged += 1;
                }
            }
        }
        match &summary.flags {
            Some(flags) if !is_alone => self.flags.merge(flags, relocation, settings, warnings),
            _ => Ok(()),
        }
    }

    /// The operands of each list but that of merged flags, with its name.
    pub(crate) fn operands(&self) -> impl Iterator<Item = (&[u8], &Relocated)> {
        let of_list =
            move |id| self.lists[id].operands.iter().map(move |it| (self.lists.name(id), it));
        self.lists.ids().flat_map(of_list)
    }

    /// What the lists and the flags refer to, but for the list of compile units.
    pub(crate) fn references(&self) -> impl Iterator<Item = Reference> {
        let operands = self.operands().filter(|&(name, _)| name != List::COMPILE_UNITS);
        let references = operands.flat_map(|(_, operand)| operand.references.iter().copied());
        references.chain(self.flags.references())
    }

    /// Every list with the operands that `stay`, after the nodes that merging flags has made. Those
    /// get their ids from `take_id`. A list that loses all of its operands is left out.
    pub(crate) fn lines(
        &self,
        take_id: &mut dyn FnMut() -> u32,
        mut stays: impl FnMut(&[u8], &Relocated) -> bool,
    ) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut flags = self.flags.operands(take_id, &mut lines);
        for id in self.lists.ids() {
            let name = self.lists.name(id);
            let Joined { token, operands: all, contents: _ } = &self.lists[id];
            let kept = all.iter().filter(|operand| stays(name, operand));
            let mut operands: Vec<_> = kept.map(|operand| operand.fragment.clone()).collect();
            if name == List::FLAGS {
                operands.append(&mut flags);
            }
            if !operands.is_empty() || all.is_empty() {
                lines.push(Line::List { name: token.clone(), operands });
            }
        }
        lines
    }
}
