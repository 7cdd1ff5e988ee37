//! The ids of metadata nodes, and which nodes are one.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use irstream_grammar::limits::MAX_NODE_ID;
use xxhash_rust::xxh3::xxh3_128;

use crate::link::node_ids::{NodeIds, Run};
use crate::link::plan::NodeTable;
use crate::link::resolve::settings::Resolved;
use crate::link::resolve::tables::held::{Link, PackedLink};
use crate::link::summary::{Edge, Graph, Identity, Location, Summary};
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
    /// When pruning: what the nodes refer to, and by id where each one's links end.
    links: Vec<PackedLink>,
    ends: Vec<u32>,
    /// The shapes of the uniqued nodes that refer to globals.
    pub(crate) shapes: HashMap<u32, [u8; 11]>,
    /// The declarations of debug types that a definition has replaced: its module, and its links.
    pub(crate) replaced: HashMap<u32, (u32, Vec<PackedLink>)>,
}

fn too_many(location: Location) -> Box<Finding<Location>> {
    Finding::error(
        "limit",
        location,
        "the output would have more metadata nodes than can be numbered",
    )
    .into()
}

impl Nodes {
    pub(crate) fn len(&self) -> u32 {
        self.next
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
        let run = |nodes: &crate::link::summary::NodeRun| {
            let new = if keeps_ids { nodes.first } else { self.next };
            if new > MAX_NODE_ID - nodes.count {
                return Err(too_many(summary.facts.start));
            }
            self.next = self.next.max(new + nodes.count);
            Ok(Run { old: nodes.first, count: nodes.count, new })
        };
        summary.nodes.iter().map(run).collect()
    }

    /// Gives an id to each node that `roots` reach. One that equals a node of the output gets that
    /// one's id, and is dropped. `link` says what an edge to anything but a node is in the output.
    pub(crate) fn merge(
        &mut self,
        summary: &Summary,
        graph: &Graph,
        roots: impl Iterator<Item = u32>,
        link: impl Fn(Edge) -> (Link, u64),
    ) -> Resolved<NodeTable> {
        let NodeTable { mut ids, is_kept } = self.classes.sort(graph, roots, |edge| link(edge).1);
        self.ids.resize(self.classes.count as usize, NONE);
        let first_new = self.next;
        let kept = || (0..is_kept.len()).filter(|&index| is_kept[index]);
        for class in kept().map(|index| ids[index] as usize) {
            if self.ids[class] == NONE {
                self.ids[class] = self.take_id();
            }
        }
        if self.next >= Link::LIMIT {
            return Err(too_many(summary.facts.start));
        }
        ids.iter_mut()
            .filter(|class| **class != NONE)
            .for_each(|class| *class = self.ids[*class as usize]);
        for index in kept() {
            let links = graph.of_node(index as u32).map(|edge| match edge {
                Edge::Node(target) => Link::Node(ids[target as usize]).packed(),
                _ => link(edge).0.packed(),
            });
            if let Identity::Uniqued(shape) = graph.identities[index]
                && !summary.global_nodes.is_empty()
                && graph.of_node(index as u32).any(|edge| matches!(edge, Edge::Member(_)))
            {
                self.shapes.insert(ids[index], shape);
            }
            if ids[index] < first_new {
                self.replaced.insert(ids[index], (summary.facts.number, links.collect()));
            } else {
                self.links.extend(links);
                self.ends.push(self.links.len() as u32);
            }
        }
        Ok(NodeTable { ids, is_kept })
    }

    /// What the node `id` refers to, in the order of its text.
    #[inline]
    pub(crate) fn links(&self, id: u32) -> impl Iterator<Item = Link> {
        let start = id.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        let own = &self.links[start as usize..self.ends[id as usize] as usize];
        self.replaced.get(&id).map_or(own, |(_, links)| links).iter().map(|link| link.link())
    }
}

/// The sets of nodes that are one node to LLVM.
#[derive(Debug, Default)]
pub(crate) struct Classes {
    count: u32,
    /// By a hash of the shape and of what the edges lead to.
    uniqued: HashMap<[u8; 12], u32>,
    /// By identifier: the class, and whether it has only been declared.
    identified: HashMap<[u8; 11], (u32, bool)>,
}

/// One call of [`Classes::sort`].
struct Sorting<'a, F> {
    classes: &'a mut Classes,
    graph: &'a Graph,
    meaning: F,
    table: NodeTable,
    /// Whether a node has been put on the stack.
    is_entered: Vec<bool>,
    /// Whether a node is distinct or leads to one through uniqued nodes. No other module can have
    /// its equal, so it is looked up in `own`, which is not kept. Most nodes of optimised code are.
    is_own: Vec<bool>,
    own: HashMap<[u8; 12], u32>,
    /// Nodes that have a class of their own, and whose edges are still to be followed.
    pending: Vec<u32>,
    /// The node that declares each class of debug types, in this module.
    declarations: HashMap<u32, u32>,
    key: Vec<u8>,
}

