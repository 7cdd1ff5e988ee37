//! A progress bar for long runs on a terminal.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use irstream_engine::{BuildProgress, Input};

use crate::definition::Files;

/// A run that is shorter shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);
const FRAME: Duration = Duration::from_millis(100);

/// Runs `job` on the inputs. If it `is_wanted` and can be seen, a bar shows how much was read.
pub(crate) fn watch<T>(
    files: &Files,
    is_wanted: bool,
    job: impl FnOnce(Vec<Input<'static>>) -> T,
) -> T {
    watch_build(files, &BuildProgress::default(), is_wanted, job)
}

/// The same for a job that goes on to compile parts, which the bar then counts.
pub(crate) fn watch_build<T>(
    files: &Files,
    build: &BuildProgress,
    is_wanted: bool,
    job: impl FnOnce(Vec<Input<'static>>) -> T,
) -> T {
    if !is_wanted || !io::stderr().is_terminal() {
        return job(files.inputs());
    }
    let read = Arc::new(AtomicU64::new(0));
    let inputs = files.inputs().into_iter().map(|input| input.counted(read.clone())).collect();
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let lasts = |time| ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            if lasts(PATIENCE) {
                let bar = bar(files);
                while lasts(FRAME) {
                    let [due, done] =
                        [&build.due, &build.done].map(|it| it.load(Ordering::Relaxed));
                    if due == 0 {
                        bar.set_position(read.load(Ordering::Relaxed));
                        continue;
                    }
                    bar.set_style(style("{wide_bar} {pos}/{len} parts compiled"));
                    bar.update(|state| {
                        state.set_len(due as u64);
                        state.set_pos(done as u64);
                    });
                }
                bar.finish_and_clear();
            }
        });
        let result = job(inputs);
        drop(running);
        result
    })
}

fn bar(files: &Files) -> ProgressBar {
    let size = |path: Option<std::path::PathBuf>| {
        path?.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())
    };
    let (bar, template) = match files.resolve().into_iter().map(size).sum() {
        Some(total) => (ProgressBar::new(total), "{wide_bar} {bytes}/{total_bytes} {eta}"),
        None => (ProgressBar::new_spinner(), "{spinner} {bytes} read, {bytes_per_sec}"),
    };
    bar.with_style(style(template))
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}
