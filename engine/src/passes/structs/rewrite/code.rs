//! Writes the instructions that replace one instruction, or go before it.

use std::fmt::Display;

use irstream_grammar::Span;
use irstream_grammar::full::Operand;

use super::{Rewriter, address_space};
use crate::passes::structs::plan::{Index, Piece};
use crate::passes::structs::program::to_bytes;
use crate::passes::structs::trace::{RootId, Statement};

/// What stands between two instructions.
pub(super) const NEXT_LINE: &str = "\n  ";

pub(super) struct Pointer {
    pub(super) value: String,
    /// Its type is a pointer to this, where pointers are typed.
    pub(super) pointee: String,
    pub(super) space: u32,
}

pub(super) struct Code<'r, 'a, 'p> {
    pub(super) rewriter: &'r mut Rewriter<'a, 'p>,
    statement: Statement<'a>,
    /// The `!dbg` attachment for each instruction, with its comma.
    location: String,
    /// Each result, if any, and operation.
    lines: Vec<(Option<String>, String)>,
}

impl<'a, 'p> Rewriter<'a, 'p> {
    pub(super) fn code(&mut self, statement: Statement<'a>) -> Code<'_, 'a, 'p> {
        let attachment = statement.instruction.attachment("dbg");
        let location =
            attachment.map(|dbg| format!(", {}", self.copy(dbg.span))).unwrap_or_default();
        Code { rewriter: self, statement, location, lines: Vec::new() }
    }

    /// The pointer that `operand` is, as it stands.
    pub(super) fn pointer(&self, operand: &Operand) -> Pointer {
        self.typed_pointer(self.copy(operand.value.span), &operand.ty)
    }
}

impl Code<'_, '_, '_> {
    pub(super) fn copy(&self, span: Span) -> String {
        self.rewriter.copy(span)
    }

    /// For code that belongs to no line of the source.
    pub(super) fn unlocated(self) -> Self {
        Self { location: String::new(), ..self }
    }

    /// Adds an instruction that has no result.
    pub(super) fn effect(&mut self, operation: String) {
        self.lines.push((None, operation));
    }

    pub(super) fn define(&mut self, name: String, operation: String) {
        self.lines.push((Some(name), operation));
    }

    /// Adds an instruction, and gives the name of its result.
    pub(super) fn value(&mut self, operation: String) -> String {
        let name = self.rewriter.names.temporary(self.statement.function);
        self.define(name.clone(), operation);
        name
    }

    /// Converts `value` with `opcode`, unless the two types are one.
    pub(super) fn convert(
        &mut self,
        opcode: &str,
        value: String,
        from: impl Display,
        to: impl Display,
    ) -> String {
        let (from, to) = (from.to_string(), to.to_string());
        if from == to { value } else { self.value(format!("{opcode} {from} {value} to {to}")) }
    }

    /// `pointer` as a pointer to `pointee` in `space`.
    pub(super) fn cast(&mut self, pointer: Pointer, pointee: &str, space: u32) -> String {
        let from = self.rewriter.pointer_type(&pointer.pointee, pointer.space);
        let opcode = if pointer.space == space { "bitcast" } else { "addrspacecast" };
        self.convert(opcode, pointer.value, from, self.rewriter.pointer_type(pointee, space))
    }

    /// Like [`Self::cast`], with the type before it.
    pub(super) fn operand(&mut self, pointer: Pointer, pointee: &str, space: u32) -> String {
        let value = self.cast(pointer, pointee, space);
        format!("{} {value}", self.rewriter.pointer_type(pointee, space))
    }

