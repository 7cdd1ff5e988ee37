//! Each use of a value: it is defined, it has the written type, and its definition dominates it.

use irstream_grammar::full::{
    Incoming, Instruction, Metadata, MetadataKind, Node, NodeKind, Op, Opcode, Operand, Value,
    ValueKind,
};
use irstream_grammar::{Name, Span};

use super::bundle::ATTACHED_CALL;
use super::checker::Checker;
use super::locals::{Local, Origin};
use crate::ir::fault::{Checked, Fault, require};
use crate::ir::rule::Rule;
use crate::ir::types::Ty;

/// Where a value is needed.
#[derive(Clone, Copy)]
enum Site<'b> {
    /// At this instruction, in this block.
    Instruction(&'b Instruction<'b>, u32),
    /// On the edge from one block to the `phi` of another.
    Edge(u32, u32),
    /// In metadata, which needs no dominance.
    Anywhere,
}

impl<'b, 'm> Checker<'b, 'm> {
    /// Checks the operands of `instruction`, in `block`. Gives back its type `ty` if all are right.
    pub(super) fn check_uses(
        &self,
        instruction: &'b Instruction<'b>,
        block: u32,
        mut ty: Option<Ty<'m>>,
    ) -> Option<Ty<'m>> {
        let (report, types) = (&self.cx.report, &self.cx.types);
        for operand in instruction.records.iter().flat_map(|record| record.operands) {
            report.take(self.check_metadata(operand));
        }
        // After one wrong type the rest are not compared, as one written type may serve them all.
        let mut check = |value: &'b Value<'b>, written: Checked<Ty<'m>>, site| {
            let expected = ty.and(report.take(written));
            if report.take(self.check_use(value, expected, site)).is_none() {
                ty = None;
            }
        };
        let here = Site::Instruction(instruction, block);
        match instruction.operation.op {
            Op::Phi { ty, incoming } => {
                for Incoming { value, block: from, .. } in incoming {
                    let from = report.take(self.locals.block(*from));
                    check(
                        value,
                        types.resolve(ty),
                        from.map_or(Site::Anywhere, |from| Site::Edge(from, block)),
                    );
                }
            }
            Op::Call(call) => {
                if !matches!(call.callee.kind, ValueKind::Global(_) | ValueKind::InlineAsm(_)) {
                    check(&call.callee, Ok(self.callee_type(call)), here);
                }
                for argument in call.arguments {
                    check(&argument.operand.value, types.parameter(&argument.operand.ty), here);
                }
                for bundle in call.bundles {
                    let may_name_intrinsic = bundle.tag.escaped == ATTACHED_CALL.as_bytes();
                    for operand in bundle.operands {
                        match operand.value.kind {
                            ValueKind::Global(_) if may_name_intrinsic => {
                                report.take(self.check_mention(operand));
                            }
                            _ => check(&operand.value, types.resolve(&operand.ty), here),
                        }
                    }
                }
            }
            _ => instruction.operation.for_each_value(|value, written| {
                check(value, written.map_or(Ok(Ty::Token), |ty| types.resolve(ty)), here);
            }),
        }
        ty
    }

    /// Fails if `value` is not of the `expected` type. Other faults leave the instruction's own
    /// types in no doubt, and are reported here.
    fn check_use(&self, value: &'b Value<'b>, expected: Option<Ty<'m>>, site: Site<'b>) -> Checked {
        let report = &self.cx.report;
        match (value.kind, expected) {
            (ValueKind::Local(name), _) => {
                let Some(local) = report.take(self.locals.value(name, value.span)) else {
                    return Ok(());
                };
                self.check_type(local, name, value.span, expected, site)?;
                report.take(self.check_available(local, name, value.span, site));
                if self.is_naked
                    && matches!((local.origin, site), (Origin::Parameter, Site::Instruction(..)))
                {
                    report.add(
                        Rule::Attribute
                            .at(value.span, "a `naked` function cannot use its parameters"),
                    );
                }
                if local.is_swift_error
                    && let Site::Instruction(user, _) = site
                {
                    report.take(self.check_swift_error_use(user, value.span));
                }
                Ok(())
            }
            (ValueKind::Metadata(metadata), _) => self.check_metadata(metadata),
            (ValueKind::Global(name), _)
                if report.take(self.cx.global(name, value.span)).is_none() =>
            {
                Ok(())
            }
            (_, expected) => self.cx.check_constant(value, expected.ok_or(Fault::Known)?),
        }
    }

    fn check_type(
        &self,
        local: &Local<'b, 'm>,
        name: Name<'_>,
        span: Span,
        expected: Option<Ty<'m>>,
        site: Site<'b>,
    ) -> Checked {
        let (Some(ty), Some(expected)) = (local.ty.get(), expected) else { return Ok(()) };
        if ty == expected {
            return Ok(());
        }
        self.cx.report.once(
            Rule::TypeMismatch,
            self.locals.scope,
            format_args!("{name} {expected}"),
        )?;
        let user = match site {
            Site::Instruction(user, _) => user.operation.opcode.word(),
            Site::Edge(..) => "phi",
            Site::Anywhere => "metadata",
        };
        let message = format!("`%{name}` has type {ty}, but `{user}` uses it as {expected}");
        Err(Rule::TypeMismatch.at(span, message).note(local.span, "defined here").into())
    }

    fn check_available(
        &self,
        local: &Local<'b, 'm>,
        name: Name<'_>,
        span: Span,
        site: Site<'b>,
    ) -> Checked {
        let Origin::Result(definition, home) = local.origin else { return Ok(()) };
        let (block, is_after, is_own) = match site {
            Site::Instruction(user, block) => {
                (block, definition.span < user.span, definition.span == user.span)
            }
            Site::Edge(from, _) => (from, true, false),
            Site::Anywhere => return Ok(()),
        };
        let is_available = match definition.operation.op {
            // The result of an `invoke` exists only on its normal edge.
            Op::Call(call) if definition.operation.opcode == Opcode::Invoke => {
                let normal = self.locals.block(call.targets[0])?;
                matches!(site, Site::Edge(from, to) if (from, to) == (home, normal))
                    || self.flow.edge_dominates(home, normal, block)
            }
            _ if home == block => is_after,
            _ => home == 0 || self.flow.dominators().dominates(home, block),
        };
        // A lost edge can make the definition seem unreachable.
        let tree = || self.flow.dominators();
        if is_available
            || !tree().is_reachable(block)
            || !(self.flow.is_whole || tree().is_reachable(home))
        {
            return Ok(());
        }
        self.cx.report.once(Rule::Dominance, self.locals.scope, name)?;
        let from = self.body.blocks[block as usize].id;
        let message = match site {
            Site::Edge(..) => format!("`%{name}` is not defined on every path through `{from}`"),
            _ if is_own => format!("`%{name}` is used in its own definition"),
            _ if home == block => format!("`%{name}` is used before its definition"),
            _ => format!("the definition of `%{name}` does not dominate this use"),
        };
        let finding = Rule::Dominance.at(span, message);
        Err(if is_own { finding } else { finding.note(local.span, "defined here") }.into())
    }

    /// A value that need not be available, as in metadata.
    pub(super) fn check_mention(&self, operand: &'b Operand<'b>) -> Checked {
        let (ty, value) = (self.cx.types.resolve(&operand.ty)?, &operand.value);
        match value.kind {
            ValueKind::Local(_) => self.check_use(value, Some(ty), Site::Anywhere),
            _ => self.cx.check_mention(value, ty),
        }
    }

    /// The values that an argument or a record holds directly. Those in nodes are constants.
    fn check_metadata(&self, metadata: &'b Metadata<'b>) -> Checked {
        match metadata.kind {
            MetadataKind::Value(operand) => self.check_mention(operand),
            MetadataKind::Node(Node { kind: Some(NodeKind::ArgList), operands, .. }) => {
                operands.iter().try_for_each(|operand| match operand.kind {
                    MetadataKind::Value(value) => self.check_mention(value),
                    _ => Ok(()),
                })
            }
            _ => Ok(()),
        }
    }

    fn check_swift_error_use(&self, user: &Instruction<'_>, span: Span) -> Checked {
        let is_allowed = match user.operation.op {
            Op::Load { .. } => true,
            Op::Store { pointer, .. } => pointer.value.span == span,
            Op::Call(call) => {
                let position = call.arguments.iter().position(|one| one.operand.value.span == span);
                position.is_none_or(|index| self.passes(call, index, "swifterror"))
            }
            _ => false,
        };
        require!(
            is_allowed,
            Attribute,
            span,
            "a `swifterror` value can only be loaded from, stored to, or passed as `swifterror`"
        );
        Ok(())
    }
}
