//! The passes over the text that one run takes, and the drafts between them.
//!
//! Most runs take one, straight to the destination. A late edit takes a copy of the draft. Only
//! `split_structs` takes a second pass, over what was exported or extracted.

use std::io;
use std::sync::Arc;

use super::flow::{self, Inputs, Outcome};
use crate::context::Context;
use crate::input::Input;
use crate::link::emit::Revision;
use crate::link::resolve::Settings;
use crate::options::Options;
use crate::output::{Destination, Draft, Writer, assemble};
use crate::pool::Pool;
use crate::report::{Diagnostic, Result, Stats};

/// What the diagnostics of a later pass call its input.
const LINKED: &str = "<linked>";

pub(super) struct Run<'a> {
    pub(super) destination: Destination<'a>,
    pub(super) is_bitcode: bool,
    pub(super) settings: Settings,
    pub(super) pool: Arc<Pool>,
}

impl Run<'_> {
    pub(super) fn execute(
        mut self,
        inputs: Inputs,
        report: &mut dyn FnMut(Diagnostic),
    ) -> Result<Stats> {
        let options = self.settings.options.clone();
        let splits_last = self.settings.splits_structs_last();
        let is_read_again = splits_last || options.verify || self.is_bitcode;
        let mut sink = io::sink();
        let direct = match &mut self.destination {
            Destination::Stream(stream, name)
                if !self.settings.is_buffered
                    || self.settings.waits_for_the_end() && !is_read_again =>
            {
                Some(Writer::new(stream, name))
            }
            Destination::Null if !is_read_again => Some(Writer::new(&mut sink, "")),
            _ => None,
        };
        if let Some(mut writer) = direct {
            let outcome = flow::run(inputs, &self.settings, &self.pool, &mut writer, report)?;
            writer.release(&Revision(&outcome.late)).inspect_err(|_| writer.poison())?;
            return writer.finish().map(|_| outcome.stats);
        }

        let first = first_pass(&self.settings);
        let (mut draft, Outcome { mut stats, gate, late: _, rest: _ }) =
            to_draft(inputs, &first, &self.destination, &self.pool, report)?;
        if splits_last {
            // This pass selects again, as splitting leaves types and fields unused.
            let (inputs, settings) = second_pass(&draft, &self.settings)?;
            let (split, outcome) =
                to_draft(inputs, &settings, &self.destination, &self.pool, report)?;
            draft = split;
            absorb_second_pass(&mut stats, outcome.stats);
        }

        let mut context = Context::new(&options, report);
        if options.verify {
            gate.check_output(draft.rewound()?, &self.pool, &mut context)?;
        }
        let draft = if self.is_bitcode {
            assemble(&draft, &self.destination, &mut context)?
        } else {
            draft
        };
        self.destination.deliver(draft).map(|()| stats)
    }
}

/// The settings of the pass over the user's input.
pub(super) fn first_pass(settings: &Settings) -> Settings {
    let split_structs = settings.options.split_structs && !settings.splits_structs_last();
    let options = Options { split_structs, ..Options::clone(&settings.options) }.into();
    Settings { options, ..settings.clone() }
}

/// The input and the settings of the pass that splits the structs of `draft`.
pub(super) fn second_pass<'a>(
    draft: &Draft,
    settings: &Settings,
) -> Result<(Inputs<'a>, Settings)> {
    let options = Options { split_structs: true, ..settings.options.for_later_pass() }.into();
    let texts = Box::new([Ok(Input::of_text_file(LINKED, draft.shared()?))].into_iter());
    let settings = Settings { options, first_override: None, ..settings.clone() };
    Ok((Inputs { texts, may_wait: false }, settings))
}

/// Adds the counts of the `second` pass, but for those of its input.
pub(super) fn absorb_second_pass(stats: &mut Stats, mut second: Stats) {
    second
        .counters
        .retain(|counter| !matches!(counter.key, "modules" | "bytes" | "metadata_nodes"));
    stats.absorb(second);
}

/// Links `inputs` into a draft for `destination`, and makes the late edits.
pub(super) fn to_draft(
    inputs: Inputs,
    settings: &Settings,
    destination: &Destination,
    pool: &Arc<Pool>,
    report: &mut dyn FnMut(Diagnostic),
) -> Result<(Draft, Outcome)> {
    let mut draft = destination.draft()?;
    let name = draft.name();
    let mut writer = Writer::new(&mut draft, &name);
    let outcome = flow::run(inputs, settings, pool, &mut writer, report)?;
    let contents = writer.finish()?;
    let late = &outcome.late;
    if !late.touches_draft && late.header.is_none() {
        return Ok((draft, outcome));
    }
    let revision = destination.draft()?;
    contents.revise(&draft, &Revision(late), (&mut revision.file()?, &revision.name()))?;
    Ok((revision, outcome))
}
