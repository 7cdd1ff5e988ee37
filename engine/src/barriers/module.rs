//! Reads a module's declarations, then takes its functions one at a time.

use foldhash::HashMap;
use irstream_grammar::Name;
use irstream_grammar::full::{self, Attribute, Body, Bump, EntityKind, Reader, SyntaxError, Type};

use super::flow::Flow;
use super::runtime::Runtime;
use super::types::Types;
use super::{Function, Options, verdict};
use crate::ir::data_layout::DataLayout;
use crate::report::{Finding, Result};
use crate::text::source::Source;

pub(super) fn examine(
    source: &Source,
    options: &Options,
    report: &mut dyn FnMut(Function<'_>),
) -> Result<()> {
    let refuse = |finding: Box<Finding>| source.diagnose(*finding);
    let (arena, mut scratch) = (Bump::new(), Bump::new());
    let module = Declarations::read(source.text(), &arena).map_err(refuse)?;
    let runtime = Runtime::new(options, &module.functions, &module.groups);
    let types = Types::new(module.layout, module.types);
    for head in module.functions.iter().filter(|head| head.body.is_some()) {
        scratch.reset();
        let body = Body::parse(source.text(), head, &scratch);
        if let Some(&error) = body.errors.first() {
            return Err(refuse(syntax(error)).into());
        }
        if head.gc.is_some_and(|gc| *gc.bytes() == *options.gc.as_bytes()) {
            let flow = Flow::new(head, body, &runtime).map_err(refuse)?;
            let verdicts = verdict::judge(&flow, &runtime, &types, options.paths);
            report(Function { source, flow: &flow, verdicts: &verdicts });
        }
    }
    Ok(())
}

#[derive(Default)]
struct Declarations<'a> {
    layout: DataLayout,
    types: HashMap<Name<'a>, &'a Type<'a>>,
    groups: HashMap<u32, &'a [Attribute<'a>]>,
    functions: Vec<&'a full::Function<'a>>,
}

impl<'a> Declarations<'a> {
    fn read(text: &'a [u8], arena: &'a Bump) -> Result<Self, Box<Finding>> {
        let (mut module, mut reader) = (Self::default(), Reader::new(text));
        let mut scratch = Bump::new();
        loop {
            // Metadata is most of many modules, and is only checked.
            while reader.rest().starts_with(b"!") {
                scratch.reset();
                reader.read(&scratch).transpose().map_err(syntax)?;
            }
            let Some(entity) = reader.read(arena) else { return Ok(module) };
            match entity.map_err(syntax)?.kind {
                EntityKind::DataLayout(text) => {
                    module.layout = DataLayout::parse(&text.bytes())
                        .map_err(|error| Finding::error("syntax", text.span, error.to_string()))?;
                }
                EntityKind::Type(name, Some(body)) => _ = module.types.insert(name.name, body),
                EntityKind::AttributeGroup(id, group) => _ = module.groups.insert(id, group),
                EntityKind::Function(function) => module.functions.push(function),
                _ => {}
            }
        }
    }
}

fn syntax(error: SyntaxError) -> Box<Finding> {
    Box::new(error.into())
}
