//! A byte buffer that can be written past what it keeps.

/// Its room stays initialised, so a write of a fixed size can be trimmed afterwards.
#[derive(Debug, Default)]
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    length: usize,
}

impl Buffer {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.length
    }

    /// What was written from `start` on.
    #[inline]
    pub(crate) fn since(&self, start: usize) -> &[u8] {
        &self.bytes[start..self.length]
    }

    #[inline]
    pub(crate) fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    #[inline]
    pub(crate) fn push(&mut self, text: &[u8]) {
        self.room(text.len()).copy_from_slice(text);
        self.length += text.len();
    }

    /// Replaces what was written from `start` on.
    pub(crate) fn replace_since(&mut self, start: usize, text: &[u8]) {
        self.truncate(start);
        self.push(text);
    }

    /// Lets `write` fill up to `size` bytes, and keeps as many as it returns.
    #[inline(always)]
    pub(crate) fn fill<E>(
        &mut self,
        size: usize,
        write: impl FnOnce(&mut [u8]) -> Result<usize, E>,
    ) -> Result<(), E> {
        write(self.room(size)).map(|written| self.length += written)
    }

    #[inline(always)]
    fn room(&mut self, size: usize) -> &mut [u8] {
        if self.bytes.len() < self.length + size {
            self.grow(size);
        }
        &mut self.bytes[self.length..self.length + size]
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        self.bytes.resize(self.length + size + (16 << 10), 0);
    }
}
