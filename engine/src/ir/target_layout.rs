//! The ordinary type whose layout LLVM gives to each `target("name")` type.

use irstream_grammar::full::{TargetType, TypeKind};

/// The only one whose layout depends on a type among its parameters.
pub(super) const VECTOR_TUPLE: &[u8] = b"riscv.vector.tuple";

/// As much of a type as decides its layout.
#[derive(Clone, Copy)]
pub(super) enum StandIn {
    /// A pointer in address space 0.
    Pointer,
    /// An array of `count` integers, which lies as one integer does if `count` is 1.
    Integers { bits: u64, count: u64 },
    /// A vector of at least this many bits.
    Vector(u64),
}

/// `None` if the type has no size. `resolved` looks through the name of a type.
pub(super) fn stand_in<'a>(
    ty: &TargetType<'a>,
    resolved: impl Fn(TypeKind<'a>) -> Option<TypeKind<'a>>,
) -> Option<StandIn> {
    /// The bytes of a RISC-V vector register, for each unit of `vscale`.
    const REGISTER_BYTES: u32 = 8;

    let integers = |bits: u32, count: u64| StandIn::Integers { bits: bits.into(), count };
    let name = ty.name.bytes();
    Some(match (&*name, ty.integers) {
        (b"aarch64.svcount", _) => StandIn::Vector(16),
        (b"amdgcn.named.barrier", _) => StandIn::Vector(128),
        (VECTOR_TUPLE, &[fields]) => {
            let TypeKind::Vector { length, .. } = resolved(ty.types.first()?.kind)? else {
                return None;
            };
            let bytes = length.max(REGISTER_BYTES).checked_mul(fields)?;
            StandIn::Vector(8 * u64::from(bytes))
        }
        (b"dx.Padding" | b"spirv.Padding", &[bytes, ..]) => integers(8, bytes.into()),
        (b"spirv.Type", &[_, bytes, bits]) if bytes > 0 && bits > 0 => {
            integers(bits, 8 * u64::from(bytes) / u64::from(bits))
        }
        (b"spirv.Type" | b"llvm.test.vectorelement", _) => integers(32, 1),
        (b"spirv.IntegralConstant" | b"spirv.Literal", _) => return None,
        _ if name.starts_with(b"spirv.") || name.starts_with(b"dx.") => StandIn::Pointer,
        _ => return None,
    })
}
