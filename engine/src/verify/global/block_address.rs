//! Blocks that are named from outside their function.

use foldhash::HashSet;
use irstream_grammar::full::{Body, Bump, LocalId};
use irstream_grammar::{Name, Span};

use crate::ir::rule::Rule;
use crate::verify::context::{BlockAddress, Context};

/// Few functions have such blocks, so those are parsed again rather than all remembered.
pub(in crate::verify) fn check_block_addresses(cx: &Context<'_>) {
    let name = |span: Span| Name::after_sigil(&cx.text[span]);
    let mut uses = std::mem::take(&mut cx.seen.borrow_mut().block_addresses);
    let mut scratch = Bump::new();
    uses.sort_by_cached_key(|one| (name(one.function).bytes(), one.function));
    for uses in uses.chunk_by(|a, b| name(a.function) == name(b.function)) {
        let function = name(uses[0].function);
        let head = cx.find(function).and_then(|global| global.function());
        let Some(head) = head.filter(|head| head.body.is_some()) else {
            let message =
                format!("`@{function}` is not a function definition, so it has no blocks");
            cx.report.add(Rule::BlockAddress.at(uses[0].function, message));
            continue;
        };
        scratch.reset();
        let body = Body::parse(cx.text, head, &scratch);
        let blocks: HashSet<_> = body.blocks.iter().map(|block| block.id).collect();
        for &BlockAddress { block: span, is_taken, .. } in
            uses.iter().filter(|_| body.errors.is_empty())
        {
            let id = LocalId::from(name(span));
            let message = match blocks.contains(&id) {
                false => format!("`@{function}` has no block `{id}`"),
                true if is_taken && body.blocks[0].id == id => {
                    format!("`{id}` is the entry, which has no address")
                }
                true => continue,
            };
            cx.report.add(Rule::BlockAddress.at(span, message));
        }
    }
}
