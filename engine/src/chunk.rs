//! Memory for text. Touching a fresh page costs as much as scanning it, so chunks are cut from
//! huge pages, and are used again for as long as the process lives.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};

use memmap2::MmapMut;

/// Small enough that text is still in the cache when it is parsed.
pub(crate) const CHUNK_BYTES: usize = 256 << 10;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// It never holds more than the most that were in use at once, which the memory budget bounds.
static FREE: Mutex<Vec<&'static mut [u8]>> = Mutex::new(Vec::new());

#[derive(Debug)]
pub(crate) enum Chunk {
    Pooled(&'static mut [u8]),
    Owned(Vec<u8>),
}

impl Chunk {
    /// At least `size` bytes, and at least [`CHUNK_BYTES`], which may hold anything.
    pub(crate) fn of_at_least(size: usize) -> Self {
        let pooled = if size <= CHUNK_BYTES { pooled() } else { None };
        pooled.map_or_else(|| Self::Owned(vec![0; size.max(CHUNK_BYTES)]), Self::Pooled)
    }
}

fn pooled() -> Option<&'static mut [u8]> {
    let mut free = FREE.lock().unwrap_or_else(PoisonError::into_inner);
    if free.is_empty() {
        let page = MmapMut::map_anon(HUGE_PAGE_BYTES).ok()?;
        // Only a hint: small pages work too.
        #[cfg(target_os = "linux")]
        let _ = page.advise(memmap2::Advice::HugePage);
        free.extend(Box::leak(Box::new(page)).chunks_mut(CHUNK_BYTES).rev());
    }
    free.pop()
}

impl Drop for Chunk {
    fn drop(&mut self) {
        if let Self::Pooled(bytes) = self {
            FREE.lock().unwrap_or_else(PoisonError::into_inner).push(std::mem::take(bytes));
        }
    }
}

impl Deref for Chunk {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Pooled(bytes) => bytes,
            Self::Owned(bytes) => bytes,
        }
    }
}

impl DerefMut for Chunk {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Pooled(bytes) => bytes,
            Self::Owned(bytes) => bytes,
        }
    }
}
