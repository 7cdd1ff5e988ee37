//! What is in a block, learnt in one pass while its text is in the cache.

mod builder;
mod head;
mod recovery;
mod references;

use std::ops::Range;

use irstream_grammar::Span;

use irstream_grammar::keyword::{Linkage, Selection};
use irstream_grammar::outline::uses::StringRole;
use irstream_grammar::outline::{HeaderKind, Nodes};

pub(super) use self::builder::Outliner;
pub(crate) use self::head::{Head, Trait};
use super::cut;
use crate::reference::Reference;
use crate::text::key::Key;
use crate::text::position::Position;
use crate::text::table::List;

/// What a reader does with text that is not an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tolerance {
    /// Refuses it.
    None,
    /// Passes it on for the verifier to report, unless it is binary.
    Faults,
    /// Passes it on as it is, unless it is binary.
    Fragments,
}

/// What follows the text of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    /// Nothing: the input ends.
    Input,
    /// Something that cannot continue a whole entity.
    Entity,
    Unknown,
    /// More of one line, which is over the limit and was not read.
    Limit,
}

impl Ending {
    pub(super) fn before(next: &[u8]) -> Self {
        if cut::is_confirmed_by(next) { Self::Entity } else { Self::Unknown }
    }
}

/// Items that cover the start of a text with no gaps. Spans are offsets into that text.
#[derive(Debug)]
pub(crate) struct Outline {
    pub(crate) items: Vec<Item>,
    /// The names of globals and comdats, and the spellings of value types.
    pub(crate) names: List<()>,
    /// Each with its offset.
    references: Vec<(Reference, u32)>,
    /// The `N` of each `#N` that is referred to.
    group_ids: Vec<u32>,
    /// The strings that may name a symbol, in order.
    pub(crate) strings: Vec<(StringRole, Span)>,
    /// The start of each item that has a [value type](Self::value_type), and the name that spells it.
    value_types: Vec<(u32, u32)>,
    /// In the order of the text.
    unlocated_calls: Vec<UnlocatedCall>,
    /// The position after the items, as if the text began the input.
    pub(super) end: Position,
}

impl Outline {
    /// The number of bytes that the items cover.
    pub(super) fn len(&self) -> usize {
        self.items.last().map_or(0, |item| item.extent.end())
    }

    /// Whether a summary has next to nothing to read in its text.
    pub(super) fn suffices_for_summary(&self) -> bool {
        /// Each string takes a read of its own.
        const MOST_READS: usize = 16;
        let is_outlined = |item: &Item| match item.kind {
            Kind::Global { head, .. } => {
                !head.has(Trait::TypedPointers) && head.linkage != Linkage::Common
            }
            kind => matches!(kind, Kind::Nodes(_) | Kind::Comdat { .. } | Kind::Blank),
        };
        self.strings.len() <= MOST_READS && self.items.iter().all(is_outlined)
    }

    /// The type of what `item` holds, if it is an intrinsic or a variable in a comdat. Summaries
    /// need those, and some modules have thousands.
    pub(crate) fn value_type(&self, item: &Item) -> Option<Key<'_>> {
        let found = self.value_types.binary_search_by_key(&item.span.start(), |it| it.0 as usize);
        Some(self.names.key(self.value_types[found.ok()?].1))
    }

    /// The calls in `item` that have no debug location, though it has a subprogram.
    pub(crate) fn unlocated_calls(&self, item: &Item) -> &[UnlocatedCall] {
        let calls = &self.unlocated_calls;
        let before = |offset: usize| calls.partition_point(|call| (call.offset as usize) < offset);
        &calls[before(item.span.start())..before(item.span.end())]
    }

    /// What `item` refers to, and where. Each name is listed once, where it first stands.
    pub(crate) fn references(&self, item: &Item) -> &[(Reference, u32)] {
        &self.references[item.references.start as usize..item.references.end as usize]
    }

    /// The `N` of the `#N` that a reference with this `number` leads to.
    pub(crate) fn group_id(&self, number: u32) -> u32 {
        self.group_ids[number as usize]
    }
}

/// One entity, or a run of nodes.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub(crate) kind: Kind,
    /// From its first token to its last.
    pub(crate) span: Span,
    /// `span` with the comments and blank lines before it, and the rest of its last line.
    pub(crate) extent: Span,
    anchor: u32,
    /// The line and the column of the anchor, as if the block began the input.
    position: (u32, u32),
    references: Range<u32>,
}

impl Item {
    /// The offset that messages point at: that of a global's name, or else of the first token.
    pub(crate) fn anchor(&self) -> usize {
        self.anchor as usize
    }

    pub(super) fn position(&self) -> Position {
        Position { line: self.position.0.into(), column: self.position.1.into() }
    }
}

/// What an [`Item`] is. A name is a number in [`Outline::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    ModuleId,
    Header(HeaderKind),
    ModuleAsm,
    /// The spans count from the start of the item.
    Type {
        name: Span,
        body: Span,
    },
    Comdat {
        name: u32,
        selection: Selection,
    },
    Global {
        name: u32,
        /// It means nothing unless the head has a comdat.
        comdat: u32,
        head: Head,
        /// For a function: how much of its text a declaration of it would have.
        declared: u32,
    },
    /// The span counts from the start of the item.
    Attributes {
        id: u32,
        body: Span,
    },
    Nodes(Nodes),
    NamedMetadata,
    /// `uselistorder` or `^N`, which describe one module only.
    Annotation,
    /// The mark of a UTF-8 file that was pasted after another.
    ByteOrderMark,
    /// Comments and blanks that no entity follows.
    Blank,
    /// Text that is not an entity, and was [tolerated](Tolerance).
    Unknown,
}

impl Kind {
    pub(crate) fn is_blank(&self) -> bool {
        matches!(self, Self::Blank | Self::ByteOrderMark)
    }
}

/// A call of a global, with no `!dbg`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UnlocatedCall {
    offset: u32,
    /// The name of what it calls.
    pub(crate) callee: u32,
}
