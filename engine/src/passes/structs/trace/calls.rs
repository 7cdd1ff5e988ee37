//! Parameters, calls, and the intrinsics that work on memory.

use irstream_grammar::full::{
    AddressSpace, Argument, Attribute, AttributeKind, AttributeValue, Call, Function, Opcode,
    Parameter, Tail, Type, TypeKind, ValueKind,
};

use super::{
    Address, Declaration, Label, Object, RootId, RootKind, Statement, Storage, Tracer, Transfer,
    Use, UseKind,
};
use crate::passes::structs::program::FunctionId;
use crate::passes::structs::reason::{Obstacle, Reason};

/// Attributes that tie a parameter to a register, a position or a place in memory.
const BINDING_ATTRIBUTES: [&str; 8] = [
    "inalloca",
    "preallocated",
    "byref",
    "nest",
    "swiftself",
    "swifterror",
    "swiftasync",
    "allocptr",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intrinsic {
    Copy,
    Move,
    Fill,
    Lifetime,
    ThreadLocal,
    Declare,
}

impl Intrinsic {
    pub(super) fn of(call: &Call) -> Option<Self> {
        let name = call.direct_callee()?.bytes();
        let mut words = name.strip_prefix(b"llvm.")?.split(|&byte| byte == b'.');
        let is_plain = call.bundles.is_empty() && call.targets.is_empty();
        is_plain.then_some(match (words.next()?, words.next()?, call.arguments.len()) {
            (_, b"element", _) => return None,
            (b"memcpy", _, 4) => Self::Copy,
            (b"memmove", _, 4) => Self::Move,
            (b"memset", kind, 4) if kind != b"pattern" => Self::Fill,
            (b"lifetime", b"start" | b"end", 1 | 2) => Self::Lifetime,
            (b"threadlocal", b"address", 1) => Self::ThreadLocal,
            (b"dbg", b"declare", 3) => Self::Declare,
            _ => return None,
        })
    }
}

fn attribute<'a>(attributes: &[Attribute<'a>], word: &str) -> Option<AttributeValue<'a>> {
    attributes.iter().find_map(|attribute| match attribute.kind {
        AttributeKind::Keyword(_, value) if attribute.is(word) => Some(value),
        _ => None,
    })
}

/// The alignment that `attributes` promise.
pub(crate) fn attribute_align(attributes: &[Attribute]) -> u64 {
    match attribute(attributes, "align") {
        Some(AttributeValue::Integer(bytes)) => bytes,
        _ => 1,
    }
}

fn by_value<'a>(attributes: &[Attribute<'a>]) -> Option<&'a Type<'a>> {
    match attribute(attributes, "byval")? {
        AttributeValue::Type(ty) => Some(ty),
        _ => None,
    }
}

