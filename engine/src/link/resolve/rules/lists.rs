//! Named metadata: one list for each name, in which equal operands stand once.

use std::hash::Hash;

use foldhash::HashSet;

use super::flags::Flags;
use super::nodes::Nodes;
use super::relocation::{Relocated, Relocation};
use crate::link::plan::Line;
use crate::link::resolve::settings::{Resolved, Settings, Warnings};
use crate::link::resolve::tables::held::Link;
use crate::link::summary::List;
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

    pub(crate) fn add(
        &mut self,
        relocation: &Relocation,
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
            for operand in list.operands.iter().filter(|_| list.name != List::FLAGS) {
                if joined.contents.insert(operand.content) {
                    joined.operands.push(relocation.of(&operand.text));
                } else {
                    self.merged += 1;
                }
            }
        }
        summary
            .flags
            .as_ref()
            .map_or(Ok(()), |flags| self.flags.merge(flags, relocation, settings, warnings))
    }

    /// Drops each operand that is a node, and has the same `meaning` as an earlier one of its list.
    pub(crate) fn drop_repeats<K: Hash + Eq>(&mut self, meaning: impl Fn(u32) -> Option<K>) {
        for id in self.lists.ids() {
            let mut seen = HashSet::default();
            self.lists[id].operands.retain(|operand| match operand.links[..] {
                [Link::Node(node)] => meaning(node).is_none_or(|meaning| seen.insert(meaning)),
                _ => true,
            });
        }
    }

    /// What the lists refer to at the end.
    pub(crate) fn links(&self) -> impl Iterator<Item = Link> {
        let operands = self.lists.ids().flat_map(|id| &self.lists[id].operands);
        operands.flat_map(|operand| operand.links.iter().copied()).chain(self.flags.links())
    }

    /// The nodes that merging flags has made, and then every list.
    pub(crate) fn lines(&mut self, nodes: &mut Nodes) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut flags = self.flags.operands(nodes, &mut lines);
        for id in self.lists.ids() {
            let Joined { token, operands, .. } = std::mem::take(&mut self.lists[id]);
            let operands = match self.lists.name(id) {
                List::FLAGS => std::mem::take(&mut flags),
                _ => operands.into_iter().map(|operand| operand.fragment).collect(),
            };
            lines.push(Line::List { name: token, operands });
        }
        lines
    }
}
