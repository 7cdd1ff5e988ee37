//! The metadata on instructions and globals, apart from `!dbg`.

use foldhash::HashSet;
use irstream_grammar::Span;
use irstream_grammar::full::{
    Attachment, Body, Entity, EntityKind, Instruction, NodeKind, Op, Opcode, TypeKind, ValueKind,
};

use super::{range, tbaa};
use crate::ir::fault::{Checked, fail, require};
use crate::ir::metadata::{Item, Node};
use crate::ir::symbol::{is_declaration, is_reserved};
use crate::ir::types::Ty;
use crate::verify::context::Context;

pub(in crate::verify) struct Attachments<'a, 'm> {
    cx: &'a Context<'m>,
    /// The nodes whose shape has been checked, each with the name that it is attached under.
    checked: HashSet<(Node<'m>, &'m [u8])>,
}

impl<'a, 'm> Attachments<'a, 'm> {
    pub(in crate::verify) fn new(cx: &'a Context<'m>) -> Self {
        Self { cx, checked: HashSet::default() }
    }

    pub(in crate::verify) fn check_global(&mut self, entity: &Entity<'m>) {
        let Some(symbol) = entity.symbol() else { return };
        for attachment in symbol.attachments.iter().filter(|one| one.name != b"dbg") {
            if let Some(node) = self.cx.used(&attachment.node).node() {
                self.cx.report.take(self.check_on_global(entity, attachment, node));
            }
        }
    }

    /// `types` has the type of each instruction that has no fault.
    pub(in crate::verify) fn check_body(&mut self, body: Body<'_>, types: &[Option<Ty<'m>>]) {
        for (instruction, &ty) in body.instructions().zip(types) {
            for attachment in instruction.attachments.iter().filter(|one| one.name != b"dbg") {
                let (Some(node), Some(ty)) = (self.cx.used(&attachment.node).node(), ty) else {
                    continue;
                };
                let name = &self.cx.module.text[Span::of(self.cx.text, attachment.name)];
                let placed = check_place(instruction, ty, attachment, node);
                if self.cx.report.take(placed).is_some() && self.checked.insert((node, name)) {
                    self.cx.report.take(check_shape(name, node));
                }
            }
        }
    }

    fn check_on_global(
        &self,
        entity: &Entity<'m>,
        attachment: &Attachment<'_>,
        node: Node<'_>,
    ) -> Checked {
        let (span, is_function) = (attachment.span, matches!(entity.kind, EntityKind::Function(_)));
        let (fits, what) = match (attachment.name, &node.known_operands()?[..]) {
            (b"prof", _) if is_function && is_declaration(entity.kind) => {
                fail!(Metadata, span, "a declaration cannot have `!prof`")
            }
            (b"prof", operands) if is_function => {
                (matches!(operands, [Item::Text(_), _, ..]), "a string and an entry count")
            }
            (b"kcfi_type", operands) if is_function => {
                (matches!(operands, [hash] if hash.integer().is_some()), "one number")
            }
            (b"associated", [Item::Constant(other)]) => {
                let is_own = |name| entity.symbol().is_some_and(|own| own.name.name == name);
                let is_other = !matches!(other.value.kind, ValueKind::Global(name) if is_own(name));
                (
                    is_other && self.cx.types.resolve(&other.ty)?.is_pointer(),
                    "a pointer to another global",
                )
            }
            (b"associated", _) => (false, "a pointer to another global"),
            (b"absolute_symbol", _) => {
                let global = entity.symbol().and_then(|own| self.cx.find(own.name.name));
                let Some(Ty::Ptr(space)) = global.and_then(|global| global.pointer) else {
                    return Ok(());
                };
                return range::check(
                    node,
                    Ty::Int(self.cx.types.layout().pointer(space).bits),
                    span,
                    true,
                );
            }
            _ => return Ok(()),
        };
        require!(fits, Metadata, span, "`!{}` holds {what}", attachment.name.escape_ascii());
        Ok(())
    }
}

/// Whether the attachment suits `instruction`, whose result has type `ty`.
fn check_place(
    instruction: &Instruction<'_>,
    ty: Ty<'_>,
    attachment: &Attachment<'_>,
    node: Node<'_>,
) -> Checked {
    use Opcode::*;
    let (opcode, span, name) = (instruction.operation.opcode, attachment.span, attachment.name);
    let is_call = matches!(opcode, Call | Invoke | CallBr);
    let is_access = matches!(opcode, Load | Store | CmpXchg | AtomicRmw);
    let fits = match name {
        b"tbaa" => is_access || matches!(opcode, Call | VaArg),
        b"range" => matches!(opcode, Load | Call | Invoke),
        b"nonnull" | b"align" => opcode == Load && ty.is_pointer(),
        b"dereferenceable" | b"dereferenceable_or_null" => {
            matches!(opcode, Load | IntToPtr) && ty.is_pointer()
        }
        b"invariant.group" => matches!(opcode, Load | Store),
        b"noalias.addrspace" => is_access || opcode == Call,
        b"mmra" => is_access || is_call || opcode == Fence,
        b"fpmath" => ty.holds_floats(),
        b"memprof" | b"callsite" | b"callee_type" => is_call,
        _ => true,
    };
    let gives = || if ty == Ty::Void { String::new() } else { format!(" of {ty}") };
    require!(
        fits,
        Metadata,
        span,
        "`!{}` does not apply to `{}`{}",
        name.escape_ascii(),
        opcode.word(),
        gives()
    );
    match name {
        b"range" => range::check(node, ty.scalar(), span, false),
        b"noalias.addrspace" => range::check(node, Ty::Int(32), span, false),
        b"prof" => check_weights(instruction, node, span),
        b"DIAssignID" => check_assignment(instruction, node, span),
        _ => Ok(()),
    }
}

