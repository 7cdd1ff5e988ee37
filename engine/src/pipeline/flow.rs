//! One pass of the linker over its input.
//!
//! ```text
//! read -> outline -> split -> summarise -> resolve -> emit -> write
//!           pool                 pool                 pool
//! ```
//!
//! The calling thread does the other steps, each in the order of the input, and runs jobs while it
//! waits. Warnings and errors pass through the same queue as the text, so neither they nor the
//! bytes depend on the number of threads.

use std::collections::VecDeque;
use std::sync::Arc;

use super::saved::SavedStream;
use crate::input::{Event, Input, Module, Modules, Naming, Reading, Slice, Tolerance};
use crate::link::emit::{self, Emitted, Finisher, Revision};
use crate::link::plan::{LateEdits, Plan};
use crate::link::resolve::{Refusal, Resolver, Settings, Switch};
use crate::link::summary::{self, Location, Places, Request, Summary};
use crate::options::Options;
use crate::output::Writer;
use crate::passes;
use crate::pool::{Pool, Task};
use crate::report::{Context, Diagnostic, Error, Result, Stats};
use crate::text::buffer::Chunks;
use crate::text::source::Source;
use crate::verify::{ProgramGate, Verified};

/// The unpacked inputs of a pass.
pub(super) struct Inputs<'a> {
    pub(super) texts: Box<dyn Iterator<Item = Result<Input<'a>>> + 'a>,
    /// Whether opening one can take long.
    pub(super) may_wait: bool,
}

/// What a pass leaves to be done.
pub(super) struct Outcome {
    pub(super) late: LateEdits,
    /// Whether it merged modules, and so made no selection.
    pub(super) has_merged: bool,
    pub(super) stats: Stats,
    pub(super) gate: ProgramGate,
}

/// Links `inputs` into `writer`. If that fails, the output is ended so that LLVM rejects it.
pub(super) fn run(
    inputs: Inputs,
    settings: &Settings,
    pool: &Arc<Pool>,
    writer: &mut Writer,
    report: &mut dyn FnMut(Diagnostic),
) -> Result<Outcome> {
    let options = &settings.options;
    if !settings.is_buffered {
        writer.start_draft()?;
    }
    let tolerance = if options.verify { Tolerance::Faults } else { tolerance_of_linking(options) };
    let reading = Reading::new(tolerance, !options.metadata_only && !options.has_passes(), options);
    let mut flow = Flow {
        settings,
        pool,
        chunks: reading.chunks.clone(),

        writer,
        report,
        saved: options.dwarf_source.as_deref().map(SavedStream::new),
        modules: 0,
        preparing: VecDeque::new(),
        is_pipe: inputs.may_wait,

        resolver: Resolver::new(settings.clone()),

        gate: ProgramGate::default(),
        has_failed: false,
        queue: VecDeque::new(),
        started: 0,
        latest_slices: 0,
        latest_memory: 0,
        finisher: Finisher::new(options.held_budget()),
        pass_stats: Stats::default(),
        converted: 0,
        warned_module: 0,
    };
    let read =
        flow.read(Modules::new(inputs.texts, inputs.may_wait, reading, options.module_budget()));
    let outcome = read.and_then(|()| flow.finish());
    if outcome.is_err() {
        writer.poison();
    }
    outcome
}

fn tolerance_of_linking(options: &Options) -> Tolerance {
    if options.metadata_only { Tolerance::Fragments } else { Tolerance::None }
}

/// A module after its passes, with its summary.
struct Prepared {
    module: Module,

    summary: Result<Summary>,
    verified: Verified,
    diagnostics: Vec<Diagnostic>,
    stats: Stats,
}

/// What is due at the output, in order.
enum Due {
    Header(Vec<u8>),
    Switch(Switch),
    Report(Box<Diagnostic>),
    Failure(Error),
    /// A slice that no job has been started for.
    Slice(Arc<Plan>, Arc<Naming>, Slice),
    /// The location is the start of the slice's module.
    Text(Location, Task<Result<Emitted>>),
}

struct Flow<'f, 'w> {
    settings: &'f Settings,
    pool: &'f Arc<Pool>,
    chunks: Chunks,
    writer: &'f mut Writer<'w>,
    report: &'f mut dyn FnMut(Diagnostic),
    saved: Option<SavedStream>,

    modules: u32,
    /// Each with the bytes that it has in memory.
    preparing: VecDeque<(usize, Task<Prepared>)>,
    /// Whether some input is no regular file, so that its end may be far off.
    is_pipe: bool,
    resolver: Resolver,
    gate: ProgramGate,
    /// Whether a failure is in the queue, after which nothing is resolved.
    has_failed: bool,

