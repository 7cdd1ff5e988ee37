//! From the syntax of metadata to the graph. This finds what LLVM's parser refuses in a node.

use irstream_grammar::Span;
use irstream_grammar::full::{
    Entity, EntityKind, Field, Metadata, MetadataKind, Node, NodeKind, Operand,
};
use irstream_grammar::lex::tokens;
use irstream_grammar::name::decimal;

use super::dwarf;
use super::graph::{Datum, Graph, State};
use super::schema::{FieldRule, Form, Presence, fields_of};
use crate::verify::debug::{REPAIR, check_written};
use crate::verify::report::{Checked, Fault, fail, require};
use crate::verify::rule::Rule;

impl Graph<'_> {
    /// Adds `!N = ...`.
    pub(in crate::verify) fn define(&mut self, entity: &Entity<'_>) {
        let EntityKind::Metadata(id, node) = entity.kind else { return };
        let mut index = self.index_of(id, entity.span);
        let first = &mut self.nodes[index as usize];
        if first.state != State::Undefined {
            let name = format_args!("!{id}");
            self.report.add(Rule::DuplicateMetadata.repeated(name, entity.span, first.span));
            first.state = State::Faulty;
            index = self.add(entity.span);
        }
        self.fill(index, node, entity.span);
    }

    /// Adds metadata that is written, but that LLVM drops as it reads it.
    #[inline]
    pub(in crate::verify) fn mention(&mut self, metadata: &Metadata<'_>) -> Datum {
        self.report.take(self.operand(metadata)).unwrap_or(Datum::Unknown)
    }

    /// Adds metadata that an entity or an instruction refers to.
    #[inline]
    pub(in crate::verify) fn root(&mut self, metadata: &Metadata<'_>) -> Datum {
        let datum = self.mention(metadata);
        if let Datum::Node(index) = datum {
            self.nodes[index as usize].is_root = true;
        }
        datum
    }

    #[inline]
    fn operand(&mut self, metadata: &Metadata<'_>) -> Checked<Datum> {
        let span = metadata.span;
        Ok(match metadata.kind {
            MetadataKind::Null => Datum::Null,
            MetadataKind::Id(id) => Datum::Node(self.index_of(id, span)),
            MetadataKind::String(text) => Datum::Text(Span::of(self.text, text)),
            MetadataKind::Node(node) => {
                let index = self.add(span);
                self.fill(index, node, span);
                Datum::Node(index)
            }
            MetadataKind::Value(_) => {
                // It is read again to outlive its node, as it may use what is defined further on.
                let operand = Operand::parse_at(self.text, span.start(), self.arena);
                self.constants.push(operand.map_err(|_| Fault::Known)?);
                Datum::Constant(self.constants.len() as u32 - 1)
            }
            MetadataKind::Text(_) | MetadataKind::Literal(_) => {
                fail!(DebugField, span, "expected metadata or `null`")
            }
        })
    }

    fn fill(&mut self, index: u32, node: &Node<'_>, span: Span) {
        // Nodes that are written in place add their data after this run.
        let (start, end) =
            (self.data.len(), self.data.len() + node.operands.len() + node.fields.len());
        self.data.resize(end, Datum::Unknown);
        self.fields.resize(end, u8::MAX);
        let is_sound = match node.kind {
            Some(NodeKind::ArgList) => {
                self.report.add(
                    Rule::DebugRecord.at(span, "`!DIArgList` can only be an operand in a function"),
                );
                false
            }
            Some(NodeKind::Expression) | None => self.fill_operands(start, node),
            Some(kind) => self.fill_fields(start, kind, node),
        };
        let end =
            if node.kind == Some(NodeKind::Location) { self.drop_numbers(start, end) } else { end };
        let record = &mut self.nodes[index as usize];
        record.state = if is_sound { State::Sound } else { State::Faulty };
        (record.span, record.kind, record.distinct) = (span, node.kind, node.distinct);
        record.data = start as u32..end as u32;
        if let Some(node) = self.item(Datum::Node(index)).node() {
            self.report.take(check_written(node));
        }
    }

    /// Most nodes are locations, and no rule reads their numbers. Gives the new end of the run.
    fn drop_numbers(&mut self, start: usize, end: usize) -> usize {
        let mut kept = start;
        for at in start..end {
            (self.data[kept], self.fields[kept]) = (self.data[at], self.fields[at]);
            kept += usize::from(!matches!(self.data[at], Datum::Number(_)));
        }
        if end == self.data.len() {
            self.data.truncate(kept);
            self.fields.truncate(kept);
        }
        kept
    }

    fn fill_operands(&mut self, start: usize, node: &Node<'_>) -> bool {
        node.operands.iter().zip(start..).all(|(operand, at)| {
            let datum = if node.kind.is_some() {
                expression_element(operand)
            } else {
                self.operand(operand)
            };
            self.report.take(datum).map(|datum| self.data[at] = datum).is_some()
        })
    }

    fn fill_fields(&mut self, start: usize, kind: NodeKind, node: &Node<'_>) -> bool {
        let rules = fields_of(kind);
        let (mut is_sound, mut seen, mut next) = (true, 0u64, 0);
        for (field, at) in node.fields.iter().zip(start..) {
            // Fields nearly always come in the order of the schema.
            let is_named = |rule: &FieldRule| rule.name.as_bytes() == field.name;
            let later = rules[next..].iter().position(is_named).map(|place| next + place);
            let found = later.or_else(|| rules.iter().position(is_named));
            let name = || field.name.escape_ascii();
            let datum = match found {
                // Several unknown fields more likely mean one wrong kind of node.
                None if !is_sound => Err(Fault::Known),
                None => Err(Rule::DebugField
                    .at(field.span, format!("`!{}` has no field `{}`", kind.word(), name()))
                    .into()),
                Some(place) if seen & 1 << place != 0 => Err(Rule::DebugField
                    .at(field.span, format!("`{}` is given twice", name()))
                    .into()),
                Some(place) => {
                    (seen, next, self.fields[at]) = (seen | 1 << place, place + 1, place as u8);
                    self.field(&rules[place], field)
                }
            };
            is_sound &= self.report.take(datum).map(|datum| self.data[at] = datum).is_some();
        }
        // A field with a misspelled name is not reported as missing too.
        let is_missing = |&(place, rule): &(usize, &FieldRule)| {
            rule.presence != Presence::Optional && seen & 1 << place == 0
        };
        let missing = rules.iter().enumerate().find(is_missing).filter(|_| is_sound);
        if let Some((_, rule)) = missing {
            let message = format!("`!{}` needs the field `{}`", kind.word(), rule.name);
            self.report.add(Rule::DebugField.at(node.span, message));
        }
        is_sound && missing.is_none()
    }

    #[inline]
    fn field(&mut self, rule: &FieldRule, field: &Field<'_>) -> Checked<Datum> {
        let (name, span) = (rule.name, field.span);
        match (rule.form, field.value.kind) {
            (Form::Text, MetadataKind::Text(text)) => Ok(Datum::Text(Span::of(self.text, text))),
            (form, MetadataKind::Literal(literal)) => match read_literal(form, literal) {
                Some(number) => Ok(Datum::Number(number)),
                None => {
                    let finding = Rule::DebugField.at(span, format!("`{name}` takes {form}"));
                    let is_mended = name == "emissionKind" && literal == b"Full";
                    Err(if is_mended { finding.help(REPAIR) } else { finding }.into())
                }
            },
            (_, MetadataKind::Null) if rule.presence == Presence::NotNull => {
                fail!(DebugField, span, "`{name}` cannot be null")
            }
            (form, kind) => {
                let takes_metadata =
                    matches!(form, Form::Link(_) | Form::List(_) | Form::Bound | Form::Size);
                require!(
                    takes_metadata && !matches!(kind, MetadataKind::Text(_)),
                    DebugField,
                    span,
                    "`{name}` takes {form}"
                );
                self.operand(&field.value)
            }
        }
    }
}

