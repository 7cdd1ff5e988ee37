//! Reading the metadata graph.

use irstream_grammar::Span;
use irstream_grammar::full::{NodeKind, Operand, TypeKind};
use irstream_grammar::lex::{Kind, tokens};

use super::graph::{Graph, NONE, Record};
use super::schema::{FieldRule, fields_of};
use crate::verify::report::{Checked, Fault};
use crate::verify::types::Ty;

/// An operand or the value of a field, looked up.
#[derive(Clone, Copy)]
pub(in crate::verify) enum Item<'g> {
    Null,
    Node(Node<'g>),
    /// A string, still escaped.
    Text(&'g [u8]),
    Number(u64),
    Constant(&'g Operand<'g>),
    /// It has a fault of its own, and suits every rule.
    Unknown,
}

impl<'g> Item<'g> {
    pub(in crate::verify) fn node(self) -> Option<Node<'g>> {
        match self {
            Self::Node(node) => Some(node),
            _ => None,
        }
    }

    /// The node, if it is a `kind`.
    pub(in crate::verify) fn of_kind(self, kind: NodeKind) -> Option<Node<'g>> {
        self.node().filter(|node| node.kind() == Some(kind))
    }

    pub(in crate::verify) fn text(self) -> Option<&'g [u8]> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The value of an integer constant, such as `i32 7`.
    pub(in crate::verify) fn integer(self) -> Option<i128> {
        let Self::Constant(Operand { ty, value, .. }) = self else { return None };
        let TypeKind::Integer(bits) = ty.kind else { return None };
        Ty::Int(bits).wrap(value)
    }

    pub(in crate::verify) fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    /// Ends the check in hand if this has a fault of its own.
    pub(in crate::verify) fn known(self) -> Checked<Self> {
        if matches!(self, Self::Unknown) { Err(Fault::Known) } else { Ok(self) }
    }
}

/// A node with no fault in its text.
#[derive(Clone, Copy)]
pub(in crate::verify) struct Node<'g> {
    pub(super) graph: &'g Graph<'g>,
    pub(in crate::verify) index: u32,
}

impl<'g> Node<'g> {
    fn record(self) -> &'g Record {
        &self.graph.nodes[self.index as usize]
    }

    pub(in crate::verify) fn span(self) -> Span {
        self.record().span
    }

    /// None for a tuple.
    pub(in crate::verify) fn kind(self) -> Option<NodeKind> {
        self.record().kind
    }

    pub(in crate::verify) fn is_distinct(self) -> bool {
        self.record().distinct
    }

    pub(in crate::verify) fn operands(self) -> impl ExactSizeIterator<Item = Item<'g>> + Clone {
        self.graph.data[self.record().range()].iter().map(move |&datum| self.graph.item(datum))
    }

    /// All operands, unless one has a fault of its own.
    pub(in crate::verify) fn known_operands(self) -> Checked<Vec<Item<'g>>> {
        self.operands().map(Item::known).collect()
    }

    /// The fields that are written.
    pub(in crate::verify) fn fields(self) -> impl Iterator<Item = (&'static FieldRule, Item<'g>)> {
        let (rules, range) = (self.rules(), self.record().range());
        let places = self.graph.fields[range.clone()].iter().zip(&self.graph.data[range]);
        places.filter_map(move |(&place, &datum)| {
            Some((rules.get(usize::from(place))?, self.graph.item(datum)))
        })
    }

    #[inline(always)]
    fn rules(self) -> &'static [FieldRule] {
        match self.kind() {
            Some(kind) => fields_of(kind),
            None => &[],
        }
    }

    /// The field called `name`. One that is not written is null.
    #[inline(always)]
    pub(in crate::verify) fn get(self, name: &str) -> Item<'g> {
        let (rules, range) = (self.rules(), self.record().range());
        let is_named =
            |&place: &u8| rules.get(usize::from(place)).is_some_and(|rule| rule.name == name);
        match self.graph.fields[range.clone()].iter().position(is_named) {
            Some(at) => self.graph.item(self.graph.data[range.start + at]),
            None => Item::Null,
        }
    }

    /// The number in the field called `name`, or zero.
    #[inline(always)]
    pub(in crate::verify) fn number(self, name: &str) -> u64 {
        match self.get(name) {
            Item::Number(number) => number,
            _ => 0,
        }
    }

    /// Where the field called `name` is written, or else the whole node.
    pub(in crate::verify) fn span_of(self, name: &str) -> Span {
        let (text, mut depth) = (self.graph.text, 0);
        let all = tokens(&text[self.span()]);
        let field = all.clone().zip(all.skip(1)).find(|(token, _)| {
            depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
            depth == 1 && token.kind == Kind::Label && token.name().spelling() == name.as_bytes()
        });
        field.map_or(self.span(), |(label, value)| {
            Span::of(text, label.text).to(Span::of(text, value.text))
        })
    }

    /// The last node of the chain that `up` leads along, unless that runs in a circle.
    ///
    /// The answer is kept for every node on the way, so a kind of node must always take one `up`.
    pub(in crate::verify) fn climb(self, up: impl Fn(Self) -> Option<Self>) -> Option<Self> {
        const CLIMBING: u32 = NONE - 1;
        let mut node = self;
        while node.record().summit.get() == NONE {
            let next = up(node);
            node.record().summit.set(if next.is_some() { CLIMBING } else { node.index });
            node = next.unwrap_or(node);
        }
        // In a circle the marks stay, and tell later climbs the same.
        let index = Some(node.record().summit.get()).filter(|&index| index != CLIMBING)?;
        let marked = |node: &Self| node.record().summit.get() == CLIMBING;
        let mut step = Some(self);
        while let Some(node) = step.filter(marked) {
            node.record().summit.set(index);
            step = up(node);
        }
        Some(Self { index, ..self })
    }
}
