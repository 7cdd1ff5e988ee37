//! One pass of the linker over its input.
//!
//! ```text
//! read -> outline -> cut -> summarise -> resolve -> emit -> write
//!           pool               pool                 pool
//! ```
//!
//! The calling thread does the other steps, each in the order of the input, and runs jobs while it
//! waits. In a job on the whole program, every module waits between resolving and emitting.

use std::collections::VecDeque;
use std::sync::Arc;

use super::emitting::{Due, Emitting};
use super::preparing::{Prepared, Roles, prepare, tolerance_of_linking};
use super::saved::SavedStream;
use crate::input::{Event, HeldText, Holding, Input, Module, Modules, Reading, Stamps, Tolerance};
use crate::link::emit::{self, Finisher};
use crate::link::plan::LateEdits;
use crate::link::resolve::{
    Conclusion, Parts, Patterns, Product, Refusal, Resolver, Settings, Site, Switch,
};
use crate::link::summary::{Location, Places};
use crate::output::Writer;
use crate::pool::{Pool, Task};
use crate::report::{Diagnostic, Error, Result, Stats};
use crate::text::buffer::Chunks;
use crate::verify::ProgramGate;
use crate::why::Explanation;

/// The unpacked inputs of a pass.
pub(super) struct Inputs<'a> {
    pub(super) texts: Box<dyn Iterator<Item = Result<Input<'a>>> + 'a>,
    /// Whether opening one can take long.
    pub(super) may_wait: bool,
}

/// What a pass leaves to be done.
pub(super) struct Outcome {
    /// What the text that was written still needs.
    pub(super) late: Arc<LateEdits>,
    pub(super) stats: Stats,
    pub(super) gate: ProgramGate,
    pub(super) rest: Rest,
}

/// What a pass has made besides the text that it wrote.
pub(super) enum Rest {
    Nothing,
    /// The parts of the program, and all of its text.
    Parts(Box<(Parts, Finisher)>),
    Reasons(Vec<Explanation>),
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
    let mut reading =
        Reading::new(tolerance, !options.metadata_only && !options.has_passes(), options);
    reading.is_read_again = settings.prunes();
    let chunks = reading.chunks.clone();
    // Parts are made of held text alone, so more of it is worth keeping at hand.
    let is_cut = matches!(settings.product, Product::Parts(_));
    let finisher = Finisher::new(if is_cut {
        options.memory_budget.saturating_mul(2)
    } else {
        options.held_budget()
    });
    let mut flow = Flow {
        settings,
        pool,
        chunks: chunks.clone(),
        saved: options.dwarf_source.as_deref().map(SavedStream::new),
        is_pipe: inputs.may_wait,
        roles: Roles::default(),
        preparing: VecDeque::new(),
        archive: Vec::new(),
        resolver: Resolver::new(settings.clone()),
        gate: ProgramGate::default(),
        has_failed: false,
        holding: Holding::new(options.module_budget()),
        held: Vec::new(),
        latest_slices: 0,
        latest_memory: 0,
        emitting: Emitting::new(options, (pool, chunks), finisher, writer, report),
        pass_stats: Stats::default(),
    };
    let modules = Modules::new(inputs.texts, inputs.may_wait, reading, options.module_budget());
    let outcome = flow.read(modules).and_then(|stamps| {
        flow.gate.pass(flow.emitting.report)?;
        match &settings.product {
            Product::Module | Product::Parts(_) => flow.finish(&stamps),
            Product::Reasons(patterns) => flow.explain(patterns, &stamps),
        }
    });
    if outcome.is_err() {
        writer.poison();
    }
    outcome
}

struct Flow<'f, 'w> {
    settings: &'f Settings,
    pool: &'f Arc<Pool>,
    chunks: Chunks,
    saved: Option<SavedStream>,
    /// Whether some input is no regular file, so that its end may be far off.
    is_pipe: bool,

    roles: Roles,
    /// Each with the bytes that it has in memory.
    preparing: VecDeque<(usize, Task<Prepared>)>,
    /// The members of an archive so far. All must be seen before it is known what is taken of each.
    archive: Vec<Prepared>,
    resolver: Resolver,
    gate: ProgramGate,
    /// Whether a failure is due, after which nothing is resolved.
    has_failed: bool,

    holding: Holding,
    /// The modules that wait for the end of the input.
    held: Vec<HeldText>,
    /// How many slices the module that became due last has.
    latest_slices: usize,
    /// How many of its bytes are in memory.
    latest_memory: usize,
    emitting: Emitting<'f, 'w>,
    pass_stats: Stats,
}

