//! Linux may start a thread on its parent's core while another is idle, and leave it there for
//! longer than a small link takes.

use std::{io, thread};

/// Starts a thread on another core than this one's, if there is one. It is not bound to that.
#[cfg(target_os = "linux")]
pub(crate) fn spawn_apart(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

    let parent = sched_getcpu();
    let (started, has_started) = crossbeam_channel::bounded::<()>(1);
    thread::Builder::new().name(name.into()).spawn(move || {
        drop(started);
        if sched_getcpu() == parent
            && parent < CpuSet::MAX_CPU
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(parent);
            // It fails if there is no other, and nothing is lost then.
            let _ =
                sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
        work();
    })?;
    // It cannot move before it has run.
    crate::chores::receive(&has_started);
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn spawn_apart(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name(name.into()).spawn(work).map(drop)
}
