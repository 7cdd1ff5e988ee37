//! The threads of one run. All work on text is done by these.
//!
//! The calling thread counts as one of them: while it waits for a result, it runs queued jobs.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

use crossbeam_channel::{Receiver, Sender, bounded, select_biased, unbounded};

/// Less text than this is dealt with sooner than a thread starts.
const BYTES_WORTH_A_THREAD: usize = 512 << 10;
/// A job on less text than this takes no longer than handing it to another thread.
const BYTES_WORTH_A_JOB: usize = 4 << 10;
/// Resolving and writing happen in order, so more threads than this would wait for them.
const MOST_DEFAULT_THREADS: usize = 8;
/// More than this only cost memory, whatever the caller asks for.
const MOST_THREADS: usize = 64;
const STACK_BYTES: usize = 8 << 20;

/// A job's panic is passed on to the caller, so a poisoned lock adds nothing.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

type Job = Box<dyn FnOnce() + Send>;

pub(crate) struct Pool {
    /// The number that the caller asked for, or 0.
    wanted: usize,
    /// Whether even the smallest job goes to the threads, so that tests can cover them.
    is_eager: bool,
    /// The bytes of all work so far. The threads start once there is enough.
    bytes: AtomicUsize,
    workers: OnceLock<Option<rayon::ThreadPool>>,
    /// Jobs wait in this channel, since the calling thread cannot take from rayon's own queues.
    new_jobs: Sender<Job>,
    jobs: Receiver<Job>,
}

/// The result of a job, which may still be running.
pub(crate) enum Task<T> {
    Done(T),
    Running(Receiver<thread::Result<T>>),
}

impl<T> Task<T> {
    pub(crate) fn is_done(&mut self) -> bool {
        if let Self::Running(result) = self
            && let Ok(result) = result.try_recv()
        {
            *self = Self::Done(result.unwrap_or_else(|panic| resume_unwind(panic)));
        }
        matches!(self, Self::Done(_))
    }
}

impl Pool {
    /// A pool of `threads`, the caller's among them. With 0, it has one for each core.
    pub(crate) fn new(threads: usize) -> Self {
        let (new_jobs, jobs) = unbounded();
        Self {
            wanted: threads,
            is_eager: false,
            bytes: AtomicUsize::new(0),
            workers: OnceLock::new(),
            new_jobs,
            jobs,
        }
    }

    /// The same pool, for work that comes in blocks of `bytes`. Blocks too small to be worth a job
    /// still go to the threads if several were asked for, so that tests can cover them.
    pub(crate) fn for_blocks_of(mut self, bytes: usize) -> Self {
        self.is_eager = bytes < BYTES_WORTH_A_JOB && self.wanted > 1;
        self
    }

    /// How many threads are running, the caller's among them.
    pub(crate) fn threads(&self) -> usize {
        1 + self.workers.get().and_then(Option::as_ref).map_or(0, |it| it.current_num_threads())
    }

    /// Announces work on `bytes` of text, and returns the threads if they are worth using for it.
    pub(crate) fn expect(&self, bytes: usize) -> Option<&rayon::ThreadPool> {
        let total = self.bytes.fetch_add(bytes, Ordering::Relaxed).saturating_add(bytes);
        if !self.is_eager && (bytes < BYTES_WORTH_A_JOB || total < BYTES_WORTH_A_THREAD) {
            return None;
        }
        let start = || {
            let threads = match self.wanted {
                0 => thread::available_parallelism().ok()?.get().min(MOST_DEFAULT_THREADS),
                wanted => wanted.min(MOST_THREADS),
            };
            // If the system has no threads to give, the calling one does everything.
            let workers = NonZero::new((threads - 1).min(affordable_workers()))?;
            start_workers(workers.get())
        };
        self.workers.get_or_init(start).as_ref()
    }

    /// Starts `job`, which works on about `bytes` of text. A small one runs at once.
    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        bytes: usize,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Task<T> {
        let Some(workers) = self.expect(bytes) else { return Task::Done(job()) };
        let (sender, result) = bounded(1);
        // Sending fails only if the run has ended, and wants the result no more.
        let job = move || drop(sender.send(catch_unwind(AssertUnwindSafe(job))));
        self.new_jobs.send(Box::new(job)).expect("the pool holds both ends");
        let jobs = self.jobs.clone();
        workers.spawn(move || {
            while let Ok(job) = jobs.try_recv() {
                job();
                linger_until(|| !jobs.is_empty());
            }
        });
        Task::Running(result)
    }

    /// Drops `value` on another thread if there is one. Giving back memory takes a tenth of a run.
    pub(crate) fn discard(&self, value: impl Send + 'static) {
        if let Some(Some(workers)) = self.workers.get() {
            workers.spawn(move || drop(value));
        }
    }

