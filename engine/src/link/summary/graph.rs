//! The references from members and nodes to nodes, types and attribute groups.

use std::sync::Arc;

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::outline::type_names::TypeFinder;
use irstream_grammar::outline::{self, nodes};
use irstream_grammar::scan::{Locals, Sigils, Site, SiteKind, Sites};
use xxhash_rust::xxh3::xxh3_128;

use super::Summary;
use super::model::MemberId;
use crate::input::{Head, ItemId, Kind, Slice};
use crate::pool::Pool;
use crate::report::Result;
use crate::text::buffer::Chunks;
use crate::text::key::Key;

/// What a member or a node refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Edge {
    /// An index among the module's nodes.
    Node(u32),
    /// A place among its types.
    Type(u32),
    /// A place among its attribute groups.
    Group(u32),
    /// Only nodes have these: a member's are among its references.
    Member(MemberId),
}

/// An [`Edge`] in four bytes. A module that fits in memory has fewer than 2³⁰ of anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Packed(u32);

impl Packed {
    #[inline]
    fn new(edge: Edge) -> Self {
        Self(match edge {
            Edge::Node(index) => index << 2,
            Edge::Type(index) => index << 2 | 1,
            Edge::Group(index) => index << 2 | 2,
            Edge::Member(member) => member.raw() << 2 | 3,
        })
    }

    #[inline]
    fn edge(self) -> Edge {
        match self.0 & 3 {
            0 => Edge::Node(self.0 >> 2),
            1 => Edge::Type(self.0 >> 2),
            2 => Edge::Group(self.0 >> 2),
            _ => Edge::Member(MemberId::from_raw(self.0 >> 2)),
        }
    }
}

/// What makes a node the same as another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Identity {
    Distinct,
    /// Its text without its references, hashed. It equals a node of this shape with equal edges.
    Uniqued([u8; 11]),
    /// A debug type's tag and identifier, hashed. It equals every other that has them.
    Identified([u8; 11]),
    /// The same for a declaration of that type, which a definition replaces.
    Declared([u8; 11]),
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    node_edges: Vec<Packed>,
    /// Where the edges of each node end.
    node_ends: Vec<u32>,
    /// It is empty unless nodes are to be merged.
    pub(crate) identities: Vec<Identity>,
    item_edges: Vec<Packed>,
    /// For each global: where its edges start, where those that a declaration of it would have end,
    /// and where all end.
    items: HashMap<ItemId, [u32; 3]>,
}

/// What a graph is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GraphUse {
    /// Every node keeps its own text.
    Extracting,
    /// Equal nodes become one.
    Pruning { merges_types: bool },
}

impl Graph {
    /// The edges of the node at `index`, in the order of its text.
    #[inline]
    pub(crate) fn of_node(
        &self,
        index: u32,
    ) -> impl ExactSizeIterator<Item = Edge> + DoubleEndedIterator {
        let start = index.checked_sub(1).map_or(0, |previous| self.node_ends[previous as usize]);
        let edges = &self.node_edges[start as usize..self.node_ends[index as usize] as usize];
        edges.iter().map(|edge| edge.edge())
    }

    /// The edges of the global at `item`, or only those that a declaration of it would have.
    pub(crate) fn of_global(&self, item: ItemId, is_whole: bool) -> impl Iterator<Item = Edge> {
        let [start, head_end, end] = self.items.get(&item).copied().unwrap_or_default();
        let edges =
            &self.item_edges[start as usize..(if is_whole { end } else { head_end }) as usize];
        edges.iter().map(|edge| edge.edge())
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
        let mut whole = Self::default();
        whole.node_ends.reserve(summary.node_count());
        // A window of jobs bounds how many parts wait to be joined.
        for window in slices.chunks(64) {
            let start = |slice: &Slice| {
                let (slice, summary, groups, chunks) =
                    (slice.clone(), summary.clone(), groups.clone(), chunks.clone());
                pool.spawn(slice.span().len(), move || {
                    let (graph, shape, recent) = Default::default();
                    Scanner { summary: &summary, groups: &groups, purpose, graph, shape, recent }
                        .run(&slice, &chunks)
                })
            };
            for task in window.iter().map(start).collect::<Vec<_>>() {
                whole.append(pool.wait(task)?);
            }
        }
        Ok(whole)
    }

    fn append(&mut self, part: Self) {
        let (node_base, item_base) = (self.node_edges.len() as u32, self.item_edges.len() as u32);
        self.node_ends.extend(part.node_ends.iter().map(|end| end + node_base));
        self.items
            .extend(part.items.iter().map(|(&item, ends)| (item, ends.map(|end| end + item_base))));
        self.node_edges.extend(part.node_edges);
        self.item_edges.extend(part.item_edges);
        self.identities.extend(part.identities);
    }
}

struct Scanner<'a> {
    summary: &'a Summary,
    groups: &'a HashMap<u32, u32>,
    purpose: GraphUse,
    graph: Graph,
    /// The text of the current node without its references.
    shape: Vec<u8>,
    /// The latest edges of the current global, by their low bits. Missing a repeat does no harm.
    recent: Vec<u32>,
}

