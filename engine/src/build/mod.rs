//! Brings a folder of parts and their objects up to date.
//!
//! The folder is the only cache, and nothing in it is trusted: a part is compared with its new text,
//! and an object counts only with a stamp that says what it was made of.
//!
//! A run may be killed at any moment, and `cc parts/*.o` must then not link old code with new. So
//! all that is out of date is removed before anything new appears. What is left at each moment is of
//! one program, though some of it may be missing.

mod compiler;
mod folder;
mod part_file;
mod program;
mod slots;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

pub(crate) use self::compiler::Compiler;
use self::compiler::Job;
use self::folder::Folder;
use self::part_file::PartFile;
pub(crate) use self::program::CutProgram;
use crate::report::{Diagnostic, Result, Stats};

/// How [`split_to_folder`](crate::split_to_folder) compiles the parts. Start from
/// [`Build::default`], which compiles none, and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Build {
    /// A program and its arguments, to which `PART.ll -o PART.o` is added.
    pub command: Vec<OsString>,
    /// The most commands to run at once, or 0 for one per core. If `MAKEFLAGS` offers job slots, each
    /// command but one also waits for a slot.
    pub jobs: usize,
    /// It is kept up to date, for a display of progress.
    pub progress: Arc<BuildProgress>,
}

/// How far a [`Build`] has come.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct BuildProgress {
    /// How many parts have been found to need compiling.
    pub due: AtomicUsize,
    /// How many of them are done.
    pub done: AtomicUsize,
}

/// What is known of one part once its text has been made.
#[derive(Clone, Copy)]
struct Examined {
    job: Job,
    is_changed: bool,
    has_current_object: bool,
}

/// Writes each part of `program` that has changed, and compiles each that needs it.
pub(crate) fn update(
    path: &Path,
    program: &CutProgram,
    compiler: Option<&Compiler>,
    report: &mut dyn FnMut(Diagnostic),
) -> Result<Stats> {
    let by_size = program.by_size();
    let folder = Folder::open(path, by_size.len())?;
    let examine = |number| {
        let mut file = PartFile::new(&folder.text(number), folder.new_text(number));
        program.emit(number, &mut |text| file.write(text))?;
        let (hash, is_changed) = file.finish()?;
        let job = Job { number, hash };
        let has_current_object = match compiler {
            Some(compiler) => compiler.has_made(job, &folder),
            None => !is_changed,
        };
        Ok(Examined { job, is_changed, has_current_object })
    };
    let write = |compile: &(dyn Fn(Job) + Sync)| {
        let publish = |part: Examined| {
            if part.is_changed {
                folder.publish(part.job.number)?;
            }
            if !part.has_current_object {
                compile(part.job);
            }
            Ok(part)
        };
        // With nothing old to mix with, a part need not wait for the others.
        if folder.was_empty() {
            return program.each_part(|number| publish(examine(number)?));
        }
        let parts = program.each_part(examine)?;
        folder.remove_surplus()?;
        for part in &parts {
            if !part.has_current_object {
                folder.remove(&folder.object(part.job.number))?;
            }
            if part.is_changed {
                folder.remove(&folder.text(part.job.number))?;
            }
        }
        by_size.iter().map(|&number| publish(parts[number])).collect()
    };
    let parts = match compiler {
        Some(compiler) => compiler.serve(&folder, &program.options, report, write)?,
        None => write(&|_| {})?,
    };

    let mut stats = Stats::default();
    stats.add("parts", "parts", parts.len());
    stats.add("parts_written", "parts written", parts.iter().filter(|it| it.is_changed).count());
    if compiler.is_some() {
        let compiled = parts.iter().filter(|part| !part.has_current_object).count();
        stats.add("parts_compiled", "parts compiled", compiled);
    }
    Ok(stats)
}