    queue: VecDeque<Due>,
    /// How many at the front of the queue are no longer a [`Due::Slice`].
    started: usize,
    /// How many slices the module that was resolved last has.
    latest_slices: usize,
    /// How many of its bytes are in memory.
    latest_memory: usize,
    finisher: Finisher,

    pass_stats: Stats,
    converted: usize,
    /// The latest module that was warned of for losing debug records.
    warned_module: u32,
}

impl Flow<'_, '_> {
    fn read(&mut self, mut modules: Modules) -> Result<()> {
        let ending = loop {
            self.settings.options.check_not_stopped()?;
            match modules.next(self.pool) {
                Ok(Some(Event::Module(module))) => match self.prepare(module) {
                    Ok(()) => self.advance(0)?,
                    Err(error) => break Err(error),
                },
                Ok(Some(Event::Progress(open_bytes))) => self.advance(open_bytes)?,
                Ok(Some(Event::Pause)) => {
                    self.advance(usize::MAX).and_then(|()| self.writer.flush())?
                }
                Ok(None) => break Ok(()),
                Err(error) => break Err(error),
            }
        };
        let stamps = modules.into_stamps();
        // A fault in an earlier module is the one to report.

        self.advance(usize::MAX).and(ending)?;
        stamps.check()
    }

    /// Starts the job that runs the passes on `module`, and summarises it.
    fn prepare(&mut self, mut module: Module) -> Result<()> {
        self.modules += 1;
        let (bytes, memory) = (module.size(), module.memory());
        let source =
            self.saved.as_mut().map(|saved| saved.source_of(&module)).transpose()?.flatten();
        let (number, settings, chunks, pool) =
            (self.modules, self.settings.clone(), self.chunks.clone(), self.pool.clone());
        // A module of a few KiB is mostly flags and heads, so it is worth a job sooner than other text.
        let task = self.pool.spawn(bytes.saturating_mul(4), move || {
            let mut diagnostics =
                Vec::from_iter(module.origin.warning.clone().filter(|_| module.starts_input));
            let mut report = |diagnostic| diagnostics.push(diagnostic);
            let mut context = Context::new(&settings.options, &mut report);
            let request = Request {
                number,
                graph: &|is_alone| settings.graph_use(is_alone),
                chunks: &chunks,
                pool: &pool,
            };
            let passed = run_passes(&mut module, source, &mut context);
            let mut verified = Verified::default();
            let summary = passed.and_then(|passed| {
                verified = passed;
                summary::prepare(&mut module, &request, &mut context)
            });
            Prepared { stats: context.stats, module, summary, verified, diagnostics }
        });
        self.preparing.push_back((memory, task));
        Ok(())
    }

    /// Does what is ready, and waits for more until there is room to read on beside `open_bytes`.
    fn advance(&mut self, open_bytes: usize) -> Result<()> {
        loop {
            self.start_emitting();
            let has_room = self.has_room(open_bytes);
            let is_ready =
                |due: &mut Due| if let Due::Text(_, task) = due { task.is_done() } else { true };
            // One module is written while the next is read, so that there are jobs of both kinds.
            let is_backed_up = self.queue.len() - self.started > self.latest_slices;
            if self.queue.front_mut().is_some_and(is_ready) {
                self.write_next()?;
            } else if !is_backed_up
                && self.preparing.front_mut().is_some_and(|(_, task)| task.is_done())
            {
                self.resolve_next();
            } else if has_room && !is_backed_up {
                return Ok(());
            } else if !self.queue.is_empty() {
                self.write_next()?;
            } else if !self.preparing.is_empty() {
                self.resolve_next();
            } else {
                return Ok(());
            }
        }
    }

    fn has_room(&self, open_bytes: usize) -> bool {
        let options = &self.settings.options;
        let unwritten = if self.started < self.queue.len() { self.latest_memory } else { 0 };
        let bytes = (self.preparing.iter().map(|(bytes, _)| *bytes).chain([unwritten]))
            .fold(open_bytes, usize::saturating_add);
        // A pass takes far longer than reading, so each thread must have a module whatever its size.
        let are_threads_idle = options.has_passes()
            && self.preparing.len() < self.pool.threads()
            && open_bytes < usize::MAX;
        are_threads_idle
            || bytes <= options.module_budget() && self.preparing.len() <= 4 * self.pool.threads()
    }

    fn resolve_next(&mut self) {
        let Some((_, task)) = self.preparing.pop_front() else { return };
        let prepared = self.pool.wait(task);
        self.resolve(prepared);
    }

