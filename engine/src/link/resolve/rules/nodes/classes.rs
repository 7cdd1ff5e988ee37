//! Finds which nodes are one to LLVM.

use foldhash::{HashMap, HashSet};
use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_128;

use super::NONE;
use crate::link::plan::NodeTable;
use crate::link::summary::{Graph, Identity, Shape};
use crate::reference::{RefKind, Reference};

/// The sets of nodes that are one node to LLVM.
#[derive(Debug, Default)]
pub(crate) struct Classes {
    pub(super) count: u32,
    /// By a hash of the shape and of what the references lead to.
    uniqued: ByHash,
    /// By identifier: the class, and the size once it has been defined.
    identified: HashMap<Shape, (u32, Option<u64>)>,
    /// The definitions that have the identifier of an earlier one and another size. Locations that
    /// describe a part of such a type would be invalid under the earlier one.
    resized: HashMap<(Shape, u64), u32>,
    /// The uniqued nodes that lead to a global through uniqued nodes, each after its parts.
    pub(super) nullable: Vec<Nullable>,
    pub(super) is_nullable: HashSet<u32>,
}

/// What it takes to find the class of a node anew, once a global in it or under it is `null`.
#[derive(Debug)]
pub(super) struct Nullable {
    pub(super) class: u32,
    pub(super) shape: Shape,
    /// For each reference: the class of a node, or the meaning of anything else.
    pub(super) parts: Vec<u64>,
    /// Its text, if it refers to a global itself.
    pub(super) text: Option<Box<[u8]>>,
}

/// Classes by a hash of their keys, which is so long that it stands for the key.
#[derive(Debug, Default)]
struct ByHash(HashTable<([u32; 3], u32)>);

impl ByHash {
    /// The class of `key`, which is `class` if it is new.
    #[inline]
    fn find(&mut self, key: &[u8], class: u32) -> u32 {
        let hash = xxh3_128(key);
        self.find_hash([hash as u32, (hash >> 32) as u32, (hash >> 64) as u32], class)
    }

    #[inline]
    fn find_hash(&mut self, hash: [u32; 3], class: u32) -> u32 {
        let slot = |hash: &[u32; 3]| u64::from(hash[1]) << 32 | u64::from(hash[0]);
        let entry =
            self.0.entry(slot(&hash), |(other, _)| *other == hash, |(other, _)| slot(other));
        entry.or_insert((hash, class)).get().1
    }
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
    /// its equal, so it is looked up in `own`, which is seldom kept. Most nodes of optimised code are.
    is_own: Vec<bool>,
    own: ByHash,
    /// Whether one of those may yet come to equal another, when a global in it becomes `null`.
    keeps_own: bool,
    /// Nodes that have a class of their own, and whose references are still to be followed.
    pending: Vec<u32>,
    /// The node that declares each class of debug types, in this module.
    declarations: HashMap<u32, u32>,
    key: Vec<u8>,
}

impl Classes {
    /// The class of each node that `roots` reach, in place of its id, and whether its text is the
    /// one that the class keeps. `meaning` tells apart the references that lead to no node.
    pub(crate) fn sort(
        &mut self,
        graph: &Graph,
        roots: impl Iterator<Item = u32>,
        meaning: impl Fn(Reference) -> u64,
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
            own: ByHash(HashTable::with_capacity(if graph.is_thorough { count / 3 } else { 0 })),
            keeps_own: false,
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
        let Sorting { table, own, keeps_own, .. } = sorting;
        if keeps_own {
            for (hash, class) in own.0 {
                self.uniqued.find_hash(hash, class);
            }
        }
        table
    }

    /// The class of the uniqued nodes with this `shape` and these `parts`, which is `own` if it is new.
    pub(super) fn find(&mut self, shape: Shape, parts: &[u64], own: u32) -> u32 {
        let key: Vec<u8> =
            shape.0.into_iter().chain(parts.iter().flat_map(|it| it.to_le_bytes())).collect();
        self.uniqued.find(&key, own)
    }

    fn new_class(&mut self) -> u32 {
        self.count += 1;
        self.count - 1
    }
}