impl Scanner<'_> {
    fn run(mut self, slice: &Slice, chunks: &Chunks) -> Result<Graph> {
        let (text, mut sigils) = (slice.load(chunks)?, Sigils::default());
        let names = self.summary.types.ids().map(|id| self.summary.types.name(id));
        let locals = names.map(crate::text::key::locals_for).max().unwrap_or_default();
        for (id, item) in slice.numbered() {
            let onward = &text[item.span.start()..];
            let found = match item.kind {
                Kind::Global(_) | Kind::Nodes(_) => sigils.of(onward, item.span.len(), locals),
                _ => continue,
            };
            let lists = [found.ids, found.locals, found.others];
            match item.kind {
                Kind::Global(head) => self.add_global(id, &head, &text[item.span], lists),
                Kind::Nodes(nodes) => self.add_nodes(nodes.count, &text[item.span], lists),
                _ => {}
            }
        }
        Ok(self.graph)
    }

    #[inline]
    fn edge(&self, site: Site, text: &[u8]) -> Option<Edge> {
        match site.kind {
            SiteKind::Metadata(id) => self.summary.node_indexes.get(id).map(Edge::Node),
            SiteKind::Attributes(id) => self.groups.get(&id).copied().map(Edge::Group),
            SiteKind::Local => self.summary.types.find(&Key::of(&text[site.span])).map(Edge::Type),
            SiteKind::Global => self.summary.find(&Key::of(&text[site.span])).map(Edge::Member),
            SiteKind::OversizedId | SiteKind::DebugRecord => None,
        }
    }

    fn add_global(&mut self, item: ItemId, head: &Head, text: &[u8], lists: [&[u32]; 3]) {
        // A declaration keeps a function's attributes, and all of a variable but its value.
        let lost = match outline::head(text).filter(|_| head.is_definition) {
            Some((global, _)) if global.has_body() => global.comdat_place.start()..text.len(),
            Some((global, _)) => global.value.range(),
            None => 0..0,
        };
        self.recent.clear();
        self.recent.resize(if text.len() > 2048 { 256 } else { 8 }, u32::MAX);
        let mut finder = TypeFinder::of(text);
        let mut ends = [self.graph.item_edges.len() as u32; 3];
        for (end, is_lost) in ends[1..].iter_mut().zip([false, true]) {
            let is_due = |at: usize| lost.contains(&at) == is_lost && text[at] != b'@';
            for sigil in lists.into_iter().flatten().filter(|&&at| is_due(at as usize)) {
                let site = Sites::at(std::slice::from_ref(sigil), text, Locals::All).next();
                let Some((site, edge)) = site.and_then(|it| Some((it, self.edge(it, text)?)))
                else {
                    continue;
                };
                let edge = Packed::new(edge);
                let slot = (edge.0 >> 2) as usize & (self.recent.len() - 1);
                // A value may be spelled like a type, as `%0` often is.
                if self.recent[slot] != edge.0
                    && (site.kind != SiteKind::Local || finder.is_type(site.span))
                {
                    self.recent[slot] = edge.0;
                    self.graph.item_edges.push(edge);
                }
            }
            *end = self.graph.item_edges.len() as u32;
        }
        if ends[0] < ends[2] {
            self.graph.items.insert(item, ends);
        }
    }

    fn add_nodes(&mut self, count: u32, text: &[u8], lists: [&[u32]; 3]) {
        let mut merged = Vec::new();
        if lists[1].len() + lists[2].len() > 0 {
            merged = lists.concat();
            merged.sort_unstable();
        }
        let sigils = if merged.is_empty() { lists[0] } else { &merged };
        let mut sites = Sites::at(sigils, text, Locals::All).peekable();
        let line_ends = memchr::memchr_iter(b'\n', text).take(count as usize - 1);
        for end in line_ends.chain([text.len()]) {
            // The first site of a line is the node's own id.
            let start = sites.next().map_or(end, |own| own.span.end().min(end));
            let node = nodes::after_equals(&text[start..end]).trim_ascii_end();
            let is_shaped = self.purpose != GraphUse::Extracting && !nodes::is_distinct(node);
            let mut copied = Span::of(text, node).start();
            self.shape.clear();
            while let Some(site) = sites.next_if(|site| site.span.start() < end) {
                let Some(edge) = self.edge(site, text) else { continue };
                self.graph.node_edges.push(Packed::new(edge));
                if is_shaped {
                    self.shape.extend_from_slice(&text[copied..=site.span.start()]);
                    copied = site.span.end();
                }
            }
            self.graph.node_ends.push(self.graph.node_edges.len() as u32);
            if let GraphUse::Pruning { merges_types } = self.purpose {
                let rest = &text[copied..Span::of(text, node).end().max(copied)];
                let identity = self.identity(node, rest, merges_types);
                self.graph.identities.push(identity);
            }
        }
    }

    /// `rest` is what the shape still lacks of `node`.
    fn identity(&mut self, node: &[u8], rest: &[u8], merges_types: bool) -> Identity {
        let hash = |bytes: &[u8]| {
            std::array::from_fn({
                let bytes = xxh3_128(bytes).to_le_bytes();
                move |index| bytes[index]
            })
        };
        if let Some(ty) = merges_types.then(|| nodes::identified_type(node)).flatten() {
            let key = hash(&[ty.tag, ty.identifier].concat());
            return if ty.is_declaration {
                Identity::Declared(key)
            } else {
                Identity::Identified(key)
            };
        }
        if nodes::is_distinct(node) {
            return Identity::Distinct;
        }
        self.shape.extend_from_slice(rest);
        Identity::Uniqued(hash(&self.shape))
    }
}
