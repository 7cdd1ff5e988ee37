//! A run of blocks, in memory or spilled, addressed by offsets into all of the input.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use irstream_grammar::limits::MAX_TEXT_BYTES;
use irstream_grammar::outline::EntityKind;
use irstream_grammar::scan::ByKind;
use irstream_grammar::{Span, scan};

use super::block::{Block, Item, Outliner, Tolerance};
use super::references::{BlockReferences, References};
use crate::chores::Chores;
use crate::error::Result;
use crate::position::Position;
use crate::spill::Spill;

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

/// Where a module waits until it is whole.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Keeping {
    /// In its blocks up to this many bytes, and then in a file.
    Within(usize),
    /// In one buffer, as it will be needed in one piece.
    Whole,
}

#[derive(Clone, Debug)]
enum Store {
    Memory(Arc<Block>),
    /// The file, and the offset in it.
    Spilled(Rc<RefCell<Spill>>, u64),
    /// The buffer in which the module is being put together, and the offset in it.
    Gathered(Rc<RefCell<Vec<u8>>>, u64),
}

#[derive(Clone, Debug)]
struct Piece {
    start: Seam,
    end: u64,
    store: Store,
}

/// Consecutive entities in memory.
pub(crate) struct View {
    block: Arc<Block>,
    items: Range<usize>,
}

impl View {
    pub(super) fn of(block: Arc<Block>, range: Range<u64>) -> Self {
        let starts_before =
            |item: &Item, at| block.offset + (item.entity.extent.start() as u64) < at;
        let index = |at| block.items.partition_point(|item| starts_before(item, at));
        Self { items: index(range.start)..index(range.end), block }
    }

