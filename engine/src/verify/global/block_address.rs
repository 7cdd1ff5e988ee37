//! Blocks that are named from outside their function.

use foldhash::HashSet;
use irstream_grammar::full::{Body, Bump, LocalId};
use irstream_grammar::{Name, Span};

use crate::verify::module::Module;
use crate::verify::rule::Rule;

/// Few functions have such blocks, so those are parsed again rather than all remembered.
pub(in crate::verify) fn check_block_addresses(module: &Module<'_>, scratch: &mut Bump) {
    let name = |span: Span| Name::after_sigil(&module.text[span]);
    let mut uses = module.block_addresses.take();
    uses.sort_by_cached_key(|&(function, _)| name(function).bytes());
    for uses in uses.chunk_by(|a, b| name(a.0) == name(b.0)) {
        let function = name(uses[0].0);
        let head = module.find(function).and_then(|global| global.function());
        let Some(head) = head.filter(|head| head.body.is_some()) else {
            let message =
                format!("`@{function}` is not a function definition, so it has no blocks");
            module.report.add(Rule::BlockAddress.at(uses[0].0, message));
            continue;
        };
        scratch.reset();
        let body = Body::parse(module.text, head, scratch);
        let blocks: HashSet<_> = body.blocks.iter().map(|block| block.id).collect();
        for &(_, span) in uses.iter().filter(|_| body.errors.is_empty()) {
            let id = LocalId::from(name(span));
            let message = match blocks.contains(&id) {
                false => format!("`@{function}` has no block `{id}`"),
                true if body.blocks[0].id == id => {
                    format!("`{id}` is the entry, which has no address")
                }
                true => continue,
            };
            module.report.add(Rule::BlockAddress.at(span, message));
        }
    }
}
