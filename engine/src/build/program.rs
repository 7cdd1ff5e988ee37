//! Makes the text of each part, on all threads.

use std::sync::Arc;

use crate::link::emit::{self, Finisher};
use crate::link::resolve::Parts;
use crate::options::Options;
use crate::pool::Pool;
use crate::report::Result;
use crate::text::buffer::Chunks;

/// A program that has been cut, and whose parts are still to be emitted.
pub(crate) struct CutProgram {
    pub(crate) parts: Parts,
    pub(crate) held: Finisher,
    pub(crate) assembly: Vec<u8>,
    pub(crate) chunks: Chunks,
    pub(crate) options: Arc<Options>,
    pub(crate) pool: Arc<Pool>,
}

impl CutProgram {
    /// The number of each part, from the largest to the smallest.
    pub(super) fn by_size(&self) -> Vec<usize> {
        self.parts.by_size().into_iter().map(|(number, _)| number).collect()
    }

    /// Does `work` for each part on all threads, the largest first. The results are by number.
    pub(crate) fn each_part<T: Send>(
        &self,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.options.check_not_stopped()?;
        let parts = self.parts.by_size();
        let bytes = parts.iter().map(|&(_, bytes)| bytes).sum();
        let mut results = self.pool.map(parts, bytes, |(number, _)| (number, work(number)));
        results.sort_unstable_by_key(|&(number, _)| number);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Hands the text of a part to `write`, a piece at a time.
    pub(super) fn emit(
        &self,
        number: usize,
        write: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        emit::part(&self.parts.plan(number), (&self.held, &self.assembly), &self.chunks, write)
    }

    pub(crate) fn text(&self, number: usize) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        self.emit(number, &mut |piece| {
            text.extend_from_slice(piece);
            Ok(())
        })?;
        Ok(text)
    }
}
