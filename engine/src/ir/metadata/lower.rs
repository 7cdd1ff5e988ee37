//! From the syntax of metadata to the graph. This finds what LLVM's parser refuses in a node.

use std::sync::atomic::AtomicU32;

use irstream_grammar::Span;
use irstream_grammar::full::{
    Bump, Entity, EntityKind, Field, Location, Metadata, MetadataKind, Node, NodeKind, Operand,
};
use irstream_grammar::lex::tokens;
use irstream_grammar::name::decimal;

use super::dwarf;
use super::graph::{Datum, Record};
use super::schema::{FieldRule, Form, Presence, fields_of};
use crate::ir::fault::{Checked, Fault, Faults, fail, require};
use crate::ir::rule::{REPAIR, Rule};

/// Turns syntax into records. It needs no table, so any thread can have one.
pub(crate) struct Lowering<'m> {
    pub(super) text: &'m [u8],
    pub(super) arena: &'m Bump,
    pub(crate) faults: Faults,
}

impl<'m> Lowering<'m> {
    pub(crate) fn new(text: &'m [u8], arena: &'m Bump) -> Self {
        Self { text, arena, faults: Faults::default() }
    }

    /// The record of `entity`, if it is a `!N = ...`.
    pub(in crate::ir) fn definition(&mut self, entity: &Entity<'_>) -> Option<&'m Record<'m>> {
        let EntityKind::Metadata(id, node) = entity.kind else { return None };
        Some(self.record(Some(id), node, entity.span))
    }

    /// The record that [`definition`](Self::definition) would make of the same text.
    #[inline]
    pub(in crate::ir) fn location(&mut self, location: &Location) -> &'m Record<'m> {
        let link = |(id, span)| Datum::Id(id, span);
        // These are the first fields of its schema, in that order.
        let fields = [
            location.line.map(|line| Datum::Number(line.into())),
            location.column.map(|column| Datum::Number(column.into())),
            location.scope.map(link),
            location.inlined_at.map(link),
        ];
        let (mut data, mut length, mut present) = ([Datum::Null; 4], 0, 0);
        for (place, field) in fields.into_iter().enumerate() {
            if let Some(datum) = field {
                data[length] = datum;
                length += 1;
                present |= 1 << place;
            }
        }
        self.arena.alloc(Record {
            span: location.span,
            id: location.id,
            is_numbered: true,
            kind: Some(NodeKind::Location),
            distinct: location.distinct,
            is_sound: true,
            present,
            data: self.arena.alloc_slice_copy(&data[..length]),
            summit: AtomicU32::default(),
        })
    }

