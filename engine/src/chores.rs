//! Work that either thread may do, so that neither waits while the other is behind.

use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select, Sender, TryRecvError};

/// How long a thread stays awake for the other: about the time of two blocks.
///
/// One that sleeps is often woken on the other's core, and the two then take turns on it.
const PATIENCE: Duration = Duration::from_micros(500);

type Chore = Box<dyn FnOnce() + Send>;

/// Where the linking thread posts work. It does itself what no [`Helper`] has begun.
pub(crate) struct Chores {
    sender: Sender<Chore>,
    helper: Helper,
}

/// Takes work from [`Chores`].
#[derive(Clone)]
pub(crate) struct Helper(Receiver<Chore>);

/// The result of work that was posted.
pub(crate) struct Pending<T>(Receiver<T>);

impl Chores {
    pub(crate) fn new() -> Self {
        let (sender, receiver) = crossbeam_channel::unbounded();
        Self { sender, helper: Helper(receiver) }
    }

    pub(crate) fn helper(&self) -> Helper {
        self.helper.clone()
    }

    pub(crate) fn post<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Pending<T> {
        let (sender, result) = crossbeam_channel::bounded(1);
        // A result is not wanted if the run has failed since.
        let chore = Box::new(move || drop(sender.send(work())));
        self.sender.send(chore).expect("this holds a receiver");
        Pending(result)
    }

    /// Has a helper that sleeps look again at what it waits for.
    pub(crate) fn wake_helper(&self) {
        if self.sender.is_empty() {
            self.sender.send(Box::new(|| ())).expect("this holds a receiver");
        }
    }

    /// Does chores until `pending` is done.
    pub(crate) fn wait_for<T>(&self, Pending(result): Pending<T>) -> T {
        while result.is_empty() && self.helper.do_one() {}
        receive(&result).expect("no chore panics")
    }
}

impl Helper {
    /// One for whom there will be no work.
    pub(crate) fn idle() -> Self {
        Chores::new().helper
    }

    /// Says whether there was one.
    pub(crate) fn do_one(&self) -> bool {
        self.0.try_recv().map(|chore| chore()).is_ok()
    }

    /// Does one chore, unless `sender` has room first, or the run is over.
    pub(crate) fn work_if_full<T>(&self, sender: &Sender<T>) {
        let mut select = Select::new_biased();
        let room = select.send(sender);
        let work = select.recv(&self.0);
        while patiently(|| select.try_ready().ok()).unwrap_or_else(|| select.ready()) != room {
            match self.0.try_recv() {
                Ok(chore) => return chore(),
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) => select.remove(work),
            }
        }
    }

    /// Does chores until the run is over, and between them `tidy` until that says there is no more.
    pub(crate) fn work_to_the_end(self, tidy: impl Fn() -> bool) {
        loop {
            while self.do_one() || tidy() {}
            let Some(chore) = receive(&self.0) else { return };
            chore();
        }
    }
}

/// The next message, or `None` if the sender is gone.
pub(crate) fn receive<T>(receiver: &Receiver<T>) -> Option<T> {
    receive_after(receiver, || false)
}

/// [`receive`], which calls `work` until there is a message. That says whether it found any to do.
pub(crate) fn receive_after<T>(receiver: &Receiver<T>, work: impl Fn() -> bool) -> Option<T> {
    let poll = || {
        while receiver.is_empty() && work() {}
        match receiver.try_recv() {
            Err(TryRecvError::Empty) => None,
            result => Some(result.ok()),
        }
    };
    patiently(poll).unwrap_or_else(|| receiver.recv().ok())
}

/// Polls for a short time, and lets any other thread that wants this core have it.
pub(crate) fn patiently<T>(mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match poll() {
            None if start.elapsed() < PATIENCE => thread::yield_now(),
            result => return result,
        }
    }
}