impl Flow<'_, '_> {
    fn read(&mut self, mut modules: Modules) -> Result<Stamps> {
        let ending = loop {
            self.settings.options.check_not_stopped()?;
            match modules.next(self.pool) {
                Ok(Some(Event::Module(module))) => match self.start_preparing(module) {
                    Ok(()) => self.advance(0)?,
                    Err(error) => break Err(error),
                },
                Ok(Some(Event::Progress(open_bytes))) => self.advance(open_bytes)?,
                Ok(Some(Event::Pause)) => {
                    self.advance(usize::MAX)?;
                    self.emitting.writer.flush()?;
                }
                Ok(None) => break Ok(()),
                Err(error) => break Err(error),
            }
        };
        let stamps = modules.into_stamps();
        // A fault in an earlier module is the one to report.
        self.advance(usize::MAX)?;
        self.resolve_archive();
        self.advance(usize::MAX).and(ending).map(|()| stamps)
    }

    fn start_preparing(&mut self, module: Module) -> Result<()> {
        let role = self.roles.next(&module, self.settings);
        let bytes = module.size();
        let memory = module.memory();
        let source = match &mut self.saved {
            Some(saved) => saved.source_of(&module)?,
            None => None,
        };
        let settings = self.settings.clone();
        let chunks = self.chunks.clone();
        let pool = self.pool.clone();
        let job = move || prepare((module, source), role, &settings, &chunks, &pool);
        // A module of a few KiB is mostly flags and heads, so it is worth a job sooner than other text.
        self.preparing.push_back((memory, self.pool.spawn(bytes.saturating_mul(4), job)));
        Ok(())
    }

    /// Does what is ready, and waits for more until there is room to read on beside `open_bytes`.
    fn advance(&mut self, open_bytes: usize) -> Result<()> {
        loop {
            self.emitting.start();
            // One module is written while the next is read, so that there are jobs of both kinds.
            let is_backed_up = self.emitting.unstarted() > self.latest_slices;
            if self.emitting.is_ready() {
                self.emitting.write_next(self.resolver.places())?;
            } else if !is_backed_up
                && self.preparing.front_mut().is_some_and(|(_, task)| task.is_done())
            {
                self.take_prepared()?;
            } else if !is_backed_up && self.has_room(open_bytes) {
                return Ok(());
            } else if !self.emitting.is_empty() {
                self.emitting.write_next(self.resolver.places())?;
            } else if !self.preparing.is_empty() {
                self.take_prepared()?;
            } else {
                return Ok(());
            }
        }
    }

    fn has_room(&self, open_bytes: usize) -> bool {
        let options = &self.settings.options;
        let threads = self.pool.threads();
        let unwritten = if self.emitting.unstarted() > 0 { self.latest_memory } else { 0 };
        let in_memory = self.preparing.iter().map(|(bytes, _)| *bytes).chain([unwritten]);
        let bytes = in_memory.fold(open_bytes, usize::saturating_add);
        // A pass takes far longer than reading, so each thread must have a module whatever its size.
        let are_threads_idle =
            options.has_passes() && self.preparing.len() < threads && open_bytes < usize::MAX;
        are_threads_idle || bytes <= options.module_budget() && self.preparing.len() <= 4 * threads
    }

    fn take_prepared(&mut self) -> Result<()> {
        let Some((_, task)) = self.preparing.pop_front() else { return Ok(()) };
        let mut prepared = self.pool.wait(task);
        if self.archive.first().is_some_and(|first| first.role.unit != prepared.role.unit) {
            self.resolve_archive();
        }
        if prepared.module.origin.is_member && !self.settings.options.metadata_only {
            self.holding.set_aside(&mut prepared.module)?;
            self.archive.push(prepared);
        } else {
            self.resolve(prepared);
        }
        Ok(())
    }

    fn resolve_archive(&mut self) {
        let members = std::mem::take(&mut self.archive);
        members
            .iter()
            .for_each(|member| self.resolver.places().add(&member.module, member.role.number));
        let summaries = members.iter().map(|it| {
            it.summary.as_ref().ok().map(|(summary, graph)| (summary.clone(), graph.as_ref()))
        });
        // If a member has no summary, its own error is due before anything comes of the others.
        if let Some(summaries) = summaries.collect::<Option<Vec<_>>>()
            && !summaries.is_empty()
            && !self.has_failed
            && let Err(refusal) = self.resolver.preview(&summaries)
        {
            let error = error_of(refusal, self.resolver.places(), None);
            return self.fail(error);
        }
        members.into_iter().for_each(|member| self.resolve(member));
    }

    fn resolve(&mut self, prepared: Prepared) {
        if !self.has_failed
            && let Err(error) = self.try_to_resolve(prepared)
        {
            self.fail(error);
        }
    }

