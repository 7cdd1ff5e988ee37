//! Running the engine without the GIL, so that other threads go on and Ctrl-C is heard.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use irstream_engine::{Diagnostic, Error, StopCheck};
use pyo3::prelude::*;

use crate::report::{Outcome, outcome};

/// How often a waiting caller lets Python handle its signals.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// What the engine gives its own threads.
const STACK_BYTES: usize = 8 << 20;

/// Tells a job that nobody waits for it any more.
#[derive(Clone, Default)]
pub(crate) struct Stop(Arc<AtomicBool>);

impl Stop {
    pub(crate) fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn check(&self) -> StopCheck {
        let stop = self.clone();
        StopCheck::new(move || stop.is_set())
    }
}

/// Runs `job`, which reports diagnostics and returns its output.
///
/// Only the calling thread can run Python's signal handlers, and the engine may be busy with one
/// huge module or blocked on a FIFO. So unless the job `is_small` it gets a thread of its own. An
/// interrupted caller returns at once, and the job, which owns all that it uses, winds down alone.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    is_small: bool,
    job: impl FnOnce(&Stop, &mut dyn FnMut(Diagnostic)) -> Result<T, Error> + Send + 'static,
) -> PyResult<Outcome<T>> {
    let stop = Stop::default();
    let told = stop.clone();
    let work = move || {
        let mut diagnostics = Vec::new();
        let result =
            catch_unwind(AssertUnwindSafe(|| job(&told, &mut |one| diagnostics.push(one))));
        outcome(result, diagnostics)
    };
    if is_small {
        return Ok(py.detach(work));
    }
    let (sender, receiver) = mpsc::channel();
    let builder = thread::Builder::new().name("irstream".into()).stack_size(STACK_BYTES);
    // Sending fails only if the caller was interrupted.
    builder.spawn(move || _ = sender.send(work()))?;
    py.detach(move || {
        loop {
            if let Ok(outcome) = receiver.recv_timeout(SIGNAL_INTERVAL) {
                return Ok(outcome);
            }
            if let Err(interrupt) = Python::attach(|py| py.check_signals()) {
                stop.0.store(true, Ordering::Relaxed);
                return Err(interrupt);
            }
        }
    })
}
