//! The features that show only in syntax trees.

use irstream_grammar::Span;
use irstream_grammar::full::{
    Body, Bump, Call, EntityKind, Flags, Function, Instruction, LocalId, NodeKind, Op, Opcode,
    Text, Type, TypeKind, ValueKind,
};

use super::Judge;
use super::table::{self, Feature};
use crate::ir::flags::Behaviour;
use crate::ir::metadata::{Item, Node, tag_name};
use crate::ir::symbol::is_reserved;

pub(super) fn check(judge: &Judge<'_, '_>) {
    let (cx, mut scratch) = (judge.cx, Bump::new());
    let mut globals = Numbers::new(table::GLOBAL_GAP);
    for entity in &cx.entities {
        if let Some(symbol) = entity.symbol() {
            globals.pass(judge, symbol.name.name.into(), symbol.name.span);
        }
        match entity.kind {
            EntityKind::DataLayout(text) => data_layout(judge, text),
            EntityKind::Function(head) => {
                scratch.reset();
                function(judge, head, Body::parse(cx.text, head, &scratch));
            }
            _ => {}
        }
    }
    for flag in cx.flags().filter(|flag| flag.behaviour == Behaviour::Min) {
        judge.meet(table::MIN_FLAG, flag.span);
    }
    cx.metadata.nodes().for_each(|one| node(judge, one));
}

/// Finds gaps in one series of unnamed values.
struct Numbers {
    next: u32,
    gap: Feature<'static>,
}

impl Numbers {
    fn new(gap: Feature<'static>) -> Self {
        Self { next: 0, gap }
    }

    fn pass(&mut self, judge: &Judge<'_, '_>, id: LocalId<'_>, span: Span) {
        let number = match id {
            LocalId::Number(number) => number,
            LocalId::Name(name) if name.bytes().is_empty() => self.next,
            LocalId::Name(_) => return,
        };
        if number > self.next {
            judge.meet(self.gap, span);
        }
        self.next = number.saturating_add(1);
    }
}

fn data_layout(judge: &Judge<'_, '_>, text: Text<'_>) {
    for part in text.bytes().split(|&byte| byte == b'-') {
        let fields: Vec<_> = part.split(|&byte| byte == b':').collect();
        let feature = match fields[..] {
            [[b'p', b'e' | b'u', ..], ..] => table::POINTER_PROPERTY,
            [b"S0"] => table::ZERO_STACK_ALIGNMENT,
            [b"i8", align, ..] if align != b"8" => table::ALIGNED_BYTE,
            _ => continue,
        };
        judge.meet(feature, text.span);
    }
}

fn function(judge: &Judge<'_, '_>, head: &Function<'_>, body: Body<'_>) {
    let mut locals = Numbers::new(table::LOCAL_GAP);
    head.parameters.iter().for_each(|parameter| locals.pass(judge, parameter.id, parameter.span));
    for block in body.blocks {
        locals.pass(judge, block.id, block.label.map_or(block.span, |label| label.span));
        for one in block.instructions {
            // An instruction that could not be read leaves a gap that is not in the text.
            if let Some(id) = one.id.filter(|_| body.errors.is_empty()) {
                locals.pass(judge, id, one.result.unwrap_or(one.span));
            }
            instruction(judge, one);
        }
    }
}

fn instruction(judge: &Judge<'_, '_>, instruction: &Instruction<'_>) {
    let meet_if = |is_met: bool, feature| is_met.then(|| judge.meet(feature, instruction.span));
    let is_vector = |ty: &Type<'_>| matches!(ty.kind, TypeKind::Vector { .. });
    let (flags, op) = (instruction.operation.flags, instruction.operation.op);
    let ty = match op {
        Op::Load { ty, .. } | Op::Phi { ty, .. } => ty,
        Op::Store { value, .. } | Op::Select([_, value, _]) => &value.ty,
        Op::AtomicRmw { operands: [_, value], .. } => {
            meet_if(matches!(value.ty.kind, TypeKind::Pointer { .. }), table::POINTER_EXCHANGE);
            meet_if(is_vector(&value.ty), table::VECTOR_UPDATE);
            return;
        }
        Op::Call(one) => {
            call(judge, instruction, one);
            one.result_type()
        }
        _ => return,
    };
    let is_struct = matches!(ty.kind, TypeKind::Struct { .. });
    meet_if(is_struct && flags.contains(Flags::FAST_MATH), table::FAST_STRUCT);
    meet_if(is_vector(ty) && flags.contains(Flags::ATOMIC), table::ATOMIC_VECTOR);
    meet_if(is_vector(ty) && instruction.attachment("range").is_some(), table::VECTOR_RANGE);
}

fn call(judge: &Judge<'_, '_>, instruction: &Instruction<'_>, call: &Call<'_>) {
    for operand in call.bundles.iter().flat_map(|bundle| bundle.operands) {
        if matches!(operand.ty.kind, TypeKind::Metadata) {
            judge.meet(table::BUNDLED_METADATA, operand.span);
        }
    }
    match call.callee.kind {
        ValueKind::InlineAsm(asm)
            if instruction.operation.opcode == Opcode::CallBr && call.targets.len() > 1 =>
        {
            let has_labels = asm.constraints.bytes().contains(&b'!');
            let form = if has_labels { table::LABEL_CONSTRAINT } else { table::LABEL_ARGUMENT };
            judge.meet(form, asm.constraints.span);
        }
        ValueKind::Global(name) if is_reserved(name) => {
            if judge.cx.find(name).is_none() {
                judge.meet(table::UNDECLARED_INTRINSIC, call.callee.span);
            }
            let name = name.bytes();
            let words: Vec<_> = name.split(|&byte| byte == b'.').skip(1).take(2).collect();
            let form = match (&words[..], call.arguments.len()) {
                ([b"lifetime", b"start" | b"end"], 1) => table::UNSIZED_LIFETIME,
                ([b"masked", b"load" | b"store" | b"gather" | b"scatter"], 3) => {
                    table::UNALIGNED_MASKED
                }
                ([b"coro", b"end"], _) if !instruction.operation.has_result() => {
                    table::VOID_COROUTINE_END
                }
                ([b"coro", b"end"], 3) if *name == *b"llvm.coro.end" => table::COROUTINE_RESULTS,
                _ => return,
            };
            judge.meet(form, call.argument_list);
        }
        _ => {}
    }
}

fn node(judge: &Judge<'_, '_>, node: Node<'_>) {
    let Some(kind) = node.kind() else { return };
    if let Item::Number(tag) = node.get("tag") {
        judge.meet(Feature::Tag(kind, tag_name(tag)), node.span());
    }
    let is_computed = |name| matches!(node.get(name), Item::Node(_) | Item::Constant(_));
    let is_import = |retained: Node<'_>| retained.kind() == Some(NodeKind::ImportedEntity);
    let form = match kind {
        NodeKind::GlobalVariable if node.get("name").text().is_none_or(<[u8]>::is_empty) => {
            table::NAMELESS_GLOBAL
        }
        NodeKind::Subprogram
            if node.is_definition()
                && node
                    .follow("retainedNodes")
                    .is_some_and(|list| list.children().any(is_import)) =>
        {
            table::RETAINED_IMPORT
        }
        _ if is_computed("size") || is_computed("offset") => table::COMPUTED_SIZE,
        _ => return,
    };
    judge.meet(form, node.span());
}