    /// Metadata that an entity or an instruction refers to.
    #[inline]
    pub(crate) fn reference(&mut self, metadata: &Metadata<'_>) -> Datum<'m> {
        let datum = self.operand(metadata);
        self.faults.take(datum).unwrap_or(Datum::Unknown)
    }

    #[inline]
    fn operand(&mut self, metadata: &Metadata<'_>) -> Checked<Datum<'m>> {
        let span = metadata.span;
        Ok(match metadata.kind {
            MetadataKind::Null => Datum::Null,
            MetadataKind::Id(id) => Datum::Id(id, span),
            MetadataKind::String(text) => Datum::Text(Span::of(self.text, text)),
            MetadataKind::Node(node) => Datum::Inline(self.record(None, node, span)),
            MetadataKind::Value(_) => {
                // It is read again, since it must outlive the syntax of its node.
                let operand = Operand::parse_at(self.text, span.start(), self.arena);
                Datum::Constant(self.arena.alloc(operand.map_err(|_| Fault::Known)?))
            }
            MetadataKind::Text(_) | MetadataKind::Literal(_) => {
                fail!(DebugField, span, "expected metadata or `null`")
            }
        })
    }

    fn record(&mut self, id: Option<u32>, node: &Node<'_>, span: Span) -> &'m Record<'m> {
        let length = node.operands.len() + node.fields.len();
        let (data, mut present) = (self.arena.alloc_slice_fill_copy(length, Datum::Unknown), 0);
        let is_sound = match node.kind {
            Some(NodeKind::ArgList) => {
                let message = "`!DIArgList` can only be an operand in a function";
                self.faults.add(Rule::DebugRecord.at(span, message));
                false
            }
            Some(NodeKind::Expression) => {
                node.operands.iter().zip(&mut *data).all(|(one, slot)| {
                    self.faults.take(expression_element(one)).map(|datum| *slot = datum).is_some()
                })
            }
            Some(kind) => self.fields(kind, node, data, &mut present),
            None => {
                node.operands
                    .iter()
                    .zip(&mut *data)
                    .for_each(|(one, slot)| *slot = self.reference(one));
                !data.iter().any(|datum| matches!(datum, Datum::Unknown))
            }
        };
        self.arena.alloc(Record {
            span,
            id: id.unwrap_or(0),
            is_numbered: id.is_some(),
            kind: node.kind,
            distinct: node.distinct,
            is_sound,
            present,
            data,
            summit: AtomicU32::default(),
        })
    }

    /// Fills `data` and `present`. Returns `false` if a field has a fault or is missing.
    fn fields(
        &mut self,
        kind: NodeKind,
        node: &Node<'_>,
        data: &mut [Datum<'m>],
        present: &mut u32,
    ) -> bool {
        let rules = fields_of(kind);
        let (mut is_sound, mut next, mut known, mut strays) = (true, 0, 0, data.len());
        for field in node.fields {
            // Fields nearly always come in the order of the schema.
            let is_named = |rule: &FieldRule| rule.name.as_bytes() == field.name;
            let later = rules[next..].iter().position(is_named).map(|place| next + place);
            let found = later.or_else(|| rules.iter().position(is_named));
            if let Some(place) = found.filter(|place| *present & 1 << place == 0) {
                let datum = self.field(&rules[place], field);
                let datum = self.faults.take(datum);
                is_sound &= datum.is_some();
                data[known] = datum.unwrap_or(Datum::Unknown);
                if *present >> place != 0 {
                    let greater = (*present >> place).count_ones() as usize;
                    data[known - greater..=known].rotate_right(1);
                }
                (*present, next, known) = (*present | 1 << place, place + 1, known + 1);
                continue;
            }
            let name = field.name.escape_ascii();
            // Several unknown fields more likely mean one wrong kind of node.
            if found.is_some() {
                self.faults
                    .add(Rule::DebugField.at(field.span, format!("`{name}` is given twice")));
            } else if is_sound {
                let message = format!("`!{}` has no field `{name}`", kind.word());
                self.faults.add(Rule::DebugField.at(field.span, message));
            }
            // A pass must still see what a fork's own field refers to.
            (is_sound, strays) = (false, strays - 1);
            data[strays] = self.operand(&field.value).unwrap_or(Datum::Unknown);
        }
        // A field with a misspelled name is not reported as missing too.
        let is_missing = |&(place, rule): &(usize, &FieldRule)| {
            rule.presence != Presence::Optional && *present & 1 << place == 0
        };
        let missing = rules.iter().enumerate().find(is_missing).filter(|_| is_sound);
        if let Some((_, rule)) = missing {
            let message = format!("`!{}` needs the field `{}`", kind.word(), rule.name);
            self.faults.add(Rule::DebugField.at(node.span, message));
        }
        is_sound && missing.is_none()
    }

    #[inline]
    fn field(&mut self, rule: &FieldRule, field: &Field<'_>) -> Checked<Datum<'m>> {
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
            // Rules need only the sign of a number that does not fit.
            let limit = match literal {
                [b'-', ..] => i64::MIN,
                [b'0'..=b'9', ..] => i64::MAX,
                [b'u' | b's', b'0', b'x', ..] => 0,
                _ => return None,
            };
            Some(str::from_utf8(literal).ok()?.parse().unwrap_or(limit).cast_unsigned())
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

fn expression_element(element: &Metadata<'_>) -> Checked<Datum<'static>> {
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
