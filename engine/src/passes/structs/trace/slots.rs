//! Finds the stack slots that unoptimised code keeps its variables in.

use foldhash::{HashMap, HashSet};
use irstream_grammar::Span;
use irstream_grammar::full::{
    Alloca, Body, Flags, Instruction, LocalId, Op, Operation, Type, TypeKind, Value, ValueKind,
};

use super::address::base_of;
use super::calls::Intrinsic;
use crate::passes::structs::program::Program;

/// The `alloca`s of a pointer or an integer that are only loaded and stored, and the casts of
/// them. Each name leads to that of its `alloca`.
pub(super) fn find<'a>(program: &Program, body: &Body<'a>) -> HashMap<LocalId<'a>, LocalId<'a>> {
    let mut slots: HashMap<LocalId, (LocalId, Option<u32>)> = HashMap::default();
    for instruction in body.instructions() {
        let Some(id) = instruction.id else { continue };
        let slot = match instruction.operation.op {
            Op::Alloca(alloca) if may_be_slot(instruction, alloca) => {
                Some((id, program.pointer_space(&alloca.ty)))
            }
            Op::Cast { .. } => base_of(&instruction.operation)
                .and_then(|base| slots.get(&local(&base.value)?).copied()),
            _ => None,
        };
        slots.extend(slot.map(|slot| (id, slot)));
    }
    let mut escaped = HashSet::default();
    for instruction in body.instructions().take_while(|_| !slots.is_empty()) {
        let is_cast = instruction.id.is_some_and(|id| slots.contains_key(&id));
        instruction.operation.for_each_value(|value, _| {
            if let Some(&(slot, space)) = local(value).and_then(|id| slots.get(&id)) {
                let holds = |ty: &Type| program.pointer_space(ty) == space;
                if !is_cast && !is_plain_use(&instruction.operation, value.span, holds) {
                    escaped.insert(slot);
                }
            }
        });
    }
    let names = slots.into_iter().map(|(id, (slot, _))| (id, slot));
    names.filter(|(_, slot)| !escaped.contains(slot)).collect()
}

pub(super) fn local<'a>(value: &Value<'a>) -> Option<LocalId<'a>> {
    match value.kind {
        ValueKind::Local(name) => Some(name.into()),
        _ => None,
    }
}

fn may_be_slot(instruction: &Instruction, alloca: &Alloca) -> bool {
    let flags = instruction.operation.flags;
    matches!(alloca.ty.kind, TypeKind::Pointer { .. } | TypeKind::Integer(_))
        && alloca.count.is_none()
        && !flags.contains(Flags::SWIFTERROR)
        && !flags.contains(Flags::INALLOCA)
        && !instruction.id.is_some_and(is_named_as_field)
}

/// A pointer that was stored in a field has escaped. If the field's own object then counted as a
/// slot, each run would split one more link of a chain, and none would be the last.
fn is_named_as_field(id: LocalId) -> bool {
    let LocalId::Name(name) = id else { return false };
    let name = name.bytes();
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let stem = &name[..name.len() - digits];
    digits > 0 && (stem.ends_with(b".") || stem.ends_with(b".pad"))
}

/// Whether the operand at `span` is only the address of a load, store or lifetime marker.
fn is_plain_use(operation: &Operation, span: Span, holds: impl Fn(&Type) -> bool) -> bool {
    let is_simple =
        !operation.flags.contains(Flags::VOLATILE) && !operation.flags.contains(Flags::ATOMIC);
    match operation.op {
        Op::Load { ty, .. } => is_simple && holds(ty),
        Op::Store { value, pointer, .. } => {
            is_simple && pointer.value.span == span && holds(&value.ty)
        }
        Op::Call(call) => {
            Intrinsic::of(call) == Some(Intrinsic::Lifetime)
                && call.arguments.last().is_some_and(|last| last.operand.value.span == span)
        }
        _ => false,
    }
}
