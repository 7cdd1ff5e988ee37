//! A run of blocks, in memory or spilled, addressed by offsets into all of the input.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use irstream_grammar::limits::MAX_TEXT_BYTES;

use super::block::{Block, Outliner, Tolerance};
use super::view::{Extent, Part, Seam, View};
use crate::chores::{Chores, Pending};
use crate::report::Result;
use crate::text::spill::Spill;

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
    /// A buffer into which text was copied, and the offset in it.
    Copied(Rc<RefCell<Vec<u8>>>, u64),
}

#[derive(Clone, Debug)]
struct Piece {
    start: Seam,
    end: u64,
    store: Store,
}

#[derive(Debug, Default)]
pub(super) struct Text {
    pieces: Vec<Piece>,
    /// About the memory of all blocks but the newest. One block must fit, however large it is.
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
                Store::Copied(self.gathered.clone(), (gathered.len() - text.len()) as u64)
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
        if let Some(Piece { store: Store::Copied(buffer, 0), .. }) = pieces.peek() {
            let (buffer, mut length) = (buffer.clone(), 0);
            let is_in_buffer = |piece: &Piece| matches!(&piece.store, Store::Copied(other, _) if Rc::ptr_eq(other, &buffer));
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
            if let Store::Spilled(_, offset) | Store::Copied(_, offset) = &mut shared.store {
                *offset += seam.offset - shared.start.offset;
            }
            shared.start = seam;
        }
        let in_memory = self.pieces.iter().filter(|piece| matches!(piece.store, Store::Memory(_)));
        // The rest of a shared block may be much less than that block.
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
    pub(super) fn stretches(
        &self,
        range: Range<u64>,
    ) -> impl Iterator<Item = Result<(u64, Cow<'_, [u8]>)>> {
        self.pieces_in(range).map(|(piece, range)| Ok((range.start, piece.read(range)?)))
    }

    pub(super) fn read(&self, extent: Extent) -> Result<Cow<'_, [u8]>> {
        let mut stretches = self.stretches(extent.offset..extent.end());
        let text = stretches.next().transpose()?.map(|(_, text)| text).unwrap_or_default();
        assert_eq!(text.len(), extent.length as usize, "what may be read is never retired");
        Ok(text)
    }

    pub(super) fn views_in_memory(&self) -> impl Iterator<Item = View> {
        self.pieces.iter().filter_map(Piece::view_in_memory)
    }

    pub(super) fn views(&self) -> impl Iterator<Item = Result<View>> {
        self.pieces
            .iter()
            .map(|piece| piece.view_in_memory().map_or_else(|| Ok(piece.outlining()?()), Ok))
    }

    /// Gives up the block behind `view` if that is worth it, and says whether it did. Copies of the
    /// entities that are still `needed` take its place, and the text has holes between them.
    pub(super) fn retire(&mut self, view: View, needed: impl FnMut(&Part) -> bool) -> bool {
        // The budget holds few whole chunks, so the pieces are seldom moved.
        if !view.block.buffer.is_reusable() {
            return false;
        }
        let kept: Vec<Part> = view.parts().filter(needed).collect();
        let size = kept.iter().map(|part| part.item.entity.extent.len()).sum();
        if size > view.block.buffer.len() / 2 {
            return false;
        }
        let copies = Rc::new(RefCell::new(Vec::with_capacity(size)));
        let pieces = kept.iter().map(|part| {
            let (start, text) = (part.seam(), &part.text[part.item.entity.extent]);
            let store = Store::Copied(copies.clone(), copies.borrow().len() as u64);
            copies.borrow_mut().extend_from_slice(text);
            Piece { start, end: start.offset + text.len() as u64, store }
        });
        let index = self.pieces.partition_point(|piece| piece.end <= view.range().start);
        self.pieces.splice(index..=index, pieces);
        true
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

/// Goes through a range of a text without borrowing it.
pub(crate) struct Cursor {
    rest: Range<u64>,
    /// What must be outlined again is posted ahead of its turn, up to this offset.
    posted_end: u64,
    posted: VecDeque<Result<Pending<View>>>,
}

impl Cursor {
    /// For the entities that start in `range`.
    pub(crate) fn over(range: Range<u64>) -> Self {
        Self { posted_end: range.start, rest: range, posted: VecDeque::new() }
    }

    pub(super) fn next(&mut self, text: &Text, chores: &Chores) -> Option<Result<View>> {
        const AHEAD: usize = 4;
        let (piece, range) = text.pieces_in(self.rest.clone()).next()?;
        self.rest.start = piece.end;
        if let Store::Memory(block) = &piece.store {
            return Some(Ok(View::of(block.clone(), range)));
        }
        let unposted = text
            .pieces_in(self.posted_end.max(range.start)..self.rest.end)
            .filter(|(piece, _)| !matches!(piece.store, Store::Memory(_)));
        for (piece, _) in unposted.take(AHEAD - self.posted.len()) {
            self.posted.push_back(piece.outlining().map(|work| chores.post(work)));
            self.posted_end = piece.end;
        }
        let pending = self.posted.pop_front().expect("this piece was posted");
        Some(pending.map(|pending| View::of(chores.wait_for(pending).block, range)))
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
            Store::Copied(buffer, offset) => {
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
