//! The locations in a function.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{Attachment, Body, Call, Function, Instruction, NodeKind, Op};

use super::frame::{Frame, check_kind};
use crate::ir::fault::{Checked, Fault, require};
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
                    cx.report.take(location.and_then(|location| {
                        frame.check_scope(location, span).and_then(|()| check_atom(location, span))
                    }));
                }
            } else if attachment.name == b"DIAssignID" {
                cx.report.take(frame.check_assignment(attachment));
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

fn check_atom(location: Node<'_>, span: Span) -> Checked {
    let is_allowed = location.number("atomGroup") == 0
        || location.subprogram().is_none_or(|own| own.number("keyInstructions") != 0);
    require!(
        is_allowed,
        DebugScope,
        span,
        "a location with `atomGroup` needs a subprogram with `keyInstructions`"
    );
    Ok(())
}

impl Frame<'_, '_> {
    /// LLVM's parser makes this attachment only when it comes to the definition of the node.
    fn check_assignment(&self, attachment: &Attachment<'_>) -> Checked {
        let Some(id) = self.cx.peek(&attachment.node).of_kind(NodeKind::AssignID) else {
            return Ok(());
        };
        if id.span().start() > attachment.span.end() {
            self.note_assignment(id, attachment.span, true);
            return Ok(());
        }
        let message =
            "LLVM drops each `!DIAssignID` attachment whose node is not defined later in the text";
        let finding =
            Rule::DebugAssignOrder.at(attachment.span, message).note(id.span(), "defined here");
        Err(Fault::Once(finding.help("move these nodes after the last function").into()))
    }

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
