//! Whether a constant has the type that is written before it.

use irstream_grammar::full::{AggregateKind, EntityKind, Ident, Opcode, Operand, Value, ValueKind};
use irstream_grammar::lex::tokens;
use irstream_grammar::name::unescape;
use irstream_grammar::{Name, Span};

use super::float;
use crate::ir::fault::{Checked, Fault, fail, require};
use crate::ir::rule::Rule;
use crate::ir::symbol::{Global, is_special_list};
use crate::ir::types::Ty;
use crate::verify::context::{BlockAddress, Context};

impl<'m> Context<'m> {
    pub(super) fn check_operand(&self, operand: &Operand<'_>) -> Checked<Ty<'m>> {
        let ty = self.types.resolve(&operand.ty)?;
        self.check_constant(&operand.value, ty).map(|()| ty)
    }

    pub(super) fn check_constant(&self, value: &Value<'_>, ty: Ty<'m>) -> Checked {
        let span = value.span;
        ty.check_defined(span)?;
        let fits = match value.kind {
            ValueKind::Integer(_) => ty.is_int(),
            ValueKind::Bool(_) => ty == Ty::BOOL,
            ValueKind::Null => ty.is_pointer(),
            ValueKind::None => ty == Ty::Token,
            ValueKind::Float(literal) => {
                matches!(ty, Ty::Float(kind) if float::spells(literal, kind))
            }
            ValueKind::Undef | ValueKind::Poison | ValueKind::Zero => {
                ty.is_first_class()
                    && !matches!(ty, Ty::Label | Ty::Metadata)
                    && (ty.has_zero() || !matches!(value.kind, ValueKind::Zero))
            }
            ValueKind::String(escaped) => {
                let length = unescape(escaped).len() as u64;
                require!(
                    ty.array() == Some((length, Ty::Int(8))),
                    Constant,
                    span,
                    "this string has type `[{length} x i8]`, not {ty}"
                );
                true
            }
            ValueKind::Global(name) => {
                return check_address_use(self.check_global(name, span, ty)?, span);
            }
            ValueKind::Aggregate(kind, elements) => {
                return self.check_aggregate(kind, elements, span, ty);
            }
            ValueKind::Splat(element) => {
                self.check_element(element, ty.scalar(), ty)?;
                ty.lanes().is_some()
            }
            ValueKind::Expression(operation) => {
                let result = self.types.result_of(operation, span)?;
                if operation.opcode == Opcode::GetElementPtr {
                    self.check_in_range(span)?;
                }
                operation.for_each_operand(|one| _ = self.report.take(self.check_operand(one)));
                require!(
                    result == ty,
                    TypeMismatch,
                    span,
                    "this `{}` gives {result}, not {ty}",
                    operation.opcode.word()
                );
                true
            }
            ValueKind::BlockAddress(function, block) => {
                return self.check_block_address(*function, *block, ty, true);
            }
            ValueKind::DsoLocalEquivalent(target) => {
                let global = self.check_global(target.name, target.span, ty)?;
                let is_code = match global.kind {
                    EntityKind::Alias(alias) => {
                        alias.is_ifunc || self.types.resolve(&alias.ty)?.signature().is_some()
                    }
                    kind => matches!(kind, EntityKind::Function(_)),
                };
                require!(is_code, Constant, span, "`dso_local_equivalent` needs a function");
                true
            }
            ValueKind::NoCfi(target) => {
                return self.check_global(target.name, target.span, ty).map(drop);
            }
            ValueKind::PtrAuth(operands) => return self.check_signed_pointer(operands, span, ty),
            ValueKind::Local(name) => {
                fail!(Constant, span, "`%{name}` is local, but a constant must stand here")
            }
            ValueKind::InlineAsm(_) => fail!(InlineAsm, span, "inline assembly can only be called"),
            ValueKind::Metadata(_) => fail!(Constant, span, "metadata can only be an argument"),
        };
        require!(fits, Constant, span, "{} is not a value of type {ty}", self.quote(span));
        Ok(())
    }

    /// The bounds in the `inrange(...)` of the `getelementptr` at `span`, if it has one.
    fn check_in_range(&self, span: Span) -> Checked {
        let mut rest = tokens(&self.text[span]);
        let before = rest.by_ref().take_while(|token| !token.is(b'(')).last();
        let mut bound = || str::from_utf8(rest.next()?.text).ok()?.parse::<i128>().ok();
        if before.is_some_and(|word| word.text == b"inrange")
            && let (Some(start), _, Some(end)) = (bound(), bound(), bound())
        {
            require!(start < end, Constant, span, "`inrange` must end after it starts");
        }
        Ok(())
    }

    /// The global `name`, which is used at `span` as a `ty`.
    pub(super) fn check_global(
        &self,
        name: Name<'_>,
        span: Span,
        ty: Ty<'m>,
    ) -> Checked<&'m Global<'m>> {
        let global = self.global(name, span)?;
        global.usage.note_use();
        let pointer = global.pointer.ok_or(Fault::Known)?;
        if pointer != ty {
            let message = format!("`@{name}` has type {pointer}, but is used as {ty}");
            let finding = Rule::TypeMismatch.at(span, message);
            return Err(finding.note(global.symbol.name.span, "defined here").into());
        }
        Ok(global)
    }

    /// A constant that metadata or a bundle only mentions, which does not take its address.
    pub(super) fn check_mention(&self, value: &Value<'_>, ty: Ty<'m>) -> Checked {
        match value.kind {
            ValueKind::Global(name) => self.check_global(name, value.span, ty).map(drop),
            ValueKind::BlockAddress(function, block) => {
                self.check_block_address(*function, *block, ty, false)
            }
            _ => self.check_constant(value, ty),
        }
    }

    fn check_block_address(
        &self,
        function: Ident<'_>,
        block: Ident<'_>,
        ty: Ty<'m>,
        is_taken: bool,
    ) -> Checked {
        self.check_global(function.name, function.span, ty)?;
        let address = BlockAddress { function: function.span, block: block.span, is_taken };
        self.seen.borrow_mut().block_addresses.push(address);
        Ok(())
    }

    fn check_aggregate(
        &self,
        kind: AggregateKind,
        elements: &[Operand<'_>],
        span: Span,
        ty: Ty<'m>,
    ) -> Checked {
        let fields =
            ty.structure().filter(|&(_, packed)| packed == (kind == AggregateKind::PackedStruct));
        let fields = fields.map(|(fields, _)| fields);
        let length = match kind {
            AggregateKind::Array => ty.array().map(|(length, _)| length),
            AggregateKind::Vector => ty.lanes().filter(|n| !n.scalable).map(|n| n.count.into()),
            AggregateKind::Struct | AggregateKind::PackedStruct => {
                fields.map(|all| all.len() as u64)
            }
        };
        let Some(length) = length else {
            fail!(Constant, span, "{} is not a value of type {ty}", self.quote(span))
        };
        require!(
            length == elements.len() as u64,
            Constant,
            span,
            "{ty} has {length} elements, but this constant has {}",
            elements.len()
        );
        let uniform = ty.array().map_or(ty.scalar(), |(_, element)| element);
        for (index, element) in elements.iter().enumerate() {
            let checked = self.check_element(element, fields.map_or(uniform, |all| all[index]), ty);
            // The elements of an array tend to share a fault, such as a wrong element type.
            if self.report.take(checked).is_none() && fields.is_none() {
                return Err(Fault::Known);
            }
        }
        Ok(())
    }

    fn check_element(&self, element: &Operand<'_>, expected: Ty<'m>, whole: Ty<'m>) -> Checked {
        let ty = self.types.resolve(&element.ty)?;
        require!(ty == expected, Constant, element.span, "{whole} holds {expected} here, not {ty}");
        self.check_constant(&element.value, ty)
    }

    fn check_signed_pointer(&self, operands: &[Operand<'_>], span: Span, ty: Ty<'m>) -> Checked {
        require!(
            (2..=5).contains(&operands.len()),
            Constant,
            span,
            "`ptrauth` takes 2 to 5 operands"
        );
        for (position, operand) in operands.iter().enumerate() {
            let (found, is_number) =
                (self.check_operand(operand)?, operand.value.integer().is_some());
            let (fits, what) = match position {
                0 => (found == ty && ty.is_pointer(), "a pointer of its own type"),
                1 => (found == Ty::Int(32) && is_number, "an `i32` number"),
                2 => (found == Ty::Int(64) && is_number, "an `i64` number"),
                3 => (found.is_pointer(), "a pointer"),
                _ => (
                    matches!(operand.value.kind, ValueKind::Global(_) | ValueKind::Null),
                    "a global or `null`",
                ),
            };
            require!(fits, Constant, operand.span, "`ptrauth` needs {what} here");
        }
        Ok(())
    }
}

/// Intrinsics, and the lists that LLVM itself reads, have no address.
fn check_address_use(global: &Global<'_>, span: Span) -> Checked {
    if global.is_reserved {
        let name = global.symbol.name.name;
        require!(
            global.function().is_none(),
            Intrinsic,
            span,
            "`@{name}` is an intrinsic, and can only be called"
        );
        require!(
            !is_special_list(name),
            SpecialGlobal,
            span,
            "`@{name}` cannot be used as a value"
        );
    }
    Ok(())
}
