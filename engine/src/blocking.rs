//! Streams that wait, even if the process that handed them over made them non-blocking.

use std::fs::File;
use std::io::{self, Read, Write};
use std::time::Duration;

/// A stream whose reads and writes wait until they can proceed.
///
/// Node.js and asyncio give their children non-blocking pipes. That mode is shared with the parent,
/// so it is not ours to change.
#[derive(Debug)]
pub struct Blocking(File);

impl Blocking {
    /// A second handle on `stream`, such as [`io::stdout`], with no buffer.
    ///
    /// # Errors
    ///
    /// If the process has no handle to spare.
    pub fn new(
        #[cfg(unix)] stream: impl std::os::fd::AsFd,
        #[cfg(windows)] stream: impl std::os::windows::io::AsHandle,
    ) -> io::Result<Self> {
        #[cfg(unix)]
        let handle = stream.as_fd();
        #[cfg(windows)]
        let handle = stream.as_handle();
        Ok(Self(handle.try_clone_to_owned()?.into()))
    }

    pub(crate) fn as_file(&self) -> &File {
        &self.0
    }

    /// Whether a read could proceed within `patience`. Where the system cannot tell, it could not.
    pub(crate) fn is_readable_within(&self, patience: Duration) -> bool {
        #[cfg(unix)]
        {
            use rustix::event::{PollFd, PollFlags, poll};
            let mut wanted = [PollFd::new(&self.0, PollFlags::IN)];
            poll(&mut wanted, patience.try_into().ok().as_ref()).is_ok_and(|ready| ready > 0)
        }
        #[cfg(not(unix))]
        {
            let _ = patience;
            false
        }
    }

    fn retry(
        &self,
        direction: Direction,
        mut attempt: impl FnMut(&File) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            match attempt(&self.0) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => self.wait(direction)?,
                result => return result,
            }
        }
    }

    #[cfg(unix)]
    fn wait(&self, direction: Direction) -> io::Result<()> {
        use rustix::event::{PollFd, PollFlags, poll};
        let event = match direction {
            Direction::In => PollFlags::IN,
            Direction::Out => PollFlags::OUT,
        };
        rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&self.0, event)], None))?;
        Ok(())
    }

    #[cfg(not(unix))]
    fn wait(&self, _: Direction) -> io::Result<()> {
        Err(io::ErrorKind::WouldBlock.into())
    }
}

#[derive(Clone, Copy)]
enum Direction {
    In,
    Out,
}

impl Read for Blocking {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.retry(Direction::In, |mut file| file.read(buffer))
    }
}

impl Write for Blocking {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(Direction::Out, |mut file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
