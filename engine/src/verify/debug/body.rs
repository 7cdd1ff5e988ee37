//! The locations in a function.

use foldhash::HashMap;
use irstream_grammar::full::{Body, Call, Function, Instruction, NodeKind, Op};

use super::frame::{Frame, check_kind};
use crate::ir::fault::Checked;
use crate::ir::metadata::Node;
use crate::ir::rule::{REPAIR, Rule};
use crate::verify::context::Context;

pub(in crate::verify) fn check_body<'b, 'm>(
    cx: &'b Context<'m>,
    head: &'b Function<'b>,
    subprogram: Option<Node<'m>>,
    body: Body<'b>,
) {
    let mut frame = Frame { cx, head, subprogram, arguments: HashMap::default() };
    let mut previous = None;
    for instruction in body.instructions() {
        frame.check_records(instruction);
        let mut is_located = false;
        for attachment in instruction.attachments {
            let span = attachment.span;
            if attachment.name == b"dbg" {
                is_located = true;
                let id = attachment.node.id();
                if id.is_none() || std::mem::replace(&mut previous, id) != id {
                    cx.seen.borrow_mut().first_debug_attachment.offer(span);
                    let (what, item) = ("the `!dbg` of an instruction", cx.used(&attachment.node));
                    let location = check_kind(span, what, item, NodeKind::Location);
                    cx.report.take(location.and_then(|location| frame.check_scope(location, span)));
                }
            } else if attachment.name == b"llvm.loop" {
                let operands =
                    cx.used(&attachment.node).node().into_iter().flat_map(Node::operands);
                for location in operands.filter_map(|item| item.of_kind(NodeKind::Location)) {
                    cx.report.take(frame.check_scope(location, span));
                }
            }
        }
        if let Op::Call(call) = instruction.operation.op
            && !is_located
            && subprogram.is_some()
        {
            cx.report.take(frame.check_unlocated(instruction, call));
        }
    }
}

impl Frame<'_, '_> {
    /// Inlining a callee with debug info needs the location of the call.
    fn check_unlocated(&self, instruction: &Instruction<'_>, call: &Call<'_>) -> Checked {
        let Some(callee) = call.direct_callee().and_then(|name| self.cx.find(name)) else {
            return Ok(());
        };
        let symbol = callee.symbol;
        let is_bound = symbol.dso_local || symbol.is_local() || symbol.visibility.is_some();
        let is_inlinable = callee.function().is_some_and(|head| head.body.is_some())
            && callee.signature == Some(self.cx.types.call_signature(call)?)
            && !callee.is_interposable()
            && (is_bound || !self.cx.facts.semantic_interposition);
        match symbol.attachments.iter().find(|one| one.name == b"dbg").filter(|_| is_inlinable) {
            None => Ok(()),
            Some(attachment) => {
                let message = format!(
                    "this call needs `!dbg`, since `@{}` can be inlined and has debug info",
                    symbol.name.name
                );
                let finding = Rule::DebugCallLocation.at(instruction.span, message);
                Err(finding.note(attachment.span, "the callee's debug info").help(REPAIR).into())
            }
        }
    }
}
