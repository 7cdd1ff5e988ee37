//! How nodes are stored, and found by number or through named metadata.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::AtomicU32;

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{Bump, Entity, EntityKind, Metadata, NodeKind, Operand};
use irstream_grammar::name::unescape;

use super::lower::Lowering;
use super::view::{Item, Node};
use crate::ir::rule::Rule;

/// The named metadata that lists compile units.
pub(crate) const UNITS: &str = "llvm.dbg.cu";

/// The numbered nodes and the named metadata of a module.
pub(crate) struct Graph<'m> {
    pub(super) text: &'m [u8],
    /// Every `!N = ...`, in text order.
    records: Vec<&'m Record<'m>>,
    /// The record of each `!N`. A table is faster than a map, but its size must follow the text's.
    dense: Vec<Option<&'m Record<'m>>>,
    sparse: HashMap<u32, &'m Record<'m>>,
    lists: Vec<List<'m>>,
}

/// `!name = !{...}`
pub(crate) struct List<'m> {
    pub(crate) name: Cow<'m, [u8]>,
    pub(crate) span: Span,
    pub(crate) operands: &'m [Metadata<'m>],
    data: Vec<Datum<'m>>,
}

/// An operand or the value of a field, as it is stored.
#[derive(Clone, Copy)]
pub(crate) enum Datum<'m> {
    Null,
    /// `!N`, and where it is written.
    Id(u32, Span),
    /// A node that is written in place.
    Inline(&'m Record<'m>),
    /// What is between the quotes.
    Text(Span),
    Number(u64),
    Constant(&'m Operand<'m>),
    /// It has a fault of its own.
    Unknown,
}

/// A node, as it is stored.
pub(crate) struct Record<'m> {
    pub(super) span: Span,
    /// Its number, or zero if it is written in place.
    pub(super) id: u32,
    pub(super) is_numbered: bool,
    pub(super) kind: Option<NodeKind>,
    pub(super) distinct: bool,
    /// Whether its text has no fault.
    pub(super) is_sound: bool,
    /// One bit for each field of the schema that is written.
    pub(super) present: u32,
    /// The operands, or the fields in the order of the schema and then any that it does not have.
    pub(super) data: &'m [Datum<'m>],
    /// What [`Node::climb`] has found from here.
    pub(super) summit: AtomicU32,
}

impl<'m> Graph<'m> {
    pub(in crate::ir) fn new(
        records: Vec<&'m Record<'m>>,
        entities: &[Entity<'m>],
        lowering: &mut Lowering<'m>,
    ) -> Self {
        let lists = entities.iter().filter_map(|entity| {
            let EntityKind::NamedMetadata(name, operands) = entity.kind else { return None };
            let data = operands.iter().map(|operand| lowering.reference(operand)).collect();
            Some(List { name: unescape(name), span: entity.span, operands, data })
        });
        let (lists, text) = (lists.collect(), lowering.text);
        let (mut dense, mut sparse) = (vec![None; 2 * records.len()], HashMap::default());
        for &record in &records {
            let first = match dense.get_mut(record.id as usize) {
                Some(slot) => slot.get_or_insert(record),
                None => sparse.entry(record.id).or_insert(record),
            };
            if first.span != record.span {
                let name = format_args!("!{}", record.id);
                lowering.faults.add(Rule::DuplicateMetadata.repeated(
                    name,
                    record.span,
                    first.span,
                ));
                // Which of the two a use means is not known.
                let summit = AtomicU32::default();
                *first = lowering.arena.alloc(Record { is_sound: false, summit, ..**first });
            }
        }
        Self { text, records, dense, sparse, lists }
    }

    /// The node `!id`, even if it has a fault.
    #[inline(always)]
    pub(crate) fn get(&self, id: u32) -> Option<Node<'_>> {
        let record = match self.dense.get(id as usize) {
            Some(&slot) => slot?,
            None => self.sparse.get(&id)?,
        };
        Some(Node { graph: self, record })
    }

    /// The node that `metadata` names or spells out, even if it has a fault.
    pub(crate) fn node<'g>(&'g self, metadata: &Metadata<'_>, arena: &'g Bump) -> Option<Node<'g>> {
        self.item(Lowering::new(self.text, arena).reference(metadata)).any_node()
    }

    /// The numbered nodes in text order, with any that have a fault.
    pub(crate) fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        self.records.iter().map(|&record| Node { graph: self, record })
    }

    /// The numbered nodes that start in `stretch` of the text.
    pub(crate) fn nodes_in(&self, stretch: Range<usize>) -> impl Iterator<Item = Node<'_>> {
        let before = |offset| self.records.partition_point(|one| one.span.start() < offset);
        let records = &self.records[before(stretch.start)..before(stretch.end)];
        records.iter().map(|&record| Node { graph: self, record })
    }

    /// Each definition of named metadata, in text order. LLVM joins those that have one name.
    pub(crate) fn lists(&self) -> &[List<'m>] {
        &self.lists
    }

    /// The operands of `list`.
    pub(crate) fn items<'g>(&'g self, list: &'g List<'g>) -> impl Iterator<Item = Item<'g>> {
        list.data.iter().map(|&datum| self.item(datum))
    }

    /// The operands of the named metadata `name`.
    pub(crate) fn listed(&self, name: &str) -> impl Iterator<Item = Item<'_>> {
        let lists = self.lists.iter().filter(move |list| *list.name == *name.as_bytes());
        lists.flat_map(|list| self.items(list))
    }

    /// What `datum` stands for. It may come from a [`Lowering`] of text in a function.
    #[inline(always)]
    pub(crate) fn item<'g>(&'g self, datum: Datum<'g>) -> Item<'g> {
        let node = |node: Node<'g>| match node.record.is_sound {
            true => Item::Node(node),
            false => Item::Faulty(node),
        };
        match datum {
            Datum::Null => Item::Null,
            Datum::Id(id, span) => self.get(id).map_or(Item::Undefined(span), node),
            Datum::Inline(record) => node(Node { graph: self, record }),
            Datum::Text(span) => Item::Text(&self.text[span]),
            Datum::Number(number) => Item::Number(number),
            Datum::Constant(operand) => Item::Constant(operand),
            Datum::Unknown => Item::Unknown,
        }
    }
}
