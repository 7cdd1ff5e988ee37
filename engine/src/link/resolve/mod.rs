//! The second phase: decides, one summary after another, what becomes of each entity.
//!
//! | folder | holds |
//! |---|---|
//! | [`tables`] | What is remembered of the modules so far. |
//! | [`rules`] | One file for each rule of linking. A rule takes a summary and the tables it needs. |
//! | [`plans`] | The order in which the rules are applied, for each kind of run. |
//!
//! [`liveness`] is the one search for what is needed. No text is read or written here.

mod liveness;
mod plans;
mod rules;
mod scope;
mod settings;
mod tables;

use std::sync::Arc;

pub(crate) use settings::{Goal, Patterns, Settings};

use self::plans::Program;
use self::tables::late::Late;
use super::plan::{Ending, LateEdits, Plan};
use super::summary::{Location, Places, Summary};
use crate::report::{Error, Finding, Stats};

/// Why resolving failed.
pub(crate) enum Refusal {
    Input(Box<Finding<Location>>),
    Usage(Error),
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
}

impl Resolver {
    pub(crate) fn new(settings: Settings) -> Self {
        Self { program: Program::default(), settings, is_merging: false }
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

    pub(crate) fn add(
        &mut self,
        summary: Arc<Summary>,
        warnings: &mut Vec<Finding<Location>>,
    ) -> Result<Plan, Refusal> {
        let Self { settings, program, .. } = self;
        let facts = &summary.facts;
        program.counts.add_module(&summary);
        if settings.options.metadata_only {
            return plans::in_place::fragment(summary, program, settings, warnings)
                .map_err(Refusal::Input);
        }
        if let Some(conflict) = &summary.conflict {
            return Err(Refusal::Input(conflict.clone().into()));
        }
        self.is_merging = facts.number > 1 || !facts.is_last || facts.has_repeats;
        if self.is_merging {
            // What is to be extracted may be unused, so the merge that it is taken from keeps all.
            if matches!(settings.goal, Goal::Extract { .. }) {
                settings.goal = Goal::Link;
            }
            return plans::merge::plan(summary, program, settings, warnings)
                .map_err(Refusal::Input);
        }
        plans::in_place::check_alone(&summary, warnings).map_err(Refusal::Input)?;
        match &settings.goal {
            Goal::Link => Ok(plans::in_place::copy(summary, program, settings, warnings)),
            _ => plans::select::plan(summary, program, settings, warnings).map_err(Refusal::Usage),
        }
    }

    /// Whether the output is a merge. A selection can only be made from one whole module, so it
    /// then takes another pass.
    pub(crate) fn is_merging(&self) -> bool {
        self.is_merging
    }

    pub(crate) fn finish(
        &mut self,
        stats: &mut Stats,
        warnings: &mut Vec<Finding<Location>>,
    ) -> Result<Ending, Refusal> {
        let ending = match self.is_merging {
            true => plans::finish::plan(&mut self.program, &self.settings, warnings)
                .map_err(Refusal::Input)?,
            false => plans::in_place::finish(&mut self.program),
        };
        self.program.record(&self.settings, stats);
        Ok(ending)
    }
}
