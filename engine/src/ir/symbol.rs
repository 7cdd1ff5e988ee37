//! Variables, functions, aliases and ifuncs, by name.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use irstream_grammar::full::{
    EntityKind, Function, LocalId, Op, Opcode, Operation, Symbol, Value, ValueKind,
};
use irstream_grammar::keyword::Linkage;
use irstream_grammar::{Name, Span};

use super::fault::{Checked, require};
use super::types::{Signature, Ty};

/// A variable, function, alias or ifunc. A type that has a fault of its own is `None`.
pub(crate) struct Global<'m> {
    pub(crate) kind: EntityKind<'m>,
    pub(crate) symbol: &'m Symbol<'m>,
    /// The type of its address.
    pub(crate) pointer: Option<Ty<'m>>,
    pub(crate) signature: Option<Signature<'m>>,
    /// Whether its name starts with `llvm.`.
    pub(crate) is_reserved: bool,
    pub(crate) usage: Usage,
}

/// How its module uses a global. The verifier's threads note that as they meet each use.
#[derive(Default)]
pub(crate) struct Usage(AtomicU8);

impl Usage {
    const USED: u8 = 1;
    const CALLED: u8 = 2;

    pub(crate) fn note_use(&self) {
        self.note(Self::USED);
    }

    pub(crate) fn note_call(&self) {
        self.note(Self::CALLED);
    }

    pub(crate) fn is_used(&self) -> bool {
        self.0.load(Relaxed) & Self::USED != 0
    }

    pub(crate) fn is_called(&self) -> bool {
        self.0.load(Relaxed) & Self::CALLED != 0
    }

    /// Most uses are not the first, and reading leaves the cache line shared among the threads.
    fn note(&self, bit: u8) {
        if self.0.load(Relaxed) & bit == 0 {
            self.0.fetch_or(bit, Relaxed);
        }
    }
}

impl<'m> Global<'m> {
    pub(crate) fn function(&self) -> Option<&'m Function<'m>> {
        match self.kind {
            EntityKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// Whether this module gives the linker no definition of it.
    pub(crate) fn is_external(&self) -> bool {
        is_declaration(self.kind) || self.symbol.linkage == Some(Linkage::AvailableExternally)
    }

    /// Whether the linker may put a definition that behaves differently in its place.
    pub(crate) fn is_interposable(&self) -> bool {
        use Linkage::*;
        matches!(self.symbol.linkage, Some(Weak | Linkonce | Common | ExternWeak))
    }
}

pub(crate) fn is_declaration(kind: EntityKind<'_>) -> bool {
    match kind {
        EntityKind::Function(function) => function.body.is_none(),
        EntityKind::Variable(variable) => variable.initializer.is_none(),
        _ => false,
    }
}

/// Whether `name` belongs to LLVM, as an intrinsic's does.
pub(crate) fn is_reserved(name: Name<'_>) -> bool {
    // Long names are often in quotes, and are not worth unescaping for this.
    matches!(name.spelling(), [b'l', ..] | [b'"', b'l' | b'\\', ..])
        && name.bytes().starts_with(b"llvm.")
}

/// Whether `name` is one of the arrays that LLVM itself reads.
pub(crate) fn is_special_list(name: Name<'_>) -> bool {
    is_reserved(name)
        && matches!(
            &*name.bytes(),
            b"llvm.global_ctors" | b"llvm.global_dtors" | b"llvm.used" | b"llvm.compiler.used"
        )
}

/// The pointer that `operation` gives back under another type, or at an offset of zero.
pub(crate) fn cast_source<'a>(operation: &Operation<'a>) -> Option<&'a Value<'a>> {
    match (operation.opcode, operation.op) {
        (Opcode::BitCast | Opcode::AddrSpaceCast, Op::Cast { value, .. }) => Some(&value.value),
        (_, Op::GetElementPtr { pointer, indices, .. }) => {
            indices.iter().all(|index| index.value.integer() == Some(0)).then_some(&pointer.value)
        }
        _ => None,
    }
}

/// What the constant `value` points to, under any casts and offsets of zero.
pub(crate) fn without_casts<'a>(mut value: &'a Value<'a>) -> &'a Value<'a> {
    while let ValueKind::Expression(operation) = value.kind
        && let Some(source) = cast_source(operation)
    {
        value = source;
    }
    value
}

/// Numbers may leave gaps, but must rise.
pub(crate) fn check_name(next: &mut u32, id: LocalId<'_>, sigil: char, span: Span) -> Checked {
    match id {
        LocalId::Number(number) => {
            let least = std::mem::replace(next, number.saturating_add(1));
            require!(
                number >= least,
                Numbering,
                span,
                "`{sigil}{number}` is out of order: expected {least} or more"
            );
        }
        LocalId::Name(name) if name.spelling().starts_with(b"\"") => {
            require!(!name.bytes().contains(&0), Syntax, span, "a name cannot hold a NUL byte");
        }
        LocalId::Name(name) => {
            require!(!name.is_number(), Numbering, span, "`{sigil}{name}` does not fit 32 bits");
        }
    }
    Ok(())
}
