//! One function body, and the questions that its rules ask of it.

use irstream_grammar::full::{
    Attribute, Body, Bump, Call, Function, Instruction, LocalId, Op, Opcode, Operand, Parameter,
    Value, ValueKind,
};

use super::flow::Flow;
use super::locals::Locals;
use crate::ir::debug_call::is_debug_call;
use crate::ir::fault::Checked;
use crate::ir::symbol::{Global, cast_source, without_casts};
use crate::verify::context::Context;

/// How many casts are followed. In unreachable code they may form a circle.
const MOST_CASTS: usize = 64;

pub(super) struct Checker<'b, 'm> {
    pub(super) cx: &'b Context<'m>,
    pub(super) head: &'b Function<'b>,
    pub(super) body: Body<'b>,
    pub(super) scratch: &'b Bump,
    pub(super) locals: Locals<'b, 'm>,
    pub(super) flow: Flow,
    pub(super) is_naked: bool,
}

impl<'b, 'm> Checker<'b, 'm> {
    pub(super) fn block_of(&self, instruction: &Instruction<'_>) -> u32 {
        let at = instruction.span.start();
        self.body.blocks.partition_point(|block| block.span.start() <= at) as u32 - 1
    }

    /// The instructions of `block`. Calls of the debug intrinsics are records to LLVM, and left out.
    pub(super) fn instructions_in(&self, block: u32) -> impl Iterator<Item = &'b Instruction<'b>> {
        self.body.blocks[block as usize].instructions.iter().filter(|one| !is_debug_call(one))
    }

    /// The instructions that follow `instruction` in its block, without debug calls.
    pub(super) fn after(
        &self,
        instruction: &Instruction<'_>,
    ) -> impl Iterator<Item = &'b Instruction<'b>> {
        let all = self.body.blocks[self.block_of(instruction) as usize].instructions;
        let next = all.partition_point(|one| one.span <= instruction.span);
        all[next..].iter().filter(|one| !is_debug_call(one))
    }

    /// The first instruction of `block` that is not a `phi`.
    pub(super) fn leader(&self, block: u32) -> Option<&'b Instruction<'b>> {
        self.instructions_in(block).find(|one| one.operation.opcode != Opcode::Phi)
    }

    /// The call that `instruction` is, if it calls the intrinsic `stem`.
    pub(super) fn call_of(
        &self,
        instruction: &Instruction<'b>,
        stem: &str,
    ) -> Option<&'b Call<'b>> {
        let Op::Call(call) = instruction.operation.op else { return None };
        (self.cx.meaning(call.direct_callee()?)?.stem() == stem).then_some(call)
    }

    /// The call of the intrinsic `stem` whose result `value` is.
    pub(super) fn result_of(&self, value: &Value<'b>, stem: &str) -> Checked<Option<&'b Call<'b>>> {
        Ok(self.locals.instruction(value)?.and_then(|source| self.call_of(source, stem)))
    }

    /// What `value` points to, under any casts and offsets of zero.
    pub(super) fn without_casts(&self, mut value: &'b Value<'b>) -> Checked<&'b Value<'b>> {
        for _ in 0..MOST_CASTS {
            match self.locals.instruction(value)?.and_then(|one| cast_source(&one.operation)) {
                Some(source) => value = source,
                None => break,
            }
        }
        Ok(without_casts(value))
    }

    /// The global that `value` names.
    pub(super) fn global(&self, value: &Value<'_>) -> Checked<Option<&'m Global<'m>>> {
        let ValueKind::Global(name) = value.kind else { return Ok(None) };
        self.cx.global(name, value.span).map(Some)
    }

    /// The parameter of this function that `value` names.
    pub(super) fn parameter(&self, value: &Value<'b>) -> Option<&'b Parameter<'b>> {
        let ValueKind::Local(name) = value.kind else { return None };
        self.head.parameters.iter().find(|parameter| parameter.id == LocalId::from(name))
    }

    /// The function that `call` names, if the module declares it.
    pub(super) fn callee(&self, call: &Call<'_>) -> Option<&'m Function<'m>> {
        self.cx.find(call.direct_callee()?)?.function()
    }

    /// Whether `call` or its callee has the function attribute `word`.
    pub(super) fn has(&self, call: &Call<'_>, word: &str) -> bool {
        let has = |attributes| self.cx.groups.find(attributes, word).is_some();
        has(call.attributes) || self.callee(call).is_some_and(|head| has(head.attributes))
    }

    /// Whether argument `index` of `call`, or that parameter of its callee, has the attribute `word`.
    pub(super) fn passes(&self, call: &Call<'_>, index: usize, word: &str) -> bool {
        has(call.arguments[index].attributes, word)
            || (self.callee(call).and_then(|head| head.parameters.get(index)))
                .is_some_and(|parameter| has(parameter.attributes, word))
    }
}

pub(super) fn has(attributes: &[Attribute<'_>], word: &str) -> bool {
    attributes.iter().any(|attribute| attribute.is(word))
}

/// The operands of the bundle `tag`.
pub(super) fn bundle<'b>(call: &Call<'b>, tag: &str) -> Option<&'b [Operand<'b>]> {
    Some(call.bundles.iter().find(|bundle| bundle.tag.escaped == tag.as_bytes())?.operands)
}

pub(super) fn is_result(value: &Value<'_>, of: &Instruction<'_>) -> bool {
    matches!(value.kind, ValueKind::Local(name) if Some(LocalId::from(name)) == of.id)
}
