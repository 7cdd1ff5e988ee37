//! Metadata: nodes, attachments and debug records.

use nom::Parser as _;
use nom::combinator::cut;
use nom::sequence::preceded;

use super::combinator::{boxed, each, flag, list, nested, spanned};
use super::input::{Input, Parsed};
use super::terminal::{likely_word, node_id, short_node_id, text, token, token_of};
use super::types::starts_type;
use super::value::{Operand, operand};
use crate::Span;
use crate::keyword::keywords;
use crate::lex::{Digits, Kind, Token, bare_label};

keywords! {
    /// The name of a specialised node.
    NodeKind {
        Location = "DILocation",
        Expression = "DIExpression",
        GlobalVariableExpression = "DIGlobalVariableExpression",
        Generic = "GenericDINode",
        Subrange = "DISubrange",
        Enumerator = "DIEnumerator",
        BasicType = "DIBasicType",
        DerivedType = "DIDerivedType",
        CompositeType = "DICompositeType",
        SubroutineType = "DISubroutineType",
        File = "DIFile",
        CompileUnit = "DICompileUnit",
        Subprogram = "DISubprogram",
        LexicalBlock = "DILexicalBlock",
        LexicalBlockFile = "DILexicalBlockFile",
        Namespace = "DINamespace",
        Module = "DIModule",
        TemplateTypeParameter = "DITemplateTypeParameter",
        TemplateValueParameter = "DITemplateValueParameter",
        GlobalVariable = "DIGlobalVariable",
        LocalVariable = "DILocalVariable",
        Label = "DILabel",
        ObjCProperty = "DIObjCProperty",
        ImportedEntity = "DIImportedEntity",
        AssignID = "DIAssignID",
        Macro = "DIMacro",
        MacroFile = "DIMacroFile",
        CommonBlock = "DICommonBlock",
        StringType = "DIStringType",
        GenericSubrange = "DIGenericSubrange",
        SubrangeType = "DISubrangeType",
        FixedPointType = "DIFixedPointType",
        ArgList = "DIArgList",
    }
}

/// A metadata operand, or the value of a field.
#[derive(Clone, Copy, Debug)]
pub struct Metadata<'a> {
    /// Where it is.
    pub span: Span,
    /// What it is.
    pub kind: MetadataKind<'a>,
}

/// What a [`Metadata`] is.
#[derive(Clone, Copy, Debug)]
pub enum MetadataKind<'a> {
    /// `null`
    Null,
    /// `!7`
    Id(u32),
    /// `!"text"`: what is between the quotes, still escaped.
    String(&'a [u8]),
    /// A node that is written in place.
    Node(&'a Node<'a>),
    /// A value with its type.
    Value(&'a Operand<'a>),
    /// A field's `"text"`: what is between the quotes, still escaped.
    Text(&'a [u8]),
    /// A number or a word in a specialised node, or flags joined by `|`, as they are spelled.
    Literal(&'a [u8]),
}

impl Metadata<'_> {
    /// The number in `!7`.
    pub fn id(&self) -> Option<u32> {
        match self.kind {
            MetadataKind::Id(id) => Some(id),
            _ => None,
        }
    }
}

/// `!{...}` or `!DIName(...)`.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    /// From any `distinct` to the closing bracket.
    pub span: Span,
    /// Whether it is marked `distinct`.
    pub distinct: bool,
    /// None for a tuple.
    pub kind: Option<NodeKind>,
    /// The operands of a tuple, `DIExpression` or `DIArgList`.
    pub operands: &'a [Metadata<'a>],
    /// The fields of any other node.
    pub fields: &'a [Field<'a>],
}

impl<'a> Node<'a> {
    /// The field called `name`.
    pub fn field(&self, name: &str) -> Option<&'a Field<'a>> {
        self.fields.iter().find(|field| field.name == name.as_bytes())
    }
}

/// `name: value` in a specialised node.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// The name and the value.
    pub span: Span,
    /// The name without its colon.
    pub name: &'a [u8],
    /// The value.
    pub value: Metadata<'a>,
}

/// `!name !7` on an instruction or a global.
#[derive(Clone, Copy, Debug)]
pub struct Attachment<'a> {
    /// The name and the node, without any comma before them.
    pub span: Span,
    /// Where the token before it, and before any comma, ends. Delete from here to remove it.
    pub previous_end: u32,
    /// The name without its `!`, still escaped.
    pub name: &'a [u8],
    /// An id, or a node written in place.
    pub node: Metadata<'a>,
}

