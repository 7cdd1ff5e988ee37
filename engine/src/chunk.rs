//! Memory for text. Touching a fresh page costs as much as scanning it, so chunks are used again.
//!
//! Huge pages do not help: a virtual machine hands free ones back to its host, and they then cost more.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};

/// Small enough that text is still in the cache when it is parsed.
pub(crate) const CHUNK_BYTES: usize = 256 << 10;

/// It never holds more than the most that were in use at once, which the memory budget bounds.
static FREE: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

#[derive(Debug)]
pub(crate) struct Chunk(pub(crate) Vec<u8>);

impl Chunk {
    /// At least `size` bytes, and at least [`CHUNK_BYTES`], which may hold anything.
    pub(crate) fn of_at_least(size: usize) -> Self {
        let free = || FREE.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let used = if size <= CHUNK_BYTES { free() } else { None };
        Self(used.unwrap_or_else(|| vec![0; size.max(CHUNK_BYTES)]))
    }

    /// If few chunks are free, makes one and touches its pages. This is for a thread that would wait.
    pub(crate) fn prepare_one() {
        if FREE.lock().unwrap_or_else(PoisonError::into_inner).len() < 2 {
            drop(Self(vec![b' '; CHUNK_BYTES]));
        }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        if self.0.len() == CHUNK_BYTES && self.0.capacity() == CHUNK_BYTES {
            FREE.lock().unwrap_or_else(PoisonError::into_inner).push(std::mem::take(&mut self.0));
        }
    }
}

impl Deref for Chunk {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Chunk {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}
