//! Memory for text. Touching a fresh page costs more than scanning it, so a run reuses its chunks.
//!
//! Huge pages do not help: a virtual machine hands free ones back to its host, and they then cost more.

use std::io::{self, Read};
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use memmap2::MmapMut;

/// The usual size of a block: small enough that its text is still in the cache when it is parsed.
pub(crate) const BLOCK_BYTES: usize = 192 << 10;
/// A chunk has room for a block that runs long, or grows. Pages that are never written cost nothing.
const CHUNK_BYTES: usize = 2 * BLOCK_BYTES;

/// The free chunks of one run. There are never more than were once in use together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chunks(Arc<Mutex<Vec<MmapMut>>>);

impl Chunks {
    fn free(&self) -> MutexGuard<'_, Vec<MmapMut>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The free chunks, for the caller to drop.
    pub(crate) fn take_free(&self) -> impl Send + use<> {
        std::mem::take(&mut *self.free())
    }

    /// An empty buffer for about `bytes` of text.
    pub(crate) fn buffer(&self, bytes: usize) -> Buffer {
        let fresh = || populated(CHUNK_BYTES, bytes);
        let used = || self.free().pop();
        let suits = (BLOCK_BYTES / 3..=CHUNK_BYTES).contains(&bytes);
        let room = match suits.then(|| used().or_else(fresh)).flatten() {
            Some(chunk) => Room::Chunk(Some(chunk), self.clone()),
            None => Room::Own(vec![0; bytes]),
        };
        Buffer { room, length: 0 }
    }
}

/// Fresh memory of `size`, whose first `bytes` are about to be written.
fn populated(size: usize, _bytes: usize) -> Option<MmapMut> {
    let pages = MmapMut::map_anon(size).ok()?;
    // Asking for all pages in one call costs a third less than a fault for each.
    #[cfg(target_os = "linux")]
    let _ = pages.advise_range(memmap2::Advice::PopulateWrite, 0, _bytes);
    Some(pages)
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
    /// The chunk is there until it goes back to its list.
    Chunk(Option<MmapMut>, Chunks),
}

impl Default for Room {
    fn default() -> Self {
        Self::Own(Vec::new())
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        if let Self::Chunk(chunk, home) = self {
            home.free().extend(chunk.take());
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

    /// The same text for keeping, with no room to spare.
    pub(crate) fn fitted(&self) -> Self {
        let pages =
            (self.length >= 16 << 10).then(|| populated(self.length, self.length)).flatten();
        let Some(mut pages) = pages else { return self.to_vec().into() };
        pages.copy_from_slice(self);
        Self { room: Room::Chunk(Some(pages), Chunks::default()), length: self.length }
    }

    /// Replaces the bytes in `range` by `text`.
    pub(crate) fn splice(&mut self, range: std::ops::Range<usize>, text: &[u8]) {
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
