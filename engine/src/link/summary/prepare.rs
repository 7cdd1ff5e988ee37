//! Spells out what a module means only on its own, and then summarises it.

use std::sync::Arc;

use super::arm::Protection;
use super::graph::{Graph, GraphUse};
use super::{Summary, build, debug_info, spaces, units};
use crate::input::{Module, Tolerance};
use crate::pool::Pool;
use crate::report::{Context, Result};
use crate::text::buffer::Chunks;

/// What a summary is wanted for.
pub(crate) struct Request<'a> {
    /// The module's place among the others, from 1.
    pub(crate) number: u32,
    /// What a graph is needed for, given whether the module is the whole program.
    pub(crate) graph: &'a dyn Fn(bool) -> Option<GraphUse>,
    pub(crate) chunks: &'a Chunks,
    pub(crate) pool: &'a Pool,
}

/// The summary of `module`, whose text may be replaced first.
pub(crate) fn prepare(
    module: &mut Module,
    request: &Request,
    context: &mut Context,
) -> Result<Summary> {
    let is_fragment = context.options.metadata_only;
    let summarise = |module: &Module| build::summarise(module, request.number, is_fragment);
    let mut summary = summarise(module)?;
    let is_alone = request.number == 1 && module.is_last;
    if !is_alone && summary.conflict.is_none() {
        if debug_info::mend(module, &summary, context)? {
            summary = summarise(module)?;
        }
        if !is_fragment && let Some(layout) = spaces::layout_if_needed(&summary, module)? {
            let mut source = module.take_source()?;
            source.apply(spaces::numbered(source.text(), &layout));
            module.restore(source, Tolerance::None)?;
            summary = summarise(module)?;
        }
        if let Some(protection) = Protection::of(&summary, module).filter(|_| !is_fragment) {
            let mut source = module.take_source()?;
            source.apply(protection.edits(source.text()));
            module.restore(source, Tolerance::None)?;
            summary = summarise(module)?;
        }
    }
    let Some(purpose) = (request.graph)(is_alone && !summary.facts.has_repeats) else {
        return Ok(summary);
    };
    if purpose == GraphUse::Extracting {
        summary.unit_variables = units::variables(module, &summary)?;
    }
    let shared = Arc::new(summary);
    let graph = Graph::of(module.slices(), &shared, purpose, request.chunks, request.pool)?;
    let summary = Arc::into_inner(shared).expect("each job drops its share before it is done");
    Ok(Summary { graph: Some(graph), ..summary })
}
