//! Spells out what a module means only on its own, and then summarises it.

use std::sync::Arc;

use super::arm::Protection;
use super::graph::{Graph, GraphUse};
use super::{Summary, build, debug_info, spaces, units};
use crate::context::Context;
use crate::input::{Module, Tolerance};
use crate::pool::Pool;
use crate::report::Result;
use crate::text::buffer::Chunks;

/// Where a module stands among the others. [`Facts`](super::Facts) explains each field.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Role {
    pub(crate) number: u32,
    pub(crate) unit: u32,
    pub(crate) is_in_first_unit: bool,
}

/// What a summary is wanted for.
pub(crate) struct Request<'a> {
    pub(crate) role: Role,
    pub(crate) graph: Option<GraphUse>,
    pub(crate) chunks: &'a Chunks,
    pub(crate) pool: &'a Pool,
}

/// The summary of `module`, whose text may be replaced first, and its graph if that is wanted.
pub(crate) fn prepare(
    module: &mut Module,
    request: &Request,
    context: &mut Context,
) -> Result<(Arc<Summary>, Option<Graph>)> {
    let is_fragment = context.options.metadata_only;
    let summarise = |module: &Module| build::summarise(module, request, is_fragment);
    let mut summary = summarise(module)?;
    let is_alone = request.role.number == 1 && module.is_last;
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
    let summary = Arc::new(summary);
    let Some(purpose) = request.graph else { return Ok((summary, None)) };
    let mut graph = Graph::of(module.slices(), &summary, purpose, request.chunks, request.pool)?;
    if purpose.selects {
        graph.units = units::read(module, &summary, &graph)?;
    }
    Ok((summary, Some(graph)))
}
