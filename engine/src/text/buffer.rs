//! Memory for text. Touching a fresh page costs more than scanning it, so a run reuses its chunks.
//!
//! Huge pages do not help: a virtual machine hands free ones back to its host, and they then cost more.

use std::io::{self, Read};
use std::ops::{Deref, DerefMut, Range};
use std::sync::{Arc, Mutex, MutexGuard};

use memmap2::MmapMut;

use crate::pool::locked;

/// The usual size of a block: small enough that its text is still in the cache when it is parsed.
pub(crate) const BLOCK_BYTES: usize = 192 << 10;
/// A chunk has room for a block that runs long, or grows. Pages that are never written cost nothing.
const CHUNK_BYTES: usize = 3 * BLOCK_BYTES;

/// Long functions make long blocks, so there are also chunks of twice the size, and so on.
const SIZES: usize = 3;
/// How many free chunks of each larger size are kept.
const MOST_LARGE_CHUNKS: usize = 4;

/// The free chunks of one run, by size. There are never more than were once in use together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chunks(Arc<Mutex<[Vec<MmapMut>; SIZES]>>);

impl Chunks {
    fn free(&self) -> MutexGuard<'_, [Vec<MmapMut>; SIZES]> {
        locked(&self.0)
    }

    /// The free chunks, for the caller to drop.
    pub(crate) fn take_free(&self) -> impl Send + use<> {
        std::mem::take(&mut *self.free())
    }

    /// An empty buffer for about `bytes` of text.
    pub(crate) fn buffer(&self, bytes: usize) -> Buffer {
        let chunk = (bytes >= BLOCK_BYTES / 3).then(|| self.chunk(bytes)).flatten();
        Buffer { room: chunk.unwrap_or_else(|| Room::Own(vec![0; bytes])), length: 0 }
    }

    fn chunk(&self, bytes: usize) -> Option<Room> {
        let size = size_for(bytes)?;
        let used = self.free()[size].pop();
        let chunk = used.or_else(|| {
            MmapMut::map_anon(CHUNK_BYTES << size).ok().inspect(|chunk| populate(chunk, 0..bytes))
        });
        Some(Room::Chunk(Some(chunk?), Some(self.clone())))
    }

    fn take_back(&self, chunk: MmapMut) {
        let Some(size) = size_for(chunk.len()) else { return };
        let free = &mut self.free()[size];
        free.extend((size == 0 || free.len() < MOST_LARGE_CHUNKS).then_some(chunk));
    }
}

fn size_for(bytes: usize) -> Option<usize> {
    (0..SIZES).find(|size| bytes <= CHUNK_BYTES << size)
}

/// Asking for pages in one call costs a third less than a fault for each.
fn populate(_pages: &MmapMut, _range: Range<usize>) {
    #[cfg(target_os = "linux")]
    let _ = _pages.advise_range(memmap2::Advice::PopulateWrite, _range.start, _range.len());
}

/// Bytes, and room after them that stays initialised. So a write of a fixed size can be trimmed
/// afterwards, and a read needs no clearing first.
#[derive(Debug, Default)]
pub(crate) struct Buffer {
    room: Room,
    length: usize,
}

#[derive(Debug)]
enum Room {
    Own(Vec<u8>),
    /// The chunk is there until it goes back to its list, if it has one.
    Chunk(Option<MmapMut>, Option<Chunks>),
}

impl Default for Room {
    fn default() -> Self {
        Self::Own(Vec::new())
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        if let Self::Chunk(chunk, Some(home)) = self {
            chunk.take().into_iter().for_each(|chunk| home.take_back(chunk));
        }
    }
}

impl Room {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Own(bytes) => bytes,
            Self::Chunk(chunk, _) => chunk.as_deref().unwrap_or_default(),
        }
    }

    #[inline(always)]
    fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Own(bytes) => bytes,
            Self::Chunk(chunk, _) => chunk.as_deref_mut().unwrap_or_default(),
        }
    }
}

impl Buffer {
    #[inline]
    pub(crate) fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    #[inline]
    pub(crate) fn push(&mut self, text: &[u8]) {
        self.room(text.len()).copy_from_slice(text);
        self.length += text.len();
    }

    /// Appends `text` to a buffer that is only ever filled, with no more than `most` bytes.
    pub(crate) fn accumulate(&mut self, text: &[u8], most: usize) {
        let range = self.length..self.length + text.len();
        if range.end >= BLOCK_BYTES / 3
            && matches!(self.room, Room::Own(_))
            && let Ok(pages) = MmapMut::map_anon(most)
        {
            self.move_to(Room::Chunk(Some(pages), None));
        }
        if let Room::Chunk(Some(pages), _) = &self.room
            && text.len() >= 16 << 10
        {
            populate(pages, range);
        }
        self.push(text);
    }

    fn move_to(&mut self, mut room: Room) {
        room.bytes_mut()[..self.length].copy_from_slice(self);
        self.room = room;
    }

    /// Replaces the bytes in `range` by `text`.
    pub(crate) fn splice(&mut self, range: Range<usize>, text: &[u8]) {
        let (old_length, new_end) = (self.length, range.start + text.len());
        self.room(text.len());
        let bytes = self.room.bytes_mut();
        bytes.copy_within(range.end..old_length, new_end);
        bytes[range.start..new_end].copy_from_slice(text);
        self.length = new_end + (old_length - range.end);
    }

    /// Lets `write` fill up to `size` bytes, and keeps as many as it returns.
    #[inline(always)]
    pub(crate) fn fill<E>(
        &mut self,
        size: usize,
        write: impl FnOnce(&mut [u8]) -> Result<usize, E>,
    ) -> Result<usize, E> {
        write(self.room(size)).inspect(|written| self.length += written)
    }

    /// Reads once, for up to `size` bytes, and returns how many came.
    pub(crate) fn read_from(&mut self, mut reader: impl Read, size: usize) -> io::Result<usize> {
        loop {
            match self.fill(size, |room| reader.read(room)) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }

    #[inline(always)]
    fn room(&mut self, size: usize) -> &mut [u8] {
        if self.room.bytes().len() < self.length + size {
            self.grow(size);
        }
        &mut self.room.bytes_mut()[self.length..self.length + size]
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        if let Room::Chunk(_, Some(home)) = &self.room
            && let Some(larger) = home.chunk(self.length + size)
        {
            return self.move_to(larger);
        }
        let mut bytes = match &mut self.room {
            Room::Own(bytes) => std::mem::take(bytes),
            Room::Chunk(..) => self.to_vec(),
        };
        bytes.resize(self.length + size.max(1 << 10), 0);
        self.room = Room::Own(bytes);
    }
}

impl From<Vec<u8>> for Buffer {
    fn from(bytes: Vec<u8>) -> Self {
        Self { length: bytes.len(), room: Room::Own(bytes) }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.room.bytes()[..self.length]
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.room.bytes_mut()[..self.length]
    }
}
