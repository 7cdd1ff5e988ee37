//! The instructions that write memory.

use irstream_grammar::full::{Argument, Call, Op, Operand};

use super::flow::Flow;
use super::runtime::{calls_intrinsic, is_copy};
use crate::ir::safepoint::Site;

/// These take the value first, and then where it goes.
const STORE_INTRINSICS: &[&str] = &[
    "masked.store",
    "masked.scatter",
    "masked.compressstore",
    "vp.store",
    "vp.scatter",
    "experimental.vp.strided.store",
    "matrix.column.major.store",
];

#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub(super) site: Site,
    pub(super) destination: &'a Operand<'a>,
    pub(super) payload: Payload<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Payload<'a> {
    Value(&'a Operand<'a>),
    /// A copy of this many bytes.
    Bytes(&'a Operand<'a>),
}

/// In text order.
pub(super) fn candidates<'a>(flow: &Flow<'a>) -> Vec<Candidate<'a>> {
    let found = flow.instructions().filter_map(|(site, instruction)| {
        let (destination, payload) = match instruction.operation.op {
            Op::Store { value, pointer, .. }
            | Op::CmpXchg { operands: [pointer, _, value], .. }
            | Op::AtomicRmw { operands: [pointer, value], .. } => (pointer, Payload::Value(value)),
            Op::Call(call) => of_call(call)?,
            _ => return None,
        };
        Some(Candidate { site, destination, payload })
    });
    found.collect()
}

fn of_call<'a>(call: &'a Call<'a>) -> Option<(&'a Operand<'a>, Payload<'a>)> {
    let operand = |index| call.arguments.get(index).map(|one: &'a Argument<'a>| &one.operand);
    if is_copy(call) {
        Some((operand(0)?, Payload::Bytes(operand(2)?)))
    } else if calls_intrinsic(call, STORE_INTRINSICS) {
        Some((operand(1)?, Payload::Value(operand(0)?)))
    } else if calls_intrinsic(call, &["experimental.memset.pattern"]) {
        Some((operand(0)?, Payload::Value(operand(1)?)))
    } else {
        None
    }
}
