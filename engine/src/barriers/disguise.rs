//! Stores of a type with no reference in it that write a reference all the same.

use foldhash::HashSet;
use irstream_grammar::full::{Op, Opcode, Operand, Operation, TypeKind, Value, ValueKind};

use super::contents::{MAX_VIEWS, pointee};
use super::fields::{Contents, Fields};
use super::flow::{Flow, Local};
use super::pointers::{Kind, Pointers, for_each_input};
use super::references::References;

/// Whether `value` may be a reference that was cast to an integer or to a plain pointer.
pub(super) fn is_cast_reference<'a>(
    flow: &Flow<'a>,
    references: &References<'a>,
    value: &'a Operand<'a>,
) -> bool {
    let definition = |value: &Value<'a>| match value.kind {
        ValueKind::Expression(operation) => Some(operation),
        ValueKind::Local(name) => match flow.definition(name.into())? {
            Local::Result(site) => Some(&flow.at(site).operation),
            _ => None,
        },
        _ => None,
    };
    let (mut pending, mut seen) = (vec![&value.value], HashSet::default());
    while let Some(value) = pending.pop().filter(|_| seen.len() < MAX_VIEWS) {
        let Some(operation) = definition(value).filter(|&one| seen.insert(std::ptr::from_ref(one)))
        else {
            continue;
        };
        if matches!(operation.op, Op::Cast { value, .. } if references.are_in(&value.ty)) {
            return true;
        }
        // A plain field of a struct that also holds references is not one of them.
        if operation.opcode != Opcode::ExtractValue {
            for_each_input(operation, |input, _| pending.push(input));
        }
    }
    false
}

/// Whether a type on the way to the destination of `write` shows a reference in its `length` bytes.
///
/// The types are pointees, and the source types of `getelementptr`. Memory that none of them
/// describes is taken to hold what is stored. It is unknown if a variable has moved the pointer by
/// scalars through a type that has references.
pub(super) fn overwritten<'a>(
    pointers: &Pointers<'a>,
    fields: &mut Fields<'a>,
    write: u32,
    length: i128,
) -> Contents {
    let (mut views, mut seen) = (vec![(write, Some(0i64))], HashSet::default());
    let mut contents = Contents::Plain;
    while let Some((number, mut offset)) = views.pop().filter(|_| seen.len() < MAX_VIEWS) {
        let pointer = pointers.get(number);
        let mut shown = vec![(pointee(pointer.ty), offset)];
        let mut goes_on = true;
        match pointer.kind {
            Kind::Derived(Operation { op: Op::GetElementPtr { source, indices, .. }, .. }) => {
                let moved = |by: Option<i64>| offset?.checked_add(by?);
                shown.push((Some(source), moved(fields.place_in_element(source, indices))));
                let displacement = fields.displacement(source, indices);
                // A variable that indexes an aggregate stays in it, and says nothing of the rest.
                goes_on = displacement.is_some() || !is_aggregate(source.kind);
                offset = moved(displacement);
            }
            Kind::Derived(Operation { op: Op::Call(_), .. }) => offset = None,
            _ => {}
        }
        for (ty, offset) in shown.into_iter().filter_map(|(ty, offset)| Some((ty?, offset))) {
            match offset.map(i128::from) {
                Some(at) if fields.contents(ty, at..at + length) == Some(Contents::References) => {
                    return Contents::References;
                }
                None if fields.references.are_in(ty) => contents = Contents::Unknown,
                _ => {}
            }
        }
        let earlier = pointers.inputs(number).iter().map(|&input| (input, offset));
        views.extend(earlier.filter(|&view| goes_on && seen.insert(view)));
    }
    contents
}

fn is_aggregate(kind: TypeKind<'_>) -> bool {
    matches!(kind, TypeKind::Named(_) | TypeKind::Struct { .. } | TypeKind::Array { .. })
}
