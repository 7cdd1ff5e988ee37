//! What a call means to the collector.

use irstream_grammar::Name;
use irstream_grammar::full::{Attribute, Call, Op, Opcode, Operand, ValueKind};

use super::Options;
use crate::ir::Module;

const ALLOCATOR_PREFIX: &[u8] = b"CJ_MCC_New";
const ALLOCATOR_KINDS: &[&str] = &[
    "Object",
    "Finalizer",
    "PinnedObject",
    "Array",
    "Array8",
    "Array16",
    "Array32",
    "Array64",
    "ObjArray",
];
const COPY_INTRINSICS: &[&str] = &["memcpy", "memmove"];
const OTHER_LEAF_INTRINSICS: &[&str] =
    &["memset", "dbg", "lifetime", "cj.gcwrite", "cj.array.copy", "cj.atomic", "cj.memset"];
const LEAF_ATTRIBUTES: &[&str] = &["gc-leaf-function", "cj_fast_call"];
/// These return a pointer into the memory that their first argument points to.
const FORWARDING_INTRINSICS: &[&str] = &[
    "threadlocal.address",
    "launder.invariant.group",
    "strip.invariant.group",
    "ptrmask",
    "ptr.annotation",
    "ssa.copy",
    "preserve.array.access.index",
    "preserve.struct.access.index",
    "preserve.union.access.index",
];

/// The runtime's functions, as one module declares them.
pub(super) struct Runtime<'a> {
    pub(super) options: &'a Options,
    pub(super) module: &'a Module<'a>,
}

impl Runtime<'_> {
    pub(super) fn is_allocation(&self, call: &Call<'_>) -> bool {
        call.direct_callee().map(Name::bytes).is_some_and(|name| {
            let kind = name.strip_prefix(ALLOCATOR_PREFIX);
            ALLOCATOR_KINDS.iter().any(|known| kind == Some(known.as_bytes()))
                || is_listed(&name, &self.options.allocators)
        })
    }

    pub(super) fn is_safepoint(&self, call: &Call<'_>) -> bool {
        let is_leaf = |callee: Name<'_>| {
            let name = callee.bytes();
            let head = self.module.find(callee).and_then(|global| global.function());
            head.is_some_and(|head| self.marks_leaf(head.attributes))
                || is_intrinsic(&name, COPY_INTRINSICS)
                || is_intrinsic(&name, OTHER_LEAF_INTRINSICS)
                || is_listed(&name, &self.options.leaves)
        };
        !self.marks_leaf(call.attributes) && !callee(call).is_some_and(is_leaf)
    }

    fn marks_leaf(&self, attributes: &[Attribute<'_>]) -> bool {
        LEAF_ATTRIBUTES.iter().any(|key| self.module.groups.string(attributes, key).is_some())
    }
}

/// Whether `call` is a `memcpy` or a `memmove`.
pub(super) fn is_copy(call: &Call<'_>) -> bool {
    calls_intrinsic(call, COPY_INTRINSICS)
}

/// The argument that the result of `call` derives from, if one is known to.
pub(super) fn forwarded<'a>(call: &Call<'a>) -> Option<&'a Operand<'a>> {
    let first = call.arguments.first().filter(|_| calls_intrinsic(call, FORWARDING_INTRINSICS));
    let mut arguments = call.arguments.iter();
    let returned = || arguments.find(|one| one.attributes.iter().any(|it| it.is("returned")));
    first.or_else(returned).map(|argument| &argument.operand)
}

pub(super) fn calls_intrinsic(call: &Call<'_>, families: &[&str]) -> bool {
    callee(call).is_some_and(|name| is_intrinsic(&name.bytes(), families))
}

/// The function that is called, behind any `bitcast` that typed pointers call for.
fn callee<'a>(call: &Call<'a>) -> Option<Name<'a>> {
    let mut callee = call.callee;
    while let ValueKind::Expression(cast) = callee.kind
        && let (Opcode::BitCast, Op::Cast { value, .. }) = (cast.opcode, cast.op)
    {
        callee = value.value;
    }
    match callee.kind {
        ValueKind::Global(name) => Some(name),
        _ => None,
    }
}

/// Whether `name` is `llvm.FAMILY` or `llvm.FAMILY.*` for one of `families`.
fn is_intrinsic(name: &[u8], families: &[&str]) -> bool {
    let Some(name) = name.strip_prefix(b"llvm.") else { return false };
    let mut suffixes = families.iter().filter_map(|family| name.strip_prefix(family.as_bytes()));
    suffixes.any(|suffix| matches!(suffix, [] | [b'.', ..]))
}

fn is_listed(name: &[u8], patterns: &[String]) -> bool {
    patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix.as_bytes()),
        None => name == pattern.as_bytes(),
    })
}
