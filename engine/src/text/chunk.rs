//! Memory for text. Touching a fresh page costs more than scanning it, so chunks are used again.
//!
//! Huge pages do not help: a virtual machine hands free ones back to its host, and they then cost more.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use memmap2::MmapMut;

/// Small enough that text is still in the cache when it is parsed.
pub(crate) const CHUNK_BYTES: usize = 256 << 10;

/// How many are worth having at hand.
const SPARE_CHUNKS: usize = 8;
/// A thread that maps memory must wait while the other is given pages, so it does so seldom.
const MAPPED_AT_ONCE: usize = 16;

/// It never holds more than the most that were in use at once, which the memory budget bounds.
fn free_pages() -> MutexGuard<'static, Vec<MmapMut>> {
    static FREE: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());
    FREE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn fresh_pages() -> Option<MmapMut> {
    static UNTOUCHED: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());
    let mut untouched = UNTOUCHED.lock().unwrap_or_else(PoisonError::into_inner);
    if untouched.is_empty() {
        untouched.extend((0..MAPPED_AT_ONCE).map_while(|_| MmapMut::map_anon(CHUNK_BYTES).ok()));
    }
    let pages = untouched.pop()?;
    drop(untouched);
    // Asking for all pages in one call costs a third less than a fault for each. Old kernels refuse.
    #[cfg(target_os = "linux")]
    let _ = pages.advise(memmap2::Advice::PopulateWrite);
    Some(pages)
}

/// Has the allocator reserve addresses for this thread, which costs no memory.
///
/// glibc grows and trims its heap in small steps, and each takes a lock that stalls the other
/// thread. But once it has freed a block this large, it serves the next from the heap and keeps that.
pub(crate) fn widen_heap() {
    for _ in 0..2 {
        let mut block = Vec::<u8>::new();
        // It is only a hint, so a limit on addresses may refuse it.
        let _ = block.try_reserve_exact(8 << 20);
        drop(std::hint::black_box(block));
    }
}

/// Its bytes are those from `start` to `end` of `pages`, or else of `own`.
#[derive(Debug)]
pub(crate) struct Chunk {
    pages: Option<MmapMut>,
    own: Vec<u8>,
    start: usize,
    end: usize,
}

impl Chunk {
    /// At least `size` bytes, and at least [`CHUNK_BYTES`], which may hold anything.
    pub(crate) fn of_at_least(size: usize) -> Self {
        let used = || free_pages().pop();
        match if size <= CHUNK_BYTES { used().or_else(fresh_pages) } else { None } {
            None => vec![0; size.max(CHUNK_BYTES)].into(),
            pages => Self { pages, own: Vec::new(), start: 0, end: CHUNK_BYTES },
        }
    }

    /// How many can be had with no fresh memory.
    pub(crate) fn free_count() -> usize {
        free_pages().len()
    }

    /// Makes a chunk if few are free, and says whether it did. This is for a thread that would wait.
    pub(crate) fn prepare_one() -> bool {
        let are_few = free_pages().len() < SPARE_CHUNKS;
        are_few && fresh_pages().map(|pages| free_pages().push(pages)).is_some()
    }

    /// Gives a chunk back to the system if many are free, and says whether it did.
    pub(crate) fn release_one() -> bool {
        let mut free = free_pages();
        let pages = if free.len() > 2 * SPARE_CHUNKS { free.pop() } else { None };
        drop(free);
        pages.is_some()
    }

    /// Keeps only the `length` bytes that were written. What follows is left from earlier use.
    pub(crate) fn trim(&mut self, length: usize) {
        self.end = self.end.min(self.start + length);
    }

    /// Leaves out its first `count` bytes.
    pub(crate) fn skip(&mut self, count: usize) {
        self.start += count;
    }

    /// Whether its memory will serve as another chunk once it is dropped.
    pub(crate) fn is_reusable(&self) -> bool {
        self.pages.is_some()
    }

    /// What it keeps from other use. Pages of a large one that were never written cost nothing.
    pub(crate) fn memory(&self) -> usize {
        if self.is_reusable() { CHUNK_BYTES } else { self.end }
    }
}

impl From<Vec<u8>> for Chunk {
    fn from(own: Vec<u8>) -> Self {
        Self { pages: None, start: 0, end: own.len(), own }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        if let Some(pages) = self.pages.take() {
            free_pages().push(pages);
        }
    }
}

impl Deref for Chunk {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.pages.as_deref().unwrap_or(&self.own)[self.start..self.end]
    }
}

impl DerefMut for Chunk {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.pages.as_deref_mut().unwrap_or(&mut self.own)[self.start..self.end]
    }
}
