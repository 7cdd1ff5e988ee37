//! Attributes of functions and calls.

mod argument;
mod function;
mod value;

use irstream_grammar::full::{Attribute, AttributeKind, Call, Function, Positions};

use super::module::Module;
use super::report::{Checked, require};
use super::rule::Rule;
use super::types::Signature;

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
pub(super) fn check(module: &Module<'_>, holder: Holder<'_>, signature: Signature<'_>) {
    let report = module.report;
    report.take(value::check(module, holder.result(), signature.result, Place::Result));
    for (index, &ty) in signature.parameters.iter().enumerate() {
        report.take(value::check(module, holder.parameter(index), ty, Place::Parameter));
    }
    report.take(value::check_roles(holder, signature));
    report.take(function::check(module, holder, signature));
}

/// Checks only that each attribute of `head` may stand where it does.
pub(super) fn check_positions(module: &Module<'_>, head: &Function<'_>) -> Checked {
    let mut parameters = head.parameters.iter().flat_map(|parameter| parameter.attributes);
    head.return_attributes.iter().try_for_each(|one| Place::Result.admit(module, one))?;
    parameters.try_for_each(|one| Place::Parameter.admit(module, one))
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

/// `attributes`, with the members of each group in its place.
pub(super) fn expand<'a>(
    module: &'a Module<'_>,
    attributes: &'a [Attribute<'a>],
) -> impl Iterator<Item = &'a Attribute<'a>> + Clone {
    let groups: &'a foldhash::HashMap<_, (_, &'a [Attribute<'a>])> = &module.groups;
    attributes.iter().flat_map(move |attribute| match attribute.kind {
        AttributeKind::Group(id) => groups.get(&id).map_or(&[][..], |&(_, members)| members),
        _ => std::slice::from_ref(attribute),
    })
}

/// No two different attributes of one set may stand together.
fn check_rivals<'a>(
    module: &Module<'_>,
    attributes: impl Iterator<Item = &'a Attribute<'a>> + Clone,
    sets: &[&[&str]],
) -> Checked {
    for set in sets {
        let is_member = |one: &&Attribute<'_>| set.iter().any(|word| one.is(word));
        let mut members = attributes.clone().filter(is_member);
        if let Some(first) = members.next()
            && let Some(second) = members.find(|other| other.keyword() != first.keyword())
        {
            let [one, other] = [first, second].map(|attribute| module.quote(attribute.span));
            let message = format!("{one} and {other} exclude each other");
            return Err(Rule::Attribute.at(second.span, message).into());
        }
    }
    Ok(())
}