impl Classes {
    /// The class of each node that `roots` reach, in place of its id, and whether its text is the
    /// one that the class keeps. `meaning` tells apart the edges that lead to no node.
    pub(crate) fn sort(
        &mut self,
        graph: &Graph,
        roots: impl Iterator<Item = u32>,
        meaning: impl Fn(Edge) -> u64,
    ) -> NodeTable {
        let count = graph.identities.len();
        let table = NodeTable { ids: vec![NONE; count], is_kept: vec![false; count] };
        let (pending, declarations, key) = Default::default();
        let mut sorting = Sorting {
            classes: self,
            graph,
            meaning,
            table,
            is_entered: vec![false; count],
            is_own: vec![false; count],
            own: HashMap::with_capacity_and_hasher(count / 4, Default::default()),
            pending,
            declarations,
            key,
        };
        let mut stack = Vec::new();
        for root in roots {
            stack.push((root, false));
            while !stack.is_empty() {
                sorting.finish(&mut stack);
                while let Some(node) = sorting.pending.pop() {
                    sorting.push_parts(node, &mut stack);
                }
            }
        }
        sorting.table
    }

    fn new_class(&mut self) -> u32 {
        self.count += 1;
        self.count - 1
    }
}

impl<F: Fn(Edge) -> u64> Sorting<'_, F> {
    /// Gives a class to each node on the stack. A uniqued one gets it after all of its parts.
    fn finish(&mut self, stack: &mut Vec<(u32, bool)>) {
        while let Some((node, has_parts)) = stack.pop() {
            let index = node as usize;
            match self.graph.identities[index] {
                Identity::Uniqued(shape) if has_parts => self.add_uniqued(node, shape),
                _ if std::mem::replace(&mut self.is_entered[index], true) => {}
                Identity::Uniqued(_) => {
                    stack.push((node, true));
                    self.push_parts(node, stack);
                }
                Identity::Distinct => {
                    let class = self.classes.new_class();
                    self.is_own[index] = true;
                    self.keep(node, class);
                }
                Identity::Identified(key) => self.add_identified(node, key, false),
                Identity::Declared(key) => self.add_identified(node, key, true),
            }
        }
    }

    #[inline]
    fn push_parts(&self, node: u32, stack: &mut Vec<(u32, bool)>) {
        stack.extend(self.graph.of_node(node).filter_map(|edge| match edge {
            Edge::Node(part) if !self.is_entered[part as usize] => Some((part, false)),
            _ => None,
        }));
    }

    fn keep(&mut self, node: u32, class: u32) {
        (self.table.ids[node as usize], self.table.is_kept[node as usize]) = (class, true);
        self.pending.push(node);
    }

    fn add_identified(&mut self, node: u32, key: [u8; 11], is_declaration: bool) {
        let known = self.classes.identified.get(&key).copied();
        let class = match known {
            Some((class, was_declaration)) if is_declaration || !was_declaration => {
                self.table.ids[node as usize] = class;
                return;
            }
            Some((class, _)) => class,
            None => self.classes.new_class(),
        };
        self.classes.identified.insert(key, (class, is_declaration));
        if let Some(declaration) = self.declarations.insert(class, node) {
            self.table.is_kept[declaration as usize] = false;
        }
        self.keep(node, class);
    }

    fn add_uniqued(&mut self, node: u32, shape: [u8; 11]) {
        let NodeTable { ids, is_kept } = &mut self.table;
        self.key.clear();
        self.key.extend(shape);
        let mut is_own = false;
        for edge in self.graph.of_node(node) {
            let Edge::Node(part) = edge else {
                self.key.extend((self.meaning)(edge).to_le_bytes());
                continue;
            };
            // A part with no class yet is on a cycle, and LLVM takes such a node for no other.
            if ids[part as usize] == NONE {
                (ids[part as usize], is_kept[part as usize]) = (self.classes.new_class(), true);
            }
            self.key.extend(ids[part as usize].to_le_bytes());
            is_own |= self.is_own[part as usize];
        }
        if ids[node as usize] != NONE {
            return;
        }
        let hash = xxh3_128(&self.key).to_le_bytes();
        self.is_own[node as usize] = is_own;
        let known = if is_own { &mut self.own } else { &mut self.classes.uniqued };
        ids[node as usize] = match known.entry(std::array::from_fn(|index| hash[index])) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                is_kept[node as usize] = true;
                self.classes.count += 1;
                *place.insert(self.classes.count - 1)
            }
        };
    }
}
