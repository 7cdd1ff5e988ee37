//! The ids of metadata nodes, and what each refers to when the program is pruned.

mod classes;

use foldhash::{HashMap, HashSet};
use irstream_grammar::limits::MAX_NODE_ID;

use self::classes::Classes;
use crate::link::node_ids::{NodeIds, Run};
use crate::link::plan::NodeTable;
use crate::link::resolve::settings::Resolved;
use crate::link::summary::{Graph, Listed, Location, NodeRun, Shape, Summary, Unit};
use crate::reference::{RefKind, Reference};
use crate::report::Finding;

/// The first module keeps its ids, unless they leave less room than this for the other modules.
const ROOM: u32 = 1 << 28;
/// Stands for no class and no id.
pub(crate) const NONE: u32 = u32::MAX;

/// The nodes of the output.
#[derive(Debug, Default)]
pub(crate) struct Nodes {
    /// The lowest id above all that the output has.
    next: u32,
    classes: Classes,
    /// The id of each class.
    ids: Vec<u32>,
    /// When pruning: what the nodes refer to, and by id where each one's references end.
    references: Vec<Reference>,
    ends: Vec<u32>,
    /// The declarations of debug types that a definition has replaced: its module and its references.
    pub(crate) replaced: HashMap<u32, (u32, Vec<Reference>)>,
    /// The nodes that refer to globals themselves.
    pub(crate) with_globals: Vec<u32>,
    /// The uniqued ones among those, and the uniqued nodes that lead to them.
    nullable: HashSet<u32>,
    /// Where some of the program is selected: each compile unit with its module. The references of
    /// such a node leave its lists out.
    pub(crate) units: Vec<(u32, Unit)>,
}

pub(crate) fn too_many(what: &str, location: Location) -> Box<Finding<Location>> {
    let message = format!("the output would have more {what} than can be numbered");
    Finding::error("limit", location, message).into()
}

impl Nodes {
    pub(crate) fn len(&self) -> u32 {
        self.next
    }

    /// Gives up the graph of the nodes, which is most of a large program's memory, and keeps their count.
    pub(crate) fn take_graph(&mut self) -> Self {
        std::mem::replace(self, Self { next: self.next, ..Self::default() })
    }

    /// An id for a node that merging makes.
    pub(crate) fn take_id(&mut self) -> u32 {
        self.next += 1;
        self.next - 1
    }

    /// Gives every node of a module an id.
    pub(crate) fn number(&mut self, summary: &Summary) -> Resolved<NodeIds> {
        let keeps_ids = summary.facts.number == 1
            && summary.nodes.iter().all(|run| run.first < u32::MAX - ROOM);
        let run = |nodes: &NodeRun| {
            let new = if keeps_ids { nodes.first } else { self.next };
            if new > MAX_NODE_ID - nodes.count {
                return Err(too_many("metadata nodes", summary.facts.start));
            }
            self.next = self.next.max(new + nodes.count);
            Ok(Run { old: nodes.first, count: nodes.count, new })
        };
        summary.nodes.iter().map(run).collect()
    }

