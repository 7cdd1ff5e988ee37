//! Loads and stores.

use irstream_grammar::full::{Access, Flags, Op, Operand, Type, Value, ValueKind};

use super::Rewriter;
use super::code::Code;
use crate::passes::structs::plan::{Form, Member, Part, Piece};
use crate::passes::structs::shape::{ScalarKind, Shape, common_align};
use crate::passes::structs::trace::Statement;

/// What each new access takes over from the old one.
#[derive(Clone, Copy)]
struct Manner {
    volatile: &'static str,
    space: u32,
    align: u64,
}

impl Manner {
    /// The pointer may be one to memory that is not split, which has only the old alignment.
    fn align_of(self, piece: &Piece) -> u64 {
        common_align(self.align, piece.at).min(piece.align())
    }
}

pub(super) fn volatile(is_volatile: bool) -> &'static str {
    if is_volatile { "volatile " } else { "" }
}

impl<'a> Rewriter<'a, '_> {
    /// Gives an access that stays in one leaf its new address. `align` is the old promise.
    pub(super) fn redirect(
        &mut self,
        statement: Statement<'a>,
        pointer: &Operand,
        ty: &Type,
        access: &Access,
        piece: &Piece,
        align: u64,
    ) {
        let (ty, space) = (self.copy(ty.span), self.pointer(pointer).space);
        let mut code = self.code(statement);
        let address = code.piece(piece);
        let operand = code.operand(address, &ty, space);
        code.insert_before();
        self.replace(pointer.span, &operand);
        if piece.align() < align {
            let attachments = statement.instruction.attachments;
            let end = attachments.first().map(|first| first.previous_end as usize);
            let end = end.unwrap_or(statement.instruction.span.end());
            match access.align {
                Some(old) => self.replace(old.span, &format!("align {}", piece.align())),
                None => self.edits.insert(end, format!(", align {}", piece.align())),
            }
        }
    }

    fn manner(&self, statement: Statement, pointer: &Operand, align: u64) -> Manner {
        let volatile = volatile(statement.instruction.operation.flags.contains(Flags::VOLATILE));
        Manner { volatile, space: self.pointer(pointer).space, align }
    }

    pub(super) fn load(
        &mut self,
        statement: Statement<'a>,
        pointer: &Operand,
        ty: &Type,
        members: &[Member],
        align: u64,
    ) {
        let (manner, ty) = (self.manner(statement, pointer, align), self.copy(ty.span));
        let (mut code, mut whole) = (self.code(statement), "undef".to_owned());
        for Member { path, part } in members {
            let value = code.load(part, manner);
            if !path.is_empty() {
                let (member, path) = (part.shape.ty(), spell_path(path));
                whole = code.value(format!("insertvalue {ty} {whole}, {member} {value}{path}"));
            }
        }
        code.replace_value();
    }

    pub(super) fn store(&mut self, statement: Statement<'a>, members: &[Member], align: u64) {
        let Op::Store { value, pointer, .. } = statement.instruction.operation.op else { return };
        let manner = self.manner(statement, pointer, align);
        let mut code = self.code(statement);
        for Member { path, part } in members {
            let member = match member_of(&value.value, path) {
                Some(Value { kind: ValueKind::Zero, .. }) => part.shape.zero().to_owned(),
                Some(member) => code.copy(member.span),
                None => code.value(format!(
                    "extractvalue {}{}",
                    code.copy(value.span),
                    spell_path(path)
                )),
            };
            code.store(member, part, manner);
        }
        code.replace();
    }
}

