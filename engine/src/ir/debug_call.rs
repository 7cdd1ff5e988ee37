//! The calls of `llvm.dbg.*`, which LLVM 19 and later read as debug records.

use irstream_grammar::full::{Call, Instruction, Op, RecordKind};

use super::symbol::is_reserved;

/// The kind of record that `call` stands for, if it stands for one.
pub(crate) fn record_kind(call: &Call<'_>) -> Option<RecordKind> {
    Some(
        match call
            .direct_callee()
            .filter(|&name| is_reserved(name))?
            .bytes()
            .strip_prefix(b"llvm.dbg.")?
        {
            b"value" | b"addr" => RecordKind::Value,
            b"declare" => RecordKind::Declare,
            b"assign" => RecordKind::Assign,
            b"label" => RecordKind::Label,
            _ => return None,
        },
    )
}

pub(crate) fn is_debug_call(instruction: &Instruction<'_>) -> bool {
    matches!(instruction.operation.op, Op::Call(call) if record_kind(call).is_some())
}
