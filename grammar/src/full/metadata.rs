//! Metadata: nodes, attachments and debug records.

use super::parser::{Parser, eat, expected, flag, id, invalid, of_kind};
use super::types::starts_type;
use super::value::Operand;
use crate::keyword::keywords;
use crate::lex::{Kind, Token, bare_label, short_metadata_id, skip_trivia, token};
use crate::{Parsed, Span};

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

impl<'a> Parser<'a> {
    /// Metadata as the operand of a call or a record: anything but `null`.
    #[inline]
    pub(super) fn metadata(self, input: &'a [u8]) -> Parsed<'a, Metadata<'a>> {
        if let Some(found) = self.short_id(input) {
            return Ok(found);
        }
        let (rest, token) = token(input)?;
        self.metadata_from(token, input, rest)
    }

    /// `!7` in its usual form, which is most of all metadata.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn short_id(self, input: &'a [u8]) -> Option<(&'a [u8], Metadata<'a>)> {
        let input = skip_trivia(input);
        let (id, length) = short_metadata_id(input)?;
        let span = Span::new(self.offset(input), self.offset(input) + length);
        Some((&input[length..], Metadata { span, kind: MetadataKind::Id(id) }))
    }

    /// The metadata at `input`, whose first token is `first` and goes on at `rest`.
    #[inline]
    fn metadata_from(
        self,
        first: Token<'a>,
        input: &'a [u8],
        rest: &'a [u8],
    ) -> Parsed<'a, Metadata<'a>> {
        let start = self.offset(rest) - first.text.len();
        let (rest, kind) = match first.kind {
            Kind::MetadataId => (rest, MetadataKind::Id(id(first, input)?)),
            Kind::Punct(b'!') if eat(b'{', rest).is_none() => {
                self.text(rest).map(|(rest, text)| (rest, MetadataKind::String(text.escaped)))?
            }
            Kind::Punct(b'!') | Kind::MetadataName => {
                let (rest, node) = self.deeper(input)?.node(input)?;
                (rest, MetadataKind::Node(node))
            }
            _ if first.is_word("metadata") => {
                return invalid("metadata takes no `metadata` before it here", input);
            }
            _ => {
                self.boxed_operand(input).map(|(rest, value)| (rest, MetadataKind::Value(value)))?
            }
        };
        Ok((rest, Metadata { span: Span::new(start, self.offset(rest)), kind }))
    }

    /// An id, or a node written in place.
    pub(super) fn node_reference(self, input: &'a [u8]) -> Parsed<'a, Metadata<'a>> {
        match self.metadata(input) {
            Ok((_, Metadata { kind: MetadataKind::String(_) | MetadataKind::Value(_), .. })) => {
                expected("a metadata node", input)
            }
            Err(_) if eat(b'!', input).is_none() => expected("a metadata node", input),
            found => found,
        }
    }

    pub(super) fn node(self, input: &'a [u8]) -> Parsed<'a, &'a Node<'a>> {
        let (head, distinct) = flag("distinct", input);
        let (rest, first) = token(head)?;
        let mut node = Node { span: Span::at(0), distinct, kind: None, operands: &[], fields: &[] };
        if first.kind == Kind::MetadataName {
            node.kind = NodeKind::from_word(&first.text[1..]);
        }
        let end;
        match node.kind {
            None if !first.is(b'!') => return expected("`!{` or a specialised node", head),
            None => (end, node.operands) = self.bracketed(b"{}", |i| self.element(i), rest)?,
            Some(NodeKind::Expression | NodeKind::ArgList) => {
                (end, node.operands) = self.bracketed(b"()", |i| self.field_value(i), rest)?;
            }
            Some(_) => (end, node.fields) = self.bracketed(b"()", |i| self.field(i), rest)?,
        }
        node.span = self.span(input, end);
        Ok((end, self.alloc(node)))
    }

    #[inline]
    fn element(self, input: &'a [u8]) -> Parsed<'a, Metadata<'a>> {
        if let Some(found) = self.short_id(input) {
            return Ok(found);
        }
        let (rest, token) = token(input)?;
        if token.is_word("null") {
            let span = self.token_span(token, rest);
            return Ok((rest, Metadata { span, kind: MetadataKind::Null }));
        }
        self.metadata_from(token, input, rest)
    }

    #[inline]
    fn field(self, input: &'a [u8]) -> Parsed<'a, Field<'a>> {
        let input = skip_trivia(input);
        let (rest, name) = match bare_label(input) {
            Some(found) => found,
            None => self
                .ident(Kind::Label, "a field name", input)
                .map(|(rest, label)| (rest, label.name.spelling()))?,
        };
        let start = Span::at(self.offset(input));
        let (rest, value) = match name {
            b"operands" => self.generic_operands(rest),
            _ => self.short_id(rest).map_or_else(|| self.field_value(rest), Ok),
        }?;
        Ok((rest, Field { span: start.to(value.span), name, value }))
    }

    /// The operands of a `GenericDINode`: a tuple with no `!`.
    fn generic_operands(self, input: &'a [u8]) -> Parsed<'a, Metadata<'a>> {
        let inner = self.deeper(input)?;
        let (rest, operands) = inner.bracketed(b"{}", |i| inner.element(i), input)?;
        let span = self.span(input, rest);
        let node = self.alloc(Node { span, distinct: false, kind: None, operands, fields: &[] });
        Ok((rest, Metadata { span, kind: MetadataKind::Node(node) }))
    }

    #[inline]
    fn field_value(self, input: &'a [u8]) -> Parsed<'a, Metadata<'a>> {
        let (mut rest, first) = token(input)?;
        let (start, after_first) = (self.offset(rest) - first.text.len(), rest.len());
        let kind = match first.kind {
            Kind::String => MetadataKind::Text(first.contents()),
            Kind::Word if first.text == b"null" => MetadataKind::Null,
            Kind::Integer | Kind::Word if !starts_type(first.text) => {
                while let Some(next) = eat(b'|', rest) {
                    match token(next)? {
                        (after, Token { kind: Kind::Word | Kind::Integer, .. }) => rest = after,
                        _ => return expected("a flag", next),
                    }
                }
                let from_first = &input[input.len() - after_first - first.text.len()..];
                MetadataKind::Literal(&from_first[..from_first.len() - rest.len()])
            }
            _ => return self.metadata_from(first, input, rest),
        };
        Ok((rest, Metadata { span: Span::new(start, self.offset(rest)), kind }))
    }

    /// The attachment at `input`, where the token before it and any comma ends at `previous`.
    pub(super) fn attachment(self, previous: &[u8], input: &'a [u8]) -> Parsed<'a, Attachment<'a>> {
        let (rest, name) = of_kind(Kind::MetadataName, "an attachment", input)?;
        let start = self.token_span(name, rest);
        let (rest, node) = self.node_reference(rest)?;
        let (span, previous_end) = (start.to(node.span), self.offset(previous) as u32);
        Ok((rest, Attachment { span, previous_end, name: &name.text[1..], node }))
    }

    /// Attachments, each after a comma.
    pub(super) fn trailing_attachments(self, input: &'a [u8]) -> Parsed<'a, &'a [Attachment<'a>]> {
        let next = |input| match eat(b',', input) {
            Some(rest) => self.attachment(input, rest).map(|(rest, one)| (rest, Some(one))),
            None => Ok((input, None)),
        };
        self.repeated(next, input)
    }

    pub(super) fn debug_record(self, input: &'a [u8]) -> Parsed<'a, Option<DebugRecord<'a>>> {
        if eat(b'#', input).is_none() {
            return Ok((input, None));
        }
        let (rest, first) = token(input)?;
        let Some(kind) = RecordKind::from_word(first.text) else {
            return expected("an instruction or a debug record", input);
        };
        let (rest, operands) = self.bracketed(b"()", |i| self.metadata(i), rest)?;
        match (kind, operands.len()) {
            (RecordKind::Label, 2)
            | (RecordKind::Assign, 7)
            | (RecordKind::Value | RecordKind::Declare | RecordKind::DeclareValue, 4) => {
                Ok((rest, Some(DebugRecord { span: self.span(input, rest), kind, operands })))
            }
            _ => invalid("this debug record has the wrong number of operands", input),
        }
    }
}
