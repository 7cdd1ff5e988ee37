//! The verifier. It reads a module's entities first and then one function body at a time, so a
//! thread never holds the instructions of more than one function.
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
mod program;
mod report;
mod version;

pub(crate) use gate::{Gate, ProgramGate, Verified};
use irstream_grammar::full::{Body, Bump, Entity, EntityKind};
pub(crate) use program::{Precedence, Program};
pub use version::LlvmVersion;

use self::context::Context;
use self::facts::Facts;
use self::metadata::Attachments;
use self::program::Interface;
use crate::ir::{Module, WholeModule};
use crate::pool::Pool;
use crate::report::Finding;
use crate::text::source::Source;

/// About this much text is one job. The number of threads has no say in it, or in the findings.
const BYTES_PER_PART: usize = 128 << 10;
/// Each part has caches of its own, which more parts would fill again and again.
const MOST_PARTS: usize = 32;

/// Every fault of the module `text`, in text order.
pub(crate) fn check(text: &[u8]) -> Vec<Finding> {
    check_on(&Pool::new(1), text, None)
}

/// Like [`check`], with the threads of `pool`, and with what the version `llvm` cannot read.
pub(crate) fn check_on(pool: &Pool, text: &[u8], llvm: Option<LlvmVersion>) -> Vec<Finding> {
    check_in_parts(pool, text, llvm, part_count(text), |_| ()).0
}

/// Like [`check_on`], and also gives what a [`Program`] must know of the module.
pub(crate) fn check_for_program(
    pool: &Pool,
    source: &Source,
    llvm: Option<LlvmVersion>,
) -> (Vec<Finding>, Interface) {
    let text = source.text();
    check_in_parts(pool, text, llvm, part_count(text), |module| Interface::of(module, source))
}

fn part_count(text: &[u8]) -> usize {
    (text.len() / BYTES_PER_PART).clamp(1, MOST_PARTS)
}

/// The faults in the debug info of `module`. This is much faster than [`check`], as it works out no
/// instruction's type and parses nothing again. So no `debug-` rule may live in [`function`].
pub(crate) fn check_debug_info(module: &WholeModule) -> Vec<Finding> {
    let (arena, facts) = (Bump::new(), Facts::new(module, None, Default::default()));
    let cx = Context::new(module, &facts, &arena);
    let (mut attachments, mut bodies) = (Attachments::new(&cx), module.definitions.iter());
    for entity in &module.entities {
        metadata::check_global(&cx, entity);
        let subprogram = debug::check_global(&cx, entity);
        if matches!(entity.kind, EntityKind::Function(head) if head.body.is_some())
            && let Some(&(head, body)) = bodies.next()
        {
            attachments.check_body(body, None);
            debug::check_body(&cx, head, subprogram, body);
        }
    }
    node::check_definitions(&cx, module.metadata.nodes());
    module.faults.iter().for_each(|fault| cx.report.record(fault.clone()));
    metadata::check_named(&cx);
    node::check_used(&cx);
    debug::check_module(&cx);
    let mut findings = cx.report.finish(&module.entities);
    findings.retain(|finding| finding.rule.starts_with("debug-"));
    findings
}

/// The findings, and what `examine` makes of the module once it is checked.
fn check_in_parts<T>(
    pool: &Pool,
    text: &[u8],
    llvm: Option<LlvmVersion>,
    count: usize,
    examine: impl for<'m> FnOnce(&'m Module<'m>) -> T,
) -> (Vec<Finding>, T) {
    let (arena, mut arenas) = (Bump::new(), Vec::from_iter((0..count).map(|_| Bump::new())));
    let module = Module::read_on(pool, text, &mut arenas, &arena);
    let facts =
        Facts::new(&module, llvm.map(LlvmVersion::major), attribute::summarize_groups(&module));
    let share = text.len().div_ceil(count);
    let stretches = Vec::from_iter((0..count).map(|index| index * share..(index + 1) * share));
    let parts = pool.map(stretches, text.len(), |stretch| {
        let arena = Bump::new();
        let cx = Context::new(&module, &facts, &arena);
        let before = |offset| module.entities.partition_point(|one| one.span.start() < offset);
        check_entities(&cx, &module.entities[before(stretch.start)..before(stretch.end)]);
        node::check_definitions(&cx, module.metadata.nodes_in(stretch));
        (cx.report.into_findings(), cx.seen.into_inner())
    });

    let cx = Context::new(&module, &facts, &arena);
    module.syntax_errors.iter().for_each(|error| cx.report.syntax(error));
    module.faults.iter().for_each(|fault| cx.report.record(fault.clone()));
    for (report, seen) in parts {
        cx.report.merge(report);
        cx.seen.borrow_mut().merge(seen);
    }
    check_whole(&cx);
    let mut findings = cx.report.finish(&module.entities);
    global::suggest_intrinsics(text, &mut findings);
    if let Some(llvm) = llvm {
        findings = version::narrow(&cx, llvm, findings);
    }
    (findings, examine(&module))
}

/// The rules that look at one entity at a time.
fn check_entities<'m>(cx: &Context<'m>, entities: &[Entity<'m>]) {
    let (mut attachments, mut scratch) = (Attachments::new(cx), Bump::new());
    for entity in entities {
        global::check(cx, entity);
        metadata::check_global(cx, entity);
        let subprogram = debug::check_global(cx, entity);
        if let EntityKind::Function(head) = entity.kind
            && head.body.is_some()
        {
            scratch.reset();
            let body = Body::parse(cx.text, head, &scratch);
            let types = function::check(cx, head, body, &scratch);
            attachments.check_body(body, Some(&types));
            debug::check_body(cx, head, subprogram, body);
        }
    }
}

/// The rules that compare entities, or that need what the other rules have seen.
fn check_whole(cx: &Context<'_>) {
    metadata::check_named(cx);
    global::check_aliases(cx);
    global::check_block_addresses(cx);
    global::check_deoptimizers(cx);
    global::check_use_counts(cx);
    global::check_summary(cx);
    function::check_recoveries(cx);
    node::check_used(cx);
    debug::check_module(cx);
}

#[cfg(test)]
mod tests {
    use irstream_grammar::limits::MAX_NESTING;

    use super::*;

    #[test]
    fn parts_and_threads_change_no_finding() {
        let function = |n: u32| {
            format!(
                "define i8 @f{n}() {{\n  call void @missing()\n  ret i8 %x{n}, !n !{n}\n}}\n\
                 @s{n} = global [3 x i8] c\"\n@x\"\n!{n} = !DILocation(scope: !{n})\n@f{n} = 7\n"
            )
        };
        let text: String = (0..20).map(function).collect();
        let expected = check(text.as_bytes());
        assert!(expected.len() > 60);
        for parts in 2..MOST_PARTS {
            let pool = Pool::new(3).for_blocks_of(1);
            assert_eq!(check_in_parts(&pool, text.as_bytes(), None, parts, |_| ()).0, expected);
        }
    }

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
