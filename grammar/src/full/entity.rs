//! What stands at the top level of a module.

use bumpalo::Bump;
use nom::Parser as _;
use nom::combinator::cut;
use nom::sequence::{delimited, preceded, separated_pair};

use super::attribute::{Attribute, attributes};
use super::combinator::{boxed, either, list, named, spanned};
use super::function::{Function, declaration, definition};
use super::global::{Alias, Symbol, Variable, global_value};
use super::input::{Input, Parsed};
use super::metadata::{Metadata, Node, node, node_reference};
use super::terminal::{
    Ident, Text, balanced, global, group_id, keyword, local, node_id, text, token, token_of,
    unsigned, unsigned32,
};
use super::types::{Type, ty};
use super::value::{Operand, operand};
use crate::keyword::Selection;
use crate::lex::Kind;
use crate::{Error, Span};

/// One top-level entity.
#[derive(Clone, Copy, Debug)]
pub struct Entity<'a> {
    /// From its first token to its last.
    pub span: Span,
    /// What it is.
    pub kind: EntityKind<'a>,
}

/// What an [`Entity`] is.
#[derive(Clone, Copy, Debug)]
pub enum EntityKind<'a> {
    /// `source_filename = "..."`
    SourceFilename(Text<'a>),
    /// `target triple = "..."`
    Triple(Text<'a>),
    /// `target datalayout = "..."`
    DataLayout(Text<'a>),
    /// `module asm "..."`
    ModuleAsm(Text<'a>),
    /// `%name = type ...`, with no body for `opaque`.
    Type(Ident<'a>, Option<&'a Type<'a>>),
    /// `$name = comdat any`
    Comdat(Ident<'a>, Selection),
    /// A global variable.
    Variable(&'a Variable<'a>),
    /// An alias or an ifunc.
    Alias(&'a Alias<'a>),
    /// A `define` or a `declare`.
    Function(&'a Function<'a>),
    /// `attributes #7 = { ... }`
    AttributeGroup(u32, &'a [Attribute<'a>]),
    /// `!name = !{...}`: the name without its `!`, still escaped, and the operands.
    NamedMetadata(&'a [u8], &'a [Metadata<'a>]),
    /// `!7 = ...`
    Metadata(u32, &'a Node<'a>),
    /// `uselistorder` or `uselistorder_bb`.
    UseListOrder(&'a UseListOrder<'a>),
    /// `^7 = ...`, which is not looked into.
    Summary,
}

/// A directive on the order of a value's uses.
#[derive(Clone, Copy, Debug)]
pub struct UseListOrder<'a> {
    /// Where it is.
    pub span: Span,
    /// The value. None in `uselistorder_bb`.
    pub value: Option<Operand<'a>>,
    /// The function and the block in `uselistorder_bb`.
    pub block: Option<(Ident<'a>, Ident<'a>)>,
    /// The permutation.
    pub indices: &'a [u32],
}

impl<'a> Entity<'a> {
    /// The entity that starts at `offset` in `text`.
    pub fn parse_at(text: &'a [u8], offset: usize, arena: &'a Bump) -> Result<Self, Error> {
        Ok(entity(Input::new(text, offset, arena))?.1)
    }

    /// The name and properties of a variable, alias, ifunc or function.
    pub fn symbol(&self) -> Option<&'a Symbol<'a>> {
        match self.kind {
            EntityKind::Variable(variable) => Some(&variable.symbol),
            EntityKind::Alias(alias) => Some(&alias.symbol),
            EntityKind::Function(function) => Some(&function.symbol),
            _ => None,
        }
    }
}

pub(super) fn entity(input: Input<'_>) -> Parsed<'_, Entity<'_>> {
    // Most entities are numbered metadata, and two bytes show it.
    let (rest, kind) = match input.bytes() {
        [b'!', b'0'..=b'9', ..] => numbered_metadata(input),
        _ => entity_kind(input),
    }?;
    Ok((rest, Entity { span: input.span_to(rest), kind }))
}

fn entity_kind(input: Input<'_>) -> Parsed<'_, EntityKind<'_>> {
    let (rest, first) = token(input)?;
    let name = || Ident { span: input.span_to(rest), name: first.name() };
    match (first.kind, first.text) {
        (Kind::MetadataId, _) => numbered_metadata(input),
        (Kind::MetadataName, _) => named_metadata(&first.text[1..], rest),
        (Kind::Global, _) => global_value(name(), rest),
        (Kind::Local, _) => type_definition(name(), rest),
        (Kind::Comdat, _) => comdat(name(), rest),
        (Kind::SummaryId, _) => summary(rest),
        (_, b"define") => boxed(definition).map(EntityKind::Function).parse(input),
        (_, b"declare") => boxed(declaration).map(EntityKind::Function).parse(input),
        (_, b"attributes") => attribute_group(rest),
        (_, b"source_filename") => preceded("=", text).map(EntityKind::SourceFilename).parse(rest),
        (_, b"target") => target(rest),
        (_, b"module") => preceded("asm", text).map(EntityKind::ModuleAsm).parse(rest),
        (_, b"uselistorder" | b"uselistorder_bb") => {
            boxed(use_list_order).map(EntityKind::UseListOrder).parse(input)
        }
        _ => input.expected("a top-level entity"),
    }
}

/// `!7 = <node>`
#[inline]
fn numbered_metadata(input: Input<'_>) -> Parsed<'_, EntityKind<'_>> {
    (node_id, "=", node).map(|(id, _, node)| EntityKind::Metadata(id, node)).parse(input)
}

/// `= !{<node reference>, ...}`, after `!name`.
fn named_metadata<'a>(name: &'a [u8], input: Input<'a>) -> Parsed<'a, EntityKind<'a>> {
    preceded(("=", named("`!{`", "!")), list("{", node_reference, "}"))
        .map(|operands| EntityKind::NamedMetadata(name, operands))
        .parse(input)
}

/// `= type (opaque | <type>)`, after `%name`.
fn type_definition<'a>(name: Ident<'a>, input: Input<'a>) -> Parsed<'a, EntityKind<'a>> {
    preceded(("=", "type"), either("opaque", "opaque".map(|()| None), boxed(ty).map(Some)))
        .map(|body| EntityKind::Type(name, body))
        .parse(input)
}

/// `= comdat <selection kind>`, after `$name`.
fn comdat<'a>(name: Ident<'a>, input: Input<'a>) -> Parsed<'a, EntityKind<'a>> {
    preceded(("=", "comdat"), named("a selection kind", keyword(Selection::from_word)))
        .map(|selection| EntityKind::Comdat(name, selection))
        .parse(input)
}

/// `= <kind>: ((...) | <n>)`, after `^7`.
fn summary(input: Input<'_>) -> Parsed<'_, EntityKind<'_>> {
    let contents = either("(", balanced.map(drop), unsigned.map(drop));
    ("=", token_of(Kind::Label, "a kind of summary"), contents)
        .map(|_| EntityKind::Summary)
        .parse(input)
}

/// `#7 = { <attribute>* }`, after `attributes`.
fn attribute_group(input: Input<'_>) -> Parsed<'_, EntityKind<'_>> {
    (group_id, "=", delimited("{", attributes, "}"))
        .map(|(id, _, attributes)| EntityKind::AttributeGroup(id, attributes))
        .parse(input)
}

/// `(triple | datalayout) = "text"`, after `target`.
fn target(input: Input<'_>) -> Parsed<'_, EntityKind<'_>> {
    let assigned = |word| preceded(word, cut(preceded("=", text)));
    let triple = assigned("triple").map(EntityKind::Triple);
    let layout = assigned("datalayout").map(EntityKind::DataLayout);
    named("`triple` or `datalayout`", triple.or(layout)).parse(input)
}

/// `(uselistorder <operand> | uselistorder_bb @function, %block), { <n>, ... }`
pub(super) fn use_list_order(input: Input<'_>) -> Parsed<'_, UseListOrder<'_>> {
    let of_value = preceded("uselistorder", operand).map(|value| (Some(value), None));
    let of_block = preceded("uselistorder_bb", separated_pair(global, ",", local))
        .map(|block| (None, Some(block)));
    spanned((either("uselistorder", of_value, of_block), ",", list("{", unsigned32, "}")))
        .map(|(span, ((value, block), _, indices))| UseListOrder { span, value, block, indices })
        .parse(input)
}
