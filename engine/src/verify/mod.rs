//! The verifier. It reads a module's entities first and then one function body at a time, so it
//! never holds the instructions of more than one function.
//!
//! A check stops at its first fault and returns it. Its caller reports that and goes on with the
//! next instruction, entity or node.

mod attribute;
mod constant;
mod debug;
mod float;
mod function;
mod gate;
mod global;
mod metadata;
mod module;
mod report;
mod rule;
mod types;

pub(crate) use gate::{Gate, check_output};
use irstream_grammar::full::{Body, Bump, EntityKind};

use self::debug::DebugInfo;
use self::metadata::{Attachments, Graph};
use self::module::Module;
use self::report::Report;
use crate::report::Finding;

/// Every fault of the module `text`, in text order.
pub(crate) fn check(text: &[u8]) -> Vec<Finding> {
    let (arena, mut scratch) = (Bump::new(), Bump::new());
    let report = Report::new(text);
    let mut graph = Graph::new(text, &arena, &report);
    let module = Module::read(text, &arena, &report, &mut graph);
    let named = metadata::check_named(&module, &mut graph);
    let mut attachments = Attachments::new(&module);
    let mut debug = DebugInfo::new(&module, &named);
    for entity in &module.entities {
        global::check(&module, entity);
        attachments.check_global(&mut graph, entity);
        debug.check_global(&mut graph, entity);
        if let EntityKind::Function(head) = entity.kind
            && head.body.is_some()
        {
            scratch.reset();
            let body = Body::parse(text, head, &scratch);
            let types = function::check(&module, head, body, &scratch);
            attachments.check_body(&mut graph, body, &types);
            debug.check_body(&mut graph, head, body);
        }
    }
    global::check_block_addresses(&module, &mut scratch);
    graph.check_references(&module);
    debug.finish(&graph);
    report.finish(&module.entities)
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
        let stack = if cfg!(debug_assertions) { 2 << 20 } else { 1 << 20 };
        std::thread::Builder::new().stack_size(stack).spawn(run).unwrap().join().unwrap();
    }
}
