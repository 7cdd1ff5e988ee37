//! The metadata on instructions, apart from `!dbg`.

use foldhash::HashSet;
use irstream_grammar::Span;
use irstream_grammar::full::{Attachment, Body, Call, Instruction, NodeKind, Op, Opcode, TypeKind};

use super::tbaa::Tbaa;
use super::{profile, range, shape};
use crate::ir::fault::{Checked, require};
use crate::ir::metadata::Node;
use crate::ir::symbol::is_reserved;
use crate::ir::types::Ty;
use crate::verify::attribute::memory_of;
use crate::verify::context::Context;

pub(in crate::verify) struct Attachments<'a, 'm> {
    cx: &'a Context<'m>,
    /// The nodes whose shape has been checked, each with the name that it is attached under.
    checked: HashSet<(Node<'m>, &'m [u8])>,
    tbaa: Tbaa<'m>,
}

impl<'a, 'm> Attachments<'a, 'm> {
    pub(in crate::verify) fn new(cx: &'a Context<'m>) -> Self {
        Self { cx, checked: HashSet::default(), tbaa: Tbaa::default() }
    }

    /// `types` has the type of each instruction that has no fault. With no types, only the rules
    /// that need none are checked. All that concern debug info are among them.
    pub(in crate::verify) fn check_body(
        &mut self,
        body: Body<'_>,
        types: Option<&[Option<Ty<'m>>]>,
    ) {
        let cx = self.cx;
        let attached = |attachment: &Attachment<'_>| match attachment.name {
            b"dbg" => None,
            _ => cx.used(&attachment.node).node(),
        };
        for (index, instruction) in body.instructions().enumerate() {
            for attachment in instruction.attachments {
                let Some(node) = attached(attachment) else { continue };
                let placed = match types.map(|types| types[index]) {
                    Some(Some(ty)) => check_place(cx, instruction, ty, attachment, node),
                    Some(None) => continue,
                    None if attachment.name == b"DIAssignID" => {
                        check_assignment(instruction, node, attachment.span)
                    }
                    None => Ok(()),
                };
                if cx.report.take(placed).is_some() {
                    self.check_shape(attachment, node);
                }
            }
        }
        for attachment in body.skipped {
            if let Some(node) = attached(attachment) {
                self.check_shape(attachment, node);
            }
        }
    }

    fn check_shape(&mut self, attachment: &Attachment<'_>, node: Node<'m>) {
        let name = &self.cx.module.text[Span::of(self.cx.text, attachment.name)];
        if self.checked.insert((node, name)) {
            self.cx.report.take(match name {
                b"tbaa" => self.tbaa.check_attached(node),
                _ => shape::check(name, node),
            });
        }
    }
}

fn reaches_memory(cx: &Context<'_>, call: &Call<'_>) -> bool {
    let callee = call.direct_callee().and_then(|name| cx.find(name)?.function());
    [call.attributes, callee.map_or(&[], |head| head.attributes)].iter().all(|attributes| {
        let memory = memory_of(cx, attributes);
        memory.reaches_arguments || memory.reaches_beyond_arguments || !call.bundles.is_empty()
    })
}

/// Whether the attachment suits `instruction`, whose result has type `ty`.
fn check_place(
    cx: &Context<'_>,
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
        b"mmra" => match instruction.operation.op {
            Op::Call(call) => reaches_memory(cx, call),
            _ => is_access || opcode == Fence,
        },
        b"nofree" => opcode == IntToPtr && ty.is_pointer(),
        b"captures" => {
            matches!(instruction.operation.op, Op::Store { value, .. } if matches!(value.ty.kind, TypeKind::Pointer { .. }))
        }
        b"fpmath" => ty.holds_floats(),
        b"memprof" | b"callsite" | b"callee_type" | b"alloc_token" => is_call,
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
        b"prof" => profile::check(instruction, node, span),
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
