//! Named metadata: one list for each name, in which equal operands stand once.

use foldhash::HashSet;

use super::flags::Flags;
use super::nodes::Nodes;
use super::relocation::{Relocated, Relocation};
use crate::link::plan::{Fragment, Line};
use crate::link::resolve::settings::{Resolved, Settings, Warnings};
use crate::link::resolve::tables::held::Link;
use crate::link::summary::List;
use crate::text::key::Key;
use crate::text::table::Table;

#[derive(Debug, Default)]
pub(crate) struct Lists {
    lists: Table<Joined>,
    pub(crate) flags: Flags,
    /// What the operands refer to.
    links: Vec<Link>,
    pub(crate) merged: usize,
}

#[derive(Debug, Default)]
struct Joined {
    /// Its name as it was first spelled.
    token: Vec<u8>,
    operands: Vec<Fragment>,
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
                    let Relocated { fragment, links } = relocation.of(&operand.text);
                    joined.operands.push(fragment);
                    self.links.extend(links);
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

    /// What the lists refer to at the end.
    pub(crate) fn links(&self) -> impl Iterator<Item = Link> {
        self.links.iter().copied().chain(self.flags.links())
    }

    /// The nodes that merging flags has made, and then every list.
    pub(crate) fn lines(&mut self, nodes: &mut Nodes) -> Vec<Line> {
        let mut lines = Vec::new();
        if let Some(id) = self.lists.find(&Key::new(List::FLAGS)) {
            self.lists[id].operands = self.flags.operands(nodes, &mut lines);
        }
        for id in self.lists.ids() {
            let Joined { token, operands, .. } = std::mem::take(&mut self.lists[id]);
            lines.push(Line::List { name: token, operands });
        }
        lines
    }
}
