//! Runs the user's command on the parts that need it, several at a time.

use std::fs;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, Scope};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Select, Sender, TryRecvError, unbounded};
use xxhash_rust::xxh3::Xxh3;

use super::Build;
use super::folder::{Folder, unwritable};
use super::slots::Slots;
use crate::child::{self, Child};
use crate::options::Options;
use crate::pool::locked;
use crate::report::{Diagnostic, Error, Place, Result};
use crate::text::spill::{temporary_failure, temporary_file};

/// The rule of what the command says.
const RULE: &str = "command";
/// How long a thread waits before it looks whether it is still needed.
const PATIENCE: Duration = Duration::from_millis(10);

/// A part to compile.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub(super) number: usize,
    /// That of its text.
    pub(super) hash: u128,
}

pub(crate) struct Compiler<'a> {
    build: &'a Build,
    /// A hash of the command's words, and of the version of its program file.
    identity: u128,
    slots: Option<Slots>,
}

/// What the threads of one build share.
struct Work<'a> {
    folder: &'a Folder,
    jobs: Receiver<Job>,
    /// Whether every job has been sent.
    is_complete: AtomicBool,
    /// Whether no more are to be started.
    has_failed: AtomicBool,
    /// The commands so far, of which those that have ended cannot be harmed.
    children: Mutex<Vec<Arc<Child>>>,
}

/// What the command said if it succeeded, or else why it did not.
type Compiled = Result<Option<Diagnostic>>;

impl<'a> Compiler<'a> {
    /// `None` if `build` has no command.
    pub(crate) fn new(build: &'a Build) -> Result<Option<Self>> {
        let Some(program) = build.command.first() else { return Ok(None) };
        let missing = |error| Error::io(format!("run `{}`", program.display()), error);
        let path = which::which(program).map_err(|error| missing(io::Error::other(error)))?;
        let mut identity = Xxh3::new();
        for word in build.command.iter().map(AsRef::as_ref).chain([path.as_os_str()]) {
            identity.update(word.as_encoded_bytes());
            identity.update(b"\0");
        }
        identity.update(version(&path).map_err(missing)?.as_bytes());
        Ok(Some(Self { build, identity: identity.digest128(), slots: Slots::of_make() }))
    }

    /// What an object was made of. It has the object's own version, in case another tool replaces it.
    fn stamp(&self, job: Job, folder: &Folder) -> io::Result<String> {
        let object = version(&folder.object(job.number))?;
        Ok(format!("text {:032x}\ncommand {:032x}\nobject {object}\n", job.hash, self.identity))
    }

    /// Whether the folder has the object that this command makes of that text.
    pub(super) fn has_made(&self, job: Job, folder: &Folder) -> bool {
        let found = fs::read_to_string(folder.stamp(job.number));
        found.is_ok_and(|found| self.stamp(job, folder).is_ok_and(|wanted| found == wanted))
    }

    /// Runs `produce`, and compiles each job that it hands in while it goes on. After a failure, the
    /// commands that have started still finish, so that the next run finds their objects.
    pub(super) fn serve<T>(
        &self,
        folder: &Folder,
        options: &Options,
        report: &mut dyn FnMut(Diagnostic),
        produce: impl FnOnce(&(dyn Fn(Job) + Sync)) -> Result<T>,
    ) -> Result<T> {
        let (new_jobs, jobs) = unbounded();
        let (is_complete, has_failed, children) = Default::default();
        let work = Work { folder, jobs, is_complete, has_failed, children };
        let (produced, results) = thread::scope(|scope| {
            let results = self.start_threads(scope, &work)?;
            let hand_in = move |job| {
                self.build.progress.due.fetch_add(1, Ordering::Relaxed);
                new_jobs.send(job).expect("the work holds the other end");
            };
            let produced = produce(&hand_in);
            work.has_failed.fetch_or(produced.is_err(), Ordering::SeqCst);
            work.is_complete.store(true, Ordering::SeqCst);
            drop(hand_in);
            work.collect(&results, options).map(|results| (produced, results))
        })?;
        let produced = produced?;
        report_in_order(results, report).map(|()| produced)
    }

