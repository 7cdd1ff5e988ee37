//! Consecutive entities of one input, in blocks that may be in memory or in a file.

use std::ops::Range;
use std::sync::Arc;

use irstream_grammar::Span;

use super::outline::{Item, Kind, Outline};
use crate::report::Result;
use crate::text::buffer::{Buffer, Chunks};
use crate::text::position::Position;
use crate::text::spill::{Loaded, SharedFile, Spill, Store};

/// The place of an item in its module, from 0.
pub(crate) type ItemId = u32;

/// Whole entities, and their outline.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub(super) store: Arc<Store>,
    /// The file that has its text, and where, if that can be read again.
    pub(super) in_file: Option<(Arc<SharedFile>, u64)>,
    pub(super) outline: Arc<Outline>,
    /// Where it starts in its input.
    pub(super) start: Position,
}

impl Block {
    /// Frees its text, which is then read again from its file, or else from `spill`.
    pub(super) fn evict(&mut self, spill: &mut Spill) -> Result<()> {
        if let Store::Memory(text) = &*self.store {
            self.store = Arc::new(match self.in_file.clone() {
                Some((file, offset)) => Store::File { file, offset, length: text.len() },
                None => spill.append(text)?,
            });
        }
        Ok(())
    }
}

/// The items of a block that belong to one module. It is the unit of work for emitting.
#[derive(Clone, Debug)]
pub(crate) struct Slice {
    pub(super) block: Arc<Block>,
    items: Range<usize>,
    /// The id of its first item.
    pub(crate) first: ItemId,
}

impl Slice {
    pub(crate) fn outline(&self) -> &Outline {
        &self.block.outline
    }

    pub(crate) fn items(&self) -> &[Item] {
        &self.block.outline.items[self.items.clone()]
    }

    /// Each item with its id.
    pub(crate) fn numbered(&self) -> impl Iterator<Item = (ItemId, &Item)> {
        (self.first..).zip(self.items())
    }

    /// The part of its block that it covers.
    pub(crate) fn span(&self) -> Span {
        let items = self.items();
        items[0].extent.to(items[items.len() - 1].extent)
    }

    /// How much text it keeps in memory.
    pub(crate) fn memory(&self) -> usize {
        self.block.store.memory().min(self.span().len())
    }

    /// The text of its whole block, to which the spans of its items refer.
    pub(crate) fn load(&self, chunks: &Chunks) -> Result<Loaded<'_>> {
        self.block.store.load(0..self.block.store.len(), |size| chunks.buffer(size))
    }

    /// The text at `span` of its block.
    pub(crate) fn read(&self, span: Span) -> Result<Loaded<'_>> {
        self.block.store.load(span.range(), |_| Buffer::default())
    }

    /// Fills `out` with its text, in which each byte-order mark becomes blanks.
    pub(super) fn copy(&self, out: &mut [u8]) -> Result<()> {
        let start = self.span().start();
        self.block.store.copy(start, out)?;
        for mark in self.items().iter().filter(|item| item.kind == Kind::ByteOrderMark) {
            out[mark.span.start() - start..][..mark.span.len()].fill(b' ');
        }
        Ok(())
    }

    /// Where the [anchor](Item::anchor) of `item` is in the input.
    pub(super) fn position(&self, item: &Item) -> Position {
        item.position().placed_at(self.block.start)
    }

    /// Where the byte at `offset` of its block is in the input.
    pub(crate) fn position_at(&self, offset: usize) -> Result<Position> {
        let items = &self.block.outline.items;
        let before = items[..items.partition_point(|item| item.anchor() <= offset)].last();
        let (from, start) =
            before.map_or((0, self.block.start), |it| (it.anchor(), self.position(it)));
        Ok(start.after(&self.read(Span::new(from, offset))?))
    }

    pub(super) fn block_len(&self) -> usize {
        self.block.store.len()
    }
}

#[derive(Debug, Default)]
pub(super) struct Text {
    pub(super) slices: Vec<Slice>,
    /// How much of it is in memory.
    pub(super) memory: usize,
}

impl Text {
    /// The number of its items.
    pub(super) fn len(&self) -> ItemId {
        self.slices.last().map_or(0, |slice| slice.first + slice.items.len() as u32)
    }

    /// Adds all items of `block`, which must have some, and returns them.
    pub(super) fn push(&mut self, block: Arc<Block>) -> Slice {
        let slice = Slice { items: 0..block.outline.items.len(), block, first: self.len() };
        self.memory += slice.memory();
        self.slices.push(slice.clone());
        slice
    }

    /// Removes and returns the items before `id`. The rest are numbered from 0 again.
    pub(super) fn take_before(&mut self, id: ItemId) -> Self {
        let whole =
            self.slices.partition_point(|slice| slice.first + slice.items.len() as u32 <= id);
        let mut slices: Vec<Slice> = self.slices.drain(..whole).collect();
        if let Some(shared) = self.slices.first_mut().filter(|slice| slice.first < id) {
            let middle = shared.items.start + (id - shared.first) as usize;
            slices.push(Slice { items: shared.items.start..middle, ..shared.clone() });
            (shared.items.start, shared.first) = (middle, id);
        }
        self.slices.iter_mut().for_each(|slice| slice.first -= id);
        let memory = slices.iter().map(Slice::memory).sum();
        self.memory -= memory;
        Self { slices, memory }
    }

    /// The item `id`, and the slice that has it.
    pub(super) fn item(&self, id: ItemId) -> (&Slice, &Item) {
        let slice = &self.slices[self.slices.partition_point(|slice| slice.first <= id) - 1];
        (slice, &slice.items()[(id - slice.first) as usize])
    }

    /// The text of the items in `range`, as the first id and the span of each stretch of a slice.
    pub(super) fn stretches(&self, range: Range<ItemId>) -> impl Iterator<Item = (&Slice, Span)> {
        let skipped = self.slices.partition_point(|slice| slice.first <= range.start);
        let slices = self.slices[skipped.saturating_sub(1)..].iter();
        slices.take_while(move |slice| slice.first < range.end).filter_map(move |slice| {
            let index =
                |id: ItemId| (id.saturating_sub(slice.first) as usize).min(slice.items.len());
            let items = slice.items().get(index(range.start)..index(range.end))?;
            Some((slice, items.first()?.extent.to(items.last()?.extent)))
        })
    }
}