    /// Runs queued jobs until `task` is done. A panic in its job goes on from here.
    pub(crate) fn wait<T>(&self, task: Task<T>) -> T {
        let result = match task {
            Task::Done(result) => return result,
            Task::Running(result) => result,
        };
        loop {
            linger_until(|| !result.is_empty() || !self.jobs.is_empty());
            select_biased! {
                recv(result) -> result => {
                    let result = result.expect("a job sends its result even if it panics");
                    return result.unwrap_or_else(|panic| resume_unwind(panic));
                }
                recv(self.jobs) -> job => job.expect("the pool holds both ends")(),
            }
        }
    }

    /// `work` on each of `items`, in their order. Together they hold about `bytes` of text.
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        bytes: usize,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let count = items.len();
        let Some(workers) = self.expect(bytes).filter(|_| count > 1) else {
            return items.into_iter().map(work).collect();
        };
        let (items, results) = (Mutex::new(items.into_iter().enumerate()), Mutex::new(Vec::new()));
        let take_turns = || {
            let turns = std::iter::from_fn(|| locked(&items).next());
            let mut done: Vec<_> = turns.map(|(index, item)| (index, work(item))).collect();
            locked(&results).append(&mut done);
        };
        workers.in_place_scope(|scope| {
            (1..self.threads().min(count)).for_each(|_| scope.spawn(|_| take_turns()));
            take_turns();
        });
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_unstable_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

/// Stays awake for a moment, or until `is_ready`. Most waits are shorter than going to sleep and
/// being woken, which may also cost a thread its core.
fn linger_until(is_ready: impl Fn() -> bool) {
    const TURNS: usize = 500;
    for _ in 0..TURNS {
        if is_ready() {
            return;
        }
        thread::yield_now();
    }
}

/// How many workers fit under the limits that `ulimit -v` and `ulimit -d` set.
///
/// A worker takes address space for its stack, and glibc reserves a heap of 64 MiB for it. To run
/// out would abort the process, so the workers get an eighth of the limit and the work the rest.
#[cfg(unix)]
fn affordable_workers() -> usize {
    use rustix::process::{Resource, getrlimit};
    const WORKER_BYTES: u64 = STACK_BYTES as u64 + (64 << 20);
    let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    let limit = limits.into_iter().flatten().min().unwrap_or(u64::MAX);
    usize::try_from(limit / 8 / WORKER_BYTES).unwrap_or(usize::MAX)
}

#[cfg(not(unix))]
fn affordable_workers() -> usize {
    usize::MAX
}

/// Linux may start a thread on its parent's core while another is idle, and leave it there for
/// longer than a link takes. So each worker moves away once.
fn start_workers(count: usize) -> Option<rayon::ThreadPool> {
    #[cfg(target_os = "linux")]
    let parent = rustix::thread::sched_getcpu();
    let (started, has_started) = bounded(count);
    let start = move |_| {
        _ = started.send(());
        #[cfg(target_os = "linux")]
        leave_core(parent);
    };
    let builder = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES);
    let workers = builder.start_handler(start).build().ok()?;
    // A worker cannot move before it has run. If it woke this thread, that would take the core back.
    for _ in 0..count {
        while has_started.try_recv().is_err() {
            thread::yield_now();
        }
    }
    Some(workers)
}

#[cfg(target_os = "linux")]
fn leave_core(core: usize) {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
    if sched_getcpu() == core
        && core < CpuSet::MAX_CPU
        && let Ok(allowed) = sched_getaffinity(None)
    {
        let mut others = allowed;
        others.unset(core);
        // This fails if there is no other core, and nothing is lost then.
        _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_at_any_number_of_threads() {
        let numbers: Vec<u32> = (0..100).collect();
        let squares: Vec<u32> = numbers.iter().map(|n| n * n).collect();
        for threads in [1, 2, 8] {
            let pool = Pool::new(threads).for_blocks_of(1);
            assert_eq!(pool.map(numbers.clone(), 0, |n| n * n), squares);
            let tasks: Vec<_> = (0..100).map(|n| pool.spawn(0, move || n * n)).collect();
            assert_eq!(Vec::from_iter(tasks.into_iter().map(|task| pool.wait(task))), squares);
            assert_eq!(pool.threads(), threads);
        }
    }

    #[test]
    fn any_number_of_threads_is_an_upper_bound() {
        let pool = Pool::new(usize::MAX).for_blocks_of(1);
        assert_eq!(pool.wait(pool.spawn(0, || 7)), 7);
        assert_eq!(pool.threads(), MOST_THREADS);
    }

    #[test]
    fn small_work_starts_no_thread() {
        let pool = Pool::new(8);
        assert!(pool.spawn(1000, || ()).is_done());
        assert_eq!(pool.map(vec![1, 2], 1000, |n| n + 1), [2, 3]);
        assert_eq!(pool.threads(), 1);
    }

    #[test]
    #[should_panic = "in the job"]
    fn a_panic_reaches_the_caller() {
        let pool = Pool::new(2).for_blocks_of(1);
        pool.wait(pool.spawn(0, || panic!("in the job")));
    }
}
