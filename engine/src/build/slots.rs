//! Make's job slots: a pipe that has a byte for each further job that may start.
//!
//! The libraries for this adopt Make's descriptors, which takes `unsafe`. Opening them anew by their
//! paths does not, and on Linux it also lets this process alone read without waiting.

use std::fs::File;
use std::io::{Read, Write};
use std::time::Duration;

pub(super) struct Slots {
    reader: File,
    writer: File,
}

/// The right to run one more job. Dropping it gives it back.
pub(super) struct Slot<'a> {
    slots: &'a Slots,
    byte: u8,
}

impl Slots {
    /// The slots that `MAKEFLAGS` offers. Make closes them for a recipe that it does not know to use
    /// them, so this must come before any other pipe is opened.
    #[cfg(unix)]
    pub(super) fn of_make() -> Option<Self> {
        use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};

        let flags = std::env::var("MAKEFLAGS").ok()?;
        // What follows `--` sets variables, and may be any text.
        let options = flags.split(' ').take_while(|&word| word != "--");
        let offer = |word: &'_ str| {
            let value =
                word.strip_prefix("--jobserver-auth=").or(word.strip_prefix("--jobserver-fds="))?;
            if let Some(path) = value.strip_prefix("fifo:") {
                return Some([path; 2].map(String::from));
            }
            let (reader, writer) = value.split_once(',')?;
            Some([reader, writer].map(|number| format!("/dev/fd/{number}")))
        };
        let paths = options.filter_map(offer).last()?;
        if !paths
            .iter()
            .all(|path| std::fs::metadata(path).is_ok_and(|it| it.file_type().is_fifo()))
        {
            return None;
        }
        let without_waiting = rustix::fs::OFlags::NONBLOCK.bits().cast_signed();
        let reader =
            File::options().read(true).custom_flags(without_waiting).open(&paths[0]).ok()?;
        Some(Self { reader, writer: File::options().write(true).open(&paths[1]).ok()? })
    }

    /// On Windows, Make keeps its slots in a semaphore, which no safe function reaches.
    #[cfg(not(unix))]
    pub(super) fn of_make() -> Option<Self> {
        None
    }

    /// A slot, if one comes free within `patience`.
    pub(super) fn take(&self, patience: Duration) -> Option<Slot<'_>> {
        #[cfg(unix)]
        {
            use rustix::event::{PollFd, PollFlags, poll};
            let mut waiting = [PollFd::new(&self.reader, PollFlags::IN)];
            poll(&mut waiting, Some(&patience.try_into().ok()?)).ok().filter(|&ready| ready > 0)?;
        }
        let mut byte = [0];
        (&self.reader).read_exact(&mut byte).ok()?;
        Some(Slot { slots: self, byte: byte[0] })
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        // This fails only if Make has gone, and then nobody counts.
        let _ = (&self.slots.writer).write_all(&[self.byte]);
    }
}
