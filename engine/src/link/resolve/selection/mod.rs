//! Which held text is needed once the input has ended.
//!
//! Linking, `--prune`, `--export` and `extract` search one [graph](graph::ProgramGraph), from
//! [roots] of their own.

pub(super) mod export;
mod extract;
mod graph;
pub(super) mod roots;
pub(super) mod units;

use foldhash::{HashMap, HashSet};
use index_vec::IndexVec;

use self::graph::ProgramGraph;
use self::roots::Root;
use self::units::Role;
use super::plans::Program;
use super::rules::relocation::Relocated;
use super::search::{Edges, Search};
use super::settings::{Goal, Product, Settings};
use super::tables::held::{Entry, Standing};
use crate::link::plan::{EntryId, NodeEdit};
use crate::link::summary::List;
use crate::reference::{RefKind, Reference};
use crate::report::Error;

pub(super) struct Selection {
    pub(super) search: Search,
    pub(super) roots: Vec<Root>,
    /// The entries that keep their definitions, if only some do.
    defined: Option<IndexVec<EntryId, bool>>,
    pub(super) node_edits: HashMap<u32, NodeEdit>,
    /// The nodes that have come to equal others, and those others.
    pub(super) merged_nodes: HashMap<u32, u32>,
    /// The compile units that stay only if the search has reached them.
    pub(super) units: HashSet<u32>,
}

impl Selection {
    /// Searches `program`, and makes internal what the goal asks to. `search` must be new.
    pub(super) fn of(
        program: &mut Program,
        settings: &Settings,
        mut search: Search,
    ) -> Result<Self, Error> {
        let (roots, defined) = match &settings.goal {
            Goal::Link | Goal::Prune => (roots::of_link(program, settings), None),
            Goal::Export(patterns) => (roots::of_export(patterns, program)?, None),
            Goal::Extract(extraction) => {
                let (roots, defined) = extract::choose(extraction, program)?;
                (roots, Some(defined))
            }
        };
        let bounds = graph::bounds(program, settings);
        let mut graph = ProgramGraph {
            program,
            goal: &settings.goal,
            defined: defined.as_ref(),
            bounds: &bounds,
            nodes_keep_globals: true,
        };
        let is_node = |reference: &Reference| reference.kind() == RefKind::Node;
        let of_lists = program.lists.references().filter(|it| !is_node(it));
        let starts = roots.iter().map(|&(root, _)| root).chain(program.held.roots.iter().copied());
        search.run(&graph, starts.chain(of_lists));

        graph.nodes_keep_globals = false;
        let units: HashSet<u32> = program.nodes.units.iter().map(|(_, unit)| unit.node).collect();
        let operands = program.lists.operands().filter(|&(name, _)| name == List::COMPILE_UNITS);
        let whole_units = operands.flat_map(|(_, operand)| operand.references.iter().copied());
        let whole_units =
            whole_units.filter(|it| !it.to(RefKind::Node).is_some_and(|it| units.contains(&it)));
        search.run(&graph, program.lists.references().filter(is_node).chain(whole_units));
        let role = if matches!(settings.goal, Goal::Prune) { Role::Resident } else { Role::Host };
        let with_roles: Vec<_> = program.nodes.units.iter().map(|(_, unit)| (unit, role)).collect();
        units::complete(&mut search, &graph, &with_roles);
        let node_edits = units::edits(&mut search, &graph, &with_roles, true);

        let merged_nodes = HashMap::default();
        let mut selection = Self { search, roots, defined, node_edits, merged_nodes, units };
        // Each part has nulls of its own.
        if matches!(settings.product, Product::Module) {
            selection.add_nulls(program);
        }
        if matches!(settings.goal, Goal::Export(_)) {
            export::internalize(&selection.roots, &selection.search, program);
        }
        Ok(selection)
    }

    /// Turns each reference from a node to a dropped global into `null`. Nodes may be equal then.
    fn add_nulls(&mut self, program: &mut Program) {
        let nulls = nulls(program, &self.search, |reference| {
            let is_declared = !self.defines_target(reference, program);
            program.is_reached(reference, &self.search)
                && !(reference.kind() == RefKind::Block && is_declared)
        });
        if nulls.is_empty() {
            return;
        }
        let gone = |id| nulls.get(&id).map(Vec::as_slice);
        self.merged_nodes =
            program.nodes.merged_by(gone, |id| self.search.has(Reference::node(id)));
        // The parts of such a node are those of the one that it takes the place of.
        let size = program.graph_size(true);
        let others = self.merged_nodes.values().copied().map(Reference::node);
        self.search.run(&Edges { size, edges: |_| None }, others);
        self.node_edits.extend(nulls.into_iter().map(|(id, gone)| (id, NodeEdit::Null(gone))));
    }

    /// Whether the output has the own text of `entry`, if only as a declaration.
    pub(super) fn has(&self, entry: EntryId) -> bool {
        self.search.has(Entry::vertex(entry))
    }

    /// Whether the output has a local copy of `entry`, which has lost.
    pub(super) fn has_copy(&self, entry: EntryId) -> bool {
        self.search.has(Entry::copy_vertex(entry))
    }

    /// Whether `entry` keeps any definition that it has.
    pub(super) fn defines(&self, entry: EntryId) -> bool {
        self.defined.as_ref().is_none_or(|defined| defined[entry])
    }

    /// Whether the global that `reference` leads to keeps any definition that it has.
    pub(super) fn defines_target(&self, reference: Reference, program: &Program) -> bool {
        program.entry(reference).is_none_or(|id| self.defines(id))
    }

    /// Whether the own text of `id` is in the output, and is more than a declaration made of it.
    pub(super) fn has_whole(&self, id: EntryId, entry: &Entry) -> bool {
        let stays_whole = self.defines(id) || !entry.head.is_definition;
        self.has(id) && entry.standing != Standing::Declaration && stays_whole
    }

    pub(super) fn has_node(&self, id: u32) -> bool {
        self.search.has(Reference::node(id)) && !self.merged_nodes.contains_key(&id)
    }

    /// The node that stands for `id` in the output.
    pub(super) fn node(&self, id: u32) -> u32 {
        self.merged_nodes.get(&id).copied().unwrap_or(id)
    }

    /// The numbers of what it has of this `kind`, in the order in which they were reached.
    pub(super) fn all(&self, kind: RefKind) -> impl Iterator<Item = u32> {
        self.search.order().iter().filter_map(move |vertex| vertex.to(kind))
    }

    /// A test of the operands of named metadata, for which each is to be given once, in order.
    pub(super) fn keeps_operand(&self) -> impl FnMut(&[u8], &Relocated) -> bool {
        let mut seen = HashSet::default();
        move |list, operand| {
            let Some(node) = operand.node() else { return true };
            let is_dropped_unit = self.units.contains(&node) && !self.has_node(node);
            !is_dropped_unit && seen.insert((list.to_vec(), self.node(node)))
        }
    }
}

/// For each node that `search` has: which of its globals do not `stay`, counted from 0.
pub(super) fn nulls(
    program: &Program,
    search: &Search,
    stays: impl Fn(Reference) -> bool,
) -> HashMap<u32, Vec<usize>> {
    let mut nulls = HashMap::default();
    for &id in program.nodes.with_globals.iter().filter(|&&id| search.has(Reference::node(id))) {
        let globals = program.nodes.references(id).iter().filter(|it| it.kind().is_global());
        let gone = globals.enumerate().filter(|&(_, &global)| !stays(global));
        let gone: Vec<usize> = gone.map(|(index, _)| index).collect();
        if !gone.is_empty() {
            nulls.insert(id, gone);
        }
    }
    nulls
}
