//! `memcpy`, `memmove`, `memset` and `byval`, field by field.

use irstream_grammar::full::{Argument, Call, Value, ValueKind};

use super::Rewriter;
use super::accesses::volatile;
use super::code::{Code, Pointer};
use crate::passes::structs::plan::{Move, Piece};
use crate::passes::structs::shape::{ScalarKind, common_align};
use crate::passes::structs::trace::{RootId, Statement, Transfer, attribute_align};

/// One pointer of a copy or a fill.
#[derive(Clone, Copy)]
struct End<'a> {
    /// None for the copy that `byval` implies.
    argument: Option<&'a Argument<'a>>,
    space: u32,
    align: u64,
}

/// An intrinsic, as far as it is the same for each piece.
struct Intrinsic {
    callee: String,
    length_type: String,
    is_volatile: bool,
}

impl<'a> Rewriter<'a, '_> {
    fn end(&self, argument: &'a Argument<'a>) -> End<'a> {
        let space = self.pointer(&argument.operand).space;
        End { argument: Some(argument), space, align: attribute_align(argument.attributes) }
    }

    fn intrinsic(&self, call: &Call) -> Intrinsic {
        Intrinsic {
            callee: self.copy(call.callee.span),
            length_type: self.copy(call.arguments[2].operand.ty.span),
            is_volatile: call.arguments[3].operand.value.integer() != Some(0),
        }
    }

    pub(super) fn fill(&mut self, statement: Statement<'a>, call: &'a Call<'a>, pieces: &[Piece]) {
        let (end, intrinsic) = (self.end(&call.arguments[0]), self.intrinsic(call));
        let (byte, plan) = (&call.arguments[1].operand, self.plan);
        let mut code = self.code(statement);
        for piece in pieces.iter().filter(|piece| plan.is_live(piece)) {
            if let Some(constant) = filled_scalar(piece, &byte.value) {
                let (ty, volatile) = (piece.scalar.ty(), volatile(intrinsic.is_volatile));
                let address = code.access(end, Some(piece), piece.at, &ty);
                code.effect(format!("store {volatile}{ty} {constant}, {address}"));
            } else {
                let arguments = [code.argument(end, Some(piece), piece.at), code.copy(byte.span)];
                code.call(&intrinsic, arguments, piece.size);
            }
        }
        code.replace();
    }

    pub(super) fn transfer(
        &mut self,
        statement: Statement<'a>,
        transfer: &Transfer<'a>,
        moves: &[Move],
    ) {
        match (transfer.call, transfer.ends) {
            (Some(call), _) => {
                let ends = [0, 1].map(|index| self.end(&call.arguments[index]));
                let intrinsic = self.intrinsic(call);
                let mut code = self.code(statement);
                code.copy_all(ends, moves, &intrinsic, transfer.may_overlap);
                code.replace();
            }
            (None, [Some(object), _]) => self.copy_on_entry(statement, object.root, moves),
            (None, _) => {}
        }
    }

    fn copy_on_entry(&mut self, first: Statement<'a>, object: RootId, moves: &[Move]) {
        let space = self.graph.roots[object].space;
        let align = self.graph.object(object).map_or(1, |object| object.align);
        let suffix = format!("p{space}{}", if self.program.has_typed_pointers { "i8" } else { "" });
        let pointer = self.pointer_type("i8", space);
        let name = format!("llvm.memcpy.{suffix}.{suffix}.i64");
        let needs_call = |one: &Move| self.plan.is_live_move(one) && one.scalar().is_none();
        if moves.iter().any(needs_call) && self.names.claim_global(&name) {
            self.additions += &format!("declare void @{name}({pointer}, {pointer}, i64, i1)\n");
        }
        let (callee, length_type) = (format!("@{name}"), "i64".to_owned());
        let intrinsic = Intrinsic { callee, length_type, is_volatile: false };
        let mut code = self.code(first).unlocated();
        code.allocate_leaves(object, None);
        code.copy_all([End { argument: None, space, align }; 2], moves, &intrinsic, false);
        code.insert_at_entry();
    }
}

