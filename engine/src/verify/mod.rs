//! The verifier. It reads a module's entities first and then one function body at a time, so it
//! never holds the instructions of more than one function.
//!
//! A check stops at its first fault and returns it. Its caller reports that and goes on with the
//! next instruction, entity or node.

mod attribute;
mod constant;
mod context;
mod debug;
mod facts;
mod float;
mod function;
mod gate;
mod global;
mod metadata;
mod node;
mod report;

pub(crate) use gate::{Gate, check_output};
use irstream_grammar::full::{Body, Bump, Entity, EntityKind};

use self::context::Context;
use self::facts::Facts;
use self::metadata::Attachments;
use crate::ir::Module;
use crate::report::Finding;

/// Every fault of the module `text`, in text order.
pub(crate) fn check(text: &[u8]) -> Vec<Finding> {
    let arena = Bump::new();
    let module = Module::read(text, &arena);
    let facts = Facts::new(&module, attribute::summarize_groups(&module));
    let cx = Context::new(&module, &facts, &arena);
    module.syntax_errors.iter().for_each(|error| cx.report.syntax(error));
    module.faults.iter().for_each(|fault| cx.report.record(fault.clone()));
    check_entities(&cx, &module.entities);
    node::check_definitions(&cx, module.metadata.nodes());
    check_whole(&cx);
    cx.report.finish(&module.entities)
}

/// The rules that look at one entity at a time.
fn check_entities<'m>(cx: &Context<'m>, entities: &[Entity<'m>]) {
    let (mut attachments, mut scratch) = (Attachments::new(cx), Bump::new());
    for entity in entities {
        global::check(cx, entity);
        attachments.check_global(entity);
        let subprogram = debug::check_global(cx, entity);
        if let EntityKind::Function(head) = entity.kind
            && head.body.is_some()
        {
            scratch.reset();
            let body = Body::parse(cx.text, head, &scratch);
            let types = function::check(cx, head, body, &scratch);
            attachments.check_body(body, &types);
            debug::check_body(cx, head, subprogram, body);
        }
    }
}

/// The rules that compare entities, or that need what the other rules have seen.
fn check_whole(cx: &Context<'_>) {
    metadata::check_named(cx);
    global::check_aliases(cx);
    global::check_block_addresses(cx);
    node::check_used(cx);
    debug::check_module(cx);
}

#[cfg(test)]
mod tests {
    use irstream_grammar::limits::MAX_NESTING;

    use super::*;

    #[test]
    fn the_deepest_nesting_fits_a_small_stack() {
        let shapes = [
            ("@g = external global ", "{ ", "i8", " }", 1),
            ("@g = external global ", "[1 x ", "i8", "]", 1),
            ("@g = external global i8", "", "", "*", 1),
            ("@g = global ", "i8 add (i8 1, ", "i8 1", ")", 2),
            ("@g = global ", "ptr getelementptr (i8, ", "ptr @g", ", i8 1)", 2),
            ("!n = !{!0} !0 = ", "!{", "", "}", 1),
            ("!n = !{!0} !0 = ", "!DINamespace(scope: ", "null", ")", 1),
        ];
        let run = move || {
            for (start, open, middle, close, levels) in shapes {
                let depth = MAX_NESTING / levels;
                let text = format!("{start}{}{middle}{}", open.repeat(depth), close.repeat(depth));
                assert_eq!(check(text.as_bytes()), [], "{open}");
            }
        };
        let stack = if cfg!(debug_assertions) { 8 << 20 } else { 1 << 20 };
        std::thread::Builder::new().stack_size(stack).spawn(run).unwrap().join().unwrap();
    }
}