keywords! {
    /// The word that starts a debug record.
    RecordKind {
        Value = "#dbg_value",
        Declare = "#dbg_declare",
        DeclareValue = "#dbg_declare_value",
        Assign = "#dbg_assign",
        Label = "#dbg_label",
    }
}

/// `#dbg_value(...)` and its kin.
#[derive(Clone, Copy, Debug)]
pub struct DebugRecord<'a> {
    /// Where it is.
    pub span: Span,
    /// Which it is.
    pub kind: RecordKind,
    /// As many as its kind takes. The last is its location.
    pub operands: &'a [Metadata<'a>],
}

/// `!7`, or else what `other` reads, with its span.
#[cfg_attr(not(debug_assertions), inline(always))]
fn id_or<'a>(
    other: impl FnOnce(Input<'a>) -> Parsed<'a, MetadataKind<'a>>,
    input: Input<'a>,
) -> Parsed<'a, Metadata<'a>> {
    let (rest, kind) = match short_node_id(input) {
        Some((rest, id)) => (rest, MetadataKind::Id(id)),
        None => other(input)?,
    };
    Ok((rest, Metadata { span: input.span_to(rest), kind }))
}

/// `<metadata>` as the operand of a call or a record: anything but `null`.
#[inline]
pub(super) fn metadata(input: Input<'_>) -> Parsed<'_, Metadata<'_>> {
    id_or(metadata_kind, input)
}

/// `!7 | !"text" | <node> | <operand>`
fn metadata_kind(input: Input<'_>) -> Parsed<'_, MetadataKind<'_>> {
    if input.sees("metadata") {
        return input.invalid("metadata takes no `metadata` before it here");
    }
    if !input.sees("!") {
        return boxed(operand).map(MetadataKind::Value).parse(input);
    }
    let (rest, first) = token(input)?;
    match first.kind {
        Kind::MetadataId => node_id.map(MetadataKind::Id).parse(input),
        Kind::Punct(_) if !rest.sees("{") => {
            text.map(|text| MetadataKind::String(text.escaped)).parse(rest)
        }
        _ => nested(node).map(MetadataKind::Node).parse(input),
    }
}

/// `!7 | <node>`
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn node_reference(input: Input<'_>) -> Parsed<'_, Metadata<'_>> {
    if input.sees("!") {
        let (rest, found) = id_or(metadata_kind, input)?;
        if !matches!(found.kind, MetadataKind::String(_)) {
            return Ok((rest, found));
        }
    }
    input.expected("a metadata node")
}

/// `[distinct] !{<element>, ...}` or `[distinct] !DIName(<field>, ...)`
pub(super) fn node(input: Input<'_>) -> Parsed<'_, &Node<'_>> {
    let (head, distinct) = flag("distinct").parse(input)?;
    let (body, first) = token(head)?;
    let kind = match first.kind {
        Kind::MetadataName => NodeKind::from_word(&first.text[1..]),
        _ => None,
    };
    let (mut operands, mut fields) = (&[][..], &[][..]);
    let rest;
    match kind {
        None if !first.is(b'!') => return head.expected("`!{` or a specialised node"),
        None => (rest, operands) = elements(body)?,
        Some(NodeKind::Expression | NodeKind::ArgList) => (rest, operands) = field_values(body)?,
        Some(_) => (rest, fields) = named_fields(body)?,
    }
    let node = Node { span: input.span_to(rest), distinct, kind, operands, fields };
    Ok((rest, input.arena().alloc(node)))
}