impl Code<'_, '_, '_> {
    fn copy_all(
        &mut self,
        ends: [End; 2],
        moves: &[Move],
        intrinsic: &Intrinsic,
        may_overlap: bool,
    ) {
        let (plan, volatile) = (self.rewriter.plan, volatile(intrinsic.is_volatile));
        let mut stores = Vec::new();
        for one in moves.iter().filter(|one| plan.is_live_move(one)) {
            // A copy that is not cut stays a call. Its other end is then used as it was before,
            // and cannot turn into a slot that a second run would see through.
            let is_uncut = moves.len() == 1 && one.ends.iter().any(Option::is_none);
            let Some(ty) = one.scalar().filter(|_| !is_uncut).map(|scalar| scalar.ty()) else {
                let arguments =
                    [0, 1].map(|i| self.argument(ends[i], one.ends[i].as_ref(), one.at));
                self.call(intrinsic, arguments, one.size);
                continue;
            };
            let [target, source] =
                [0, 1].map(|i| self.access(ends[i], one.ends[i].as_ref(), one.at, &ty));
            let value = self.value(format!("load {volatile}{ty}, {source}"));
            stores.push(format!("store {volatile}{ty} {value}, {target}"));
            if !may_overlap {
                stores.drain(..).for_each(|store| self.effect(store));
            }
        }
        stores.into_iter().for_each(|store| self.effect(store));
    }

    /// The address of `piece`, or if `end` is not split, of its byte at `at`. With its alignment.
    fn locate(&mut self, end: End, piece: Option<&Piece>, at: u64) -> (Pointer, u64) {
        let promised = common_align(end.align, at);
        match (piece, end.argument) {
            (Some(piece), _) => (self.piece(piece), promised.min(piece.align())),
            (None, Some(argument)) => {
                let start = self.rewriter.pointer(&argument.operand);
                (self.offset(start, at), promised)
            }
            (None, None) => unreachable!("a `byval` parameter and its copy are in one class"),
        }
    }

    /// The address and alignment for a load or store of `ty`.
    fn access(&mut self, end: End, piece: Option<&Piece>, at: u64, ty: &str) -> String {
        let (pointer, align) = self.locate(end, piece, at);
        format!("{}, align {align}", self.operand(pointer, ty, end.space))
    }

    fn argument(&mut self, end: End, piece: Option<&Piece>, at: u64) -> String {
        let (pointer, align) = self.locate(end, piece, at);
        let pointee = end.argument.map(|argument| self.rewriter.pointer(&argument.operand).pointee);
        let pointee = pointee.as_deref().unwrap_or("i8");
        let value = self.cast(pointer, pointee, end.space);
        format!("{} align {align} {value}", self.rewriter.pointer_type(pointee, end.space))
    }

    fn call(&mut self, intrinsic: &Intrinsic, [first, second]: [String; 2], length: u64) {
        let Intrinsic { callee, length_type, is_volatile } = intrinsic;
        let rest = format!("{length_type} {length}, i1 {is_volatile}");
        self.effect(format!("call void {callee}({first}, {second}, {rest})"));
    }
}

/// The constant that `piece` holds once it is filled with `byte`, if one store can write that.
fn filled_scalar(piece: &Piece, byte: &Value) -> Option<String> {
    let scalar = piece.scalar.scalar().filter(|scalar| scalar.store_size == piece.size)?;
    let ValueKind::Integer(_) = byte.kind else { return None };
    match (piece.is_whole_scalar().then_some(scalar.kind)?, byte.integer()? as u8) {
        (ScalarKind::Integer(bits), _) if bits != piece.size * 8 => None,
        (ScalarKind::Other, _) => None,
        (_, 0) => Some(piece.scalar.zero().to_owned()),
        (ScalarKind::Integer(bits @ ..=128), byte) => {
            Some((i128::from_le_bytes([byte; 16]) >> (128 - bits)).to_string())
        }
        _ => None,
    }
}
