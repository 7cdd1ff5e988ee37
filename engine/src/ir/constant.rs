//! Questions about constants that need no table.

use irstream_grammar::full::{Value, ValueKind};

/// Whether `value` depends on an address, so that LLVM cannot fold it to a number.
pub(crate) fn names_global(value: &Value<'_>) -> bool {
    let mut is_found = false;
    value.walk(&mut |one| is_found |= matches!(one.kind, ValueKind::Global(_)));
    is_found
}