impl Code<'_, '_, '_> {
    fn load(&mut self, part: &Part, manner: Manner) -> String {
        let ty = part.shape.ty();
        match &part.form {
            Form::Direct(piece) => self.load_piece(piece, &ty, manner),
            Form::Lanes(lanes) => {
                (0..).zip(lanes).fold("undef".to_owned(), |vector, (at, lane)| {
                    let (value, lane) = (self.load(lane, manner), lane.shape.ty());
                    self.value(format!("insertelement {ty} {vector}, {lane} {value}, i64 {at}"))
                })
            }
            Form::Bits(pieces) => {
                let (wide, mut bits) = (integer(part.shape.store_size()), None);
                for piece in pieces {
                    let (carrier, narrow) = (carrier(piece), integer(piece.size));
                    let value = self.load_piece(piece, &carrier, manner);
                    let value = self.convert("bitcast", value, carrier, &narrow);
                    let value = self.convert("zext", value, narrow, &wide);
                    let value = self.shift("shl", value, piece, pieces);
                    bits = Some(match bits {
                        Some(bits) => self.value(format!("or {wide} {bits}, {value}")),
                        None => value,
                    });
                }
                let opcode = if is_float(part.shape) { "bitcast" } else { "trunc" };
                self.convert(opcode, bits.unwrap_or_default(), wide, ty)
            }
        }
    }

    fn store(&mut self, value: String, part: &Part, manner: Manner) {
        let (ty, plan) = (part.shape.ty(), self.rewriter.plan);
        match &part.form {
            Form::Direct(piece) if plan.is_live(piece) => {
                self.store_piece(&value, piece, &ty, manner)
            }
            Form::Direct(_) => {}
            Form::Lanes(lanes) => {
                for (at, lane) in lanes.iter().enumerate() {
                    let value = self.value(format!("extractelement {ty} {value}, i64 {at}"));
                    self.store(value, lane, manner);
                }
            }
            Form::Bits(pieces) => {
                let wide = integer(part.shape.store_size());
                let opcode = if is_float(part.shape) { "bitcast" } else { "zext" };
                let bits = self.convert(opcode, value, ty, &wide);
                for piece in pieces.iter().filter(|piece| plan.is_live(piece)) {
                    let (carrier, narrow) = (carrier(piece), integer(piece.size));
                    let value = self.shift("lshr", bits.clone(), piece, pieces);
                    let value = self.convert("trunc", value, &wide, &narrow);
                    let value = self.convert("bitcast", value, narrow, &carrier);
                    self.store_piece(&value, piece, &carrier, manner);
                }
            }
        }
    }

    /// Moves the bits of `piece` to or from their place in the integer that `all` make up.
    fn shift(&mut self, opcode: &str, value: String, piece: &Piece, all: &[Piece]) -> String {
        let size: u64 = all.iter().map(|piece| piece.size).sum();
        let before = piece.at - all[0].at;
        let is_big_endian = self.rewriter.program.data.big_endian;
        match if is_big_endian { size - before - piece.size } else { before } {
            0 => value,
            bytes => self.value(format!("{opcode} {} {value}, {}", integer(size), bytes * 8)),
        }
    }

    fn load_piece(&mut self, piece: &Piece, ty: &str, manner: Manner) -> String {
        let address = self.piece(piece);
        let address = self.operand(address, ty, manner.space);
        self.value(format!(
            "load {}{ty}, {address}, align {}",
            manner.volatile,
            manner.align_of(piece)
        ))
    }

    fn store_piece(&mut self, value: &str, piece: &Piece, ty: &str, manner: Manner) {
        let address = self.piece(piece);
        let (address, align) = (self.operand(address, ty, manner.space), manner.align_of(piece));
        self.effect(format!("store {}{ty} {value}, {address}, align {align}", manner.volatile));
    }
}

fn integer(bytes: u64) -> String {
    format!("i{}", bytes * 8)
}

fn is_float(shape: &Shape) -> bool {
    shape.scalar().is_some_and(|scalar| matches!(scalar.kind, ScalarKind::Float))
}

/// The type in which the bits of `piece` are loaded and stored: a float's own, if it is one.
fn carrier(piece: &Piece) -> String {
    match is_float(piece.scalar) && piece.byte == 0 && piece.size == piece.scalar.store_size() {
        true => piece.scalar.ty(),
        false => integer(piece.size),
    }
}

fn spell_path(path: &[u64]) -> String {
    path.iter().map(|index| format!(", {index}")).collect()
}

/// The member of `value` at `path`, if its text can be used as it is.
fn member_of<'a>(value: &Value<'a>, path: &[u64]) -> Option<Value<'a>> {
    path.iter().try_fold(*value, |value, &index| match value.kind {
        ValueKind::Aggregate(_, members) => Some(members.get(index as usize)?.value),
        ValueKind::Zero | ValueKind::Undef | ValueKind::Poison => Some(value),
        _ => None,
    })
}
