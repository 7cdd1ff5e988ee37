//! What stands at the top level of a module.

use bumpalo::Bump;
use nom::Parser as _;
use nom::sequence::{delimited, preceded, terminated};

use super::attribute::Attribute;
use super::function::Function;
use super::global::{Alias, Symbol, Variable};
use super::metadata::{Metadata, Node};
use super::parser::{
    Ident, Parser, Text, balanced, eat, eat_word, expected, id, of_kind, punct, required_keyword,
    unsigned, unsigned32, word,
};
use super::types::Type;
use super::value::Operand;
use crate::keyword::Selection;
use crate::lex::{Kind, token};
use crate::{Error, Parsed, Span};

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
        Ok(Parser::new(text, arena).entity(&text[offset..])?.1)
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

impl<'a> Parser<'a> {
    pub(super) fn entity(self, input: &'a [u8]) -> Parsed<'a, Entity<'a>> {
        let (rest, first) = token(input)?;
        let span = self.token_span(first, rest);
        let name = || Ident { span, name: first.name() };
        let assigned = || punct(b'=')(rest).map(|(rest, ())| rest);
        let (rest, kind) = match first.kind {
            Kind::MetadataId => {
                let (rest, node) = self.node(assigned()?)?;
                (rest, EntityKind::Metadata(id(first, input)?, node))
            }
            Kind::MetadataName => {
                let list = assigned()?;
                let Some(list) = eat(b'!', list) else { return expected("`!{`", list) };
                let (rest, operands) = self.bracketed(b"{}", |i| self.node_reference(i), list)?;
                (rest, EntityKind::NamedMetadata(&first.text[1..], operands))
            }
            Kind::Global => self.global_value(name(), assigned()?)?,
            Kind::Local => {
                let (rest, ()) = word("`type`")(assigned()?)?;
                match eat_word("opaque", rest) {
                    Some(rest) => (rest, EntityKind::Type(name(), None)),
                    None => self
                        .boxed_type(rest)
                        .map(|(r, ty)| (r, EntityKind::Type(name(), Some(ty))))?,
                }
            }
            Kind::Comdat => {
                let selection = |i| required_keyword(Selection::from_word, "a selection kind", i);
                let (rest, selection) = preceded(word("`comdat`"), selection).parse(assigned()?)?;
                (rest, EntityKind::Comdat(name(), selection))
            }
            Kind::SummaryId => {
                let (rest, _) = of_kind(Kind::Label, "a kind of summary", assigned()?)?;
                let rest =
                    if eat(b'(', rest).is_some() { balanced(rest)?.0 } else { unsigned(rest)?.0 };
                (rest, EntityKind::Summary)
            }
            _ => self.keyword_entity(first.text, input, rest)?,
        };
        Ok((rest, Entity { span: Span::new(span.start(), self.offset(rest)), kind }))
    }

    /// The entity at `input`, which starts with `first` and goes on at `rest`.
    fn keyword_entity(
        self,
        first: &[u8],
        input: &'a [u8],
        rest: &'a [u8],
    ) -> Parsed<'a, EntityKind<'a>> {
        let assigned_text = || preceded(punct(b'='), |i| self.text(i));
        match first {
            b"define" | b"declare" => self
                .function(first == b"define", input, rest)
                .map(|(rest, function)| (rest, EntityKind::Function(function))),
            b"attributes" => {
                let group = |i| of_kind(Kind::AttributeGroup, "`#` and a number", i);
                let (list, group) = terminated(group, punct(b'=')).parse(rest)?;
                let id = id(group, rest)?;
                delimited(punct(b'{'), |i| self.attributes(i), punct(b'}'))
                    .map(|attributes| EntityKind::AttributeGroup(id, attributes))
                    .parse(list)
            }
            b"source_filename" => assigned_text().map(EntityKind::SourceFilename).parse(rest),
            b"target" => match (eat_word("triple", rest), eat_word("datalayout", rest)) {
                (Some(rest), _) => assigned_text().map(EntityKind::Triple).parse(rest),
                (_, Some(rest)) => assigned_text().map(EntityKind::DataLayout).parse(rest),
                _ => expected("`triple` or `datalayout`", rest),
            },
            b"module" => {
                preceded(word("`asm`"), |i| self.text(i)).map(EntityKind::ModuleAsm).parse(rest)
            }
            b"uselistorder" | b"uselistorder_bb" => self
                .use_list_order(input, rest)
                .map(|(rest, order)| (rest, EntityKind::UseListOrder(self.alloc(order)))),
            _ => expected("a top-level entity", input),
        }
    }

    /// The directive at `start`, where `input` follows its keyword.
    pub(super) fn use_list_order(
        self,
        start: &'a [u8],
        input: &'a [u8],
    ) -> Parsed<'a, UseListOrder<'a>> {
        let (rest, value, block) = if eat_word("uselistorder_bb", start).is_some() {
            let function = terminated(|i| self.global(i), punct(b','));
            (function, |i| self.local(i)).parse(input).map(|(r, names)| (r, None, Some(names)))?
        } else {
            self.operand(input).map(|(rest, value)| (rest, Some(value), None))?
        };
        let (rest, indices) = self.bracketed(b"{}", unsigned32, punct(b',')(rest)?.0)?;
        Ok((rest, UseListOrder { span: self.span(start, rest), value, block, indices }))
    }
}
