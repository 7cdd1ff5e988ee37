//! Debug info. LLVM answers most of these faults by throwing all of it away, with a warning.

mod body;
mod expression;
mod link;
mod node;
mod record;

use foldhash::{HashMap, HashSet};
use irstream_grammar::Span;
use irstream_grammar::full::{Attachment, Entity, EntityKind, Function, NodeKind};
pub(super) use node::check_written;
pub(super) use record::is_debug_call;

use self::link::Links;
use super::metadata::{Datum, Graph, Item, Named, Node};
use super::module::Module;
use super::report::{Checked, fail, require};
use super::rule::Rule;

pub(super) const REPAIR: &str = "`--repair-debug` mends this";

pub(super) struct DebugInfo<'a, 'm> {
    module: &'a Module<'m>,
    named: &'a Named,
    /// The first attachment.
    first_use: Option<Span>,
    /// The first debug record, and the first call of a debug intrinsic.
    first_of_form: [Option<Span>; 2],
    /// Where each subprogram is attached to a definition.
    attached: HashMap<u32, Span>,
}

impl<'a, 'm> DebugInfo<'a, 'm> {
    pub(super) fn new(module: &'a Module<'m>, named: &'a Named) -> Self {
        Self {
            module,
            named,
            first_use: None,
            first_of_form: [None; 2],
            attached: HashMap::default(),
        }
    }

    pub(super) fn check_global(&mut self, graph: &mut Graph<'m>, entity: &Entity<'m>) {
        let attachments = entity.symbol().map_or(&[][..], |symbol| symbol.attachments);
        for (attachment, index) in attachments.iter().filter(|one| one.name == b"dbg").zip(0..) {
            self.first_use.get_or_insert(attachment.span);
            let datum = graph.root(&attachment.node);
            let Some(node) = graph.item(datum).node() else { continue };
            self.module.report.take(match entity.kind {
                EntityKind::Function(head) => self.check_function(head, attachment, node, index),
                _ => check_kind(
                    attachment.span,
                    "the `!dbg` of a variable",
                    Item::Node(node),
                    NodeKind::GlobalVariableExpression,
                )
                .map(drop),
            });
        }
    }

    fn check_function(
        &mut self,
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
        if let Some(first) = self.attached.insert(node.index, span) {
            let finding = Rule::DebugAttachment.at(span, "two functions cannot share a subprogram");
            return Err(finding.note(first, "it is also attached here").into());
        }
        // A definition that is not distinct is reported at its node.
        require!(
            node.is_distinct() || node::is_definition(node),
            DebugAttachment,
            span,
            "this function is a definition, but its subprogram is a declaration"
        );
        Ok(())
    }

    /// Checks the nodes that the module turned out to use, and what holds for the whole module.
    pub(super) fn finish(self, graph: &Graph<'m>) {
        let report = self.module.report;
        let units: HashSet<_> = (self.named.units.iter())
            .filter_map(|&unit| if let Datum::Node(index) = unit { Some(index) } else { None })
            .collect();
        let mut links = Links::default();
        for node in graph.reachable() {
            let Some(kind) = node.kind() else { continue };
            report.take(links.check(node).and_then(|()| node::check(kind, node)));
            if kind == NodeKind::CompileUnit
                && !units.contains(&node.index)
                && !report.is_truncated()
            {
                let message = "this compile unit is not listed in `!llvm.dbg.cu`";
                report.add(Rule::DebugUnit.at(node.span(), message).help(REPAIR));
            }
        }
        if let [Some(record), Some(call)] = self.first_of_form {
            let message = "a module cannot mix debug records and calls of debug intrinsics";
            let finding = Rule::DebugRecord.at(record.max(call), message);
            report.add(finding.note(record.min(call), "the other form is used here"));
        }
        report.take(self.check_version());
    }

    fn check_version(&self) -> Checked {
        let Some(used) = self.named.unit_list.or(self.first_use) else { return Ok(()) };
        let (span, message) = match self.named.version {
            Some((_, Some(3))) => return Ok(()),
            Some((span, _)) => (span, "\"Debug Info Version\" must be 3"),
            None if self.named.has_unknown_flag || self.module.report.is_truncated() => {
                return Ok(());
            }
            None => (used, "debug info needs the module flag \"Debug Info Version\""),
        };
        Err(Rule::DebugVersion.at(span, message).help(REPAIR).into())
    }
}

/// The node that `item`, which is `what` and stands at `span`, must be.
fn check_kind<'g>(span: Span, what: &str, item: Item<'g>, kind: NodeKind) -> Checked<Node<'g>> {
    match item.known()?.of_kind(kind) {
        Some(node) => Ok(node),
        None => fail!(DebugAttachment, span, "{what} must be a `!{}`", kind.word()),
    }
}

/// The subprogram that the `scope` of `node` lies in.
fn subprogram_of(node: Node<'_>) -> Option<Node<'_>> {
    let is_block = |scope: Node<'_>| {
        matches!(scope.kind(), Some(NodeKind::LexicalBlock | NodeKind::LexicalBlockFile))
    };
    let is_local =
        |scope: &Node<'_>| is_block(*scope) || scope.kind() == Some(NodeKind::Subprogram);
    let top =
        node.get("scope").node().filter(is_local)?.climb(|scope| {
            is_block(scope).then(|| scope.get("scope").node().filter(is_local))?
        })?;
    (!is_block(top)).then_some(top)
}
