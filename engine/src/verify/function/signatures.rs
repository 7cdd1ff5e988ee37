//! The signatures of the target-independent intrinsics that front ends use.

use irstream_grammar::lex::is_type_word;

use crate::ir::types::{Signature, Ty};

/// What a result or a parameter may be. A plural includes vectors.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Any,
    Void,
    Int(u32),
    AnyInt,
    Ints,
    Floats,
    Pointer,
    Vector,
    /// The type in another slot, where the result is slot 0.
    Like(usize),
    /// The element of the vector in another slot.
    ElementOf(usize),
    /// An `i1` for each element of the type in another slot.
    MaskOf(usize),
    /// A struct of the type in another slot and an `i1` for each of its elements.
    Flagged(usize),
    /// A constant integer of this width.
    Immediate(u32),
}

use Slot::*;

const FLAG: Slot = Immediate(1);
const SAME: Slot = Like(0);

/// The name without `llvm.`, and without the types that an overloaded intrinsic ends in.
pub(super) fn stem(name: &[u8]) -> &[u8] {
    let mut stem = name.strip_prefix(b"llvm.").unwrap_or(name);
    while let Some(dot) = stem.iter().rposition(|&byte| byte == b'.') {
        match &stem[dot + 1..] {
            [b'p' | b'v' | b'f' | b'a', b'0'..=b'9', ..] | [b'n', b'x', b'v', b'0'..=b'9', ..] => {}
            b"bf16" | b"ppcf128" => {}
            word if word.starts_with(b"i") && is_type_word(word) => {}
            _ => break,
        }
        stem = &stem[..dot];
    }
    stem
}

/// The result and the parameters of `stem`. Where LLVM also reads an older form, `count`, the
/// number of arguments, chooses.
#[rustfmt::skip]
pub(super) fn slots(stem: &[u8], count: usize) -> Option<&'static [Slot]> {
    Some(match (stem, count) {
        (b"memcpy" | b"memmove", 5) => &[Void, Pointer, Pointer, AnyInt, Int(32), FLAG],
        (b"memcpy" | b"memmove" | b"memcpy.inline", _) => &[Void, Pointer, Pointer, AnyInt, FLAG],
        (b"memset", 5) => &[Void, Pointer, Int(8), AnyInt, Int(32), FLAG],
        (b"memset" | b"memset.inline", _) => &[Void, Pointer, Int(8), AnyInt, FLAG],
        (b"memcpy.element.unordered.atomic" | b"memmove.element.unordered.atomic", _) => {
            &[Void, Pointer, Pointer, AnyInt, Immediate(32)]
        }
        (b"memset.element.unordered.atomic", _) => &[Void, Pointer, Int(8), AnyInt, Immediate(32)],
        (b"lifetime.start" | b"lifetime.end", 2) => &[Void, Int(64), Pointer],
        (b"lifetime.start" | b"lifetime.end" | b"va_start" | b"va_end" | b"stackrestore", _) => {
            &[Void, Pointer]
        }
        (b"va_copy", _) => &[Void, Pointer, Like(1)],
        (b"invariant.start", _) => &[Pointer, Immediate(64), Pointer],
        (b"invariant.end", _) => &[Void, Pointer, Immediate(64), Pointer],
        (b"stacksave" | b"addressofreturnaddress" | b"sponentry", _) => &[Pointer],
        (b"returnaddress" | b"frameaddress", _) => &[Pointer, Immediate(32)],
        (b"threadlocal.address" | b"launder.invariant.group" | b"strip.invariant.group", _) => {
            &[Pointer, SAME]
        }
        (b"prefetch", 4) => &[Void, Pointer, Immediate(32), Immediate(32), Immediate(32)],
        (b"objectsize", 4) => &[AnyInt, Pointer, FLAG, FLAG, FLAG],
        (b"ptrmask", _) => &[Any, SAME, Ints],
        (b"trap" | b"debugtrap" | b"sideeffect", _) => &[Void],
        (b"ubsantrap", _) => &[Void, Immediate(8)],
        (b"assume", _) => &[Void, Int(1)],
        (b"vscale" | b"get.dynamic.area.offset", _) => &[AnyInt],
        (b"eh.typeid.for", _) => &[Int(32), Pointer],
        (b"is.constant", _) => &[Int(1), Any],
        (b"gcroot", _) => &[Void, Pointer, Pointer],
        (b"gcread", _) => &[Pointer, Pointer, Pointer],
        (b"gcwrite", _) => &[Void, Pointer, Pointer, Pointer],
        (b"ctlz" | b"cttz", 1) | (b"ctpop" | b"bswap" | b"bitreverse", _) => &[Ints, SAME],
        (b"ctlz" | b"cttz" | b"abs", _) => &[Ints, SAME, FLAG],
        (b"smax" | b"smin" | b"umax" | b"umin" | b"expect" | b"sadd.sat" | b"uadd.sat"
        | b"ssub.sat" | b"usub.sat" | b"sshl.sat" | b"ushl.sat", _) => &[Ints, SAME, SAME],
        (b"fshl" | b"fshr", _) => &[Ints, SAME, SAME, SAME],
        (b"smul.fix" | b"umul.fix" | b"sdiv.fix" | b"udiv.fix" | b"smul.fix.sat" | b"umul.fix.sat"
        | b"sdiv.fix.sat" | b"udiv.fix.sat", _) => &[Ints, SAME, SAME, Immediate(32)],
        (b"scmp" | b"ucmp", _) => &[Ints, Ints, Like(1)],
        (b"sadd.with.overflow" | b"uadd.with.overflow" | b"ssub.with.overflow"
        | b"usub.with.overflow" | b"smul.with.overflow" | b"umul.with.overflow", _) => {
            &[Flagged(1), Ints, Like(1)]
        }
        (b"sqrt" | b"fabs" | b"floor" | b"ceil" | b"trunc" | b"rint" | b"nearbyint" | b"round"
        | b"roundeven" | b"sin" | b"cos" | b"tan" | b"exp" | b"exp2" | b"exp10" | b"log" | b"log2"
        | b"log10" | b"canonicalize", _) => &[Floats, SAME],
        (b"pow" | b"copysign" | b"minnum" | b"maxnum" | b"minimum" | b"maximum", _) => {
            &[Floats, SAME, SAME]
        }
        (b"fma" | b"fmuladd", _) => &[Floats, SAME, SAME, SAME],
        (b"powi" | b"ldexp", _) => &[Floats, SAME, Ints],
        (b"lround" | b"llround" | b"lrint" | b"llrint" | b"fptosi.sat" | b"fptoui.sat", _) => {
            &[Ints, Floats]
        }
        (b"is.fpclass", _) => &[MaskOf(1), Floats, Immediate(32)],
        (b"stepvector", _) => &[Vector],
        (b"vector.reverse", _) => &[Vector, SAME],
        (b"vector.extract", _) => &[Vector, Vector, Immediate(64)],
        (b"vector.insert", _) => &[Vector, SAME, Vector, Immediate(64)],
        (b"vector.reduce.fadd" | b"vector.reduce.fmul", _) => &[ElementOf(2), SAME, Floats],
        (b"vector.reduce.fmax" | b"vector.reduce.fmin", _) => &[ElementOf(1), Floats],
        (b"vector.reduce.add" | b"vector.reduce.mul" | b"vector.reduce.and" | b"vector.reduce.or"
        | b"vector.reduce.xor" | b"vector.reduce.smax" | b"vector.reduce.smin"
        | b"vector.reduce.umax" | b"vector.reduce.umin", _) => &[ElementOf(1), Ints],
        (b"masked.load", 4) => &[Vector, Pointer, Immediate(32), MaskOf(0), SAME],
        (b"masked.load", _) => &[Vector, Pointer, MaskOf(0), SAME],
        (b"masked.store", 4) => &[Void, Vector, Pointer, Immediate(32), MaskOf(1)],
        (b"masked.store", _) => &[Void, Vector, Pointer, MaskOf(1)],
        _ => return None,
    })
}

