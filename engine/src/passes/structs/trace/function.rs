//! The pointers of one function body.

use foldhash::HashMap;
use irstream_grammar::full::{
    Access, Alloca, Body, DebugRecord, Flags, Incoming, LocalId, Metadata, MetadataKind, Op,
    Opcode, Operand, RecordKind, Type, Value, ValueKind,
};

use super::address::base_of;
use super::calls::Intrinsic;
use super::slots::{self, local};
use super::{
    Address, Declaration, Flow, FlowSource, Label, Mention, Object, RootId, RootKind, Statement,
    Storage, Tracer, Use, UseKind,
};
use crate::passes::structs::program::FunctionId;
use crate::passes::structs::reason::Reason;

/// The last instruction of each block.
type Exits<'a> = HashMap<LocalId<'a>, Statement<'a>>;

impl<'a> Tracer<'a, '_> {
    pub(super) fn trace_function(&mut self, function: FunctionId) {
        let (_, body) = self.program.definitions[function];
        let statement = |instruction| Statement { function, instruction };
        (self.locals, self.slots, self.ranges) = Default::default();
        self.body = Some(body);
        self.bind_parameters(function);
        self.define_slots(function, &body);
        body.instructions().for_each(|instruction| self.define_root(statement(instruction)));
        self.derive_all(function, &body);
        let exits = body.blocks.iter().filter_map(|b| Some((b.id, statement(b.terminator()?))));
        let exits = exits.collect();
        for instruction in body.instructions() {
            instruction.records.iter().for_each(|record| self.trace_record(record));
            self.trace_instruction(statement(instruction), &exits);
        }
    }

    fn define_slots(&mut self, function: FunctionId, body: &Body<'a>) {
        let found = slots::find(self.program, body);
        for instruction in body.instructions() {
            let Some((&id, slot)) = instruction.id.and_then(|id| found.get_key_value(&id)) else {
                continue;
            };
            let statement = Statement { function, instruction };
            if let Op::Alloca(alloca) = instruction.operation.op
                && let Some(space) = self.program.pointer_space(&alloca.ty)
            {
                let label = Label { id, function: Some(function), span: instruction.span };
                let root = self.graph.add_root(label, RootKind::Slot(statement, alloca), space);
                self.slots.insert(id, root);
            } else if let Some(&root) = self.slots.get(slot) {
                self.graph.derived.push((root, statement));
                self.slots.insert(id, root);
            }
        }
        self.slot_names = found;
    }

    pub(super) fn slot(&self, value: &Value<'a>) -> Option<RootId> {
        self.slots.get(&local(value)?).copied()
    }

    fn define_root(&mut self, statement: Statement<'a>) {
        let Statement { function, instruction } = statement;
        let Some(id) = instruction.id else { return };
        let label = Label { id, function: Some(function), span: instruction.span };
        let program = self.program;
        let join = |ty| program.pointer_space(ty).map(|space| (RootKind::Join(statement), space));
        let root = match instruction.operation.op {
            Op::Alloca(alloca) => self.stack_object(statement, label, alloca),
            Op::Phi { ty, .. } | Op::Select([_, Operand { ty, .. }, _]) => join(ty),
            Op::Call(call) if Intrinsic::of(call) == Some(Intrinsic::ThreadLocal) => {
                join(call.result_type()).filter(|_| !program.has_typed_pointers)
            }
            Op::Load { pointer, .. } => self
                .slot(&pointer.value)
                .map(|slot| (RootKind::Reload(statement, slot), self.graph.roots[slot].space)),
            _ => None,
        };
        if let Some((kind, space)) = root {
            self.locals.insert(id, Address::of(self.graph.add_root(label, kind, space)));
        }
    }

    fn stack_object(
        &mut self,
        statement: Statement<'a>,
        label: Label<'a>,
        alloca: &'a Alloca<'a>,
    ) -> Option<(RootKind<'a>, u32)> {
        self.catalog.holds_struct(&alloca.ty).then_some(())?;
        let shape = match statement.instruction.operation.flags.contains(Flags::INALLOCA) {
            true => Err(Reason::Property.at(label.span)),
            false => self.object_shape(&alloca.ty),
        };
        let shape = shape.map_err(|obstacle| self.graph.refused.push((label, obstacle))).ok()?;
        let align = alloca.align.map_or(1, |align| align.bytes);
        let object = Object { storage: Storage::Stack(statement, alloca), shape, align };
        Some((RootKind::Object(object), self.program.space(alloca.address_space)))
    }

    /// Works out each offset and cast of a traced pointer. A base may come later in the text.
    fn derive_all(&mut self, function: FunctionId, body: &Body<'a>) {
        let mut waiting: HashMap<LocalId, Vec<_>> = HashMap::default();
        for instruction in body.instructions() {
            let mut ready =
                Vec::from_iter(base_of(&instruction.operation).map(|b| (instruction, b)));
            while let Some((instruction, base)) = ready.pop() {
                let Some(address) = self.address(&base.value) else {
                    if let Some(base_id) = local(&base.value) {
                        waiting.entry(base_id).or_default().push((instruction, base));
                    }
                    continue;
                };
                if let Some(id) = instruction.id
                    && let Some(address) = self.derive(address, &instruction.operation)
                {
                    self.locals.insert(id, address);
                    self.graph.derived.push((address.root, Statement { function, instruction }));
                    ready.extend(waiting.remove(&id).into_iter().flatten());
                }
            }
        }
    }

    fn trace_instruction(&mut self, statement: Statement<'a>, exits: &Exits<'a>) {
        let (operation, span) = (&statement.instruction.operation, statement.instruction.span);
        let traced = statement.instruction.id.and_then(|id| self.locals.get(&id)).map(|a| a.root);
        // The root that it defines. In a faulty module, its name may be that of another too.
        let result = traced.filter(|&root| self.graph.roots[root].label.span == span);
        let other_use = Reason::OtherUse.at(span);
        match (operation.op, result) {
            (Op::Call(call), _) => self.trace_call(statement, call, result),
            (Op::Load { ty, pointer, .. }, Some(target)) => {
                let slot = self.slot(&pointer.value).map(Address::of);
                let source = slot.map_or(FlowSource::Unknown, FlowSource::Traced);
                let value = &pointer.value;
                self.graph.add_flow(Flow { target, source, value, ty, before: statement });
            }
            (Op::Load { ty, pointer, access }, None) => self.access(statement, pointer, ty, access),
            (Op::Store { value, pointer, .. }, _) if self.slot(&pointer.value).is_some() => {
                if let Some(slot) = self.slot(&pointer.value) {
                    self.flow(slot, &value.value, &value.ty, statement);
                }
            }
            (
                Op::Store { value, pointer, access }
                | Op::AtomicRmw { operands: [pointer, value], access, .. },
                _,
            ) => {
                self.access(statement, pointer, &value.ty, access);
                self.escape(&value.value, Reason::Stored.at(span));
            }
            (Op::CmpXchg { operands: [pointer, expected, value], access }, _) => {
                self.access(statement, pointer, &value.ty, access);
                self.escape(&expected.value, Reason::Compared.at(span));
                self.escape(&value.value, Reason::Stored.at(span));
            }
            (Op::Phi { ty, incoming }, Some(target)) => {
                incoming.iter().for_each(|one| self.edge(target, ty, one, exits));
            }
            (Op::Select([condition, choices @ ..]), Some(target)) => {
                self.escape(&condition.value, other_use);
                choices.iter().for_each(|one| self.flow(target, &one.value, &one.ty, statement));
            }
            (Op::GetElementPtr { pointer, indices, .. }, _) if traced.is_some() => {
                self.follow(&pointer.value);
                indices.iter().for_each(|index| self.escape(&index.value, other_use));
            }
            (Op::Cast { value, .. }, _) if traced.is_some() => _ = self.follow(&value.value),
            _ => {
                let reason = match operation.opcode {
                    Opcode::Ret => Reason::Returned,
                    Opcode::ICmp => Reason::Compared,
                    Opcode::PtrToInt | Opcode::PtrToAddr => Reason::MadeInteger,
                    _ => Reason::OtherUse,
                };
                operation.for_each_value(|value, _| self.escape(value, reason.at(span)));
            }
        }
    }

    fn access(
        &mut self,
        statement: Statement<'a>,
        pointer: &'a Operand<'a>,
        ty: &'a Type<'a>,
        access: &'a Access<'a>,
    ) {
        if let Some(address) = self.follow(&pointer.value) {
            let kind = UseKind::Access { address, pointer, ty, access };
            self.graph.uses.push(Use { statement, kind });
        }
    }

    /// A value of a `phi`, which is computed at the end of the block that it comes from.
    fn edge(&mut self, target: RootId, ty: &'a Type<'a>, one: &'a Incoming<'a>, exits: &Exits<'a>) {
        let has_room = |exit: &&Statement<'a>| {
            exit.instruction.operation.opcode != Opcode::CatchSwitch
                && local(&one.value).is_none_or(|id| exit.instruction.id != Some(id))
        };
        if let Some(&exit) = exits.get(&one.block.name.into()).filter(has_room) {
            self.flow(target, &one.value, ty, exit);
        } else {
            self.graph.obstruct(target, Reason::OtherUse.at(one.span));
            self.escape(&one.value, Reason::OtherUse.at(one.span));
        }
    }

    pub(super) fn flow(
        &mut self,
        target: RootId,
        value: &'a Value<'a>,
        ty: &'a Type<'a>,
        before: Statement<'a>,
    ) {
        let null_is_valid = self.null_is_valid || self.graph.roots[target].space != 0;
        let source = match value.kind {
            ValueKind::Undef | ValueKind::Poison => FlowSource::Nowhere,
            ValueKind::Null | ValueKind::Zero if !null_is_valid => FlowSource::Nowhere,
            _ => self.follow(value).map_or(FlowSource::Unknown, FlowSource::Traced),
        };
        self.graph.add_flow(Flow { target, source, value, ty, before });
    }

    fn trace_record(&mut self, record: &'a DebugRecord<'a>) {
        match (record.kind, record.operands) {
            (RecordKind::Declare, [pointer, variable, expression, _]) => {
                let declaration = Declaration { span: record.span, variable, expression };
                self.trace_metadata(pointer, Some(declaration));
            }
            (_, operands) => operands.iter().for_each(|operand| self.trace_metadata(operand, None)),
        }
    }

    /// Debug info never keeps an object whole: with and without it, the code must be the same.
    pub(super) fn trace_metadata(
        &mut self,
        metadata: &'a Metadata<'a>,
        declaration: Option<Declaration<'a>>,
    ) {
        match metadata.kind {
            MetadataKind::Value(operand) => {
                let slot = self.slot(&operand.value).map(Address::of);
                if let Some(address) = slot.or_else(|| self.follow(&operand.value)) {
                    self.graph.mentions.push(Mention { address, operand, declaration });
                }
            }
            MetadataKind::Node(node) => {
                let values = node.fields.iter().map(|field| &field.value);
                values.chain(node.operands).for_each(|inner| self.trace_metadata(inner, None));
            }
            _ => {}
        }
    }
}
