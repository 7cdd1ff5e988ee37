//! Every metadata node of a module. Its syntax is dropped as it is read, which saves most of the
//! memory that a module with debug info would take.

use std::cell::Cell;
use std::ops::Range;

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{Bump, NodeKind, Operand};

use super::view::{Item, Node};
use crate::verify::module::Module;
use crate::verify::report::Report;
use crate::verify::rule::Rule;

pub(in crate::verify) struct Graph<'m> {
    pub(super) text: &'m [u8],
    pub(super) arena: &'m Bump,
    pub(super) report: &'m Report<'m>,
    pub(super) nodes: Vec<Record>,
    /// The operands and fields of all nodes.
    pub(super) data: Vec<Datum>,
    /// For each datum that is a field, its place in the schema of its node.
    pub(super) fields: Vec<u8>,
    pub(super) constants: Vec<Operand<'m>>,
    /// The index of each `!N`. A table is faster than a map, but its size must follow the text's.
    dense: Vec<u32>,
    sparse: HashMap<u32, u32>,
}

/// An operand or the value of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::verify) enum Datum {
    Null,
    /// An index into the nodes.
    Node(u32),
    /// What is between the quotes.
    Text(Span),
    Number(u64),
    /// An index into the constants.
    Constant(u32),
    /// It has a fault of its own, and suits every rule.
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// It has only been used so far, and its span is that of the first use.
    Undefined,
    Faulty,
    Sound,
}

pub(super) struct Record {
    pub(super) span: Span,
    pub(super) state: State,
    pub(super) kind: Option<NodeKind>,
    pub(super) distinct: bool,
    /// Whether something other than a node refers to it.
    pub(super) is_root: bool,
    pub(super) data: Range<u32>,
    /// Where [`Node::climb`] ends from here.
    pub(super) summit: Cell<u32>,
}

pub(super) const NONE: u32 = u32::MAX;

impl<'m> Graph<'m> {
    pub(in crate::verify) fn new(text: &'m [u8], arena: &'m Bump, report: &'m Report<'m>) -> Self {
        let (nodes, data, fields, constants, dense, sparse) = Default::default();
        Self { text, arena, report, nodes, data, fields, constants, dense, sparse }
    }

    pub(super) fn add(&mut self, span: Span) -> u32 {
        self.nodes.push(Record {
            span,
            state: State::Undefined,
            kind: None,
            distinct: false,
            is_root: false,
            data: 0..0,
            summit: Cell::new(NONE),
        });
        self.nodes.len() as u32 - 1
    }

    /// The index of the node `!id`, which is mentioned at `span`.
    #[inline(always)]
    pub(super) fn index_of(&mut self, id: u32, span: Span) -> u32 {
        let (fresh, at) = (self.nodes.len() as u32, id as usize);
        let slot = if at < self.text.len() / 8 {
            if at >= self.dense.len() {
                self.dense.resize(at + 1024, NONE);
            }
            &mut self.dense[at]
        } else {
            self.sparse.entry(id).or_insert(NONE)
        };
        if *slot != NONE {
            return *slot;
        }
        *slot = fresh;
        self.add(span)
    }

    /// Reports the nodes that were never defined, and the constants in nodes that are wrong.
    pub(in crate::verify) fn check_references(&self, module: &Module<'m>) {
        for record in self.nodes.iter().filter(|record| record.state == State::Undefined) {
            let name = String::from_utf8_lossy(&self.text[record.span]);
            self.report.take::<()>(Err(self.report.undefined(
                Rule::UndefinedMetadata,
                record.span,
                name,
            )));
        }
        for operand in &self.constants {
            let ty = module.types.resolve(&operand.ty);
            self.report.take(ty.and_then(|ty| module.check_mention(&operand.value, ty)));
        }
    }

    /// The nodes that the module uses. LLVM never looks at the others.
    pub(in crate::verify) fn reachable(&self) -> impl Iterator<Item = Node<'_>> {
        let mut reached: Vec<bool> = self.nodes.iter().map(|record| record.is_root).collect();
        let mut stack: Vec<u32> =
            (0..reached.len() as u32).filter(|&i| reached[i as usize]).collect();
        while let Some(index) = stack.pop() {
            for datum in &self.data[self.nodes[index as usize].range()] {
                if let Datum::Node(next) = *datum
                    && !std::mem::replace(&mut reached[next as usize], true)
                {
                    stack.push(next);
                }
            }
        }
        let indices = reached.into_iter().zip(0..).filter(|&(reached, _)| reached);
        indices.filter_map(|(_, index)| self.item(Datum::Node(index)).node())
    }

    #[inline(always)]
    pub(in crate::verify) fn item(&self, datum: Datum) -> Item<'_> {
        match datum {
            Datum::Null => Item::Null,
            Datum::Node(index) if self.nodes[index as usize].state == State::Sound => {
                Item::Node(Node { graph: self, index })
            }
            Datum::Text(span) => Item::Text(&self.text[span]),
            Datum::Number(number) => Item::Number(number),
            Datum::Constant(index) => Item::Constant(&self.constants[index as usize]),
            Datum::Node(_) | Datum::Unknown => Item::Unknown,
        }
    }
}

impl Record {
    pub(super) fn range(&self) -> Range<usize> {
        self.data.start as usize..self.data.end as usize
    }
}
