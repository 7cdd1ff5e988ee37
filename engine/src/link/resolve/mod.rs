//! The second phase: decides, one summary after another, what becomes of each entity.
//!
//! | folder | holds |
//! |---|---|
//! | [`tables`] | What is remembered of the modules so far. |
//! | [`rules`] | One file for each rule of linking. A rule takes a summary and the tables it needs. |
//! | [`plans`] | The order in which the rules are applied, for each kind of run. |
//! | [`selection`] | Which held text the program needs, for each goal. |
//! | [`parts`] | How that is cut into modules that are compiled apart. |
//!
//! [`search`] is the one search for what is needed, of which [`liveness`] makes use for one module,
//! and which [`reasons`] retraces. No text of a module is read or written here.

mod liveness;
mod parts;
mod patterns;
mod plans;
mod reasons;
mod rules;
mod scope;
mod search;
mod selection;
mod settings;
mod tables;

use std::collections::VecDeque;
use std::sync::Arc;

pub(crate) use parts::Parts;
pub(crate) use patterns::Patterns;
pub(crate) use reasons::{Answer, Site};
pub(crate) use settings::{Extraction, Goal, Product, Settings};

use self::parts::Partition;
use self::plans::merge::Incoming;
use self::plans::{Program, finish};
use self::rules::archive::Shares;
use self::rules::names;
use self::search::Search;
use self::selection::Selection;
use self::tables::late::Late;
use self::tables::modules::HeldModule;
use super::plan::{Ending, LateEdits, OutputHeader, Plan};
use super::summary::{Graph, Location, Places, Summary};
use crate::pool::Pool;
use crate::report::{Error, Finding, Stats, UncutModule};

/// Why resolving failed.
pub(crate) enum Refusal {
    Input(Box<Finding<Location>>),
    Usage(Error),
}

impl From<Box<Finding<Location>>> for Refusal {
    fn from(finding: Box<Finding<Location>>) -> Self {
        Self::Input(finding)
    }
}

/// What is still to be emitted when the input has ended.
#[derive(Default)]
pub(crate) struct Conclusion {
    /// The header of the output, if that has not been written.
    pub(crate) header: Option<OutputHeader>,
    /// The plan of each module that has waited for the end, in order.
    pub(crate) plans: Vec<Plan>,
    pub(crate) ending: Ending,
    /// If the program is cut into parts, the plans hold all that stays, and this plans the rest.
    pub(crate) parts: Option<Parts>,
}

/// A change in where written text goes.
pub(crate) enum Switch {
    ToDraft,
    /// The draft goes out with these edits.
    ToStream(Box<LateEdits>),
}

/// Makes the plan of each module, and at last that of the end of the output.
pub(crate) struct Resolver {
    settings: Settings,
    program: Program,
    /// Whether there are two modules or more, and every rule applies.
    is_merging: bool,
    /// What is needed of each member of an archive that is still to be added.
    shares: VecDeque<Shares>,
}

impl Resolver {
    pub(crate) fn new(settings: Settings) -> Self {
        Self { program: Program::default(), settings, is_merging: false, shares: VecDeque::new() }
    }

    /// The names of the modules so far.
    pub(crate) fn places(&mut self) -> &mut Places {
        &mut self.program.places
    }

    /// Decides whether the text of the latest module streams, and returns the change that this is.
    pub(crate) fn choose_buffering(&mut self, summary: &Summary, is_pipe: bool) -> Option<Switch> {
        let Program { outlook, target, late, .. } = &mut self.program;
        let streams = !self.is_merging || outlook.streams(summary, target, late, is_pipe);
        if streams {
            late.last_streamed = summary.facts.number;
        }
        if std::mem::replace(&mut late.is_streaming, streams) == streams {
            return None;
        }
        if !streams {
            return Some(Switch::ToDraft);
        }
        debug_assert!(!late.edits.touches_draft, "new names are chosen only at the end");
        let mut due = Late::default();
        due.edits.header = late.edits.header.take();
        due.edits.layout = self.program.late_layout();
        Some(Switch::ToStream(due.finish(self.program.counts.modules).into()))
    }

    /// Looks at all members of an archive before their turns.
    pub(crate) fn preview(
        &mut self,
        members: &[(Arc<Summary>, Option<&Graph>)],
    ) -> Result<(), Refusal> {
        // A module that is refused for what is in it gets that error in its turn.
        if members
            .iter()
            .all(|(summary, _)| summary.conflict.is_none() && !self.settings.is_alone(summary))
        {
            plans::unit::close(&mut self.program);
            self.shares = plans::merge::shares(members, &self.program, &self.settings)?.into();
        }
        Ok(())
    }

