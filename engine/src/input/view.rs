//! Entities with their text, as the linker is shown them.

use std::ops::Range;
use std::sync::Arc;

use irstream_grammar::outline::EntityKind;
use irstream_grammar::scan::ByKind;
use irstream_grammar::{Span, scan};

use super::block::{Block, Item};
use super::references::{BlockReferences, References};
use crate::text::position::Position;

/// A byte range of the input, inside one entity's extent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extent {
    pub(crate) offset: u64,
    pub(crate) length: u32,
}

impl Extent {
    pub(crate) fn end(self) -> u64 {
        self.offset + u64::from(self.length)
    }

    /// `span` of the text that is at this extent.
    pub(crate) fn part(self, span: Span) -> Self {
        Self { offset: self.offset + span.start() as u64, length: span.len() as u32 }
    }
}

/// A place between two entities.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seam {
    pub(super) offset: u64,
    pub(super) position: Position,
}

/// One entity, with the text that its spans refer to.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) item: &'a Item,
    /// How many sigils its block has before it.
    sigils: ByKind<u32>,
    references: &'a BlockReferences,
    pub(super) offset: u64,
}

impl<'a> Part<'a> {
    /// The references of its extent, with those of its locals that are named, if it was scanned.
    #[inline]
    pub(crate) fn references(&self) -> Option<References<'a>> {
        self.item
            .entity
            .kind
            .is_scanned()
            .then(|| self.references.between(self.sigils, self.item.sigils))
    }

    pub(crate) fn extent_of(&self, span: Span) -> Extent {
        Extent { offset: self.offset, length: 0 }.part(span)
    }

    pub(super) fn position_of(&self, span: Span) -> Position {
        self.item.position.after(&self.text[self.item.entity.extent.start()..span.start()])
    }

    pub(super) fn seam(&self) -> Seam {
        Seam {
            offset: self.extent_of(self.item.entity.extent).offset,
            position: self.item.position,
        }
    }
}

/// Consecutive entities in memory.
pub(crate) struct View {
    pub(super) block: Arc<Block>,
    items: Range<usize>,
}

impl View {
    pub(super) fn of(block: Arc<Block>, range: Range<u64>) -> Self {
        let starts_before =
            |item: &Item, at| block.offset + (item.entity.extent.start() as u64) < at;
        let index = |at| block.items.partition_point(|item| starts_before(item, at));
        Self { items: index(range.start)..index(range.end), block }
    }

    /// The offsets of its text.
    pub(crate) fn range(&self) -> Range<u64> {
        let items = &self.block.items[self.items.clone()];
        let start = items.first().map_or(0, |item| item.entity.extent.start());
        let end = items.last().map_or(0, |item| item.entity.extent.end());
        self.block.offset + start as u64..self.block.offset + end as u64
    }

    /// Asks for the start of each entity at once. Each would otherwise be a wait of its own.
    pub(crate) fn prefetch_heads(&self) {
        for Part { text, item, .. } in self.parts() {
            if let EntityKind::Global(global) = &item.entity.kind {
                let head = item.entity.extent.start()
                    ..global.name.to(global.parameters.max(global.name)).end();
                head.step_by(64).take(8).for_each(|offset| scan::prefetch(text, offset));
            }
        }
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let Block { buffer, items, offset, references } = &*self.block;
        let (text, offset) = (&**buffer, *offset);
        let mut counts =
            items[..self.items.start].last().map(|item| item.sigils).unwrap_or_default();
        items[self.items.clone()].iter().map(move |item| Part {
            text,
            item,
            sigils: std::mem::replace(&mut counts, item.sigils),
            references,
            offset,
        })
    }
}