    /// Gives an id to each node that `roots` reach. One that equals a node of the output gets that
    /// one's id, and is dropped. `relocate` says what a reference to anything but a node is in the
    /// program, and gives a number that is equal only where it means the same.
    pub(crate) fn merge(
        &mut self,
        summary: &Summary,
        graph: &Graph,
        roots: impl Iterator<Item = u32>,
        relocate: impl Fn(Reference) -> (Reference, u64),
    ) -> Resolved<NodeTable> {
        let known_nullable = self.classes.nullable.len();
        // LLVM learns of a debug type when it reads one, so even that of dropped code counts.
        let roots = roots.chain(graph.type_sizes.iter().map(|&(node, _)| node));
        let NodeTable { mut ids, is_kept } = self.classes.sort(graph, roots, |it| relocate(it).1);
        self.ids.resize(self.classes.count as usize, NONE);
        let first_new = self.next;
        let kept = || (0..is_kept.len()).filter(|&index| is_kept[index]);
        for class in kept().map(|index| ids[index] as usize) {
            if self.ids[class] == NONE {
                self.ids[class] = self.take_id();
            }
        }
        if self.next >= Reference::LIMIT {
            return Err(too_many("metadata nodes", summary.facts.start));
        }
        for class in ids.iter_mut().filter(|class| **class != NONE) {
            *class = self.ids[*class as usize];
        }
        let nullable = &self.classes.nullable[known_nullable..];
        self.nullable.extend(nullable.iter().map(|node| self.ids[node.class as usize]));
        let mut units: Vec<_> = graph.units.iter().collect();
        units.sort_unstable_by_key(|unit| unit.node);
        let mut units = units.into_iter().peekable();
        for index in kept() {
            let start = self.references.len();
            if let Some(unit) = units.next_if(|unit| unit.node as usize == index) {
                self.references
                    .extend(unit.others.iter().map(|&it| Reference::node(ids[it as usize])));
            } else {
                self.references.extend(graph.of_node(index as u32).iter().map(|&reference| {
                    match reference.to(RefKind::Node) {
                        Some(part) => Reference::node(ids[part as usize]),
                        None => relocate(reference).0,
                    }
                }));
            }
            if !summary.global_nodes.is_empty()
                && self.references[start..].iter().any(|it| it.kind().is_global())
            {
                self.with_globals.push(ids[index]);
            }
            if ids[index] < first_new {
                let references = self.references.split_off(start);
                self.replaced.insert(ids[index], (summary.facts.number, references));
            } else {
                self.ends.push(self.references.len() as u32);
            }
        }
        debug_assert_eq!(self.ends.len(), self.next as usize, "nodes get their ids in order");
        let units = graph.units.iter().map(|unit| (summary.facts.number, renumbered(unit, &ids)));
        self.units.extend(units);
        Ok(NodeTable { ids, is_kept })
    }

    /// What the node `id` refers to, in the order of its text.
    #[inline]
    pub(crate) fn references(&self, id: u32) -> &[Reference] {
        if let Some((_, references)) = self.replaced.get(&id) {
            return references;
        }
        let start = id.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.references[start as usize..self.ends[id as usize] as usize]
    }

    /// The first global that the node `id` refers to, itself or through uniqued nodes.
    pub(crate) fn first_global(&self, mut id: u32) -> Option<Reference> {
        loop {
            let references = self.references(id).iter().copied();
            if let Some(global) = references.clone().find(|it| it.kind().is_global()) {
                return Some(global);
            }
            let mut parts = references.filter_map(|it| it.to(RefKind::Node));
            id = parts.find(|part| self.nullable.contains(part))?;
        }
    }

    /// The nodes that `stay` and equal another once their `nulls` are made, each with that other.
    /// Those are given by node, and count its globals from 0.
    pub(crate) fn merged_by<'n>(
        &mut self,
        nulls: impl Fn(u32) -> Option<&'n [usize]>,
        stays: impl Fn(u32) -> bool,
    ) -> HashMap<u32, u32> {
        let mut classes = HashMap::<u32, u32>::default();
        for node in std::mem::take(&mut self.classes.nullable) {
            let id = self.ids[node.class as usize];
            if !stays(id) {
                continue;
            }
            let (shape, stay) = match nulls(id).zip(node.text.as_ref()) {
                Some((gone, text)) => Shape::with_nulls(text, gone),
                None => (node.shape, vec![true; node.parts.len()]),
            };
            let merged = |(&part, reference): (&u64, &Reference)| match reference.kind() {
                RefKind::Node => classes.get(&(part as u32)).map_or(part, |&class| class.into()),
                _ => part,
            };
            let parts = node.parts.iter().zip(self.references(id)).map(merged).zip(stay);
            let parts: Vec<u64> = parts.filter(|&(_, stays)| stays).map(|(part, _)| part).collect();
            let class = self.classes.find(shape, &parts, node.class);
            if class != node.class {
                classes.insert(node.class, class);
            }
        }
        classes
            .iter()
            .map(|(&from, &to)| (self.ids[from as usize], self.ids[to as usize]))
            .collect()
    }
}

/// `unit`, with the `ids` of its nodes in the place of their indexes.
fn renumbered(unit: &Unit, ids: &[u32]) -> Unit {
    let mut unit = unit.clone();
    let renumber = |node: &mut u32| *node = ids[*node as usize];
    renumber(&mut unit.node);
    unit.others.iter_mut().for_each(renumber);
    for list in &mut unit.lists {
        list.tuple.iter_mut().for_each(renumber);
        for (node, listed) in &mut list.elements {
            renumber(node);
            if let Listed::WithScope(scope) = listed {
                renumber(scope);
            }
        }
    }
    unit
}
