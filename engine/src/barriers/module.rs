//! Reads a module's declarations, then takes its functions one at a time.

use irstream_grammar::full::Bump;

use super::flow::Flow;
use super::references::References;
use super::runtime::Runtime;
use super::{Function, Options, verdict};
use crate::ir::Module;
use crate::report::{Finding, Result};
use crate::text::source::Source;

pub(super) fn examine(
    source: &Source,
    options: &Options,
    report: &mut dyn FnMut(Function<'_>),
) -> Result<()> {
    let refuse = |finding: Box<Finding>| source.diagnose(*finding);
    let (arena, mut scratch) = (Bump::new(), Bump::new());
    let module = Module::parse(source.text(), &arena).map_err(|e| source.diagnose(e.into()))?;
    module.checked_layout().map_err(refuse)?;
    let (runtime, references) = (Runtime { options, module: &module }, References::new(&module));
    for head in module.functions().filter(|head| head.body.is_some()) {
        scratch.reset();
        let body = module.body(head, &scratch).map_err(|error| source.diagnose(error.into()))?;
        if head.gc.is_some_and(|gc| *gc.bytes() == *options.gc.as_bytes()) {
            let flow = Flow::new(head, body, &runtime).map_err(refuse)?;
            let verdicts = verdict::judge(&flow, &runtime, &references, options.paths);
            report(Function { source, flow: &flow, verdicts: &verdicts });
        }
    }
    Ok(())
}
