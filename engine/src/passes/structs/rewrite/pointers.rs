//! Slots, phis and selects: each becomes one of its kind per leaf.

use foldhash::HashMap;
use irstream_grammar::full::{Incoming, Op, Value};

use super::Rewriter;
use super::code::{Code, Pointer};
use crate::passes::structs::trace::{FlowSource, RootId, RootKind, Statement};

impl Code<'_, '_, '_> {
    /// The pointers that `value`, which flows into `target`, gives for each of its leaves.
    pub(super) fn flowing(&mut self, value: &Value, target: RootId) -> Vec<String> {
        let Rewriter { graph, plan, .. } = *self.rewriter;
        let index = graph.flow_at[&value.span];
        let (flow, site) = (&graph.flows[index], &plan.sites[index]);
        let pointer = |&leaf: &usize| {
            let pointer = match (flow.source, site) {
                (FlowSource::Nowhere, _) => return self.copy(value.span),
                (FlowSource::Traced(address), Some(site)) => {
                    self.element(address.root, site.first_leaf + leaf, &site.indices)
                }
                _ => self.rewriter.typed_pointer(self.copy(value.span), flow.ty),
            };
            self.cast(pointer, &plan.leaf(target, leaf).ty(0), graph.roots[target].space)
        };
        plan.leaves[target].iter().map(pointer).collect()
    }
}

impl<'a> Rewriter<'a, '_> {
    /// The address of the slot that holds the pointer to one leaf.
    pub(super) fn slot_pointer(&self, slot: RootId, leaf: usize) -> Pointer {
        let space = match self.graph.roots[slot].kind {
            RootKind::Slot(_, alloca) => self.program.space(alloca.address_space),
            _ => 0,
        };
        let pointee = self.leaf_pointer_type(slot, leaf);
        Pointer { value: self.leaf_names[&(slot, leaf)].clone(), pointee, space }
    }

    fn slot_operand(&self, slot: RootId, leaf: usize) -> String {
        let Pointer { value, pointee, space } = self.slot_pointer(slot, leaf);
        format!("{} {value}", self.pointer_type(&pointee, space))
    }

    pub(super) fn define_slot(&mut self, slot: RootId, statement: Statement<'a>) {
        let mut code = self.code(statement);
        for &leaf in &code.rewriter.plan.leaves[slot] {
            code.allocate(code.rewriter.slot_pointer(slot, leaf), "", None);
        }
        code.replace();
    }

    pub(super) fn reload(&mut self, root: RootId, statement: Statement<'a>, slot: RootId) {
        let mut code = self.code(statement);
        for &leaf in &code.rewriter.plan.leaves[root] {
            let ty = code.rewriter.leaf_pointer_type(root, leaf);
            let operation = format!("load {ty}, {}", code.rewriter.slot_operand(slot, leaf));
            code.define(code.rewriter.leaf_pointer(root, leaf).value, operation);
        }
        code.replace();
    }

    pub(super) fn store_to_slots(&mut self) {
        let (graph, plan) = (self.graph, self.plan);
        let is_slot = |root: RootId| matches!(graph.roots[root].kind, RootKind::Slot(..));
        for flow in graph.flows.iter().filter(|f| is_slot(f.target) && plan.is_split(f.target)) {
            let mut code = self.code(flow.before);
            for (value, &leaf) in
                code.flowing(flow.value, flow.target).iter().zip(&plan.leaves[flow.target])
            {
                let ty = code.rewriter.leaf_pointer_type(flow.target, leaf);
                let slot = code.rewriter.slot_operand(flow.target, leaf);
                code.effect(format!("store {ty} {value}, {slot}"));
            }
            code.replace();
        }
    }

    pub(super) fn join(&mut self, root: RootId, statement: Statement<'a>) {
        let op = statement.instruction.operation.op;
        let edges = match op {
            Op::Phi { incoming, .. } => self.edges(root, incoming),
            _ => Vec::new(),
        };
        let mut code = self.code(statement);
        let operands = match op {
            Op::Select([_, choices @ ..]) => choices.iter().collect(),
            Op::Call(call) => vec![&call.arguments[0].operand],
            _ => Vec::new(),
        };
        let operands: Vec<_> = operands.iter().map(|one| code.flowing(&one.value, root)).collect();
        for (at, &leaf) in code.rewriter.plan.leaves[root].iter().enumerate() {
            let ty = code.rewriter.leaf_pointer_type(root, leaf);
            let operand = |index: usize| format!("{ty} {}", operands[index][at]);
            let operation = match op {
                Op::Select([condition, ..]) => {
                    format!("select {}, {}, {}", code.copy(condition.span), operand(0), operand(1))
                }
                Op::Call(call) => {
                    format!("call {ty} {}({})", code.copy(call.callee.span), operand(0))
                }
                _ => {
                    let edges =
                        edges.iter().map(|(values, block)| format!("[ {}, {block} ]", values[at]));
                    format!("phi {ty} {}", edges.collect::<Vec<_>>().join(", "))
                }
            };
            code.define(code.rewriter.leaf_pointer(root, leaf).value, operation);
        }
        code.replace();
    }

    /// For each edge into a `phi`, its pointers and its block.
    fn edges(&mut self, root: RootId, incoming: &[Incoming<'a>]) -> Vec<(Vec<String>, String)> {
        // Two edges from one block must carry the very same values.
        let mut by_block = HashMap::default();
        let edge = |one: &Incoming<'a>| {
            let values = by_block.entry(one.block.name).or_insert_with(|| {
                let mut code =
                    self.code(self.graph.flows[self.graph.flow_at[&one.value.span]].before);
                let values = code.flowing(&one.value, root);
                code.insert_before();
                values
            });
            (values.clone(), self.copy(one.block.span))
        };
        incoming.iter().map(edge).collect()
    }
}
