//! What LLVM knows of each `target("name")` type.

/// What may be done with a type. An aggregate has what all of its parts have.
#[derive(Clone, Copy)]
pub(super) struct Properties {
    pub(super) sized: bool,
    pub(super) scalable: bool,
    pub(super) has_zero: bool,
    pub(super) can_be_global: bool,
    pub(super) can_be_local: bool,
}

pub(super) fn properties(name: &[u8]) -> Properties {
    let all = Properties {
        sized: true,
        scalable: false,
        has_zero: true,
        can_be_global: true,
        can_be_local: true,
    };
    let plain = Properties { has_zero: false, ..all };
    let opaque = Properties { sized: false, can_be_global: false, can_be_local: false, ..plain };
    match name {
        b"aarch64.svcount" | b"riscv.vector.tuple" => {
            Properties { scalable: true, can_be_global: false, ..all }
        }
        b"amdgcn.named.barrier" | b"dx.Padding" | b"spirv.Padding" => {
            Properties { can_be_local: false, ..plain }
        }
        VECTOR_ELEMENT => Properties { can_be_global: false, ..plain },
        b"spirv.IntegralConstant" | b"spirv.Literal" => opaque,
        b"spirv.Image" | b"spirv.SignedImage" | b"spirv.Type" => plain,
        _ if name.starts_with(b"spirv.") => all,
        _ if name.starts_with(b"dx.") => plain,
        _ => opaque,
    }
}

/// The only one that a vector can hold.
pub(super) const VECTOR_ELEMENT: &[u8] = b"llvm.test.vectorelement";

/// Whether a value of it must be traceable to its source, as a token must.
pub(super) fn is_token_like(name: &[u8]) -> bool {
    name.starts_with(b"dx.") && name != b"dx.Padding"
}

/// The numbers of types and of integers that must follow `name`, if they are fixed.
pub(super) fn arity(name: &[u8]) -> Option<(usize, usize)> {
    match name {
        b"aarch64.svcount" => Some((0, 0)),
        b"amdgcn.named.barrier" => Some((0, 1)),
        b"riscv.vector.tuple" => Some((1, 1)),
        _ => None,
    }
}
