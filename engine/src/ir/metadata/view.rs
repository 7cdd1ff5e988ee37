//! Reading the metadata graph.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use std::sync::atomic::Ordering::Relaxed;

use irstream_grammar::Span;
use irstream_grammar::full::{self, Bump, Entity, EntityKind, NodeKind, Operand, TypeKind};
use irstream_grammar::lex::{Kind, tokens};

use super::dwarf::DEFINITION;
use super::graph::{Datum, Graph, Record};
use super::schema::{FieldRule, fields_of};
use crate::ir::fault::{Checked, Fault};
use crate::ir::types::Ty;

/// An operand or the value of a field, looked up.
#[derive(Clone, Copy)]
pub(crate) enum Item<'g> {
    Null,
    /// A node with no fault in its text.
    Node(Node<'g>),
    /// A node with a field that is unknown, missing or wrong, or that is defined twice.
    Faulty(Node<'g>),
    /// A `!N` that has no definition, and where it is written.
    Undefined(Span),
    /// A string, still escaped.
    Text(&'g [u8]),
    Number(u64),
    Constant(&'g Operand<'g>),
    /// A value that could not be decoded.
    Unknown,
}

impl<'g> Item<'g> {
    pub(crate) fn node(self) -> Option<Node<'g>> {
        match self {
            Self::Node(node) => Some(node),
            _ => None,
        }
    }

    /// The node, even if its text has a fault.
    pub(crate) fn any_node(self) -> Option<Node<'g>> {
        match self {
            Self::Node(node) | Self::Faulty(node) => Some(node),
            _ => None,
        }
    }

    /// The node, if it is a `kind`.
    pub(crate) fn of_kind(self, kind: NodeKind) -> Option<Node<'g>> {
        self.node().filter(|node| node.kind() == Some(kind))
    }

    pub(crate) fn text(self) -> Option<&'g [u8]> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The value of an integer constant, such as `i32 7`.
    pub(crate) fn integer(self) -> Option<i128> {
        let Self::Constant(operand) = self else { return None };
        Ty::Int(self.bits()?).wrap(&operand.value)
    }

    /// The same, with the bits of a negative constant read as they stand.
    pub(crate) fn unsigned(self) -> Option<u128> {
        Some(self.integer()? as u128 & u128::MAX >> 128u32.saturating_sub(self.bits()?))
    }

    /// The width of an integer constant.
    pub(crate) fn bits(self) -> Option<u32> {
        let Self::Constant(Operand { ty, .. }) = self else { return None };
        let TypeKind::Integer(bits) = ty.kind else { return None };
        Some(bits)
    }

    /// Whether LLVM, which merges nodes with equal contents, may take the two for one. After a few
    /// hundred operands with no difference it is assumed that it does.
    pub(crate) fn may_equal(self, other: Self) -> bool {
        let mut pairs = vec![(self, other)];
        for _ in 0..500 {
            let is_equal = match pairs.pop() {
                None => break,
                Some((Self::Node(one), Self::Node(other))) if one != other => {
                    pairs.extend(one.operands().zip(other.operands()).take(500));
                    let shape = |node: Node<'_>| (node.kind(), node.operands().len());
                    !one.is_distinct() && !other.is_distinct() && shape(one) == shape(other)
                }
                Some((one, other)) => {
                    let value = |item: Self| {
                        (discriminant(&item), item.text(), item.bits(), item.integer())
                    };
                    value(one) == value(other) || one.is_unknown() || other.is_unknown()
                }
            };
            if !is_equal {
                return false;
            }
        }
        true
    }

    pub(crate) fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether this has a fault of its own, and so suits every rule.
    pub(crate) fn is_unknown(self) -> bool {
        matches!(self, Self::Faulty(_) | Self::Undefined(_) | Self::Unknown)
    }

    /// Ends the check in hand if this has a fault of its own.
    pub(crate) fn known(self) -> Checked<Self> {
        if self.is_unknown() { Err(Fault::Known) } else { Ok(self) }
    }
}

