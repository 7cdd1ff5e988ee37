//! Finds the graph of one slice.

use std::ops::Range;

use foldhash::HashMap;
use irstream_grammar::lex::{self, Token};
use irstream_grammar::outline::type_names::TypeFinder;
use irstream_grammar::outline::uses::Surroundings;
use irstream_grammar::outline::{self, GlobalKind, nodes, parts};
use irstream_grammar::scan::{ByKind, Locals, Sigils, Site, SiteKind, Sites};
use irstream_grammar::{Span, name};

use super::{Graph, GraphUse, Identity, ItemFacts, Shape};
use crate::input::{Head, ItemId, Kind, Slice, Trait};
use crate::link::summary::Summary;
use crate::reference::{RefKind, Reference};
use crate::report::Result;
use crate::text::buffer::Chunks;
use crate::text::key::Key;

/// The nodes of the result count from the slice's first. `groups` has the place of each `#N`,
/// and `locals` says which `%` names may be types.
pub(super) fn slice(
    slice: &Slice,
    summary: &Summary,
    groups: &HashMap<u32, u32>,
    (purpose, locals): (GraphUse, Locals),
    chunks: &Chunks,
) -> Result<Graph> {
    let text = slice.load(chunks)?;
    let mut sigils = Sigils::default();
    let (graph, shape, recent) = Default::default();
    let mut scanner = Scanner { summary, groups, purpose, graph, shape, recent };
    for (id, item) in slice.numbered() {
        let onward = &text[item.span.start()..];
        let length = item.span.len();
        let mut declared_end = scanner.graph.item_references.len() as u32;
        match item.kind {
            Kind::Global { head, declared, .. } => {
                let found = sigils.of(onward, length, locals);
                let lost = scanner.read_head(id, &head, declared as usize, &onward[..length]);
                declared_end = scanner.add_global((onward, length), lost, found);
            }
            Kind::Nodes(nodes) => {
                scanner.add_nodes(nodes.count, (onward, length), sigils.of(onward, length, locals));
            }
            _ => {}
        }
        let end = scanner.graph.item_references.len() as u32;
        scanner.graph.items.push(ItemFacts { declared_end, end, bytes: length as u32 });
    }
    Ok(scanner.graph)
}

/// The text of an item and what follows it, which lets its last id be read many bytes at a time,
/// and the length of the item alone.
type Onward<'a> = (&'a [u8], usize);

struct Scanner<'a> {
    summary: &'a Summary,
    groups: &'a HashMap<u32, u32>,
    purpose: GraphUse,
    graph: Graph,
    /// The text of the current node without its references.
    shape: Vec<u8>,
    /// The latest references of the current global, by their low bits. Missing a repeat does no harm.
    recent: Vec<u32>,
}

