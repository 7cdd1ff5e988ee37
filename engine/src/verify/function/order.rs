//! `uselistorder` in a function.

use foldhash::HashMap;
use irstream_grammar::full::{LocalId, TypeKind, UseListOrder, ValueKind};

use super::checker::Checker;
use crate::ir::fault::{Checked, fail};
use crate::ir::rule::Rule;
use crate::verify::global::{check_count, check_permutation};

impl<'b> Checker<'b, '_> {
    pub(super) fn check_use_list_orders(&self) {
        if self.body.use_list_orders.is_empty() {
            return;
        }
        let mut uses = HashMap::<LocalId<'b>, usize>::default();
        for instruction in self.body.instructions() {
            instruction.operation.for_each_value(|value, _| {
                if let ValueKind::Local(name) = value.kind {
                    *uses.entry(name.into()).or_default() += 1;
                }
            });
            instruction
                .operation
                .for_each_successor(|label| *uses.entry(label.name.into()).or_default() += 1);
        }
        for order in self.body.use_list_orders {
            self.cx.report.take(self.check_order(order, &uses));
        }
    }

    fn check_order(
        &self,
        order: &'b UseListOrder<'b>,
        uses: &HashMap<LocalId<'b>, usize>,
    ) -> Checked {
        if self.body.blocks.last().is_some_and(|last| order.span.start() < last.span.start()) {
            self.cx.report.once(Rule::UseListOrder, self.locals.scope, "position")?;
            fail!(UseListOrder, order.span, "`uselistorder` must come after the last block");
        }
        let Some(operand) = &order.value else { return check_permutation(order) };
        self.check_mention(operand)?;
        check_permutation(order)?;
        let ValueKind::Local(name) = operand.value.kind else { return Ok(()) };
        let count = uses.get(&name.into()).copied().unwrap_or(0);
        // A `blockaddress`, which may be anywhere in the module, is one more use of a block.
        let may_have_address =
            matches!(operand.ty.kind, TypeKind::Label) && order.indices.len() == count + 1;
        match self.locals.find(name).is_some() && self.body.errors.is_empty() && !may_have_address {
            true => check_count(order, count),
            false => Ok(()),
        }
    }
}
