//! A regular file that either thread may read from. Copying the input is a quarter of the reading
//! thread's work, so the linking thread copies the next chunk when it would otherwise wait.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::chores::patiently;
use crate::text::chunk::Chunk;

/// Room before text that is read early, for the unfinished entity that will precede it.
const HEADROOM: usize = 8 << 10;

#[derive(Clone, Default)]
pub(super) struct SharedFile(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    file: Option<File>,
    /// Whether an early read has found its end, or failed. The reading thread will see that itself.
    is_spent: bool,
    /// The next bytes, and where in the chunk they lie.
    early: Option<(Chunk, Range<usize>)>,
}

impl SharedFile {
    pub(super) fn switch_to(&self, file: File) {
        *self.lock() = State { file: Some(file), ..State::default() };
    }

    /// Reads the next chunk unless that is done or under way, and says whether it did.
    pub(super) fn read_early(&self) -> bool {
        let Ok(mut state) = self.0.try_lock() else { return false };
        let State { file: Some(file), is_spent: false, early: None } = &mut *state else {
            return false;
        };
        let mut chunk = Chunk::of_at_least(0);
        match file.read(&mut chunk[HEADROOM..]) {
            Ok(count @ 1..) => state.early = Some((chunk, HEADROOM..HEADROOM + count)),
            _ => state.is_spent = true,
        }
        !state.is_spent
    }

    /// A chunk that starts with `before`, and how many bytes that were read early follow in it.
    pub(super) fn take_early(&self, before: &[u8]) -> Option<(Chunk, usize)> {
        let (mut chunk, text) =
            self.lock().early.take_if(|(_, text)| before.len() <= text.start)?;
        chunk.skip(text.start - before.len());
        chunk[..before.len()].copy_from_slice(before);
        Some((chunk, text.len()))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        patiently(|| self.0.try_lock().ok())
            .unwrap_or_else(|| self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Read for SharedFile {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let State { file, early, .. } = &mut *self.lock();
        let Some((chunk, text)) = early else {
            let count = file.as_mut().map_or(Ok(0), |file| file.read(out))?;
            // The output may be about to replace it, which not every system allows while it is open.
            file.take_if(|_| count == 0);
            return Ok(count);
        };
        let count = (&chunk[text.clone()]).read(out)?;
        text.start += count;
        early.take_if(|(_, text)| text.start == text.end);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Seek, Write};

    use super::*;
    use crate::text::chunk::CHUNK_BYTES;

    #[test]
    fn bytes_come_once_and_in_order_however_they_are_taken() {
        let text: Vec<u8> = (0..CHUNK_BYTES as u32 * 2).flat_map(u32::to_le_bytes).collect();
        // Steps that leave more than the headroom, and steps that take a part of what was early.
        for (before, step) in [(0, 1), (HEADROOM, 1), (HEADROOM + 1, 100_000), (20_000, 5000)] {
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(&text).and_then(|()| file.rewind()).unwrap();
            let (mut shared, mut read) = (SharedFile::default(), Vec::new());
            shared.switch_to(file);
            for turn in 0.. {
                _ = turn % 3 > 0 && shared.read_early();
                let kept = read.len().saturating_sub(before);
                if let Some((chunk, count)) = shared.take_early(&read[kept..]) {
                    read.splice(kept.., chunk[..read.len() - kept + count].iter().copied());
                } else if (&mut shared).take(step).read_to_end(&mut read).unwrap() == 0 {
                    break;
                }
            }
            assert!(read == text, "after {before} bytes, in steps of {step}");
            assert!(!shared.read_early());
        }
    }
}
