//! What a call means to the collector.

use foldhash::{HashMap, HashSet};
use irstream_grammar::Name;
use irstream_grammar::full::{Attribute, AttributeKind, Call, Function, Op, Opcode, ValueKind};

use super::Options;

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
const LEAF_ATTRIBUTES: &[&[u8]] = &[b"gc-leaf-function", b"cj_fast_call"];

/// The runtime's functions, as one module declares them.
pub(super) struct Runtime<'a> {
    options: &'a Options,
    leaf_groups: HashSet<u32>,
    leaf_functions: HashSet<Name<'a>>,
}

impl<'a> Runtime<'a> {
    pub(super) fn new(
        options: &'a Options,
        functions: &[&Function<'a>],
        groups: &HashMap<u32, &[Attribute<'_>]>,
    ) -> Self {
        let marked = groups.iter().filter(|(_, group)| marks_leaf(group, &HashSet::default()));
        let leaf_groups = marked.map(|(&id, _)| id).collect();
        let marked = functions.iter().filter(|head| marks_leaf(head.attributes, &leaf_groups));
        let leaf_functions = marked.map(|head| head.symbol.name.name).collect();
        Self { options, leaf_groups, leaf_functions }
    }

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
            self.leaf_functions.contains(&callee)
                || is_intrinsic(&name, COPY_INTRINSICS)
                || is_intrinsic(&name, OTHER_LEAF_INTRINSICS)
                || is_listed(&name, &self.options.leaves)
        };
        !marks_leaf(call.attributes, &self.leaf_groups) && !callee(call).is_some_and(is_leaf)
    }
}

/// Whether `call` is a `memcpy` or a `memmove`.
pub(super) fn is_copy(call: &Call<'_>) -> bool {
    callee(call).is_some_and(|name| is_intrinsic(&name.bytes(), COPY_INTRINSICS))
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

fn marks_leaf(attributes: &[Attribute<'_>], leaf_groups: &HashSet<u32>) -> bool {
    attributes.iter().any(|attribute| match attribute.kind {
        AttributeKind::String(key, _) => LEAF_ATTRIBUTES.contains(&&*key.bytes()),
        AttributeKind::Group(id) => leaf_groups.contains(&id),
        _ => false,
    })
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
