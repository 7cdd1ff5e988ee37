//! One call of an intrinsic.

use std::fmt::Display;
use std::ops::Range;

use irstream_grammar::Name;
use irstream_grammar::full::{
    Attribute, AttributeKind, AttributeValue, Call, Instruction, MetadataKind, Type, TypeKind,
    Value, ValueKind,
};

use crate::ir::constant::names_global;
use crate::ir::fault::{Checked, require};
use crate::ir::metadata::Item;
use crate::ir::types::Ty;
use crate::verify::function::checker::{Checker, has};

/// Once the call has matched a signature, each of that signature's arguments can be indexed.
pub(super) struct Site<'b, 'm> {
    pub(super) checker: &'b Checker<'b, 'm>,
    pub(super) instruction: &'b Instruction<'b>,
    pub(super) call: &'b Call<'b>,
    /// The name as it is written.
    pub(super) name: Name<'b>,
    /// Today's name, without `llvm.` and any types at the end.
    pub(super) stem: &'b str,
    pub(super) result: Ty<'b>,
    /// The type of each argument.
    pub(super) types: &'b [Ty<'b>],
}

impl<'b> Site<'b, '_> {
    /// Fails at the callee, unless the call has `what` the intrinsic needs.
    pub(super) fn needs(&self, holds: bool, what: impl Display) -> Checked {
        require!(holds, Intrinsic, self.call.callee.span, "`@{}` needs {what}", self.name);
        Ok(())
    }

    /// Fails at argument `index`, unless it is `what` the intrinsic needs.
    pub(super) fn argument(&self, index: usize, holds: bool, what: impl Display) -> Checked {
        let span = self.call.arguments[index].span;
        require!(holds, Intrinsic, span, "`@{}` needs {what} here", self.name);
        Ok(())
    }

    pub(super) fn value(&self, index: usize) -> &'b Value<'b> {
        &self.call.arguments[index].operand.value
    }

    pub(super) fn is_constant(&self, index: usize) -> bool {
        !matches!(self.value(index).kind, ValueKind::Local(_))
    }

    /// The signed number that an argument is.
    pub(super) fn number(&self, index: usize) -> Option<i128> {
        self.types[index].wrap(self.value(index))
    }

    /// Fails if an argument is a number that does not pass `test`.
    pub(super) fn number_is(
        &self,
        index: usize,
        test: impl Fn(i128) -> bool,
        what: impl Display,
    ) -> Checked {
        self.argument(index, self.number(index).is_none_or(test), what)
    }

    /// Fails if an argument is a number outside `range`.
    pub(super) fn number_in(&self, index: usize, range: Range<i128>) -> Checked {
        let Range { start, end } = range;
        // As in a `range` attribute, the bounds wrap around with the type.
        let mask = u128::MAX >> 128u64.saturating_sub(self.types[index].bits().unwrap_or(128));
        let offset = |number: i128| number.wrapping_sub(start) as u128 & mask;
        let test = |number| offset(number) < offset(end) || end.abs_diff(start) > mask;
        self.number_is(
            index,
            test,
            format_args!("a number from {start} to {}", end.wrapping_sub(1)),
        )
    }

    /// Fails unless an argument is a metadata string among the `words`.
    pub(super) fn word_in(&self, index: usize, words: &[&str]) -> Checked {
        let text = self.metadata(index).and_then(Item::text);
        if words.iter().any(|word| Some(word.as_bytes()) == text) {
            return Ok(());
        }
        self.argument(index, false, format_args!("one of `!\"{}\"`", words.join("\"`, `!\"")))
    }

    /// The string or the node that an argument is.
    pub(super) fn metadata(&self, index: usize) -> Option<Item<'b>> {
        let ValueKind::Metadata(metadata) = self.value(index).kind else { return None };
        let is_value = matches!(metadata.kind, MetadataKind::Value(_));
        (!is_value).then(|| self.checker.cx.peek(metadata))
    }

    /// The value of the attribute `word` on an argument.
    pub(super) fn attribute(&self, index: usize, word: &str) -> Option<AttributeValue<'b>> {
        value_of(self.call.arguments[index].attributes, word)
    }

    pub(super) fn has(&self, index: usize, word: &str) -> bool {
        has(self.call.arguments[index].attributes, word)
    }

    /// What an argument points to. Up to LLVM 14 a typed pointer said so, and now `elementtype` does.
    pub(super) fn pointee(&self, index: usize) -> Checked<Ty<'b>> {
        let is_said = self.has(index, "elementtype") || self.checker.cx.facts.llvm <= Some(14);
        match pointee(self.call, index).filter(|_| is_said) {
            Some(written) => self.checker.cx.types.resolve(written),
            None => self.argument(index, false, "`elementtype`").map(|()| Ty::Void),
        }
    }

    /// The `range` among `attributes`, which belong to argument `index`.
    pub(super) fn range_in(
        &self,
        index: usize,
        attributes: &[Attribute<'_>],
    ) -> Option<Range<i128>> {
        let AttributeValue::Range(_, [low, high]) = value_of(attributes, "range")? else {
            return None;
        };
        Some(self.types[index].wrap(low)?..self.types[index].wrap(high)?)
    }

    pub(super) fn check_immediate(&self, index: usize, range: Option<Range<i128>>) -> Checked {
        let (value, ty) = (self.value(index), self.types[index]);
        let is_number = match value.kind {
            ValueKind::Integer(_) | ValueKind::Float(_) | ValueKind::Bool(_) => true,
            ValueKind::Zero => ty.is_int() || ty.is_float(),
            // LLVM folds an expression of numbers.
            ValueKind::Expression(_) => !names_global(value),
            _ => false,
        };
        self.argument(index, is_number, "a constant number")?;
        let range = self.range_in(index, self.call.arguments[index].attributes).or(range);
        range.map_or(Ok(()), |range| self.number_in(index, range))
    }
}

fn value_of<'a>(attributes: &[Attribute<'a>], word: &str) -> Option<AttributeValue<'a>> {
    let AttributeKind::Keyword(_, value) = attributes.iter().rfind(|one| one.is(word))?.kind else {
        return None;
    };
    Some(value)
}

/// The type that argument `index` of `call` is said to point to.
pub(super) fn pointee<'a>(call: &Call<'a>, index: usize) -> Option<&'a Type<'a>> {
    let argument = call.arguments.get(index)?;
    match (value_of(argument.attributes, "elementtype"), argument.operand.ty.kind) {
        (Some(AttributeValue::Type(ty)), _) => Some(ty),
        (_, TypeKind::Pointer { pointee, .. }) => pointee,
        _ => None,
    }
}
