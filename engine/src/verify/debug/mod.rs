//! How functions and globals use debug info. LLVM answers most of these faults by throwing all of
//! it away, with a warning.

mod body;
mod frame;
mod record;

pub(super) use body::check_body;
use foldhash::HashMap;
use irstream_grammar::full::{Attachment, Entity, EntityKind, Function, MetadataKind, NodeKind};

use self::frame::check_kind;
use super::context::Context;
use crate::ir::fault::{Checked, require};
use crate::ir::flags::FLAGS;
use crate::ir::metadata::{Item, Node};
use crate::ir::rule::{REPAIR, Rule};

/// Checks the `!dbg` of `entity`, and gives its subprogram if it has one.
pub(super) fn check_global<'m>(cx: &Context<'m>, entity: &Entity<'_>) -> Option<Node<'m>> {
    let attachments = entity.symbol()?.attachments.iter().filter(|one| one.name == b"dbg");
    let mut subprogram = None;
    for (index, attachment) in attachments.enumerate() {
        cx.seen.borrow_mut().first_debug_attachment.offer(attachment.span);
        let item = cx.used(&attachment.node);
        let Some(node) = item.node() else { continue };
        subprogram = subprogram.or(item.of_kind(NodeKind::Subprogram));
        cx.report.take(match entity.kind {
            EntityKind::Function(head) => check_function(head, attachment, node, index),
            _ => {
                let kind = NodeKind::GlobalVariableExpression;
                check_kind(attachment.span, "the `!dbg` of a variable", item, kind).map(drop)
            }
        });
    }
    subprogram
}

fn check_function(
    head: &Function<'_>,
    attachment: &Attachment<'_>,
    node: Node<'_>,
    index: usize,
) -> Checked {
    let span = attachment.span;
    if head.body.is_none() {
        require!(
            !node.is_distinct(),
            DebugAttachment,
            span,
            "the `!dbg` of a declaration cannot be `distinct`"
        );
        return Ok(());
    }
    require!(index == 0, DebugAttachment, span, "a function can have only one `!dbg`");
    check_kind(span, "the `!dbg` of a function", Item::Node(node), NodeKind::Subprogram)?;
    // A definition that is not distinct is reported at its node, as is a declaration with a unit.
    if node.is_definition() || node.is_distinct() && !node.get("unit").is_null() {
        return Ok(());
    }
    let message = "this function is a definition, but its subprogram is a declaration";
    Err(if node.is_distinct() {
        // LLVM minds only once a location lies in it, and a link gives one to each call.
        Rule::DebugDeclaration.at(span, message).help(REPAIR).into()
    } else {
        Rule::DebugAttachment.at(span, message).into()
    })
}

/// What must hold for the debug info of the whole module.
pub(super) fn check_module(cx: &Context<'_>) {
    check_sharing(cx);
    check_assignments(cx);
    let seen = cx.seen.borrow();
    if let Some((record, call)) = seen.first_debug_record.0.zip(seen.first_debug_call.0) {
        let message = "a module cannot mix debug records and calls of debug intrinsics";
        let finding = Rule::DebugRecord.at(record.max(call), message);
        cx.report.add(finding.note(record.min(call), "the other form is used here"));
    }
    let Some(used) = cx.facts.unit_list.or(seen.first_debug_attachment.0) else { return };
    let has_unknown_flag = || cx.metadata.listed(FLAGS).count() > cx.flags().count();
    let (span, message) = match cx.facts.version {
        Some((_, Some(3))) => return,
        Some((span, _)) => (span, "\"Debug Info Version\" must be 3"),
        None if has_unknown_flag() || cx.report.is_truncated() => return,
        None => (used, "debug info needs the module flag \"Debug Info Version\""),
    };
    cx.report.add(Rule::DebugVersion.at(span, message).help(REPAIR));
}

/// The instructions and the records that one `!DIAssignID` links are in one function.
fn check_assignments(cx: &Context<'_>) {
    let mut all = std::mem::take(&mut cx.seen.borrow_mut().assignments);
    all.sort_unstable();
    for uses in all.chunk_by(|one, other| one.node == other.node) {
        let is_linked = uses.iter().any(|one| one.is_attachment != uses[0].is_attachment);
        if let Some(other) = uses.iter().find(|one| is_linked && one.function != uses[0].function) {
            let finding =
                Rule::DebugRecord.at(other.span, "a `!DIAssignID` cannot link two functions");
            cx.report.add(finding.note(uses[0].span, "it is also used here"));
        }
    }
}

fn check_sharing(cx: &Context<'_>) {
    let mut attached = HashMap::default();
    for head in cx.functions().filter(|head| head.body.is_some()) {
        if let Some(attachment) = head.symbol.attachments.iter().find(|one| one.name == b"dbg")
            && let MetadataKind::Id(id) = attachment.node.kind
            && cx.metadata.get(id).is_some_and(|node| node.kind() == Some(NodeKind::Subprogram))
            && let Some(first) = attached.insert(id, attachment.span)
        {
            let message = "two functions cannot share a subprogram";
            let finding = Rule::DebugAttachment.at(attachment.span, message);
            cx.report.add(finding.note(first, "it is also attached here"));
        }
    }
}
