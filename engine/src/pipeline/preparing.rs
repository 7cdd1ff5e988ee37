//! The work on one module that needs no other: its passes, and its summary.

use std::sync::Arc;

use crate::context::Context;
use crate::input::{Module, Tolerance};
use crate::link::resolve::Settings;
use crate::link::summary::{self, Graph, Request, Role, Summary};
use crate::options::Options;
use crate::passes;
use crate::pool::Pool;
use crate::report::{Diagnostic, Result, Stats};
use crate::text::buffer::Chunks;
use crate::text::source::Source;
use crate::verify::Verified;

/// A module after its passes, with its summary.
pub(super) struct Prepared {
    pub(super) module: Module,
    pub(super) role: Role,
    pub(super) summary: Result<(Arc<Summary>, Option<Graph>)>,
    pub(super) verified: Verified,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) stats: Stats,
}

/// Gives one module after another its [`Role`].
#[derive(Default)]
pub(super) struct Roles {
    latest: Role,
    /// The place of the latest module's input among the user's.
    argument: Option<usize>,
}

impl Roles {
    pub(super) fn next(&mut self, module: &Module, settings: &Settings) -> Role {
        let origin = &module.origin;
        let number = self.latest.number + 1;
        let starts_argument = self.argument.replace(origin.argument) != Some(origin.argument);
        self.latest.number = number;
        if starts_argument || !origin.is_member {
            // An input with no module is an empty one to llvm-link, so this goes by the input.
            let is_first_argument =
                origin.argument == 0 || Some(origin.argument) == settings.first_override;
            self.latest.unit = number;
            self.latest.is_in_first_unit = starts_argument && is_first_argument;
        }
        self.latest
    }
}

pub(super) fn tolerance_of_linking(options: &Options) -> Tolerance {
    if options.metadata_only { Tolerance::Fragments } else { Tolerance::None }
}

/// `source` is the module's text, if that has been taken from it already.
pub(super) fn prepare(
    (mut module, source): (Module, Option<Source>),
    role: Role,
    settings: &Settings,
    chunks: &Chunks,
    pool: &Pool,
) -> Prepared {
    let warning = module.origin.warning.clone().filter(|_| module.starts_input);
    let mut diagnostics = Vec::from_iter(warning);
    let mut report = |diagnostic| diagnostics.push(diagnostic);
    let mut context = Context::new(&settings.options, &mut report);
    let request = Request { role, graph: settings.graph_use(), chunks, pool };
    let mut verified = Verified::default();
    let summary = run_passes(&mut module, source, &mut context).and_then(|passed| {
        verified = passed;
        summary::prepare(&mut module, &request, &mut context)
    });
    Prepared { stats: context.stats, module, role, summary, verified, diagnostics }
}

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
