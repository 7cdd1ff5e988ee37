//! The function whose debug info is being checked.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{Function, NodeKind};

use crate::ir::fault::{Checked, fail};
use crate::ir::metadata::{Item, Node};
use crate::ir::rule::Rule;
use crate::verify::context::{Assignment, Context};

pub(super) struct Frame<'b, 'm> {
    pub(super) cx: &'b Context<'m>,
    pub(super) head: &'b Function<'b>,
    pub(super) subprogram: Option<Node<'m>>,
    /// The variable of each argument that a record has described, and that record.
    pub(super) arguments: HashMap<u64, (Node<'m>, Span)>,
}

impl<'m> Frame<'_, 'm> {
    pub(super) fn note_assignment(&self, id: Node<'_>, span: Span, is_attachment: bool) {
        let assignment =
            Assignment { node: id.span(), span, function: self.head.head.start(), is_attachment };
        self.cx.seen.borrow_mut().assignments.push(assignment);
    }

    /// A location, or the outermost place that it is inlined at, must lie in this function.
    pub(super) fn check_scope(&self, location: Node<'m>, span: Span) -> Checked {
        let Some(own) = self.subprogram else { return Ok(()) };
        let found = location.outermost().and_then(Node::subprogram);
        let Some(other) = found.filter(|&found| found != own) else { return Ok(()) };
        self.cx.report.once(Rule::DebugScope, self.head.head.start(), other.span().start())?;
        let finding =
            Rule::DebugScope.at(span, "this location is in the scope of another function");
        Err(finding.note(other.span(), "its scope lies in this subprogram").into())
    }
}

/// The node that `item`, which is `what` and stands at `span`, must be.
pub(super) fn check_kind<'g>(
    span: Span,
    what: &str,
    item: Item<'g>,
    kind: NodeKind,
) -> Checked<Node<'g>> {
    match item.known()?.of_kind(kind) {
        Some(node) => Ok(node),
        None => fail!(DebugAttachment, span, "{what} must be a `!{}`", kind.word()),
    }
}