    /// The offset of its first byte.
    pub(crate) fn start(&self) -> u64 {
        self.parts().next().map_or(self.block.offset, |part| part.seam().offset)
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

#[derive(Debug, Default)]
pub(super) struct Text {
    pieces: Vec<Piece>,
    /// The memory of all blocks but the newest. One block must fit, however large it is.
    in_memory: usize,
    newest: usize,
    spill: Option<Rc<RefCell<Spill>>>,
    gathered: Rc<RefCell<Vec<u8>>>,
}

impl Text {
    pub(super) fn start(&self) -> Option<Seam> {
        self.pieces.first().map(|piece| piece.start)
    }

    pub(super) fn range(&self) -> Range<u64> {
        self.start().map_or(0, |seam| seam.offset)..self.pieces.last().map_or(0, |piece| piece.end)
    }

    pub(super) fn push(&mut self, block: Arc<Block>) {
        let (Some(first), Some(last)) = (block.items.first(), block.items.last()) else { return };
        let start = Seam { offset: block.offset, position: first.position };
        let end = block.offset + last.entity.extent.end() as u64;
        self.in_memory += self.newest;
        self.newest = block.memory();
        self.pieces.push(Piece { start, end, store: Store::Memory(block) });
    }

    /// Moves the newest block to where `keeping` says.
    pub(super) fn keep(&mut self, keeping: Keeping) -> Result<()> {
        let Some(piece) = self.pieces.last_mut() else { return Ok(()) };
        let text = piece.read(piece.start.offset..piece.end)?;
        piece.store = match keeping {
            Keeping::Within(budget) if self.in_memory <= budget => return Ok(()),
            Keeping::Whole if self.gathered.borrow().len() <= MAX_TEXT_BYTES => {
                let mut gathered = self.gathered.borrow_mut();
                gathered.extend_from_slice(&text);
                Store::Gathered(self.gathered.clone(), (gathered.len() - text.len()) as u64)
            }
            _ => {
                let spill = self.spill.get_or_insert_with(|| Rc::new(RefCell::new(Spill::new(0))));
                Store::Spilled(spill.clone(), spill.borrow_mut().append(&text)?)
            }
        };
        Ok(())
    }

    /// All of its bytes, with no copy of those that were gathered.
    pub(super) fn into_bytes(self) -> Result<Vec<u8>> {
        let Self { pieces, gathered, .. } = self;
        drop(gathered);
        let mut bytes = Vec::new();
        let mut pieces = pieces.into_iter().peekable();
        if let Some(Piece { store: Store::Gathered(buffer, 0), .. }) = pieces.peek() {
            let (buffer, mut length) = (buffer.clone(), 0);
            let is_in_buffer = |piece: &Piece| matches!(&piece.store, Store::Gathered(other, _) if Rc::ptr_eq(other, &buffer));
            while let Some(piece) = pieces.next_if(is_in_buffer) {
                length += (piece.end - piece.start.offset) as usize;
            }
            bytes = Rc::unwrap_or_clone(buffer).into_inner();
            bytes.truncate(length);
        }
        for piece in pieces {
            bytes.extend_from_slice(&piece.read(piece.start.offset..piece.end)?);
        }
        Ok(bytes)
    }

    /// Removes and returns the text before `seam`.
    pub(super) fn take_before(&mut self, seam: Seam) -> Self {
        let index = self.pieces.partition_point(|piece| piece.end <= seam.offset);
        let mut pieces: Vec<Piece> = self.pieces.drain(..index).collect();
        if let Some(shared) = self.pieces.first_mut().filter(|p| p.start.offset < seam.offset) {
            pieces.push(Piece { end: seam.offset, ..shared.clone() });
            if let Store::Spilled(_, offset) | Store::Gathered(_, offset) = &mut shared.store {
                *offset += seam.offset - shared.start.offset;
            }
            shared.start = seam;
        }
        let in_memory = self.pieces.iter().filter(|piece| matches!(piece.store, Store::Memory(_)));
        self.in_memory = in_memory.map(|piece| (piece.end - piece.start.offset) as usize).sum();
        (self.spill, self.gathered, self.newest) = Default::default();
        Self { pieces, ..Self::default() }
    }

    fn pieces_in(&self, range: Range<u64>) -> impl Iterator<Item = (&Piece, Range<u64>)> {
        let first = self.pieces.partition_point(|piece| piece.end <= range.start);
        let pieces = self.pieces[first..].iter().take_while(move |p| p.start.offset < range.end);
        pieces.map(move |p| (p, p.start.offset.max(range.start)..p.end.min(range.end)))
    }

    /// The bytes in `range`, a piece at a time.
    pub(super) fn chunks(
        &self,
        range: Range<u64>,
    ) -> impl Iterator<Item = Result<(u64, Cow<'_, [u8]>)>> {
        self.pieces_in(range).map(|(piece, range)| Ok((range.start, piece.read(range)?)))
    }

    pub(super) fn read(&self, extent: Extent) -> Result<Cow<'_, [u8]>> {
        let mut chunks = self.chunks(extent.offset..extent.end());
        Ok(chunks.next().transpose()?.map(|(_, text)| text).unwrap_or_default())
    }

    pub(super) fn views_in_memory(&self) -> impl Iterator<Item = View> {
        self.pieces.iter().filter_map(Piece::view_in_memory)
    }

    pub(super) fn views(&self) -> impl Iterator<Item = Result<View>> {
        self.pieces
            .iter()
            .map(|piece| piece.view_in_memory().map_or_else(|| Ok(piece.outlining()?()), Ok))
    }

    /// The views of `range`. What must be outlined again is posted to `chores` ahead of its turn.
    pub(super) fn views_in(
        &self,
        range: Range<u64>,
        chores: &Chores,
    ) -> impl Iterator<Item = Result<View>> {
        const AHEAD: usize = 4;
        let mut unposted = self
            .pieces_in(range.clone())
            .map(|(piece, _)| piece)
            .filter(|piece| !matches!(piece.store, Store::Memory(_)));
        let mut posted = VecDeque::new();
        self.pieces_in(range).map(move |(piece, range)| {
            if let Store::Memory(block) = &piece.store {
                return Ok(View::of(block.clone(), range));
            }
            for piece in unposted.by_ref().take(AHEAD - posted.len()) {
                posted.push_back(piece.outlining().map(|work| chores.post(work)));
            }
            let whole = chores.wait_for(posted.pop_front().expect("this piece was posted")?);
            Ok(View::of(whole.block, range))
        })
    }

    /// The start of the piece that holds `offset`, which must be in the text.
    pub(super) fn seam_before(&self, offset: u64) -> Seam {
        self.pieces[self.pieces.partition_point(|piece| piece.end <= offset)].start
    }

    /// The piece that holds `offset`: where it starts, and its bytes.
    pub(super) fn around(&self, offset: u64) -> Option<(Seam, Cow<'_, [u8]>)> {
        let (piece, _) = self.pieces_in(offset..offset + 1).next()?;
        Some((piece.start, piece.read(piece.start.offset..piece.end).ok()?))
    }
}

impl Piece {
    /// Reads it back, and returns the work that is left to make a view of it.
    fn outlining(&self) -> Result<impl FnOnce() -> View + use<>> {
        let (Seam { offset, position }, end) = (self.start, self.end);
        let buffer = self.read(offset..end)?.into_owned();
        Ok(move || {
            // These entities were accepted once, under a tolerance no wider than this.
            let mut outliner = Outliner::new(position, Tolerance::Fragments);
            outliner.run(&buffer, true);
            View::of(Arc::new(outliner.take_block(buffer.into(), offset)), offset..end)
        })
    }

    fn view_in_memory(&self) -> Option<View> {
        let Store::Memory(block) = &self.store else { return None };
        Some(View::of(block.clone(), self.start.offset..self.end))
    }

    fn read(&self, range: Range<u64>) -> Result<Cow<'_, [u8]>> {
        let length = (range.end - range.start) as usize;
        Ok(match &self.store {
            Store::Memory(block) => {
                Cow::Borrowed(&block.buffer[(range.start - block.offset) as usize..][..length])
            }
            Store::Gathered(buffer, offset) => {
                let start = (offset + (range.start - self.start.offset)) as usize;
                Cow::Owned(buffer.borrow()[start..][..length].to_vec())
            }
            Store::Spilled(spill, offset) => {
                let offset = offset + (range.start - self.start.offset);
                Cow::Owned(spill.borrow().read(offset, length)?.into_owned())
            }
        })
    }
}
