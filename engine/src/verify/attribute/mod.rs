//! Attributes of functions and calls.

mod argument;
mod function;
mod value;

pub(super) use function::summarize_groups;
use irstream_grammar::full::{Attribute, Call, Function, Positions};

use crate::ir::Module;
use crate::ir::fault::{Checked, require};
use crate::ir::rule::Rule;
use crate::ir::types::Signature;
use crate::verify::context::Context;

/// What attributes stand on.
#[derive(Clone, Copy)]
pub(super) enum Holder<'a> {
    Function(&'a Function<'a>),
    Call(&'a Call<'a>),
}

impl<'a> Holder<'a> {
    fn own(self) -> &'a [Attribute<'a>] {
        match self {
            Self::Function(head) => head.attributes,
            Self::Call(call) => call.attributes,
        }
    }

    fn result(self) -> &'a [Attribute<'a>] {
        match self {
            Self::Function(head) => head.return_attributes,
            Self::Call(call) => call.return_attributes,
        }
    }

    fn parameter(self, index: usize) -> &'a [Attribute<'a>] {
        match self {
            Self::Function(head) => head.parameters[index].attributes,
            Self::Call(call) => call.arguments[index].attributes,
        }
    }
}

/// Checks every attribute of `holder`. For a call, `signature` has a type for each argument.
pub(super) fn check(cx: &Context<'_>, holder: Holder<'_>, signature: Signature<'_>) {
    let report = &cx.report;
    report.take(value::check(cx, holder.result(), signature.result, Place::Result));
    for (index, &ty) in signature.parameters.iter().enumerate() {
        report.take(value::check(cx, holder.parameter(index), ty, Place::Parameter));
    }
    report.take(value::check_roles(holder, signature));
    report.take(function::check(cx, holder, signature));
}

/// Checks only that each attribute of `head` may stand where it does.
pub(super) fn check_positions(cx: &Context<'_>, head: &Function<'_>) -> Checked {
    let mut parameters = head.parameters.iter().flat_map(|parameter| parameter.attributes);
    head.return_attributes.iter().try_for_each(|one| Place::Result.admit(cx, one))?;
    parameters.try_for_each(|one| Place::Parameter.admit(cx, one))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Function,
    Parameter,
    Result,
}

impl Place {
    fn admit(self, module: &Module<'_>, attribute: &Attribute<'_>) -> Checked {
        let (Positions { function, parameter, result }, span) =
            (attribute.positions(), attribute.span);
        let (fits, what) = match self {
            Self::Function => (function, "a function or a call"),
            Self::Parameter => (parameter, "a parameter"),
            Self::Result => (result, "a result"),
        };
        require!(fits, Attribute, span, "{} does not apply to {what}", module.quote(span));
        Ok(())
    }
}

/// No two different attributes of one set may stand together.
fn check_rivals<'a>(
    cx: &Context<'_>,
    attributes: impl Iterator<Item = &'a Attribute<'a>> + Clone,
    sets: &[&[&str]],
) -> Checked {
    for set in sets {
        let is_member = |one: &&Attribute<'_>| set.iter().any(|word| one.is(word));
        let mut members = attributes.clone().filter(is_member);
        if let Some(first) = members.next()
            && let Some(second) = members.find(|other| other.keyword() != first.keyword())
        {
            let [one, other] = [first, second].map(|attribute| cx.quote(attribute.span));
            let message = format!("{one} and {other} exclude each other");
            return Err(Rule::Attribute.at(second.span, message).into());
        }
    }
    Ok(())
}
