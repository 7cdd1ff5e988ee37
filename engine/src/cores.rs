//! Linux may start a thread on its parent's core while another is idle, and leave it there for
//! longer than a small link takes.

#[cfg(target_os = "linux")]
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// A core that some thread runs on.
#[derive(Clone, Copy)]
pub(crate) struct Core(#[cfg(target_os = "linux")] usize);

#[cfg(target_os = "linux")]
impl Core {
    pub(crate) fn current() -> Self {
        Self(sched_getcpu())
    }

    /// Moves this thread to any other core, and leaves it free to go where it could before.
    pub(crate) fn leave(self) {
        if sched_getcpu() == self.0
            && self.0 < CpuSet::MAX_CPU
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(self.0);
            // It fails if there is no other, and nothing is lost then.
            let _ =
                sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Core {
    pub(crate) fn current() -> Self {
        Self()
    }

    pub(crate) fn leave(self) {}
}