    /// These threads only wait for commands, so they are none of the pool's.
    fn start_threads<'s>(
        &'s self,
        scope: &'s Scope<'s, '_>,
        work: &'s Work,
    ) -> Result<Receiver<(usize, Compiled)>> {
        let wanted = match self.build.jobs {
            0 => thread::available_parallelism().map_or(1, usize::from),
            jobs => jobs,
        };
        let (new_results, results) = unbounded();
        for index in 0..wanted.min(work.folder.count()) {
            let new_results = new_results.clone();
            // Make has given this process one slot already.
            let slots = self.slots.as_ref().filter(|_| index > 0);
            match thread::Builder::new()
                .spawn_scoped(scope, move || self.take_jobs(work, slots, &new_results))
            {
                Ok(_) => {}
                Err(error) if index == 0 => return Err(Error::io("start a thread", error)),
                // With fewer threads than were asked for, the build only takes longer.
                Err(_) => break,
            }
        }
        Ok(results)
    }

    /// A slot is taken before a job is, so that no job waits for one while another thread is free.
    fn take_jobs(&self, work: &Work, slots: Option<&Slots>, results: &Sender<(usize, Compiled)>) {
        loop {
            let mut waiting = Select::new();
            waiting.recv(&work.jobs);
            waiting.ready();
            let is_over = work.is_complete.load(Ordering::SeqCst) && work.jobs.is_empty();
            if is_over || work.has_failed.load(Ordering::SeqCst) {
                return;
            }
            let slot = slots.map(|slots| slots.take(PATIENCE));
            if matches!(slot, Some(None)) {
                continue;
            }
            let job = match work.jobs.try_recv() {
                Ok(job) => job,
                Err(TryRecvError::Empty) => continue,
                Err(TryRecvError::Disconnected) => return,
            };
            let compiled = self.compile(job, work);
            work.has_failed.fetch_or(compiled.is_err(), Ordering::SeqCst);
            self.build.progress.done.fetch_add(1, Ordering::Relaxed);
            results
                .send((job.number, compiled))
                .expect("the calling thread waits for every result");
        }
    }

    fn compile(&self, job: Job, work: &Work) -> Compiled {
        let text = work.folder.text(job.number);
        let object = work.folder.object(job.number);
        let program = self.build.command[0].display();
        let arguments = &self.build.command[1..];
        // A pipe would stay open for as long as a server that the command starts, as caches do.
        let mut messages = temporary_file()?;
        let shared = || messages.try_clone().map_err(temporary_failure);
        let mut command = Command::new(&self.build.command[0]);
        command.args(arguments).arg(&text).arg("-o").arg(&object);
        command.stdin(Stdio::null()).stdout(shared()?).stderr(shared()?);
        let status = Child::spawn_to_make(command, Some(&object)).and_then(|child| {
            let child = Arc::new(child);
            locked(&work.children).push(child.clone());
            child.wait()
        });
        let stamp = self.stamp(job, work.folder);
        let failure = match status {
            Err(error) => Some(format!("could not be run: {error}")),
            Ok(status) if !status.success() => Some(child::failure(status)),
            Ok(_) => stamp.is_err().then(|| format!("did not write {}", object.display())),
        };
        if failure.is_some() {
            work.folder.remove(&object)?;
        } else {
            let path = work.folder.stamp(job.number);
            stamp.and_then(|stamp| fs::write(&path, stamp)).map_err(unwritable(&path))?;
        }
        let mut words = Vec::new();
        messages
            .rewind()
            .and_then(|()| messages.read_to_end(&mut words))
            .map_err(temporary_failure)?;
        let words = String::from_utf8_lossy(words.trim_ascii_end());
        let place = Place::start_of(&text.display().to_string());
        match failure {
            Some(failure) => {
                let message = format!("`{program}` {failure}\n{words}");
                Err(Diagnostic::error(RULE, place, message.trim_end()).into())
            }
            None if words.is_empty() => Ok(None),
            None => {
                Ok(Some(Diagnostic::warning(RULE, place, format!("`{program}` says:\n{words}"))))
            }
        }
    }
}

impl Work<'_> {
    /// Waits for all `results`. If the caller wants to stop, the commands are killed.
    fn collect(
        &self,
        results: &Receiver<(usize, Compiled)>,
        options: &Options,
    ) -> Result<Vec<(usize, Compiled)>> {
        let mut all = Vec::new();
        let mut outcome = Ok(());
        loop {
            match results.recv_timeout(PATIENCE) {
                Ok(result) => all.push(result),
                Err(RecvTimeoutError::Disconnected) => return outcome.map(|()| all),
                Err(RecvTimeoutError::Timeout) => {}
            }
            outcome = outcome.and_then(|()| options.check_not_stopped());
            if outcome.is_err() {
                self.has_failed.store(true, Ordering::SeqCst);
                locked(&self.children).iter().for_each(|child| child.kill());
            }
        }
    }
}

/// Reports what the commands said, by part. The last failure is returned instead.
fn report_in_order(
    mut results: Vec<(usize, Compiled)>,
    report: &mut dyn FnMut(Diagnostic),
) -> Result<()> {
    results.sort_unstable_by_key(|&(number, _)| number);
    let mut failure = None;
    for (_, result) in results {
        match result {
            Ok(warning) => warning.into_iter().for_each(&mut *report),
            Err(error) => {
                if let Some(Error::Refused(earlier)) = failure.replace(error) {
                    report(*earlier);
                }
            }
        }
    }
    failure.map_or(Ok(()), Err)
}

/// What differs once the file at `path` has been written to, and stays if a folder is copied whole.
fn version(path: &Path) -> io::Result<String> {
    let file = fs::metadata(path)?;
    Ok(format!("{} {:?}", file.len(), file.modified()?))
}
