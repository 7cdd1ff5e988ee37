//! What attributes stand on, and the rules that all places share.

use irstream_grammar::full::{Attribute, AttributeKind, Call, Function, Positions};

use crate::ir::Module;
use crate::ir::fault::{Checked, require};
use crate::ir::rule::Rule;
use crate::verify::context::Context;

/// What attributes stand on.
#[derive(Clone, Copy)]
pub(in crate::verify) enum Holder<'a> {
    Function(&'a Function<'a>),
    Call(&'a Call<'a>),
}

impl<'a> Holder<'a> {
    pub(super) fn own(self) -> &'a [Attribute<'a>] {
        match self {
            Self::Function(head) => head.attributes,
            Self::Call(call) => call.attributes,
        }
    }

    pub(super) fn result(self) -> &'a [Attribute<'a>] {
        match self {
            Self::Function(head) => head.return_attributes,
            Self::Call(call) => call.return_attributes,
        }
    }

    pub(super) fn parameter(self, index: usize) -> &'a [Attribute<'a>] {
        match self {
            Self::Function(head) => head.parameters[index].attributes,
            Self::Call(call) => call.arguments[index].attributes,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Function,
    Parameter,
    Result,
}

impl Place {
    pub(super) fn admit(self, module: &Module<'_>, attribute: &Attribute<'_>) -> Checked {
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
pub(super) fn check_rivals<'a>(
    cx: &Context<'_>,
    attributes: impl Iterator<Item = &'a Attribute<'a>> + Clone,
    sets: &[&[&str]],
) -> Checked {
    for set in sets {
        let is_member = |one: &&Attribute<'_>| set.iter().any(|word| key(one) == word.as_bytes());
        let mut members = attributes.clone().filter(is_member);
        if let Some(first) = members.next()
            && let Some(second) = members.find(|other| key(other) != key(first))
        {
            let [one, other] = [first, second].map(|attribute| cx.quote(attribute.span));
            let message = format!("{one} and {other} exclude each other");
            return Err(Rule::Attribute.at(second.span, message).into());
        }
    }
    Ok(())
}

/// The keyword, or the key of a string attribute.
pub(super) fn key<'a>(attribute: &Attribute<'a>) -> &'a [u8] {
    match attribute.kind {
        AttributeKind::Keyword(word, _) => word,
        AttributeKind::String(key, _) => key.escaped,
        AttributeKind::Group(_) => b"",
    }
}