    fn fail(&mut self, error: Error) {
        self.emitting.push(Due::Failure(error));
        self.has_failed = true;
    }

    fn try_to_resolve(&mut self, prepared: Prepared) -> Result<()> {
        let Prepared { module, role, summary, verified, diagnostics, stats } = prepared;
        self.pass_stats.absorb(stats);
        self.resolver.places().add(&module, role.number);
        diagnostics.into_iter().for_each(|it| self.emitting.push(Due::Report(it.into())));
        let is_linkable =
            self.gate.admit(verified, module.origin.overriding, &self.settings.options);
        let (summary, graph) = summary?;
        if !is_linkable {
            return Ok(());
        }
        let in_hand = Some((role.number, &module));
        let mut warnings = Vec::new();
        let planned = self.resolver.add(summary, graph.as_ref(), &mut warnings);

        for warning in warnings {
            self.emitting
                .push(Due::Report(self.resolver.places().diagnose(warning, in_hand).into()));
        }
        let planned =
            planned.map_err(|refusal| error_of(refusal, self.resolver.places(), in_hand))?;
        let Some(plan) = planned else {
            self.held.push(self.holding.hold(module)?);
            return Ok(());
        };
        if !self.settings.is_buffered
            && let Some(switch) = self.resolver.choose_buffering(&plan.summary, self.is_pipe)
        {
            self.emitting.push(Due::Switch(switch));
        }
        self.latest_slices = module.slices().len();
        self.latest_memory = module.memory();
        self.emitting.push_module(plan, module.naming.clone(), module.into_slices());
        Ok(())
    }

    fn explain(mut self, patterns: &Patterns, stamps: &Stamps) -> Result<Outcome> {
        let answers = self.resolver.explain(patterns);
        let places = self.resolver.places();
        let locate = |Site { location, reference }| {
            let text = &self.held[location.module as usize - 1];
            let (items, name) = reference.unwrap_or_default();
            for item in items {
                if let Some(position) = text.position_of_reference(item, &name)? {
                    return Ok(places.of(Location::new(location.module, position)));
                }
            }
            Ok(places.of(location))
        };
        let answers = answers.map_err(|refusal| error_of(refusal, places, None))?;
        let located = answers.into_iter().map(|answer| answer.locate(locate));
        let rest = Rest::Reasons(located.collect::<Result<_>>()?);
        stamps.check()?;
        self.pool.discard((self.resolver, self.held));
        Ok(Outcome { late: Arc::default(), stats: self.pass_stats, gate: self.gate, rest })
    }

    fn finish(mut self, stamps: &Stamps) -> Result<Outcome> {
        if self.held.is_empty() {
            self.pool.discard(self.chunks.take_free());
        }
        let mut stats = Stats::default();
        let mut warnings = Vec::new();
        let conclusion = self.resolver.finish(self.pool, &mut stats, &mut warnings);
        let places = std::mem::take(self.resolver.places());
        self.pool.discard(self.resolver);
        warnings.into_iter().for_each(|it| (self.emitting.report)(places.diagnose(it, None)));
        let Conclusion { header, plans, ending, parts } =
            conclusion.map_err(|it| error_of(it, &places, None))?;

        let mut emitting = self.emitting;
        let mut late = ending.late.clone();
        if !plans.is_empty() {
            // Nothing can be refused any more, and no text needs a draft for its late edits.
            emitting.late = Some(std::mem::take(&mut late));
            emitting.push(Due::Switch(Switch::ToStream(Box::default())));
        }
        header.iter().for_each(|header| emitting.push(Due::Header(emit::header(header))));
        for (plan, HeldText { naming, slices }) in plans.into_iter().zip(self.held) {
            emitting.push_module(plan, naming, slices);
        }
        emitting.write_all(&places)?;
        stamps.check()?;
        if !ending.steps.is_empty() {
            emitting.writer.end_line()?;
        }
        emitting.finisher.finish(&ending, &self.chunks, &mut |text| emitting.writer.write(text))?;
        let rest = match parts {
            Some(parts) => Rest::Parts(Box::new((parts, emitting.finisher))),
            None => {
                self.pool.discard((emitting.finisher, ending));
                Rest::Nothing
            }
        };
        self.saved.map_or(Ok(()), SavedStream::deliver)?;
        stats.add(
            "debug_records_converted",
            "debug calls or records converted",
            emitting.converted,
        );
        stats.absorb(self.pass_stats);
        Ok(Outcome { late, stats, gate: self.gate, rest })
    }
}

fn error_of(refusal: Refusal, places: &Places, in_hand: Option<(u32, &Module)>) -> Error {
    match refusal {
        Refusal::Input(finding) => places.diagnose(*finding, in_hand).into(),
        Refusal::Usage(error) => error,
    }
}