/// `{ (null | <metadata>), ... }`
fn elements(input: Input<'_>) -> Parsed<'_, &[Metadata<'_>]> {
    list("{", |input| id_or(element, input), "}").parse(input)
}

fn element(input: Input<'_>) -> Parsed<'_, MetadataKind<'_>> {
    input.eat("null").map_or_else(|| metadata_kind(input), |rest| Ok((rest, MetadataKind::Null)))
}

/// `(<field value>, ...)`
fn field_values(input: Input<'_>) -> Parsed<'_, &[Metadata<'_>]> {
    list("(", |input| id_or(field_value, input), ")").parse(input)
}

/// `(<name>: <field value>, ...)`
fn named_fields(input: Input<'_>) -> Parsed<'_, &[Field<'_>]> {
    list("(", field, ")").parse(input)
}

#[inline]
fn field(input: Input<'_>) -> Parsed<'_, Field<'_>> {
    let (rest, name) = field_name(input)?;
    let (rest, value) = match name {
        b"operands" => nested(generic_operands).parse(rest),
        _ => id_or(field_value, rest),
    }?;
    Ok((rest, Field { span: input.span_to(rest), name, value }))
}

#[inline]
fn field_name(input: Input<'_>) -> Parsed<'_, &[u8]> {
    match bare_label(input.bytes()) {
        Some((rest, name)) => Ok((input.advance(rest), name)),
        None => token_of(Kind::Label, "a field name").map(|it| it.name().spelling()).parse(input),
    }
}

/// The operands of a `GenericDINode`: a tuple with no `!`.
fn generic_operands(input: Input<'_>) -> Parsed<'_, Metadata<'_>> {
    let tuple = spanned(elements).map(|(span, operands)| Node {
        span,
        distinct: false,
        kind: None,
        operands,
        fields: &[],
    });
    boxed(tuple)
        .map(|node| Metadata { span: node.span, kind: MetadataKind::Node(node) })
        .parse(input)
}

/// `"text" | null | <flag> (| <flag>)* | <metadata>`, where a flag is a word or a number.
#[inline]
fn field_value(input: Input<'_>) -> Parsed<'_, MetadataKind<'_>> {
    // A short number is the commonest value, and needs no token.
    let bytes = input.bytes();
    if let Some((_, length)) = bytes.first_chunk().and_then(Digits::leading)
        && matches!(bytes[length], b',' | b')')
    {
        return Ok((input.advance(&bytes[length..]), MetadataKind::Literal(&bytes[..length])));
    }
    let (rest, first) = likely_word(input)?;
    match first.kind {
        Kind::String => Ok((rest, MetadataKind::Text(first.contents()))),
        Kind::Word if first.text == b"null" => Ok((rest, MetadataKind::Null)),
        Kind::Integer | Kind::Word if !starts_type(first.text) => {
            let (rest, _) = each("|", preceded("|", field_flag), rest)?;
            Ok((rest, MetadataKind::Literal(input.bytes_to(rest))))
        }
        _ => metadata_kind(input),
    }
}

fn field_flag(input: Input<'_>) -> Parsed<'_, ()> {
    match token(input)? {
        (rest, Token { kind: Kind::Word | Kind::Integer, .. }) => Ok((rest, ())),
        _ => input.expected("a flag"),
    }
}

/// `[,] !name <node reference>`. The caller has seen the comma, or that there is none.
#[inline]
pub(super) fn attachment(input: Input<'_>) -> Parsed<'_, Attachment<'_>> {
    let previous_end = input.previous_end() as u32;
    let name = token_of(Kind::MetadataName, "an attachment").map(|name| &name.text[1..]);
    spanned((name, node_reference))
        .map(|(span, (name, node))| Attachment { span, previous_end, name, node })
        .parse(input.eat(",").unwrap_or(input))
}

/// `(, !name <node reference>)*`, as after an instruction.
#[inline]
pub(super) fn trailing_attachments(input: Input<'_>) -> Parsed<'_, &[Attachment<'_>]> {
    each(",", cut(attachment), input)
}

/// `(!name <node reference>)*`, as in the head of a function.
pub(super) fn head_attachments(input: Input<'_>) -> Parsed<'_, &[Attachment<'_>]> {
    each("!", cut(attachment), input)
}

/// `(#dbg_kind(<metadata>, ...))*`
#[inline]
pub(super) fn debug_records(input: Input<'_>) -> Parsed<'_, &[DebugRecord<'_>]> {
    each("#", cut(debug_record), input)
}

fn debug_record(input: Input<'_>) -> Parsed<'_, DebugRecord<'_>> {
    let (rest, first) = token(input)?;
    let Some(kind) = RecordKind::from_word(first.text) else {
        return input.expected("an instruction or a debug record");
    };
    let (rest, operands) = list("(", metadata, ")").parse(rest)?;
    match (kind, operands.len()) {
        (RecordKind::Label, 2)
        | (RecordKind::Assign, 7)
        | (RecordKind::Value | RecordKind::Declare | RecordKind::DeclareValue, 4) => {
            Ok((rest, DebugRecord { span: input.span_to(rest), kind, operands }))
        }
        _ => input.invalid("this debug record has the wrong number of operands"),
    }
}
