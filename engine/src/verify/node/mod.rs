//! Rules on metadata nodes by themselves, wherever they are used.
//!
//! LLVM's parser checks the text of every node, but its verifier sees only those that the module
//! uses. Finding those takes a walk of the whole graph. So all nodes are first checked as if they
//! were used, and the walk is made only if one fails.

pub(super) mod expression;
mod fields;
mod link;

use foldhash::HashSet;
use irstream_grammar::full::{Metadata, MetadataKind, NodeKind};

use self::link::Links;
use super::context::Context;
use crate::ir::fault::{Checked, Fault};
use crate::ir::metadata::{Item, Lowering, Node};
use crate::ir::rule::{REPAIR, Rule};

/// Whether the module is known to use a node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Certain,
    Possible,
    Never,
}

/// Checks numbered `nodes`, without knowing which of them the module uses.
pub(super) fn check_definitions<'m>(cx: &Context<'m>, nodes: impl Iterator<Item = Node<'m>>) {
    let mut links = Links::default();
    let mut previous = None;
    for node in nodes {
        let location = node.location_links();
        if location.is_none() || location != previous {
            check_node(cx, node, Use::Possible, &mut links);
        }
        previous = location;
    }
}

/// Reports the faults of the numbered nodes that the module turned out to use.
pub(super) fn check_used(cx: &Context<'_>) {
    let seen = cx.seen.borrow();
    if !seen.has_suspect_node {
        return;
    }
    let (mut reached, mut links) = (HashSet::default(), Links::default());
    let mut stack: Vec<_> =
        seen.roots.iter().filter_map(|&id| cx.module.metadata.get(id)).collect();
    while let Some(node) = stack.pop() {
        if reached.insert(node) {
            cx.report.take(check_meaning(cx, node, &mut links));
            stack.extend(node.children());
        }
    }
}

impl<'m> Context<'m> {
    /// What `metadata`, which an entity or an instruction uses, stands for.
    #[inline]
    pub(super) fn used(&self, metadata: &Metadata<'_>) -> Item<'m> {
        self.keep(self.lower(metadata))
    }

    /// Marks `item` as used by the module.
    #[inline]
    pub(super) fn keep(&self, item: Item<'m>) -> Item<'m> {
        match item.any_node().and_then(Node::id) {
            Some(id) => self.seen.borrow_mut().roots.push(id),
            None => check_item(self, item, Use::Certain, &mut Links::default()),
        }
        item
    }

    /// Checks metadata that is written, but that LLVM drops as it reads it.
    pub(super) fn dropped(&self, metadata: &Metadata<'_>) {
        check_item(self, self.lower(metadata), Use::Never, &mut Links::default());
    }

    /// What `metadata` stands for. Its faults are reported by the rule that uses or drops it.
    pub(super) fn peek(&self, metadata: &Metadata<'_>) -> Item<'m> {
        self.module.metadata.item(Lowering::new(self.module.text, self.arena).reference(metadata))
    }

    #[inline]
    fn lower(&self, metadata: &Metadata<'_>) -> Item<'m> {
        let mut lowering = Lowering::new(self.module.text, self.arena);
        let item = self.module.metadata.item(lowering.reference(metadata));
        if !matches!(metadata.kind, MetadataKind::Id(_)) {
            lowering.faults.iter().for_each(|fault| self.report.record(fault.clone()));
        }
        item
    }
}

fn check_node<'m>(cx: &Context<'m>, node: Node<'m>, usage: Use, links: &mut Links) {
    if node.is_sound() {
        cx.report.take(fields::check_written(node));
    }
    match usage {
        Use::Certain => _ = cx.report.take(check_meaning(cx, node, links)),
        Use::Possible if check_meaning(cx, node, links).is_err() => {
            cx.seen.borrow_mut().has_suspect_node = true;
        }
        _ => {}
    }
    node.operands().for_each(|item| check_item(cx, item, usage, links));
}

/// Checks what is written in place at `item`. A numbered node is checked at its definition.
#[inline]
fn check_item<'m>(cx: &Context<'m>, item: Item<'m>, usage: Use, links: &mut Links) {
    match item {
        Item::Node(node) | Item::Faulty(node) => match node.id() {
            None => check_node(cx, node, usage, links),
            Some(id) if usage == Use::Certain => cx.seen.borrow_mut().roots.push(id),
            Some(_) => {}
        },
        Item::Undefined(span) => {
            let name = String::from_utf8_lossy(&cx.text[span]);
            cx.report.record(Fault::undefined(Rule::UndefinedMetadata, span, name));
        }
        Item::Constant(operand) => {
            let ty = cx.types.resolve(&operand.ty);
            cx.report.take(ty.and_then(|ty| cx.check_mention(&operand.value, ty)));
        }
        _ => {}
    }
}

/// What LLVM's verifier asks of a node that the module uses.
fn check_meaning<'m>(cx: &Context<'m>, node: Node<'m>, links: &mut Links) -> Checked {
    if !node.is_sound() {
        return Ok(());
    }
    let Some(kind) = node.kind() else { return fields::check_tuple(node) };
    links.check(node)?;
    fields::check(kind, node)?;
    if kind == NodeKind::CompileUnit && !cx.facts.units.contains(&node) && !cx.report.is_truncated()
    {
        let message = "this compile unit is not listed in `!llvm.dbg.cu`";
        return Err(Rule::DebugUnit.at(node.span(), message).help(REPAIR).into());
    }
    Ok(())
}