/// A node, numbered or written in place. Nodes are told apart by where they stand.
#[derive(Clone, Copy)]
pub(crate) struct Node<'g> {
    pub(super) graph: &'g Graph<'g>,
    pub(super) record: &'g Record<'g>,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.span() == other.span()
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.span().start().hash(state);
    }
}

impl<'g> Node<'g> {
    /// Where it is. The span of a numbered node starts at its `!N =`.
    pub(crate) fn span(self) -> Span {
        self.record.span
    }

    /// None for a node that is written in place.
    pub(crate) fn id(self) -> Option<u32> {
        self.record.is_numbered.then_some(self.record.id)
    }

    /// None for a tuple.
    pub(crate) fn kind(self) -> Option<NodeKind> {
        self.record.kind
    }

    pub(crate) fn is_distinct(self) -> bool {
        self.record.distinct
    }

    /// Whether its text has no fault.
    pub(crate) fn is_sound(self) -> bool {
        self.record.is_sound
    }

    /// The operands of a tuple or an expression, or the values of all fields.
    pub(crate) fn operands(self) -> impl ExactSizeIterator<Item = Item<'g>> + Clone {
        self.record.data.iter().map(move |&datum| self.graph.item(datum))
    }

    /// Operand `index` of a tuple.
    pub(crate) fn operand(self, index: usize) -> Option<Item<'g>> {
        self.record.data.get(index).map(|&datum| self.graph.item(datum))
    }

    /// All operands, unless one has a fault of its own.
    pub(crate) fn known_operands(self) -> Checked<Vec<Item<'g>>> {
        self.operands().map(Item::known).collect()
    }

    /// The nodes that it refers to, with any that have a fault.
    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.operands().filter_map(Item::any_node)
    }

    /// The fields that are written, in the order of the schema.
    pub(crate) fn fields(self) -> impl Iterator<Item = (&'static FieldRule, Item<'g>)> {
        let (rules, mut left) = (self.rules(), self.record.present);
        self.operands().map_while(move |item| {
            let rule = rules.get(left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some((rule, item))
        })
    }

    #[inline(always)]
    fn rules(self) -> &'static [FieldRule] {
        self.kind().map_or(&[], fields_of)
    }

    /// The field called `name`. One that is not written is null.
    #[inline(always)]
    pub(crate) fn get(self, name: &str) -> Item<'g> {
        let (rules, mut left) = (self.rules(), self.record.present);
        for &datum in self.record.data {
            let Some(rule) = rules.get(left.trailing_zeros() as usize) else { break };
            if rule.name == name {
                return self.graph.item(datum);
            }
            left &= left - 1;
        }
        Item::Null
    }

    /// The node in the field called `name`, even if it has a fault.
    #[inline(always)]
    pub(crate) fn follow(self, name: &str) -> Option<Self> {
        self.get(name).any_node()
    }

    /// The syntax of a numbered node, parsed again, for the spans that an edit needs. The syntax of
    /// a node that is written in place is a part of what holds it.
    pub(crate) fn syntax(self, arena: &'g Bump) -> Option<&'g full::Node<'g>> {
        self.id()?;
        match Entity::parse_at(self.graph.text, self.span().start(), arena).ok()?.kind {
            EntityKind::Metadata(_, node) => Some(node),
            _ => None,
        }
    }

    /// Whether a subprogram or a global variable is a definition. `spFlags` overrides the older
    /// `isDefinition`, which is true unless it is written.
    pub(crate) fn is_definition(self) -> bool {
        match self.get("spFlags") {
            Item::Number(flags) => flags & DEFINITION != 0,
            _ => !matches!(self.get("isDefinition"), Item::Number(0)),
        }
    }

    /// Whether this subprogram, as a definition, is a method of a type with an identifier and has no
    /// `declaration`.
    ///
    /// LLVM's linker and `opt` keep one copy of each such type, which may be that of another unit.
    /// So the type may only hold a declaration, which the definition in its own unit refers to.
    pub(crate) fn lacks_method_declaration(self) -> bool {
        let owner = self.get("scope").of_kind(NodeKind::CompositeType);
        let identifier = owner.and_then(|owner| owner.get("identifier").text());
        identifier.is_some_and(|identifier| !identifier.is_empty())
            && self.get("declaration").is_null()
    }

    /// The number in the field called `name`, or zero.
    #[inline(always)]
    pub(crate) fn number(self, name: &str) -> u64 {
        match self.get(name) {
            Item::Number(number) => number,
            _ => 0,
        }
    }

    /// Where the field called `name` is written, or else the whole node.
    pub(crate) fn span_of(self, name: &str) -> Span {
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

    /// The ids in `scope` and `inlinedAt`, if this is a sound location with nothing else but a line
    /// and a column. Rules cannot tell apart two that agree in them, as most neighbours do.
    #[inline]
    pub(crate) fn location_links(self) -> Option<(u32, Option<u32>)> {
        const LINE_AND_COLUMN: u32 = 0b11;
        const SCOPE: u32 = 0b100;
        const SCOPE_AND_INLINED_AT: u32 = 0b1100;
        if self.kind() != Some(NodeKind::Location) || !self.is_sound() {
            return None;
        }
        match (self.record.present & !LINE_AND_COLUMN, self.record.data) {
            (SCOPE, &[.., Datum::Id(scope, _)]) => Some((scope, None)),
            (SCOPE_AND_INLINED_AT, &[.., Datum::Id(scope, _), Datum::Id(caller, _)]) => {
                Some((scope, Some(caller)))
            }
            _ => None,
        }
    }

    /// The subprogram that the `scope` of this location, variable, label or block lies in.
    pub(crate) fn subprogram(self) -> Option<Self> {
        use NodeKind::{LexicalBlock, LexicalBlockFile, Subprogram};
        let is_block = |scope: Self| matches!(scope.kind(), Some(LexicalBlock | LexicalBlockFile));
        let scope_of = |node: Self| {
            let scope = node.follow("scope")?;
            (is_block(scope) || scope.kind() == Some(Subprogram)).then_some(scope)
        };
        let top = scope_of(self)?.climb(|scope| is_block(scope).then(|| scope_of(scope))?)?;
        (!is_block(top)).then_some(top)
    }

    /// The outermost place that this location is inlined at, or else the location itself.
    pub(crate) fn outermost(self) -> Option<Self> {
        let is_location = |node: &Self| node.kind() == Some(NodeKind::Location);
        let caller = |inner: Self| inner.follow("inlinedAt").filter(is_location);
        Some(self).filter(is_location)?.climb(caller).filter(|top| top.get("inlinedAt").is_null())
    }

    /// The last node of the chain that `up` leads along, unless that runs in a circle.
    ///
    /// Each node on the way remembers the last numbered one, so a kind of node must always take
    /// one `up`. Threads that race here all store the same answer.
    fn climb(self, up: impl Fn(Self) -> Option<Self>) -> Option<Self> {
        const UNKNOWN: u32 = 0;
        const CIRCLE: u32 = u32::MAX;
        let memo = |node: Self| node.record.summit.load(Relaxed);
        let Some(mut node) = up(self) else { return Some(self) };
        // A circle is found by Brent's method: the mark moves up after twice as many steps.
        let (mut mark, mut steps, mut last) = (self, 1u32, None);
        let answer = loop {
            if memo(node) != UNKNOWN {
                break memo(node);
            } else if node == mark {
                break CIRCLE;
            } else if steps.is_power_of_two() {
                mark = node;
            }
            last = node.id().filter(|&id| id < CIRCLE - 1).or(last);
            match (up(node), last) {
                (Some(next), _) => (node, steps) = (next, steps + 1),
                (None, Some(id)) => break id + 1,
                (None, None) => return Some(node),
            }
        };
        let mut step = up(self);
        while let Some(passed) = step.filter(|&passed| memo(passed) == UNKNOWN) {
            passed.record.summit.store(answer, Relaxed);
            step = up(passed).filter(|_| answer == CIRCLE || passed.id() != Some(answer - 1));
        }
        let last = self.graph.get(answer - 1).filter(|_| answer != CIRCLE)?;
        std::iter::successors(Some(last), |&node| up(node)).last()
    }
}