fn is_mask_of(mask: Ty<'_>, ty: Ty<'_>) -> bool {
    mask.scalar() == Ty::BOOL && mask.lanes() == ty.lanes()
}

pub(super) fn matches(slots: &[Slot], signature: Signature<'_>) -> bool {
    let at =
        |index: usize| index.checked_sub(1).map_or(signature.result, |i| signature.parameters[i]);
    let fits = |(index, slot): (usize, &Slot)| {
        let ty = at(index);
        match *slot {
            Any => ty != Ty::Void,
            Void => ty == Ty::Void,
            Int(bits) | Immediate(bits) => ty == Ty::Int(bits),
            AnyInt => ty.is_int(),
            Ints => ty.scalar().is_int(),
            Floats => ty.scalar().is_float(),
            Pointer => ty.is_pointer(),
            Vector => ty.lanes().is_some(),
            Like(other) => ty == at(other),
            MaskOf(other) => is_mask_of(ty, at(other)),
            Flagged(other) => match ty.structure() {
                Some((&[value, flag], _)) => value == at(other) && is_mask_of(flag, value),
                _ => false,
            },
            ElementOf(other) => at(other).lanes().is_some() && ty == at(other).scalar(),
        }
    };
    !signature.variadic
        && slots.len() == signature.parameters.len() + 1
        && slots.iter().enumerate().all(fits)
}

/// Whether LLVM rewrites each call as an `atomicrmw`, whatever the declaration asks of it.
pub(super) fn is_retired(stem: &[u8]) -> bool {
    stem.starts_with(b"amdgcn.atomic.") || stem.starts_with(b"amdgcn.ds.f")
}
