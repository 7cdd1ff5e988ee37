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
    let mut latest = Latest::default();
    for instruction in body.instructions() {
        frame.check_records(instruction);
        for attachment in instruction.attachments {
            frame.check_attachment(attachment, &mut latest);
        }
        if let Op::Call(call) = instruction.operation.op
            && subprogram.is_some()
            && instruction.attachment("dbg").is_none()
        {
            cx.report.take(frame.check_unlocated(instruction, call));
        }
    }
    body.skipped.iter().for_each(|attachment| frame.check_attachment(attachment, &mut latest));
}

/// The location that was checked last. The next is mostly the same, or has the same scope.
#[derive(Default)]
struct Latest {
    id: Option<u32>,
    links: Option<(u32, Option<u32>)>,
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
    #[inline]
    fn check_attachment(&self, attachment: &Attachment<'_>, latest: &mut Latest) {
        let cx = self.cx;
        match attachment.name {
            b"dbg" => _ = cx.report.take(self.check_location(attachment, latest)),
            b"DIAssignID" => _ = cx.report.take(self.check_assignment(attachment)),
            b"llvm.loop" => {
                let operands =
                    cx.used(&attachment.node).node().into_iter().flat_map(Node::operands);
                for location in operands.filter_map(|item| item.of_kind(NodeKind::Location)) {
                    cx.report.take(self.check_scope(location, attachment.span));
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn check_location(&self, attachment: &Attachment<'_>, latest: &mut Latest) -> Checked {
        let (span, id) = (attachment.span, attachment.node.id());
        if id.is_some() && std::mem::replace(&mut latest.id, id) == id {
            return Ok(());
        }
        self.cx.seen.borrow_mut().first_debug_attachment.offer(span);
        let item = self.cx.used(&attachment.node);
        let location = check_kind(span, "the `!dbg` of an instruction", item, NodeKind::Location)?;
        let links = location.location_links();
        if links.is_some() && std::mem::replace(&mut latest.links, links) == links {
            return Ok(());
        }
        self.check_scope(location, span)?;
        check_atom(location, span)
    }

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