impl<'a> Tracer<'a, '_> {
    pub(super) fn define_parameters(&mut self) {
        for (id, &(function, _)) in self.program.definitions.iter().enumerate() {
            let may_change = function.symbol.is_local() && !function.variadic;
            let parameters = if may_change { function.parameters } else { &[] };
            let roots = parameters.iter().map(|parameter| {
                let space = self.program.pointer_space(&parameter.ty)?;
                let label = Label { id: parameter.id, function: Some(id), span: parameter.span };
                Some(self.graph.add_root(label, RootKind::Parameter, space))
            });
            let roots = roots.collect();
            self.graph.parameters.push(roots);
            if has_bound_parameters(function) || self.counts_parameters(function.attributes) {
                self.fix_signature(id, Reason::PassedToFixed.at(function.symbol.name.span));
            }
        }
    }

    /// Whether a function with these attributes knows its parameters by their positions.
    fn counts_parameters(&self, attributes: &'a [Attribute<'a>]) -> bool {
        ["naked", "allocsize"]
            .iter()
            .any(|word| self.program.groups.find(attributes, word).is_some())
    }

    pub(super) fn fix_signature(&mut self, function: FunctionId, obstacle: Obstacle) {
        for &root in self.graph.parameters[function].iter().flatten() {
            self.graph.obstacles[root].get_or_insert(obstacle);
        }
    }

    /// Gives the names of the parameters their meaning in the body.
    pub(super) fn bind_parameters(&mut self, function: FunctionId) {
        let roots = self.graph.parameters[function].clone();
        for (parameter, root) in self.program.definitions[function].0.parameters.iter().zip(roots) {
            let Some(root) = root else { continue };
            let named = match by_value(parameter.attributes) {
                Some(ty) => self.define_copy(function, root, parameter, ty),
                None => Some(root),
            };
            match named {
                Some(named) => _ = self.locals.insert(parameter.id, Address::of(named)),
                None => self.graph.obstruct(root, Reason::PassedToFixed.at(parameter.span)),
            }
        }
    }

    /// The object that the `byval` parameter `root` is copied to on entry.
    fn define_copy(
        &mut self,
        function: FunctionId,
        root: RootId,
        parameter: &Parameter<'a>,
        ty: &Type<'a>,
    ) -> Option<RootId> {
        let shape = self.object_shape(ty).ok()?;
        let instruction = self.program.definitions[function].1.instructions().next()?;
        let (label, space) = (self.graph.roots[root].label, self.graph.roots[root].space);
        (space == self.program.data.address_space(AddressSpace::Alloca)).then_some(())?;
        let align = attribute_align(parameter.attributes);
        let object = Object { storage: Storage::ByValue(root), shape, align };
        let copy = self.graph.add_root(label, RootKind::Object(object), space);
        let ends = [copy, root].map(|root| Some(Address::of(root)));
        let transfer = Transfer { ends, length: shape.size, may_overlap: false, call: None };
        let statement = Statement { function, instruction };
        self.graph.uses.push(Use { statement, kind: UseKind::Copy(transfer) });
        Some(copy)
    }

    /// `result` is the root that the call defines, if it defines one.
    pub(super) fn trace_call(
        &mut self,
        statement: Statement<'a>,
        call: &'a Call<'a>,
        result: Option<RootId>,
    ) {
        let span = statement.instruction.span;
        for operand in call.bundles.iter().flat_map(|bundle| bundle.operands) {
            self.escape(&operand.value, Reason::OtherUse.at(span));
        }
        if call.tail == Some(Tail::Must) {
            self.fix_signature(statement.function, Reason::PassedToFixed.at(span));
        }
        let callee = call.direct_callee().and_then(|name| self.functions.get(&name).copied());
        if callee.is_none() {
            self.escape(&call.callee, Reason::OtherUse.at(span));
        }
        let traced = match (Intrinsic::of(call), callee, call.callee.kind) {
            (_, Some(callee), _) => self.trace_local_call(statement, call, callee),
            (Some(intrinsic), ..) => self.trace_intrinsic(statement, call, intrinsic, result),
            (.., ValueKind::Global(_)) => Err(Reason::PassedToDeclaration),
            (.., ValueKind::InlineAsm(_)) => Err(Reason::PassedToAssembly),
            _ => Err(Reason::PassedIndirectly),
        };
        if let Err(reason) = traced {
            result.inspect(|&root| self.graph.obstruct(root, reason.at(span)));
            call.arguments.iter().for_each(|one| self.escape(&one.operand.value, reason.at(span)));
        }
    }

    fn trace_local_call(
        &mut self,
        statement: Statement<'a>,
        call: &'a Call<'a>,
        callee: FunctionId,
    ) -> Result<(), Reason> {
        let (function, span) = (self.program.definitions[callee].0, statement.instruction.span);
        if function.variadic {
            return Err(Reason::PassedToVariadic);
        } else if !function.symbol.is_local() {
            return Err(Reason::PassedToVisible);
        } else if call.tail == Some(Tail::Must)
            || statement.instruction.operation.opcode == Opcode::CallBr
            || self.counts_parameters(call.attributes)
            || !self.matches_signature(call, function)
        {
            self.fix_signature(callee, Reason::PassedToFixed.at(span));
            return Err(Reason::PassedToFixed);
        }
        for (index, Argument { operand, .. }) in call.arguments.iter().enumerate() {
            match self.graph.parameters[callee][index] {
                Some(root) => self.flow(root, &operand.value, &operand.ty, statement),
                None => self.escape(&operand.value, Reason::OtherUse.at(span)),
            }
        }
        self.graph.calls.push((callee, statement, call));
        Ok(())
    }

    /// With opaque pointers, a call may have another type than its callee.
    fn matches_signature(&self, call: &Call, function: &Function) -> bool {
        let passing = |ty, attributes| {
            let copied = by_value(attributes).map(|ty| &self.program.text[ty.span]);
            (self.program.pointer_space(ty), copied)
        };
        let arguments = call.arguments.iter().map(|one| passing(&one.operand.ty, one.attributes));
        arguments.eq(function.parameters.iter().map(|one| passing(&one.ty, one.attributes)))
            && !matches!(call.ty.kind, TypeKind::Function(ty) if ty.variadic)
    }

    fn trace_intrinsic(
        &mut self,
        statement: Statement<'a>,
        call: &'a Call<'a>,
        intrinsic: Intrinsic,
        result: Option<RootId>,
    ) -> Result<(), Reason> {
        let operand = |index: usize| &call.arguments[index].operand;
        let number = |index| operand(index).value.integer().and_then(|n| u64::try_from(n).ok());
        let kind = match intrinsic {
            Intrinsic::Copy | Intrinsic::Move => {
                let length = number(2).ok_or(Reason::UnknownLength)?;
                let ends = [0, 1].map(|index| self.follow(&operand(index).value));
                let may_overlap = intrinsic == Intrinsic::Move;
                let transfer = Transfer { ends, length, may_overlap, call: Some(call) };
                ends.iter().any(Option::is_some).then_some(UseKind::Copy(transfer))
            }
            Intrinsic::Fill => {
                let length = number(2).ok_or(Reason::UnknownLength)?;
                self.escape(&operand(1).value, Reason::Stored.at(statement.instruction.span));
                self.follow(&operand(0).value).map(|address| UseKind::Fill {
                    address,
                    length,
                    call,
                })
            }
            Intrinsic::Lifetime => {
                let pointer = &operand(call.arguments.len() - 1).value;
                // A slot loses all its markers, which only lengthens its life.
                self.graph.derived.extend(self.slot(pointer).map(|slot| (slot, statement)));
                let size = number(0);
                self.follow(pointer).map(|address| UseKind::Lifetime { address, size, call })
            }
            Intrinsic::ThreadLocal => {
                let is_global = matches!(operand(0).value.kind, ValueKind::Global(_));
                let root = result.filter(|_| is_global).ok_or(Reason::OtherUse)?;
                self.flow(root, &operand(0).value, &operand(0).ty, statement);
                None
            }
            Intrinsic::Declare => {
                use ValueKind::Metadata;
                let [Metadata(pointer), Metadata(variable), Metadata(expression)] =
                    [0, 1, 2].map(|index| operand(index).value.kind)
                else {
                    return Err(Reason::OtherUse);
                };
                let span = statement.instruction.span;
                self.trace_metadata(pointer, Some(Declaration { span, variable, expression }));
                None
            }
        };
        self.graph.uses.extend(kind.map(|kind| Use { statement, kind }));
        Ok(())
    }
}

fn has_bound_parameters(function: &Function) -> bool {
    function.parameters.iter().enumerate().any(|(index, parameter)| {
        // `sret` may be second, but no later.
        let is_binding = |one: &Attribute| {
            BINDING_ATTRIBUTES.iter().any(|word| one.is(word)) || (index > 0 && one.is("sret"))
        };
        parameter.attributes.iter().any(is_binding)
    }) || function.symbol.attachments.iter().any(|attachment| attachment.name == b"callback")
}