fn check_assignment(instruction: &Instruction<'_>, node: Node<'_>, span: Span) -> Checked {
    let may_assign = match instruction.operation.op {
        Op::Call(call) => call.direct_callee().is_some_and(is_reserved),
        op => matches!(op, Op::Alloca(_) | Op::Store { .. }),
    };
    require!(
        may_assign,
        DebugAttachment,
        span,
        "`!DIAssignID` is only for `alloca`, `store` and memory intrinsics"
    );
    require!(
        node.kind() == Some(NodeKind::AssignID),
        DebugAttachment,
        span,
        "this must be a `!DIAssignID()`"
    );
    Ok(())
}

fn check_weights(instruction: &Instruction<'_>, node: Node<'_>, span: Span) -> Checked {
    let operands = node.known_operands()?;
    let [Item::Text(kind), ref rest @ ..] = operands[..] else {
        fail!(Metadata, node.span(), "`!prof` starts with a string")
    };
    let ([Item::Text(b"expected"), weights @ ..] | weights) = rest;
    if kind != b"branch_weights" {
        return Ok(());
    }
    let (operation, mut edges) = (&instruction.operation, 0);
    operation.for_each_successor(|_| edges += 1);
    let needed = match (operation.opcode, operation.op) {
        (Opcode::Call, _) => 1,
        (Opcode::Invoke, _) => weights.len().clamp(1, 2),
        (_, Op::Select(_)) => 2,
        (_, Op::Br { .. } | Op::Switch { .. } | Op::IndirectBr { .. } | Op::Call(_)) => edges,
        (opcode, _) => fail!(Metadata, span, "`{}` cannot have branch weights", opcode.word()),
    };
    require!(
        weights.len() == needed,
        Metadata,
        span,
        "the number of branch weights must be {needed}, not {}",
        weights.len()
    );
    require!(
        weights.iter().all(|weight| weight.integer().is_some()),
        Metadata,
        node.span(),
        "a branch weight must be a number"
    );
    Ok(())
}

/// What `node` must look like wherever it is attached as `name`.
fn check_shape(name: &[u8], node: Node<'_>) -> Checked {
    let operands = node.known_operands()?;
    let number = match operands[..] {
        [only @ Item::Constant(operand)] if matches!(operand.ty.kind, TypeKind::Integer(64)) => {
            only.integer()
        }
        _ => None,
    };
    let all_nodes =
        |fits: fn(Node<'_>) -> bool| operands.iter().all(|one| one.node().is_some_and(fits));
    let (fits, what) = match name {
        b"tbaa" => return tbaa::check_tag(node),
        b"nonnull" => (operands.is_empty(), "nothing"),
        b"align" => (
            number.is_some_and(|bytes| bytes.count_ones() == 1 && bytes <= 1 << 32),
            "one `i64` that is a power of two",
        ),
        b"dereferenceable" | b"dereferenceable_or_null" => (number.is_some(), "one `i64`"),
        b"fpmath" => (matches!(operands[..], [only] if is_float(only)), "one `float`"),
        b"alias.scope" | b"noalias" => {
            (all_nodes(is_alias_scope), "scopes, each with a name or itself, and a domain")
        }
        b"llvm.access.group" => (
            is_access_group(node) || all_nodes(is_access_group),
            "access groups, which are `distinct !{}`",
        ),
        b"annotation" => (
            !operands.is_empty()
                && operands.iter().all(|one| matches!(one, Item::Text(_) | Item::Node(_))),
            "strings, or tuples of them",
        ),
        b"memprof" => (
            !operands.is_empty() && all_nodes(|block| block.operands().len() > 1),
            "a call stack and a kind for each context",
        ),
        b"callsite" => {
            (!operands.is_empty() && operands.iter().all(|one| one.integer().is_some()), "numbers")
        }
        b"llvm.loop" => return Ok(()),
        _ => {
            let is_free = operands.iter().all(|one| one.of_kind(NodeKind::Location).is_none());
            require!(
                is_free,
                DebugAttachment,
                node.span(),
                "`!{}` cannot hold a location",
                name.escape_ascii()
            );
            return Ok(());
        }
    };
    require!(fits, Metadata, node.span(), "`!{}` holds {what}", name.escape_ascii());
    Ok(())
}

fn is_float(item: Item<'_>) -> bool {
    matches!(item, Item::Constant(operand) if matches!(operand.value.kind, ValueKind::Float(_)))
}

fn is_access_group(node: Node<'_>) -> bool {
    node.is_distinct() && node.operands().len() == 0
}

fn is_alias_scope(scope: Node<'_>) -> bool {
    let is_named = |node: Node<'_>| match node.operands().next() {
        Some(Item::Node(first)) => first == node,
        first => first.is_some_and(|name| name.text().is_some() || name.is_unknown()),
    };
    let has_domain = match scope.operands().nth(1) {
        Some(Item::Node(domain)) => domain.operands().len() < 3 && is_named(domain),
        other => other.is_some_and(Item::is_unknown),
    };
    scope.operands().len() < 4 && is_named(scope) && has_domain
}