    /// The element at `indices` in a leaf of a root.
    pub(super) fn element(&mut self, root: RootId, leaf: usize, indices: &[Index]) -> Pointer {
        let rewriter = &*self.rewriter;
        let is_typed = rewriter.program.has_typed_pointers;
        let needed = indices.iter().rposition(|index| !index.is_zero()).map_or(0, |last| last + 1);
        // A typed pointer needs the zeros too, to reach the element's type.
        let indices = if is_typed && indices.len() > 1 { indices } else { &indices[..needed] };
        let base = rewriter.leaf_pointer(root, leaf);
        if indices.is_empty() {
            return base;
        }
        let pointee = rewriter.plan.leaf(root, leaf).ty(indices.len() - 1);
        let base_type = rewriter.pointer_type(&base.pointee, base.space);
        let mut operation = format!("getelementptr {}, {base_type} {}", base.pointee, base.value);
        for index in indices {
            operation = format!("{operation}, {}", self.index(index));
        }
        Pointer { value: self.value(operation), pointee, space: base.space }
    }

    pub(super) fn piece(&mut self, piece: &Piece) -> Pointer {
        let element = self.element(piece.root, piece.leaf, &piece.indices);
        self.offset(element, piece.byte)
    }

    pub(super) fn offset(&mut self, pointer: Pointer, bytes: u64) -> Pointer {
        if bytes == 0 {
            return pointer;
        }
        let space = pointer.space;
        let base = self.operand(pointer, "i8", space);
        let value = self.value(format!("getelementptr i8, {base}, i64 {bytes}"));
        Pointer { value, pointee: "i8".to_owned(), space }
    }

    fn index(&mut self, index: &Index) -> String {
        if let (0, [(variable, 1)]) = (index.constant, &index.terms[..]) {
            return self.copy(variable.span);
        }
        let mut sum = (index.constant != 0).then(|| index.constant.to_string());
        for &(variable, factor) in &index.terms {
            let (value, ty) = (self.copy(variable.value.span), self.copy(variable.ty.span));
            let mut term = self.convert("sext", value, ty, "i64");
            if factor != 1 {
                term = self.value(format!("mul i64 {term}, {factor}"));
            }
            sum = Some(match sum {
                Some(sum) => self.value(format!("add i64 {term}, {sum}")),
                None => term,
            });
        }
        format!("i64 {}", sum.as_deref().unwrap_or("0"))
    }

    /// Adds an `alloca`. `count` is empty, or has its comma.
    pub(super) fn allocate(&mut self, pointer: Pointer, count: &str, align: Option<u64>) {
        let align = align.map(|align| format!(", align {align}")).unwrap_or_default();
        let space = address_space(",", pointer.space);
        self.define(pointer.value, format!("alloca {}{count}{align}{space}", pointer.pointee));
    }

    fn text(&self) -> String {
        let line = |(result, operation): &(Option<String>, String)| match result {
            Some(result) => format!("{result} = {operation}{}", self.location),
            None => format!("{operation}{}", self.location),
        };
        self.lines.iter().map(line).collect::<Vec<_>>().join(NEXT_LINE)
    }

    /// Puts the code in the place of its instruction.
    pub(super) fn replace(self) {
        let text = self.text();
        self.rewriter.replace_item(self.statement.instruction.span, &text);
    }

    /// Like [`Self::replace`], where the last line gives the instruction's result.
    pub(super) fn replace_value(mut self) {
        let result = self.statement.instruction.result.map(|span| self.copy(span));
        if let Some((last, _)) = self.lines.last_mut() {
            *last = result;
        }
        self.replace();
    }

    pub(super) fn insert_before(self) {
        if !self.lines.is_empty() {
            let text = self.text() + NEXT_LINE;
            self.rewriter.replace(Span::at(self.statement.instruction.span.start()), &text);
        }
    }

    /// Puts the code first in its function.
    pub(super) fn insert_at_entry(self) {
        let (head, body) = self.rewriter.program.definitions[self.statement.function];
        let after_label = body.blocks[0].label.map(|label| label.span.end());
        let at = after_label.or(head.body.map(|body| body.start() + 1));
        if let Some(at) = at.filter(|_| !self.lines.is_empty()) {
            let ends_line = self.rewriter.program.text[at] == b'\n';
            let text = format!("{NEXT_LINE}{}{}", self.text(), if ends_line { "" } else { "\n" });
            self.rewriter.edits.insert(at, to_bytes(&text));
        }
    }
}
