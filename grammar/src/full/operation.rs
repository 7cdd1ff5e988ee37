//! What an instruction or a constant expression does, and to what.

use super::call::Call;
use super::opcode::{Flags, Opcode, Ordering};
use super::terminal::{Alignment, Ident, Text};
use super::types::{AddressSpace, Type, TypeKind};
use super::value::{Operand, Value};
use crate::Span;

/// An instruction without its result and attachments, or a constant expression.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    /// The word that names it.
    pub opcode: Opcode,
    /// `volatile`, `inbounds`, `nsw` and so on.
    pub flags: Flags,
    /// Its operands.
    pub op: Op<'a>,
}

/// The operands of an [`Operation`]. Opcodes with one syntax share a variant.
#[derive(Clone, Copy, Debug)]
pub enum Op<'a> {
    /// `fneg`, `freeze` or `resume`.
    Unary(&'a Operand<'a>),
    /// Arithmetic, shifts and logic.
    Binary(&'a Operand<'a>, &'a Operand<'a>),
    /// `icmp` or `fcmp`.
    Compare {
        /// Such as `eq`.
        predicate: &'a [u8],
        /// The first operand.
        left: &'a Operand<'a>,
        /// The second operand.
        right: &'a Operand<'a>,
    },
    /// A conversion.
    Cast {
        /// What is converted.
        value: &'a Operand<'a>,
        /// The type of the result.
        to: &'a Type<'a>,
    },
    /// `select`: the condition, then the values for true and for false.
    Select(&'a [Operand<'a>; 3]),
    /// `phi`
    Phi {
        /// The type of the result.
        ty: &'a Type<'a>,
        /// A value for each edge.
        incoming: &'a [Incoming<'a>],
    },
    /// `alloca`
    Alloca(&'a Alloca<'a>),
    /// `load`
    Load {
        /// The type of the result.
        ty: &'a Type<'a>,
        /// The address.
        pointer: &'a Operand<'a>,
        /// Alignment and ordering.
        access: &'a Access<'a>,
    },
    /// `store`
    Store {
        /// What is stored.
        value: &'a Operand<'a>,
        /// The address.
        pointer: &'a Operand<'a>,
        /// Alignment and ordering.
        access: &'a Access<'a>,
    },
    /// `fence`
    Fence(&'a Access<'a>),
    /// `cmpxchg`
    CmpXchg {
        /// The address, the expected value and the new value.
        operands: &'a [Operand<'a>; 3],
        /// Alignment and orderings.
        access: &'a Access<'a>,
    },
    /// `atomicrmw`
    AtomicRmw {
        /// Such as `add`.
        operator: &'a [u8],
        /// The address and the value.
        operands: &'a [Operand<'a>; 2],
        /// Alignment and ordering.
        access: &'a Access<'a>,
    },
    /// `getelementptr`
    GetElementPtr {
        /// The type that the indices step through.
        source: &'a Type<'a>,
        /// The base address.
        pointer: &'a Operand<'a>,
        /// The indices.
        indices: &'a [Operand<'a>],
    },
    /// `extractvalue`
    ExtractValue {
        /// The struct or array.
        aggregate: &'a Operand<'a>,
        /// The path to the member.
        indices: &'a [u32],
    },
    /// `insertvalue`
    InsertValue {
        /// The struct or array.
        aggregate: &'a Operand<'a>,
        /// The new member.
        element: &'a Operand<'a>,
        /// The path to the member.
        indices: &'a [u32],
    },
    /// `extractelement`: the vector and the index.
    ExtractElement(&'a [Operand<'a>; 2]),
    /// `insertelement`: the vector, the element and the index.
    InsertElement(&'a [Operand<'a>; 3]),
    /// `shufflevector`: two vectors and the mask.
    ShuffleVector(&'a [Operand<'a>; 3]),
    /// `va_arg`
    VaArg {
        /// The argument list.
        list: &'a Operand<'a>,
        /// The type of the result.
        ty: &'a Type<'a>,
    },
    /// `call`, `invoke` or `callbr`.
    Call(&'a Call<'a>),
    /// `ret`, with no operand for `ret void`.
    Ret(Option<&'a Operand<'a>>),
    /// `br`
    Br {
        /// None if it is unconditional.
        condition: Option<&'a Operand<'a>>,
        /// One block, or the blocks for true and for false.
        targets: &'a [Ident<'a>],
    },
    /// `switch`
    Switch {
        /// What is tested.
        value: &'a Operand<'a>,
        /// Where it goes if no case matches.
        default: &'a Ident<'a>,
        /// The cases.
        cases: &'a [Case<'a>],
    },
    /// `indirectbr`
    IndirectBr {
        /// The address of a block.
        address: &'a Operand<'a>,
        /// The blocks that it may be.
        targets: &'a [Ident<'a>],
    },
    /// `unreachable`
    Unreachable,
    /// `landingpad`. `cleanup` is among the flags.
    LandingPad {
        /// The type of the result.
        ty: &'a Type<'a>,
        /// What it catches.
        clauses: &'a [Clause<'a>],
    },
    /// `catchswitch`
    CatchSwitch {
        /// The enclosing pad, or `none`.
        parent: &'a Value<'a>,
        /// The blocks of its `catchpad`s.
        handlers: &'a [Ident<'a>],
        /// None for `unwind to caller`.
        unwind: Option<&'a Ident<'a>>,
    },
    /// `catchpad` or `cleanuppad`.
    Pad {
        /// The enclosing pad, or `none`.
        parent: &'a Value<'a>,
        /// What the personality needs.
        arguments: &'a [Operand<'a>],
    },
    /// `catchret` or `cleanupret`.
    PadReturn {
        /// The pad that it leaves.
        pad: &'a Value<'a>,
        /// None for `unwind to caller`.
        target: Option<&'a Ident<'a>>,
    },
}

