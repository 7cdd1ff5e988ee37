//! The references from members and nodes to nodes, types and attribute groups.
//!
//! Only pruning needs them, and only until the module is resolved, so they are no part of the summary.

mod scan;
mod shape;

use std::sync::Arc;

use foldhash::HashMap;

pub(crate) use self::shape::Shape;
use super::{Summary, Unit};
use crate::input::{ItemId, Slice};
use crate::pool::Pool;
use crate::reference::Reference;
use crate::report::Result;
use crate::text::buffer::Chunks;
use crate::text::key::locals_for;

/// What makes a node the same as another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Identity {
    Distinct,
    /// It equals a node of this shape with equal references.
    Uniqued(Shape),
    /// The hash of a debug type's tag and identifier. It equals every other that has them and is
    /// of its size.
    Identified(Shape),
    /// The same for a declaration of that type, which a definition replaces.
    Declared(Shape),
}

const _: () = assert!(size_of::<Identity>() == 12);

/// What a graph is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct GraphUse {
    pub(crate) merges_types: bool,
    /// Whether some of the whole program will be selected, which takes its units apart.
    pub(crate) selects: bool,
    /// Whether it matters that no node is written twice. LLVM makes one of equal nodes as it reads.
    pub(crate) is_thorough: bool,
}

/// What is known of one item.
#[derive(Clone, Copy, Debug, Default)]
struct ItemFacts {
    /// Where those of its references end that a declaration of it would have.
    declared_end: u32,
    end: u32,
    bytes: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    node_references: Vec<Reference>,
    /// Where the references of each node end.
    node_ends: Vec<u32>,
    pub(crate) identities: Vec<Identity>,
    /// Each node that is [`Identity::Identified`] with its size, in order.
    pub(crate) type_sizes: Vec<(u32, u64)>,
    /// The text of each uniqued node that refers to a global, in order.
    pub(crate) global_nodes: Vec<(u32, Box<[u8]>)>,
    item_references: Vec<Reference>,
    items: Vec<ItemFacts>,
    /// The section of each variable that has one, in order.
    pub(crate) sections: Vec<(ItemId, Vec<u8>)>,
    /// The node of each `!associated` attachment, in order.
    pub(crate) associated: Vec<(ItemId, u32)>,
    /// The variables whose values are strings of C, in order.
    pub(crate) strings: Vec<ItemId>,
    pub(crate) units: Vec<Unit>,
    /// As in the use that it was made for.
    pub(crate) is_thorough: bool,
}

impl Graph {
    /// The references of the node at `index`, in the order of its text.
    #[inline]
    pub(crate) fn of_node(&self, index: u32) -> &[Reference] {
        let start = index.checked_sub(1).map_or(0, |previous| self.node_ends[previous as usize]);
        &self.node_references[start as usize..self.node_ends[index as usize] as usize]
    }

    /// The references that a declaration of the global at `item` would have, and its others.
    #[inline]
    pub(crate) fn of_global(&self, item: ItemId) -> (&[Reference], &[Reference]) {
        let start = item.checked_sub(1).map_or(0, |previous| self.items[previous as usize].end);
        let ItemFacts { declared_end, end, .. } = self.items[item as usize];
        let all = &self.item_references[start as usize..end as usize];
        all.split_at((declared_end - start) as usize)
    }

    /// The length of the text of `item`.
    pub(crate) fn bytes(&self, item: ItemId) -> u32 {
        self.items[item as usize].bytes
    }

    /// The graph of the module that has these `slices`, each of which is a job for `pool`.
    pub(super) fn of(
        slices: &[Slice],
        summary: &Arc<Summary>,
        purpose: GraphUse,
        chunks: &Chunks,
        pool: &Pool,
    ) -> Result<Self> {
        let places = summary.groups.iter().zip(0..).map(|(group, index)| (group.id, index));
        let groups: Arc<HashMap<u32, u32>> = Arc::new(places.collect());
        let names = summary.types.ids().map(|id| summary.types.name(id));
        let locals = names.map(locals_for).max().unwrap_or_default();
        let mut whole = Self { is_thorough: purpose.is_thorough, ..Self::default() };
        whole.node_ends.reserve_exact(summary.node_count());
        whole.identities.reserve_exact(summary.node_count());
        whole.items.reserve_exact(summary.facts.items);
        // A window of jobs bounds how many parts wait to be joined.
        for window in slices.chunks(64) {
            let start = |slice: &Slice| {
                let slice = slice.clone();
                let summary = summary.clone();
                let groups = groups.clone();
                let chunks = chunks.clone();
                pool.spawn(slice.span().len(), move || {
                    scan::slice(&slice, &summary, &groups, (purpose, locals), &chunks)
                })
            };
            for task in window.iter().map(start).collect::<Vec<_>>() {
                whole.append(pool.wait(task)?);
            }
        }
        debug_assert_eq!(whole.identities.len(), summary.node_count());
        debug_assert_eq!(whole.items.len(), summary.facts.items);
        Ok(whole)
    }

    fn append(&mut self, part: Self) {
        let Self {
            node_references,
            node_ends,
            identities,
            type_sizes,
            global_nodes,
            item_references,
            items,
            sections,
            associated,
            strings,
            units: _,
            is_thorough: _,
        } = part;
        let first_node = self.identities.len() as u32;
        let node_base = self.node_references.len() as u32;
        let item_base = self.item_references.len() as u32;
        self.node_references.extend(node_references);
        self.node_ends.extend(node_ends.iter().map(|end| end + node_base));
        self.identities.extend(identities);
        self.type_sizes.extend(type_sizes.iter().map(|&(node, size)| (first_node + node, size)));
        self.global_nodes
            .extend(global_nodes.into_iter().map(|(node, text)| (first_node + node, text)));
        self.item_references.extend(item_references);
        self.items.extend(items.iter().map(|item| ItemFacts {
            declared_end: item.declared_end + item_base,
            end: item.end + item_base,
            bytes: item.bytes,
        }));
        self.sections.extend(sections);
        self.associated.extend(associated);
        self.strings.extend(strings);
    }
}