#[inline]
fn unsigned(literal: &[u8]) -> Option<u64> {
    decimal(literal).or_else(|| {
        u64::from_str_radix(str::from_utf8(literal.strip_prefix(b"u0x")?).ok()?, 16).ok()
    })
}

#[inline]
fn read_literal(form: Form, literal: &[u8]) -> Option<u64> {
    let word = |prefix: &str, word: &[u8]| dwarf::lookup(prefix, word).or_else(|| unsigned(word));
    match form {
        Form::Unsigned(bits) => {
            unsigned(literal).filter(|number| number.leading_zeros() >= 64 - bits)
        }
        Form::Size => unsigned(literal),
        Form::Bound => str::from_utf8(literal).ok()?.parse().ok().map(i64::cast_unsigned),
        Form::Integer => {
            matches!(literal, [b'-' | b'0'..=b'9', ..] | [b'u' | b's', b'0', b'x', ..]).then_some(0)
        }
        Form::Bool => {
            [&b"false"[..], b"true"].iter().position(|&one| one == literal).map(|i| i as u64)
        }
        Form::Word(prefix, bits) => {
            word(prefix, literal).filter(|number| number.leading_zeros() >= 64 - bits)
        }
        Form::Choice(words) => {
            let listed = words.iter().position(|one| one.as_bytes() == literal).map(|i| i as u64);
            listed.or_else(|| unsigned(literal).filter(|&number| number < words.len() as u64))
        }
        Form::Flags(prefix) => word(prefix, literal).or_else(|| {
            let mut flags = tokens(literal).filter(|token| !token.is(b'|'));
            flags.try_fold(0, |all, flag| Some(all | word(prefix, flag.text)?))
        }),
        Form::Text | Form::Link(_) | Form::List(_) => None,
    }
}

fn expression_element(element: &Metadata<'_>) -> Checked<Datum> {
    let number = match element.kind {
        MetadataKind::Literal(literal) => unsigned(literal)
            .or_else(|| dwarf::lookup("DW_OP_", literal))
            .or_else(|| dwarf::lookup("DW_ATE_", literal)),
        _ => None,
    };
    match number {
        Some(number) => Ok(Datum::Number(number)),
        None => fail!(
            DebugExpression,
            element.span,
            "expected a DWARF operator or an unsigned 64-bit number"
        ),
    }
}
