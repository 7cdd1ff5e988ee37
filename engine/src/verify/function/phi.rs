//! Phis stand first in their block, and have one value for each edge into it.

use irstream_grammar::full::{Block, Incoming, Instruction, LocalId, Op, Opcode, Value, ValueKind};

use super::checker::Checker;
use crate::ir::fault::{Checked, fail};
use crate::ir::rule::Rule;
use crate::ir::types::Ty;

fn is_phi(instruction: &Instruction<'_>) -> bool {
    instruction.operation.opcode == Opcode::Phi
}

impl<'b, 'm> Checker<'b, 'm> {
    pub(super) fn check_phis(&self) {
        let mut entries = Vec::new();
        for (block, index) in self.body.blocks.iter().zip(0..) {
            self.cx.report.take(check_order(block));
            let phis = block.instructions.iter().take_while(|one| is_phi(one));
            for phi in phis.filter(|_| self.flow.is_whole) {
                self.cx.report.take(self.check_edges(phi, index, &mut entries));
            }
        }
    }

    fn check_edges(
        &self,
        phi: &'b Instruction<'b>,
        block: u32,
        entries: &mut Vec<(u32, &'b Incoming<'b>)>,
    ) -> Checked {
        let Op::Phi { ty, incoming } = phi.operation.op else { return Ok(()) };
        entries.clear();
        for entry in incoming {
            entries.push((self.locals.block(entry.block)?, entry));
        }
        entries.sort_by_key(|&(from, _)| from);
        // Edges were given in the order of their blocks, so these are sorted too.
        let edges = self.flow.cfg.predecessors(block);
        let name = |block: u32| self.body.blocks[block as usize].id;
        if let Some(&(from, entry)) =
            entries.iter().find(|(from, _)| edges.binary_search(from).is_err())
        {
            fail!(
                PhiEdges,
                entry.span,
                "`{}` is not a predecessor of `{}`",
                name(from),
                name(block)
            );
        }
        let mut rest = &entries[..];
        for parallel in edges.chunk_by(u32::eq) {
            let (from, count) = (name(parallel[0]), parallel.len());
            let given;
            (given, rest) =
                rest.split_at(rest.iter().take_while(|one| one.0 == parallel[0]).count());
            let [(_, first), others @ ..] = given else {
                fail!(PhiEdges, phi.span, "this `phi` has no value for its predecessor `{from}`")
            };
            if given.len() != count {
                fail!(
                    PhiEdges,
                    first.span,
                    "this `phi` needs one entry for each edge from `{from}`: {count}, not {}",
                    given.len()
                );
            }
            for (_, other) in others {
                if differ(&first.value, &other.value, self.cx.types.resolve(ty)?) {
                    let message = format!("this `phi` has two different values for `{from}`");
                    return Err(Rule::PhiEdges
                        .at(other.span, message)
                        .note(first.span, "the first is here")
                        .into());
                }
            }
        }
        Ok(())
    }
}

fn check_order(block: &Block<'_>) -> Checked {
    let mut after_phis = block.instructions.iter().skip_while(|one| is_phi(one));
    let (Some(first), Some(late)) = (after_phis.next(), after_phis.find(|one| is_phi(one))) else {
        return Ok(());
    };
    let finding = Rule::PhiPosition
        .at(late.span, "a `phi` must come before every other instruction of its block");
    Err(finding.note(first.span, "this is not a `phi`").into())
}

/// Whether two values of type `ty` surely differ. A constant has many spellings.
fn differ(one: &Value<'_>, other: &Value<'_>, ty: Ty<'_>) -> bool {
    match (one.kind, other.kind) {
        (ValueKind::Local(one), ValueKind::Local(other)) => LocalId::from(one) != other.into(),
        (ValueKind::Local(_), _) | (_, ValueKind::Local(_)) => true,
        (ValueKind::Global(one), ValueKind::Global(other)) => one != other,
        _ => ty.wrap(one).zip(ty.wrap(other)).is_some_and(|(one, other)| one != other),
    }
}
