//! Whether a copy overwrites references, going by the pointee types on the way to its destination.
//!
//! Each typed pointer but `i8*` is a view of the memory. The copy holds references if any view says
//! so, and none if on the way from each origin some view spans all its bytes.

use foldhash::HashSet;
use irstream_grammar::full::{Op, Opcode, Type, TypeKind};

use super::fields::{Contents, Fields};
use super::pointers::{Kind, Pointers};

/// How many pointers are looked at for one write. It keeps many writes along one chain linear, and
/// ends the walk round a loop that moves a pointer.
pub(super) const MAX_VIEWS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct View {
    pointer: u32,
    /// How far past the pointer the copy starts, if that is constant.
    offset: Option<i64>,
    /// Whether a view nearer to the copy spans it, and has no references there.
    is_plain: bool,
}

/// What the `length` bytes at the destination of `write` hold.
pub(super) fn of_copy<'a>(
    pointers: &Pointers<'a>,
    fields: &mut Fields<'a>,
    write: u32,
    length: i128,
) -> Contents {
    if !matches!(pointers.get(write).ty.kind, TypeKind::Pointer { pointee: Some(_), .. }) {
        return Contents::Unknown;
    }
    let mut views = vec![View { pointer: write, offset: Some(0), is_plain: false }];
    let mut seen = HashSet::default();
    let (mut contents, mut any_plain) = (Contents::Plain, false);
    let mut next = 0;
    while let Some(&View { pointer: number, mut offset, mut is_plain }) = views.get(next) {
        next += 1;
        let pointer = pointers.get(number);
        if let (Some(ty), Some(start)) = (pointee(pointer.ty), offset.map(i128::from)) {
            match fields.contents(ty, start..start + length) {
                Some(Contents::References) => return Contents::References,
                found => is_plain |= found.is_some(),
            }
        }
        any_plain |= is_plain;
        let inputs = pointers.inputs(number);
        let is_last = inputs.is_empty() || views.len() + inputs.len() > MAX_VIEWS;
        if is_last {
            if !is_plain && !matches!(pointer.kind, Kind::Nowhere) {
                contents = Contents::Unknown;
            }
            continue;
        }
        if let Kind::Derived(operation) = pointer.kind {
            offset = match operation.op {
                Op::GetElementPtr { source, indices, .. } => {
                    offset.and_then(|at| at.checked_add(fields.displacement(source, indices)?))
                }
                // An intrinsic may move the pointer that it hands on.
                Op::Call(_) => None,
                _ => offset,
            };
            // Past a variable index, a cast hides which of the old type's bytes are meant.
            if let (None, Opcode::BitCast, Op::Cast { value, .. }) =
                (offset, operation.opcode, operation.op)
                && pointee(&value.ty).is_some_and(|ty| fields.references.are_in(ty))
            {
                contents = Contents::Unknown;
            }
        }
        let earlier = inputs.iter().map(|&pointer| View { pointer, offset, is_plain });
        views.extend(earlier.filter(|&view| seen.insert(view)));
    }
    if any_plain { contents } else { Contents::Unknown }
}

/// What a typed pointer says of its memory. `i8*` says nothing.
pub(super) fn pointee<'a>(pointer: &Type<'a>) -> Option<&'a Type<'a>> {
    match pointer.kind {
        TypeKind::Pointer { pointee: Some(ty), .. } if !matches!(ty.kind, TypeKind::Integer(8)) => {
            Some(ty)
        }
        _ => None,
    }
}
