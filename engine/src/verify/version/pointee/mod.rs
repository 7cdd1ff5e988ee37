//! The rules of typed pointers: `i8*` is not `i32*`, and memory is accessed as its pointer says.
//!
//! This runs on a module with no other fault, so types that differ here differ in a pointee.

mod typed;

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{
    AddressSpace, Attribute, AttributeKind, AttributeValue, Body, Bump, Call, Entity, EntityKind,
    Function, LocalId, Metadata, MetadataKind, Op, Operand, Operation, Type, Value, ValueKind,
};

use self::typed::{Shape, Table, Typed};
use crate::ir::metadata::Item;
use crate::ir::rule::Rule;
use crate::verify::context::Context;

type Names<'n> = HashMap<LocalId<'n>, Typed>;

pub(super) fn check(cx: &Context<'_>) {
    let mut types = Table::new(cx.module);
    let name = |entity: &Entity<'_>| address(&mut types, entity);
    let addresses: Vec<_> = cx.entities.iter().map(name).collect();
    let named = cx.entities.iter().zip(addresses);
    let globals: Names<'_> =
        named.filter_map(|(entity, ty)| Some((entity.symbol()?.name.name.into(), ty?))).collect();
    let mut scratch = Bump::new();
    for entity in &cx.entities {
        scratch.reset();
        let mut scope =
            Scope { cx, types: &mut types, globals: &globals, locals: Names::default() };
        match entity.kind {
            EntityKind::Variable(variable) => {
                variable.initializer.iter().for_each(|value| scope.written(value, &variable.ty));
            }
            EntityKind::Alias(alias) => {
                let target = match (&alias.target_type, alias.target.kind) {
                    (Some(ty), _) => Some(scope.types.of(ty)),
                    (None, ValueKind::Expression(inner)) => scope.types.result(inner),
                    _ => None,
                };
                let Some(target) = target else { continue };
                scope.value(&alias.target, target);
                if !alias.is_ifunc {
                    scope.points_to(target, &alias.ty, alias.target.span);
                }
            }
            EntityKind::Function(head) => {
                scope.function(head, Body::parse(cx.text, head, &scratch));
            }
            _ => {}
        }
    }
    let mut scope = Scope { cx, types: &mut types, globals: &globals, locals: Names::default() };
    for item in cx.metadata.nodes().flat_map(|node| node.operands()) {
        if let Item::Constant(operand) = item {
            scope.operand(operand);
        }
    }
}

/// The type of the address of a global.
fn address(types: &mut Table<'_>, entity: &Entity<'_>) -> Option<Typed> {
    let (pointee, default) = match entity.kind {
        EntityKind::Variable(variable) => (types.of(&variable.ty), AddressSpace::Number(0)),
        EntityKind::Function(head) => {
            let parameters = head.parameters.iter().map(|parameter| &parameter.ty);
            (types.function(&head.result, parameters, head.variadic), AddressSpace::Program)
        }
        EntityKind::Alias(alias) => {
            let target = match (&alias.target_type, alias.target.kind) {
                (None, ValueKind::Expression(inner)) => types.result(inner)?,
                (ty, _) => types.of(ty.as_ref()?),
            };
            (types.of(&alias.ty), AddressSpace::Number(types.pointee(target)?.1))
        }
        _ => return None,
    };
    Some(types.pointer(pointee, entity.symbol()?.address_space.unwrap_or(default)))
}

/// The names that one entity can use.
struct Scope<'s, 'm> {
    cx: &'s Context<'m>,
    types: &'s mut Table<'m>,
    globals: &'s Names<'s>,
    locals: Names<'s>,
}

