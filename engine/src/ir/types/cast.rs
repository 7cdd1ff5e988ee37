//! Which conversions each cast allows.

use irstream_grammar::full::{Opcode, Operand, Type};

use super::resolve::Types;
use super::ty::Ty;
use crate::ir::fault::{Checked, require};

impl<'m> Types<'_, 'm> {
    pub(super) fn cast(
        &self,
        opcode: Opcode,
        value: &Operand<'_>,
        to: &Type<'_>,
    ) -> Checked<Ty<'m>> {
        let span = value.span.to(to.span);
        let (from, to) = (self.resolve(&value.ty)?, self.resolve(to)?);
        let allowed = match opcode {
            Opcode::BitCast => from.has_bits_of(to),
            _ => from.lanes() == to.lanes() && self.converts(opcode, from.scalar(), to.scalar()),
        };
        require!(allowed, Cast, span, "`{}` cannot convert {from} to {to}", opcode.word());
        Ok(to)
    }

    fn converts(&self, opcode: Opcode, from: Ty<'_>, to: Ty<'_>) -> bool {
        use Opcode::*;
        match (opcode, from, to) {
            (Trunc, Ty::Int(from), Ty::Int(to)) => from > to,
            (ZExt | SExt, Ty::Int(from), Ty::Int(to)) => from < to,
            (FpTrunc, Ty::Float(from), Ty::Float(to)) => from.bits() > to.bits(),
            (FpExt, Ty::Float(from), Ty::Float(to)) => from.bits() < to.bits(),
            (PtrToAddr, Ty::Ptr(space), Ty::Int(to)) => {
                self.layout().pointer(space).index_bits == to
            }
            (AddrSpaceCast, Ty::Ptr(from), Ty::Ptr(to)) => from != to,
            (UiToFp | SiToFp, Ty::Int(_), Ty::Float(_))
            | (FpToUi | FpToSi, Ty::Float(_), Ty::Int(_))
            | (PtrToInt, Ty::Ptr(_), Ty::Int(_))
            | (IntToPtr, Ty::Int(_), Ty::Ptr(_)) => true,
            _ => false,
        }
    }
}

impl Ty<'_> {
    /// Whether `bitcast` converts between the two.
    pub(crate) fn has_bits_of(self, other: Self) -> bool {
        // A lone pointer and a vector of one pointer are alike.
        let count = |ty: Self| ty.lanes().map_or(1, |lanes| lanes.count);
        let width = |ty: Self| if ty == Ty::Amx { Some(8192) } else { ty.bits() };
        self.is_scalable() == other.is_scalable()
            && match (self.scalar(), other.scalar()) {
                (Ty::Ptr(from), Ty::Ptr(to)) => from == to && count(self) == count(other),
                (from, to) if from.is_target() && to.is_target() => true,
                _ => width(self).is_some() && width(self) == width(other),
            }
    }
}
