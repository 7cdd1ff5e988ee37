//! The locations in a function.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{Body, Call, Function, Instruction, NodeKind, Op};

use super::{DebugInfo, REPAIR, check_kind, subprogram_of};
use crate::verify::metadata::{Datum, Graph, Item, Node};
use crate::verify::report::Checked;
use crate::verify::rule::Rule;

/// The function in hand.
pub(super) struct Frame<'b> {
    pub(super) head: &'b Function<'b>,
    /// The index of its subprogram.
    pub(super) subprogram: Option<u32>,
    /// The variable of each argument that a record has described, and that record.
    pub(super) arguments: HashMap<u64, (Datum, Span)>,
}

fn subprogram(graph: &mut Graph<'_>, head: &Function<'_>) -> Option<u32> {
    let attachment = head.symbol.attachments.iter().find(|one| one.name == b"dbg")?;
    let datum = graph.root(&attachment.node);
    Some(graph.item(datum).of_kind(NodeKind::Subprogram)?.index)
}

impl<'m> DebugInfo<'_, 'm> {
    pub(in crate::verify) fn check_body<'b>(
        &mut self,
        graph: &mut Graph<'m>,
        head: &'b Function<'b>,
        body: Body<'b>,
    ) {
        let report = self.module.report;
        let mut frame =
            Frame { head, subprogram: subprogram(graph, head), arguments: HashMap::default() };
        let mut previous = Datum::Null;
        for instruction in body.instructions() {
            self.check_records(graph, &mut frame, instruction);
            let mut is_located = false;
            for attachment in instruction.attachments {
                let span = attachment.span;
                if attachment.name == b"dbg" {
                    is_located = true;
                    self.first_use.get_or_insert(span);
                    let datum = graph.root(&attachment.node);
                    if std::mem::replace(&mut previous, datum) != datum {
                        let location = check_kind(
                            span,
                            "the `!dbg` of an instruction",
                            graph.item(datum),
                            NodeKind::Location,
                        );
                        report.take(
                            location.and_then(|location| self.check_scope(&frame, location, span)),
                        );
                    }
                } else if attachment.name == b"llvm.loop" {
                    let datum = graph.root(&attachment.node);
                    let operands = graph.item(datum).node().into_iter().flat_map(Node::operands);
                    for location in operands.filter_map(|item| item.of_kind(NodeKind::Location)) {
                        report.take(self.check_scope(&frame, location, span));
                    }
                }
            }
            if let Op::Call(call) = instruction.operation.op
                && !is_located
                && frame.subprogram.is_some()
            {
                report.take(self.check_unlocated(instruction, call));
            }
        }
    }

    /// A location, or the outermost place that it is inlined at, must lie in this function.
    pub(super) fn check_scope<'g>(
        &self,
        frame: &Frame<'_>,
        location: Node<'g>,
        span: Span,
    ) -> Checked {
        let Some(own) = frame.subprogram else { return Ok(()) };
        let caller = |inner: Node<'g>| inner.get("inlinedAt").of_kind(NodeKind::Location);
        let outermost = match location.get("inlinedAt") {
            Item::Null => Some(location),
            _ => location.climb(caller).filter(|outermost| outermost.get("inlinedAt").is_null()),
        };
        let Some(other) = outermost.and_then(subprogram_of).filter(|found| found.index != own)
        else {
            return Ok(());
        };
        self.module.report.once(Rule::DebugScope, frame.head.head.start(), other.index)?;
        let finding =
            Rule::DebugScope.at(span, "this location is in the scope of another function");
        Err(finding.note(other.span(), "its scope lies in this subprogram").into())
    }

    /// Inlining a callee with debug info needs the location of the call.
    fn check_unlocated(&self, instruction: &Instruction<'_>, call: &Call<'_>) -> Checked {
        let Some(callee) = call.direct_callee().and_then(|name| self.module.find(name)) else {
            return Ok(());
        };
        let symbol = callee.symbol;
        let is_bound = symbol.dso_local || symbol.is_local() || symbol.visibility.is_some();
        let is_inlinable = callee.function().is_some_and(|head| head.body.is_some())
            && callee.signature == Some(self.module.types.call_signature(call)?)
            && !callee.is_interposable()
            && (is_bound || !self.named.semantic_interposition);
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
