//! Lists of function attributes, in a group or in a head.

use std::borrow::Cow;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{iterator, opt};
use nom::sequence::preceded;

use super::atom::{self, group, of_kind, punct};
use crate::lex::{Kind, Token};
use crate::{Parsed, name};

/// One attribute, or a reference to a group of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute<'a> {
    /// All of its text.
    pub text: &'a [u8],
    /// Its first token: a keyword, a string or `#N`.
    pub key: Token<'a>,
    /// The bytes of the string after `=`.
    pub value: Option<Cow<'a, [u8]>>,
}

impl Attribute<'_> {
    /// The `N`, if this is `#N`.
    pub fn group(&self) -> Option<u32> {
        self.key.id().filter(|_| self.key.kind == Kind::AttributeGroup)
    }

    /// Whether this is the string attribute `key`.
    pub fn is(&self, key: &str) -> bool {
        self.key.kind == Kind::String && *name::unescape(self.key.contents()) == *key.as_bytes()
    }
}

/// The attributes that start `text`. It may be the body of a group, with its braces.
pub fn list(text: &[u8]) -> impl Iterator<Item = Attribute<'_>> {
    iterator(text.strip_prefix(b"{").unwrap_or(text), attribute)
}

fn attribute(input: &[u8]) -> Parsed<'_, Attribute<'_>> {
    let key = atom::token_as("an attribute", |token| {
        matches!(token.kind, Kind::Word | Kind::String | Kind::AttributeGroup).then_some(token)
    });
    let string = of_kind(Kind::String, "a string").map(|token| name::unescape(token.contents()));
    let argument = alt((
        preceded(punct(b'='), string).map(Some),
        preceded(opt(punct(b'=')), of_kind(Kind::Integer, "a number")).map(|_| None),
        group(b'(').map(|_| None),
    ));
    let (rest, (key, value)) = (key, opt(argument)).parse(input)?;
    Ok((rest, Attribute { text: atom::consumed(input, rest), key, value: value.flatten() }))
}