impl Scanner<'_> {
    #[inline]
    fn reference(&self, site: Site, text: &[u8]) -> Option<Reference> {
        let key = || Key::of(&text[site.span]);
        Some(match site.kind {
            SiteKind::Metadata(id) => Reference::node(self.summary.node_indexes.get(id)?),
            SiteKind::Attributes(id) => Reference::new(RefKind::Group, *self.groups.get(&id)?),
            SiteKind::Local => Reference::new(RefKind::Type, self.summary.types.find(&key())?),
            SiteKind::Global => self.summary.find(&key())?.via(RefKind::Address),
            SiteKind::OversizedId | SiteKind::DebugRecord => return None,
        })
    }

    /// Notes what decides where the global `text` goes. Returns the part of it that a declaration
    /// would lose: all of a function after its first `declared` bytes, or the value of anything else.
    fn read_head(
        &mut self,
        item: ItemId,
        head: &Head,
        declared: usize,
        text: &[u8],
    ) -> Range<usize> {
        if !head.is_definition {
            return 0..0;
        }
        if head.kind == GlobalKind::Function {
            if self.purpose.selects {
                self.find_associated(
                    item,
                    lex::tokens(&text[declared..]).take_while(|it| !it.is(b'{')),
                );
            }
            return declared..text.len();
        }
        let Some((global, _)) = outline::head(text) else { return 0..0 };
        if !self.purpose.selects {
            return global.value.range();
        }
        if head.has(Trait::Section) {
            let string = &text[global.section];
            self.graph.sections.push((item, name::unescape(&string[1..string.len() - 1]).into()));
        }
        if parts::is_c_string(&text[global.ty], &text[global.value]) {
            self.graph.strings.push(item);
        }
        self.find_associated(item, lex::tokens(&text[global.value.end()..]));
        global.value.range()
    }

    fn find_associated<'t>(&mut self, item: ItemId, tokens: impl Iterator<Item = Token<'t>>) {
        let node = tokens.skip_while(|token| token.text != b"!associated").nth(1);
        if let Some(node) = node.and_then(|token| self.summary.node_indexes.get(token.id()?)) {
            self.graph.associated.push((item, node));
        }
    }

    /// Returns where the references end that are not in the text which a declaration has `lost`.
    fn add_global(
        &mut self,
        (onward, length): Onward,
        lost: Range<usize>,
        found: ByKind<&[u32]>,
    ) -> u32 {
        let text = &onward[..length];
        self.recent.clear();
        self.recent.resize(if length > 2048 { 256 } else { 8 }, u32::MAX);
        let mut finder = TypeFinder::of(text);
        let lists = [found.ids, found.locals, found.others].map(|list| {
            let before = |offset: usize| list.partition_point(|&at| (at as usize) < offset);
            let start = before(lost.start);
            let end = before(lost.end);
            (&list[..start], &list[start..end], &list[end..])
        });
        for (before, _, after) in lists {
            self.add_sites(before, onward, &mut finder);
            self.add_sites(after, onward, &mut finder);
        }
        let declared_end = self.graph.item_references.len() as u32;
        for (_, inside, _) in lists {
            self.add_sites(inside, onward, &mut finder);
        }
        declared_end
    }

    /// The summary has the references to globals already.
    #[inline]
    fn add_sites(&mut self, sigils: &[u32], text: &[u8], finder: &mut TypeFinder) {
        for sigil in sigils.iter().filter(|&&at| text[at as usize] != b'@') {
            let Some(site) = Sites::at(std::slice::from_ref(sigil), text, Locals::All).next()
            else {
                continue;
            };
            let Some(reference) = self.reference(site, text) else { continue };
            let slot = reference.number() as usize & (self.recent.len() - 1);
            // A value may be spelled like a type, as `%0` often is.
            if self.recent[slot] != reference.bits()
                && (site.kind != SiteKind::Local || finder.is_type(site.span))
            {
                self.recent[slot] = reference.bits();
                self.graph.item_references.push(reference);
            }
        }
    }

    fn add_nodes(&mut self, count: u32, (onward, length): Onward, found: ByKind<&[u32]>) {
        let text = &onward[..length];
        let mut merged = Vec::new();
        if found.locals.len() + found.others.len() > 0 {
            merged = [found.ids, found.locals, found.others].concat();
            merged.sort_unstable();
        }
        let sigils = if merged.is_empty() { found.ids } else { &merged };
        let mut sites = Sites::at(sigils, onward, Locals::All).peekable();
        let mut around = Surroundings::new(text);
        let line_ends = memchr::memchr_iter(b'\n', text).take(count as usize - 1);
        for end in line_ends.chain([length]) {
            // The first site of a line is the node's own id.
            let start = sites.next().map_or(end, |own| own.span.end().min(end));
            let node = nodes::after_equals(&text[start..end]).trim_ascii_end();
            let is_distinct = nodes::is_distinct(node);
            let mut copied = Span::of(text, node).start();
            let mut has_globals = false;
            self.shape.clear();
            while let Some(site) = sites.next_if(|site| site.span.start() < end) {
                let Some(mut reference) = self.reference(site, text) else { continue };
                if site.kind == SiteKind::Global {
                    has_globals = true;
                    if around.is_block_owner(site.span.start()) {
                        reference = reference.with_kind(RefKind::Block);
                    } else if nodes::tuple(node).is_none() {
                        reference = reference.with_kind(RefKind::Weak);
                    }
                }
                self.graph.node_references.push(reference);
                if !is_distinct {
                    self.shape.extend_from_slice(&text[copied..=site.span.start()]);
                    copied = site.span.end();
                }
            }
            let index = self.graph.identities.len() as u32;
            let rest = &text[copied..Span::of(text, node).end().max(copied)];
            let identity = self.identity(index, node, rest);
            if has_globals && matches!(identity, Identity::Uniqued(_)) {
                self.graph.global_nodes.push((index, node.into()));
            }
            self.graph.node_ends.push(self.graph.node_references.len() as u32);
            self.graph.identities.push(identity);
        }
    }

    /// `rest` is what the shape still lacks of `node`.
    #[inline]
    fn identity(&mut self, index: u32, node: &[u8], rest: &[u8]) -> Identity {
        if self.purpose.merges_types
            && let Some(ty) = nodes::identified_type(node)
        {
            let key = Shape::of(&[ty.tag, ty.identifier].concat());
            if ty.is_declaration {
                return Identity::Declared(key);
            }
            self.graph.type_sizes.push((index, ty.size));
            return Identity::Identified(key);
        }
        if nodes::is_distinct(node) {
            return Identity::Distinct;
        }
        self.shape.extend_from_slice(rest);
        Identity::Uniqued(Shape::of(&self.shape))
    }
}