/// The operands of `alloca`.
#[derive(Clone, Copy, Debug)]
pub struct Alloca<'a> {
    /// The type of one element.
    pub ty: Type<'a>,
    /// The number of elements.
    pub count: Option<&'a Operand<'a>>,
    /// Its alignment.
    pub align: Option<Alignment>,
    /// Its address space.
    pub address_space: Option<AddressSpace>,
}

/// How memory is accessed. `volatile` is among the flags.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    /// The alignment of the address.
    pub align: Option<Alignment>,
    /// The name in `syncscope(...)`.
    pub scope: Option<&'a Text<'a>>,
    /// None unless it is atomic.
    pub ordering: Option<Ordering>,
    /// The ordering of a `cmpxchg` that fails.
    pub failure_ordering: Option<Ordering>,
}

/// `[ value, %block ]` in a `phi`.
#[derive(Clone, Copy, Debug)]
pub struct Incoming<'a> {
    /// Where it is, with its brackets.
    pub span: Span,
    /// The value.
    pub value: Value<'a>,
    /// The predecessor.
    pub block: Ident<'a>,
}

/// One case of a `switch`.
#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    /// The constant.
    pub value: Operand<'a>,
    /// Where it leads.
    pub target: Ident<'a>,
}

/// One clause of a `landingpad`.
#[derive(Clone, Copy, Debug)]
pub struct Clause<'a> {
    /// `filter`, as against `catch`.
    pub is_filter: bool,
    /// The constant.
    pub value: Operand<'a>,
}

impl<'a> Operation<'a> {
    /// Whether it gives a value, which takes a number if it has no name.
    pub fn has_result(&self) -> bool {
        match self.op {
            Op::Call(call) => !matches!(call.result_type().kind, TypeKind::Void),
            Op::Store { .. } | Op::Fence(_) => false,
            Op::CatchSwitch { .. } => true,
            _ => !self.opcode.is_terminator(),
        }
    }

    /// Visits each value that it uses, in text order. A callee and a parent pad have no written
    /// type. [`Value::walk`] goes inside constants.
    pub fn for_each_value(&self, mut visit: impl FnMut(&'a Value<'a>, Option<&'a Type<'a>>)) {
        match self.op {
            Op::Phi { ty, incoming } => incoming.iter().for_each(|one| visit(&one.value, Some(ty))),
            Op::Call(call) => visit(&call.callee, None),
            Op::CatchSwitch { parent: pad, .. }
            | Op::Pad { parent: pad, .. }
            | Op::PadReturn { pad, .. } => visit(pad, None),
            _ => {}
        }
        self.for_each_operand(|operand| visit(&operand.value, Some(&operand.ty)));
    }

    /// Visits each [`Operand`]: every value but a callee, a parent pad and those of a `phi`.
    pub fn for_each_operand(&self, mut visit: impl FnMut(&'a Operand<'a>)) {
        match self.op {
            Op::Unary(one)
            | Op::Cast { value: one, .. }
            | Op::Load { pointer: one, .. }
            | Op::ExtractValue { aggregate: one, .. }
            | Op::VaArg { list: one, .. }
            | Op::IndirectBr { address: one, .. } => visit(one),
            Op::Binary(left, right)
            | Op::Compare { left, right, .. }
            | Op::Store { value: left, pointer: right, .. }
            | Op::InsertValue { aggregate: left, element: right, .. } => {
                visit(left);
                visit(right);
            }
            Op::AtomicRmw { operands, .. } | Op::ExtractElement(operands) => {
                operands.iter().for_each(visit);
            }
            Op::Select(operands)
            | Op::CmpXchg { operands, .. }
            | Op::InsertElement(operands)
            | Op::ShuffleVector(operands) => operands.iter().for_each(visit),
            Op::Ret(maybe) | Op::Br { condition: maybe, .. } => maybe.into_iter().for_each(visit),
            Op::Alloca(alloca) => alloca.count.into_iter().for_each(visit),
            Op::GetElementPtr { pointer, indices, .. } => {
                visit(pointer);
                indices.iter().for_each(visit);
            }
            Op::Call(call) => {
                call.arguments.iter().for_each(|argument| visit(&argument.operand));
                call.bundles.iter().flat_map(|bundle| bundle.operands).for_each(visit);
            }
            Op::Switch { value, cases, .. } => {
                visit(value);
                cases.iter().for_each(|case| visit(&case.value));
            }
            Op::LandingPad { clauses, .. } => clauses.iter().for_each(|one| visit(&one.value)),
            Op::Pad { arguments, .. } => arguments.iter().for_each(visit),
            Op::Phi { .. }
            | Op::Fence(_)
            | Op::Unreachable
            | Op::CatchSwitch { .. }
            | Op::PadReturn { .. } => {}
        }
    }

    /// Visits the target of each edge that leaves it, in text order. A block may come twice.
    pub fn for_each_successor(&self, mut visit: impl FnMut(&'a Ident<'a>)) {
        match self.op {
            Op::Br { targets, .. } | Op::IndirectBr { targets, .. } => {
                targets.iter().for_each(visit);
            }
            Op::Call(call) => call.targets.iter().for_each(visit),
            Op::Switch { default, cases, .. } => {
                visit(default);
                cases.iter().for_each(|case| visit(&case.target));
            }
            Op::CatchSwitch { handlers, unwind, .. } => {
                handlers.iter().chain(unwind).for_each(visit);
            }
            Op::PadReturn { target, .. } => target.into_iter().for_each(visit),
            _ => {}
        }
    }
}