impl<F: Fn(Reference) -> u64> Sorting<'_, F> {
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
                Identity::Identified(key) => {
                    let sizes = &self.graph.type_sizes;
                    let (_, size) = sizes[sizes.partition_point(|&(other, _)| other < node)];
                    self.add_identified(node, key, Some(size));
                }
                Identity::Declared(key) => self.add_identified(node, key, None),
            }
        }
    }

    #[inline]
    fn push_parts(&self, node: u32, stack: &mut Vec<(u32, bool)>) {
        for part in self.graph.of_node(node).iter().filter_map(|it| it.to(RefKind::Node)) {
            if !self.is_entered[part as usize] {
                stack.push((part, false));
            }
        }
    }

    fn keep(&mut self, node: u32, class: u32) {
        self.table.ids[node as usize] = class;
        self.table.is_kept[node as usize] = true;
        self.pending.push(node);
    }

    /// A declaration has no `size`.
    fn add_identified(&mut self, node: u32, key: Shape, size: Option<u64>) {
        let class = match (self.classes.identified.get(&key).copied(), size) {
            (Some((_, Some(first))), Some(size)) if size != first => {
                return self.add_resized(node, (key, size));
            }
            (Some((class, None)), Some(_)) => class,
            (Some((class, _)), _) => {
                self.table.ids[node as usize] = class;
                return;
            }
            (None, _) => self.classes.new_class(),
        };
        self.classes.identified.insert(key, (class, size));
        if let Some(declaration) = self.declarations.insert(class, node) {
            self.table.is_kept[declaration as usize] = false;
        }
        self.keep(node, class);
    }

    fn add_resized(&mut self, node: u32, key: (Shape, u64)) {
        if let Some(&class) = self.classes.resized.get(&key) {
            self.table.ids[node as usize] = class;
            return;
        }
        let class = self.classes.new_class();
        self.classes.resized.insert(key, class);
        self.keep(node, class);
    }

    fn add_uniqued(&mut self, node: u32, shape: Shape) {
        let NodeTable { ids, is_kept } = &mut self.table;
        self.key.clear();
        self.key.extend(shape.0);
        let mut is_own = false;
        let mut is_nullable = false;
        let has_globals = !self.graph.global_nodes.is_empty();
        for &reference in self.graph.of_node(node) {
            let Some(part) = reference.to(RefKind::Node) else {
                self.key.extend((self.meaning)(reference).to_le_bytes());
                is_nullable |= reference.kind().is_global();
                continue;
            };
            let part = part as usize;
            // A part with no class yet is on a cycle, and LLVM takes such a node for no other.
            if ids[part] == NONE {
                ids[part] = self.classes.new_class();
                is_kept[part] = true;
            }
            self.key.extend(u64::from(ids[part]).to_le_bytes());
            is_own |= self.is_own[part];
            is_nullable |= has_globals && self.classes.is_nullable.contains(&ids[part]);
        }
        if ids[node as usize] != NONE {
            return;
        }
        self.is_own[node as usize] = is_own;
        let new = self.classes.count;
        ids[node as usize] = if !is_own {
            self.classes.uniqued.find(&self.key, new)
        } else if self.graph.is_thorough {
            self.own.find(&self.key, new)
        } else {
            new
        };
        if ids[node as usize] == new {
            is_kept[node as usize] = true;
            self.classes.count += 1;
            if is_nullable {
                self.keeps_own |= is_own;
                self.add_nullable(node, new, shape);
            }
        }
    }

    fn add_nullable(&mut self, node: u32, class: u32, shape: Shape) {
        let (parts, _) = self.key[shape.0.len()..].as_chunks();
        let texts = &self.graph.global_nodes;
        let text = texts.binary_search_by_key(&node, |(index, _)| *index).ok();
        self.classes.is_nullable.insert(class);
        self.classes.nullable.push(Nullable {
            class,
            shape,
            parts: parts.iter().copied().map(u64::from_le_bytes).collect(),
            text: text.map(|at| texts[at].1.clone()),
        });
    }
}
