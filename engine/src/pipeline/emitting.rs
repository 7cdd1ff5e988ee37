//! The queue of what is due at the output.
//!
//! Warnings and errors pass through the same queue as the text, so neither they nor the bytes depend
//! on the number of threads.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::input::{Naming, Slice};
use crate::link::emit::{self, Emitted, Finisher, Revision};
use crate::link::plan::{LateEdits, Plan};
use crate::link::resolve::Switch;
use crate::link::summary::{Location, Places};
use crate::options::Options;
use crate::output::Writer;
use crate::pool::{Pool, Task};
use crate::report::{Diagnostic, Error, Result};
use crate::text::buffer::Chunks;

/// What is due at the output, in order.
pub(super) enum Due {
    Header(Vec<u8>),
    Switch(Switch),
    Report(Box<Diagnostic>),
    Failure(Error),
    /// A slice that no job has been started for.
    Slice(Arc<Plan>, Arc<Naming>, Slice),
    /// The location is the start of the slice's module.
    Text(Location, Task<Result<Emitted>>),
}

pub(super) struct Emitting<'f, 'w> {
    options: &'f Options,
    pool: &'f Pool,
    chunks: Chunks,
    pub(super) writer: &'f mut Writer<'w>,
    pub(super) report: &'f mut dyn FnMut(Diagnostic),
    pub(super) finisher: Finisher,
    /// The late edits, if they were all known before any text was emitted.
    pub(super) late: Option<Arc<LateEdits>>,

    queue: VecDeque<Due>,
    /// How many at the front of the queue are no longer a [`Due::Slice`].
    started: usize,
    /// How many debug calls or records have been converted.
    pub(super) converted: usize,
    /// The latest module that was warned of for losing some.
    warned_module: u32,
}

impl<'f, 'w> Emitting<'f, 'w> {
    pub(super) fn new(
        options: &'f Options,
        (pool, chunks): (&'f Pool, Chunks),
        finisher: Finisher,
        writer: &'f mut Writer<'w>,
        report: &'f mut dyn FnMut(Diagnostic),
    ) -> Self {
        Self {
            options,
            pool,
            chunks,
            writer,
            report,
            finisher,
            late: None,
            queue: VecDeque::new(),
            started: 0,
            converted: 0,
            warned_module: 0,
        }
    }

    pub(super) fn push(&mut self, due: Due) {
        self.queue.push_back(due);
    }

    pub(super) fn push_module(&mut self, plan: Plan, naming: Arc<Naming>, slices: Vec<Slice>) {
        self.queue.extend(plan.header.as_ref().map(|header| Due::Header(emit::header(header))));
        let plan = Arc::new(plan);
        self.queue
            .extend(slices.into_iter().map(|it| Due::Slice(plan.clone(), naming.clone(), it)));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// How many are due that no job has been started for.
    pub(super) fn unstarted(&self) -> usize {
        self.queue.len() - self.started
    }

    /// Whether [`Self::write_next`] has something to do, and would not wait for it.
    pub(super) fn is_ready(&mut self) -> bool {
        match self.queue.front_mut() {
            Some(Due::Text(_, task)) => task.is_done(),
            front => front.is_some(),
        }
    }

    /// Starts as many jobs as keep the threads busy. More would only hold their output in memory.
    pub(super) fn start(&mut self) {
        while self.started < self.queue.len().min(2 * self.pool.threads()) {
            let due = &mut self.queue[self.started];
            self.started += 1;
            *due = match std::mem::replace(due, Due::Failure(Error::Cancelled)) {
                Due::Slice(plan, naming, slice) => {
                    let start = plan.summary.facts.start;
                    let bytes = slice.span().len();
                    let chunks = self.chunks.clone();
                    let late = self.late.clone();
                    let job = move || {
                        let mut emitted = emit::slice(&plan, &slice, &naming, &chunks)?;
                        if let Some(late) = late.filter(|late| late.may_change(start.module)) {
                            let text = Revision(&late).apply(&emitted.text, start.module)?;
                            emitted.text = text.into_owned().into();
                        }
                        Ok(emitted)
                    };
                    Due::Text(start, self.pool.spawn(bytes, job))
                }
                other => other,
            };
        }
    }

    /// It must have been [started](Self::start).
    pub(super) fn write_next(&mut self, places: &Places) -> Result<()> {
        self.started -= 1;
        match self.queue.pop_front() {
            Some(Due::Header(text)) => self.writer.write_header(&text),
            Some(Due::Switch(Switch::ToDraft)) => self.writer.start_draft(),
            Some(Due::Switch(Switch::ToStream(edits))) => self.writer.release(&Revision(&edits)),
            Some(Due::Report(diagnostic)) => {
                (self.report)(*diagnostic);
                Ok(())
            }
            Some(Due::Failure(error)) => Err(error),
            Some(Due::Text(start, task)) => self.write_text(start, task, places),
            Some(Due::Slice(..)) | None => unreachable!("the front of the queue has been started"),
        }
    }

    fn write_text(
        &mut self,
        start: Location,
        task: Task<Result<Emitted>>,
        places: &Places,
    ) -> Result<()> {
        self.options.check_not_stopped()?;
        let emitted = self.pool.wait(task)?;
        self.converted += emitted.conversions.converted;
        if emitted.conversions.dropped > 0 && self.warned_module != start.module {
            self.warned_module = start.module;
            let message =
                "debug calls or records that the output's form cannot express were dropped";
            (self.report)(Diagnostic::warning("debug-form", places.of(start), message));
        }
        self.finisher.keep(start.module, &emitted)?;
        self.writer.write_segment(start.module, &emitted.text)
    }

    pub(super) fn write_all(&mut self, places: &Places) -> Result<()> {
        while !self.is_empty() {
            self.start();
            self.write_next(places)?;
        }
        Ok(())
    }
}
