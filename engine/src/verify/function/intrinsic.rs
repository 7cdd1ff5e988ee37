//! Calls of intrinsics. One that is not known here is held only to its declaration.

use irstream_grammar::full::{Argument, Call, Instruction, Opcode, TypeKind, ValueKind};

use super::Checker;
use super::signatures::{self, Slot};
use crate::ir::fault::{Checked, require};
use crate::ir::rule::Rule;
use crate::ir::symbol::Global;
use crate::ir::types::{Signature, Ty};
use crate::verify::global::without_casts;

pub(super) fn check_immediate(argument: &Argument<'_>) -> Checked {
    use ValueKind::*;
    let is_number = matches!(
        argument.operand.value.kind,
        Integer(_) | Float(_) | Bool(_) | Zero | Splat(_) | Expression(_)
    );
    require!(is_number, Intrinsic, argument.span, "this argument must be a constant number");
    Ok(())
}

impl<'b, 'm> Checker<'b, 'm> {
    /// LLVM 21 and later need no declaration.
    pub(super) fn check_intrinsic(
        &self,
        instruction: &Instruction<'b>,
        call: &'b Call<'b>,
        declared: Option<&'m Global<'m>>,
        signature: Signature<'_>,
    ) -> Checked {
        let Some(name) = call.direct_callee() else { return Ok(()) };
        let (bytes, span) = (name.bytes(), call.callee.span);
        let stem = signatures::stem(&bytes);
        if let Some(global) = declared.filter(|_| !signatures::is_retired(stem)) {
            check_declaration(call, global, signature)?;
        }
        if let Some(slots) = signatures::slots(stem, call.arguments.len()) {
            require!(
                signatures::matches(slots, signature),
                Intrinsic,
                declared.map_or(span, |global| global.symbol.name.span),
                "the intrinsic `@{name}` cannot have type {signature}"
            );
            for (slot, argument) in slots[1..].iter().zip(call.arguments) {
                if matches!(slot, Slot::Immediate(_)) {
                    check_immediate(argument)?;
                }
            }
            let opcode = instruction.operation.opcode;
            require!(
                opcode == Opcode::Call,
                Intrinsic,
                span,
                "`{}` cannot be used on `@{name}`",
                opcode.word()
            );
        }
        match self.broken_condition(stem, call, signature)? {
            Some(condition) => {
                Err(Rule::Intrinsic.at(span, format!("`@{name}` needs {condition}")).into())
            }
            None => Ok(()),
        }
    }

    /// What the intrinsic needs beyond its signature, if the call does not give it.
    fn broken_condition(
        &self,
        stem: &[u8],
        call: &'b Call<'b>,
        signature: Signature<'_>,
    ) -> Checked<Option<&'static str>> {
        let Signature { result, parameters, .. } = signature;
        let has_bundle = |tag: &[u8]| call.bundles.iter().any(|bundle| bundle.tag.escaped == tag);
        let (holds, condition) = match (stem, call.arguments) {
            (b"lifetime.start" | b"lifetime.end", [object]) => {
                let value = &object.operand.value;
                let source = self.locals.instruction(value)?.map(|one| one.operation.opcode);
                (
                    source == Some(Opcode::Alloca) || matches!(value.kind, ValueKind::Poison),
                    "the result of an `alloca`",
                )
            }
            (b"va_start", _) => (self.head.variadic, "a variadic function"),
            (b"gcroot" | b"gcread" | b"gcwrite", _) => {
                (self.head.gc.is_some(), "a function with `gc`")
            }
            (b"threadlocal.address", [variable]) => {
                let global = match without_casts(&variable.operand.value).kind {
                    ValueKind::Global(name) => self.cx.find(name),
                    _ => None,
                };
                (
                    global.is_some_and(|one| one.symbol.thread_local.is_some()),
                    "a `thread_local` global",
                )
            }
            (b"assume", [condition]) if !call.bundles.is_empty() => (
                condition.operand.value.integer().is_some_and(|truth| truth != 0),
                "`i1 true` beside its bundles",
            ),
            (b"experimental.guard" | b"experimental.deoptimize", _) => {
                (has_bundle(b"deopt"), "a `deopt` bundle")
            }
            (b"experimental.gc.statepoint", [_, _, target, ..]) => {
                (names_pointee(target), "`elementtype` on its callee")
            }
            (b"bswap", _) => (
                result.scalar().bits().is_some_and(|bits| bits % 16 == 0),
                "an even number of bytes",
            ),
            (b"scmp" | b"ucmp", _) => (
                result.lanes() == parameters[0].lanes() && result.scalar() != Ty::BOOL,
                "a result of two bits or more for each pair of operands",
            ),
            (b"ptrmask", _) => {
                let index_type = |space| Ty::Int(self.cx.types.layout().pointer(space).index_bits);
                let mask = parameters[1].scalar();
                let fits = matches!(result.scalar(), Ty::Ptr(space) if mask == index_type(space));
                (
                    fits && result.lanes() == parameters[1].lanes(),
                    "a mask as wide as an index for each pointer",
                )
            }
            (b"masked.load", [_, align, _, _]) | (b"masked.store", [_, _, align, _]) => (
                align.operand.value.integer().is_none_or(|bytes| bytes.count_ones() == 1),
                "a power of two as its alignment",
            ),
            _ => return Ok(None),
        };
        Ok((!holds).then_some(condition))
    }
}

fn names_pointee(argument: &Argument<'_>) -> bool {
    matches!(argument.operand.ty.kind, TypeKind::Pointer { pointee: Some(_), .. })
        || argument.attributes.iter().any(|attribute| attribute.is("elementtype"))
}

fn check_declaration(call: &Call<'_>, global: &Global<'_>, signature: Signature<'_>) -> Checked {
    let (Some(head), Some(declared)) = (global.function(), global.signature) else { return Ok(()) };
    if declared != signature {
        let name = head.symbol.name;
        let message =
            format!("`@{}` is declared as {declared}, but called as {signature}", name.name);
        return Err(Rule::Intrinsic
            .at(call.callee.span, message)
            .note(name.span, "declared here")
            .into());
    }
    let pairs = head.parameters.iter().zip(call.arguments);
    pairs
        .filter(|(parameter, _)| {
            parameter.attributes.iter().any(|attribute| attribute.is("immarg"))
        })
        .try_for_each(|(_, argument)| check_immediate(argument))
}