    /// Returns no plan if the module must wait for the end of the input.
    pub(crate) fn add(
        &mut self,
        summary: Arc<Summary>,
        graph: Option<&Graph>,
        warnings: &mut Vec<Finding<Location>>,
    ) -> Result<Option<Plan>, Refusal> {
        let Self { settings, program, .. } = self;
        program.counts.add_module(&summary);
        if settings.options.metadata_only {
            return Ok(Some(plans::in_place::fragment(summary, program, settings, warnings)?));
        }
        if let Some(conflict) = &summary.conflict {
            return Err(Refusal::Input(conflict.clone().into()));
        }
        self.is_merging = !settings.is_alone(&summary);
        if !self.is_merging {
            plans::in_place::check_alone(&summary)?;
            if !settings.prunes() {
                return Ok(Some(plans::in_place::copy(summary, program, settings, warnings)));
            }
        }
        let waits = settings.holds_all(&summary);
        let shares = self.shares.pop_front();
        let incoming = Incoming { summary, graph, shares: shares.as_ref() };
        let (plan, numbers) = plans::merge::plan(incoming, program, settings, warnings)?;
        if !waits {
            return Ok(Some(plan));
        }
        program.modules.0.push(HeldModule { plan, numbers });
        Ok(None)
    }

    pub(crate) fn finish(
        &mut self,
        pool: &Pool,
        stats: &mut Stats,
        warnings: &mut Vec<Finding<Location>>,
    ) -> Result<Conclusion, Refusal> {
        let conclusion = if let Product::Parts(count) = self.settings.product {
            return self.cut(count, pool, stats, warnings);
        } else if self.is_merging || self.settings.prunes() {
            self.conclude(warnings)?
        } else {
            let ending = plans::in_place::finish(&mut self.program);
            Conclusion { ending, ..Conclusion::default() }
        };
        self.program.record(&self.settings, stats);
        Ok(conclusion)
    }

    /// Takes the place of [`Self::finish`], and says what becomes of the globals that `patterns` match.
    pub(crate) fn explain(&mut self, patterns: &Patterns) -> Result<Vec<Answer>, Refusal> {
        let selection = self.select(Search::with_parents())?;
        reasons::answers(patterns, &selection, &self.program).map_err(Refusal::Usage)
    }

    fn select(&mut self, search: Search) -> Result<Selection, Refusal> {
        let program = &mut self.program;
        plans::unit::close(program);
        finish::check_declared(program)?;
        names::rename_evicted(&mut program.symbols, &mut program.late);
        Selection::of(program, &self.settings, search).map_err(Refusal::Usage)
    }

    fn cut(
        &mut self,
        count: usize,
        pool: &Pool,
        stats: &mut Stats,
        warnings: &mut Vec<Finding<Location>>,
    ) -> Result<Conclusion, Refusal> {
        let selection = self.select(Search::default())?;
        let Self { settings, program, .. } = self;
        let globals = finish::globals(&selection, program, settings, warnings)?;
        let mut partition = Partition::new(globals, &selection, program, count, pool);
        program.record(settings, stats);
        stats.add(
            "locals_promoted",
            "local symbols shared between parts",
            partition.promoted(program),
        );
        for (start, reason) in std::mem::take(&mut partition.uncut) {
            stats.uncut_modules.push(UncutModule { place: program.places.of(start), reason });
        }
        let plans = plans::whole::holding(&partition.entries(), &selection, program, settings);
        pool.discard((selection, program.nodes.take_graph()));
        program.late.edits.layout = program.late_layout();
        let late = Arc::new(program.late.finish(program.counts.modules));
        let places = program.places.clone();
        let program = std::mem::replace(program, Program { places, ..Program::default() });
        let parts = Some(Parts { partition, program, late });
        Ok(Conclusion { plans, parts, ..Conclusion::default() })
    }

    fn conclude(&mut self, warnings: &mut Vec<Finding<Location>>) -> Result<Conclusion, Refusal> {
        let selection = self.select(Search::default())?;
        let Self { settings, program, .. } = self;
        let mut globals = finish::globals(&selection, program, settings, warnings)?;
        let has_waited = !program.modules.0.is_empty();
        if has_waited && !self.is_merging {
            let (plan, ending) = plans::alone::plan(globals, &selection, program, settings)?;
            return Ok(Conclusion { plans: vec![plan], ending, ..Conclusion::default() });
        }
        let mut conclusion = Conclusion::default();
        let mut types = finish::type_lines(&selection, program, settings);
        program.late.edits.layout = program.late_layout();
        if has_waited {
            conclusion.header = Some(program.target.header().clone());
            program.late.edits.header = None;
            conclusion.plans = plans::whole::plans(&mut globals, &selection, program, settings);
            conclusion.plans[0].preamble.splice(..0, types.drain(..));
        }
        conclusion.ending = finish::ending(types, globals, &selection, program, settings);
        if has_waited {
            conclusion.ending.node_edits.clear();
        }
        program.late.edits.nodes = selection.merged_nodes;
        conclusion.ending.late = program.late.finish(program.counts.modules).into();
        Ok(conclusion)
    }
}