impl<'s> Scope<'s, '_> {
    fn function(&mut self, head: &Function<'s>, body: Body<'s>) {
        for parameter in head.parameters {
            self.locals.insert(parameter.id, self.types.of(&parameter.ty));
            self.attributes(parameter.attributes, &parameter.ty);
        }
        [head.prefix, head.prologue, head.personality].into_iter().flatten().for_each(|operand| {
            self.operand(operand);
        });
        for instruction in body.instructions() {
            self.locals.extend(instruction.id.zip(self.types.result(&instruction.operation)));
        }
        for instruction in body.instructions() {
            self.operation(&instruction.operation);
            if let Op::Ret(Some(result)) = instruction.operation.op {
                self.same(result, &head.result);
            }
        }
    }

    fn operation(&mut self, operation: &Operation<'_>) {
        operation.for_each_value(|value, ty| ty.into_iter().for_each(|ty| self.written(value, ty)));
        let mut accesses = |pointer: &Operand<'_>, ty| {
            let address = self.types.of(&pointer.ty);
            self.points_to(address, ty, pointer.span);
        };
        match operation.op {
            Op::Load { ty, pointer, .. } | Op::GetElementPtr { source: ty, pointer, .. } => {
                accesses(pointer, ty);
            }
            Op::Store { value, pointer, .. } | Op::AtomicRmw { operands: [pointer, value], .. } => {
                accesses(pointer, &value.ty);
            }
            Op::CmpXchg { operands: [pointer, old, new], .. } => {
                accesses(pointer, &old.ty);
                self.same(new, &old.ty);
            }
            Op::Compare { left, right, .. }
            | Op::Select([_, left, right])
            | Op::ShuffleVector([left, right, _]) => self.same(right, &left.ty),
            Op::InsertValue { aggregate, element, indices } => {
                self.inserted(element, &aggregate.ty, indices);
            }
            Op::InsertElement([vector, element, _]) => self.inserted(element, &vector.ty, &[0]),
            Op::Call(call) => self.call(call),
            _ => {}
        }
    }

    fn inserted(&mut self, element: &Operand<'_>, aggregate: &Type<'_>, path: &[u32]) {
        let wanted = self.types.member_at(aggregate, path);
        wanted.into_iter().for_each(|wanted| self.operand_is(element, wanted));
    }

    fn call(&mut self, call: &Call<'_>) {
        let signature = self.types.signature(call);
        let callee =
            self.types.pointer(signature, call.address_space.unwrap_or(AddressSpace::Program));
        self.value(&call.callee, callee);
        let Shape::Function(_, parameters, _) = self.types.shape(signature).clone() else { return };
        for (argument, wanted) in call.arguments.iter().zip(parameters) {
            self.operand_is(&argument.operand, wanted);
        }
        for argument in call.arguments {
            self.attributes(argument.attributes, &argument.operand.ty);
        }
    }

    /// The type in `byval` and its kin is the pointee. LLVM leaves out `sret`.
    fn attributes(&mut self, attributes: &[Attribute<'_>], pointer: &Type<'_>) {
        for attribute in attributes {
            if let AttributeKind::Keyword(_, AttributeValue::Type(ty)) = attribute.kind
                && !attribute.is("sret")
            {
                let pointer = self.types.of(pointer);
                self.points_to(pointer, ty, attribute.span);
            }
        }
    }

    fn operand(&mut self, operand: &Operand<'_>) {
        self.written(&operand.value, &operand.ty);
    }

    fn written(&mut self, value: &Value<'_>, ty: &Type<'_>) {
        let ty = self.types.of(ty);
        self.value(value, ty);
    }

    /// Requires that `value` has the type `wanted`, and checks all that is inside it.
    fn value(&mut self, value: &Value<'_>, wanted: Typed) {
        let found = match value.kind {
            ValueKind::Local(name) => self.locals.get(&name.into()).copied(),
            ValueKind::Global(name) => self.globals.get(&name.into()).copied(),
            ValueKind::DsoLocalEquivalent(global) | ValueKind::NoCfi(global) => {
                self.globals.get(&global.name.into()).copied()
            }
            ValueKind::BlockAddress(..) => self.types.pointee(wanted).map(|(_, space)| {
                let byte = self.types.intern(Shape::Integer(8));
                self.types.intern(Shape::Pointer(byte, space))
            }),
            ValueKind::Expression(inner) => {
                self.operation(inner);
                self.types.result(inner)
            }
            ValueKind::Aggregate(_, members) => {
                for (index, member) in members.iter().enumerate() {
                    self.operand(member);
                    let wanted = self.types.member(wanted, index);
                    wanted.into_iter().for_each(|wanted| self.operand_is(member, wanted));
                }
                None
            }
            ValueKind::Metadata(metadata) => return self.metadata(metadata),
            _ => None,
        };
        found.into_iter().for_each(|found| self.require(found, wanted, value.span));
    }

    fn metadata(&mut self, metadata: &Metadata<'_>) {
        match metadata.kind {
            MetadataKind::Value(operand) => self.operand(operand),
            MetadataKind::Node(node) => node.operands.iter().for_each(|inner| self.metadata(inner)),
            _ => {}
        }
    }

    fn same(&mut self, operand: &Operand<'_>, wanted: &Type<'_>) {
        let wanted = self.types.of(wanted);
        self.operand_is(operand, wanted);
    }

    /// Requires that the type that is written in `operand` is `wanted`.
    fn operand_is(&mut self, operand: &Operand<'_>, wanted: Typed) {
        let found = self.types.of(&operand.ty);
        self.require(found, wanted, operand.span);
    }

    fn require(&self, found: Typed, wanted: Typed, span: Span) {
        if found != wanted {
            let (found, wanted) = (self.types.spell(found), self.types.spell(wanted));
            self.fail(span, format!("this has type `{found}`, but is used as `{wanted}`"));
        }
    }

    fn points_to(&mut self, pointer: Typed, ty: &Type<'_>, span: Span) {
        let wanted = self.types.of(ty);
        if let Some((found, _)) = self.types.pointee(pointer).filter(|&(found, _)| found != wanted)
        {
            let (found, wanted) = (self.types.spell(found), self.types.spell(wanted));
            self.fail(span, format!("this points to `{found}`, but is used for `{wanted}`"));
        }
    }

    fn fail(&self, span: Span, message: String) {
        let help = "before LLVM 16, a typed pointer needs a `bitcast` to change its pointee";
        self.cx.report.add(Rule::Pointee.at(span, message).help(help));
    }
}