    fn resolve(&mut self, prepared: Prepared) {
        let Prepared { module, summary, verified, diagnostics, stats } = prepared;
        if self.has_failed {
            return;
        }
        self.pass_stats.absorb(stats);
        self.resolver.places().add(&module);
        self.queue.extend(diagnostics.into_iter().map(|diagnostic| Due::Report(diagnostic.into())));
        let is_linkable =
            self.gate.admit(verified, module.origin.overriding, &self.settings.options);
        if !is_linkable && summary.is_ok() {
            return;
        }
        let planned = summary.and_then(|summary| {
            let (in_hand, mut warnings) = (Some((summary.facts.number, &module)), Vec::new());
            let planned = self.resolver.add(Arc::new(summary), &mut warnings);
            self.queue.extend(
                warnings
                    .into_iter()
                    .map(|it| Due::Report(self.resolver.places().diagnose(it, in_hand).into())),
            );
            planned.map_err(|refusal| error_of(refusal, self.resolver.places(), in_hand))
        });
        match planned {
            Ok(plan) => {
                (self.latest_slices, self.latest_memory) = (module.slices().len(), module.memory());
                let (plan, naming) = (Arc::new(plan), module.naming.clone());
                if !self.settings.is_buffered {
                    let switch = self.resolver.choose_buffering(&plan.summary, self.is_pipe);
                    self.queue.extend(switch.map(Due::Switch));
                }
                self.queue
                    .extend(plan.header.as_ref().map(|header| Due::Header(emit::header(header))));
                self.queue.extend(
                    module
                        .into_slices()
                        .into_iter()
                        .map(|slice| Due::Slice(plan.clone(), naming.clone(), slice)),
                );
            }
            Err(error) => {
                self.queue.push_back(Due::Failure(error));
                self.has_failed = true;
            }
        }
    }

    /// Starts as many jobs as keep the threads busy. More would only hold their output in memory.
    fn start_emitting(&mut self) {
        while self.started < self.queue.len().min(2 * self.pool.threads()) {
            let due = &mut self.queue[self.started];
            self.started += 1;
            *due = match std::mem::replace(due, Due::Failure(Error::Cancelled)) {
                Due::Slice(plan, naming, slice) => {
                    let (start, bytes, chunks) =
                        (plan.summary.facts.start, slice.span().len(), self.chunks.clone());
                    Due::Text(
                        start,
                        self.pool
                            .spawn(bytes, move || emit::slice(&plan, &slice, &naming, &chunks)),
                    )
                }
                other => other,
            };
        }
    }

    fn write_next(&mut self) -> Result<()> {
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
            Some(Due::Text(start, task)) => {
                self.settings.options.check_not_stopped()?;
                let emitted = self.pool.wait(task)?;
                self.converted += emitted.conversions.converted;
                if emitted.conversions.dropped > 0
                    && std::mem::replace(&mut self.warned_module, start.module) != start.module
                {
                    let message =
                        "debug calls or records that the output's form cannot express were dropped";
                    (self.report)(Diagnostic::warning(
                        "debug-form",
                        self.resolver.places().of(start),
                        message,
                    ));
                }
                self.finisher.keep(start.module, &emitted)?;
                self.writer.write_segment(start.module, &emitted.text)
            }
            Some(Due::Slice(..)) | None => unreachable!("the front of the queue has been started"),
        }
    }

    fn finish(mut self) -> Result<Outcome> {
        self.gate.pass(self.report)?;
        self.pool.discard(self.chunks.take_free());
        let (mut stats, mut warnings, has_merged) =
            (Stats::default(), Vec::new(), self.resolver.is_merging());
        let ending = self.resolver.finish(&mut stats, &mut warnings);
        warnings
            .into_iter()
            .for_each(|warning| (self.report)(self.resolver.places().diagnose(warning, None)));
        let ending = ending.map_err(|refusal| error_of(refusal, self.resolver.places(), None))?;
        if !ending.steps.is_empty() {
            self.writer.end_line()?;
        }
        self.finisher.finish(&ending, &self.chunks, &mut |text| self.writer.write(text))?;
        self.pool.discard((self.resolver, self.finisher, ending.steps));
        self.saved.map_or(Ok(()), SavedStream::deliver)?;
        stats.add("debug_records_converted", "debug calls or records converted", self.converted);
        stats.absorb(self.pass_stats);
        Ok(Outcome { late: ending.late, has_merged, stats, gate: self.gate })
    }
}

/// `source` is the module's text, if that has been taken from it already.
fn run_passes(
    module: &mut Module,
    source: Option<Source>,
    context: &mut Context,
) -> Result<Verified> {
    if source.is_none() && !context.options.has_passes() {
        return Ok(Verified::default());
    }
    let mut source = source.map_or_else(|| module.take_source(), Ok)?;
    let verified = passes::run(&mut source, context)?;
    module.restore(source, tolerance_of_linking(context.options))?;
    Ok(verified)
}

fn error_of(refusal: Refusal, places: &Places, in_hand: Option<(u32, &Module)>) -> Error {
    match refusal {
        Refusal::Input(finding) => places.diagnose(*finding, in_hand).into(),
        Refusal::Usage(error) => error,
    }
}
