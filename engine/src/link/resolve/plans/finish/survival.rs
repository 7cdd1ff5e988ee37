//! Which held text is still needed when the input has ended.

use foldhash::HashMap;
use index_vec::{IndexVec, index_vec};

use crate::link::plan::{EntryId, NodeEdit};
use crate::link::resolve::plans::program::Program;
use crate::link::resolve::rules::library;
use crate::link::resolve::settings::{Goal, Settings};
use crate::link::resolve::tables::held::{Link, Standing};
use crate::link::resolve::tables::symbols::{GroupId, Presence, SymbolId, Text};

pub(super) struct Survivors {
    pub(super) entries: IndexVec<EntryId, bool>,
    /// The losers that stay as local copies.
    pub(super) copies: IndexVec<EntryId, bool>,
    /// These three are filled only when pruning.
    pub(super) nodes: Vec<bool>,
    pub(super) groups: Vec<bool>,
    pub(super) types: Vec<u32>,
    comdats: IndexVec<GroupId, bool>,
    /// The live nodes that refer to globals.
    global_nodes: Vec<u32>,
}

impl Survivors {
    pub(super) fn of(program: &mut Program, settings: &Settings) -> Self {
        let Program { held, symbols, .. } = &*program;
        let flags = |count: u32| vec![false; if settings.prunes() { count as usize } else { 0 }];
        let mut all = Self {
            entries: index_vec![false; held.entries.len()],
            copies: index_vec![false; held.entries.len()],
            nodes: flags(program.nodes.len()),
            groups: flags(program.groups.len()),
            types: Vec::new(),
            comdats: index_vec![false; program.comdats.groups.len()],
            global_nodes: Vec::new(),
        };
        let entries =
            held.entries.iter_enumerated().filter_map(|(id, entry)| match entry.standing {
                Standing::Kept => Some(Link::Entry(id)),
                Standing::Cloned => Some(Link::Block(id)),
                _ => None,
            });
        let is_root = |&id: &SymbolId| match &settings.goal {
            Goal::Link => symbols[id].presence != Presence::Absent,
            // The pass that exports comes after this one, and must still find its roots.
            Goal::Export(patterns) => {
                patterns.matching(symbols.name(id)).next().is_some()
                    || library::may_be_called_by_back_end(symbols.name(id))
            }
            _ => false,
        };
        let is_node = |link: &Link| matches!(link, Link::Node(_));
        let written = held
            .roots
            .iter()
            .map(|link| link.link())
            .chain(program.lists.links().filter(|link| !is_node(link)));
        all.search(
            program,
            entries.chain(symbols.ids().filter(is_root).map(Link::Symbol)).chain(written),
            true,
        );
        // As in LLVM, named metadata keeps no global alive, and operands may be equal once those are null.
        let mut lists = std::mem::take(&mut program.lists);
        lists.drop_repeats(|id| {
            let shape = *program.nodes.shapes.get(&id)?;
            let links = program
                .nodes
                .links(id)
                .map(|link| (!all.is_gone(link, program)).then(|| link.packed().0));
            Some((shape, links.collect::<Vec<_>>()))
        });
        program.lists = lists;
        all.search(program, program.lists.links().filter(is_node), false);
        all
    }

    fn search(
        &mut self,
        program: &Program,
        roots: impl Iterator<Item = Link>,
        nodes_keep_globals: bool,
    ) {
        let (Program { held, symbols, nodes, groups, .. }, mut stack) = (program, Vec::new());
        let is_new = |flag: &mut bool| !std::mem::replace(flag, true);
        for root in roots {
            stack.push(root);
            while let Some(link) = stack.pop() {
                match link {
                    Link::Symbol(id) => stack.extend(symbols[id].text.entry().map(Link::Entry)),
                    Link::Entry(id) if is_new(&mut self.entries[id]) => {
                        self.follow_entry(id, program, &mut stack)
                    }
                    Link::Block(id)
                        if matches!(held[id].standing, Standing::Kept | Standing::Optional) =>
                    {
                        stack.push(Link::Entry(id))
                    }
                    Link::Block(id) if is_new(&mut self.copies[id]) => stack.extend(held.links(id)),
                    Link::Node(id) if is_new(&mut self.nodes[id as usize]) => {
                        for link in nodes.links(id) {
                            match link {
                                Link::Node(part) if self.nodes[part as usize] => {}
                                Link::Node(_) | Link::Type(_) => stack.push(link),
                                _ => {
                                    self.global_nodes.push(id);
                                    stack.extend(nodes_keep_globals.then_some(link));
                                }
                            }
                        }
                    }
                    Link::Group(id) if is_new(&mut self.groups[id as usize]) => {
                        self.types.extend(groups.types(id))
                    }
                    Link::Type(id) => self.types.push(id),
                    _ => {}
                }
            }
        }
    }

    fn follow_entry(
        &mut self,
        id: EntryId,
        Program { held, comdats, .. }: &Program,
        stack: &mut Vec<Link>,
    ) {
        let entry = &held[id];
        if entry.standing == Standing::Declaration {
            return stack
                .extend(held.links(id).filter(|link| {
                    matches!(link, Link::Node(_) | Link::Type(_) | Link::Group(_))
                }));
        }
        stack.extend(held.links(id));
        // A definition that other modules can see brings the linkonce members of its comdat along.
        if let Some(group) = entry.group.filter(|&group| {
            entry.symbol.is_some() && !std::mem::replace(&mut self.comdats[group], true)
        }) {
            let comes_along = |&other: &EntryId| {
                held[other].standing == Standing::Optional
                    && held[other].head.is_some_and(|it| it.linkage.is_linkonce())
            };
            stack.extend(
                held.members(comdats.groups[group].last_member)
                    .filter(comes_along)
                    .map(Link::Entry),
            );
        }
    }

    /// Whether `link` leads to a global that is dropped.
    fn is_gone(&self, link: Link, program: &Program) -> bool {
        match link {
            Link::Symbol(id) => {
                let symbol = &program.symbols[id];
                !symbol.was_internalized
                    && symbol
                        .text
                        .entry()
                        .map_or(symbol.text == Text::None, |entry| !self.entries[entry])
            }
            Link::Entry(id) => !self.entries[id],
            link => link == Link::Dropped,
        }
    }

    /// The edits that turn each reference from a node to a dropped global into `null`.
    pub(super) fn nulls(&self, program: &Program) -> HashMap<u32, NodeEdit> {
        let mut ids = self.global_nodes.clone();
        ids.dedup();
        let edit = |id: u32| {
            let globals = program
                .nodes
                .links(id)
                .filter(|link| !matches!(link, Link::Node(_) | Link::Type(_)));
            let gone: Vec<usize> = globals
                .enumerate()
                .filter(|&(_, link)| self.is_gone(link, program))
                .map(|(index, _)| index)
                .collect();
            (!gone.is_empty()).then_some((id, NodeEdit::Null(gone)))
        };
        ids.into_iter().filter_map(edit).collect()
    }
}
