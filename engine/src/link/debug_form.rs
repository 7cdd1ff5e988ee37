//! `llvm.dbg.*` calls and `#dbg_*` records say the same things, and LLVM refuses a mix of them.

use bumpalo::Bump;
use irstream_grammar::Span;
use irstream_grammar::full::Opcode;
use irstream_grammar::lex::{self, Kind, Token};
use irstream_grammar::outline::parts;

use super::symbols::{State, Symbols};
use crate::output::Writer;
use crate::report::Result;
use crate::text::edit::Edits;
use crate::text::key::Key;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Calls,
    Records,
}

/// The kinds that exist in both forms, and how many operands each has beside its location.
const KINDS: [(&str, usize); 4] = [("declare", 3), ("value", 3), ("assign", 6), ("label", 1)];

#[derive(Debug, Default)]
pub(super) struct DebugForm {
    /// The first form seen.
    form: Option<Form>,
    /// Which of the [`KINDS`] have been turned into calls.
    called: [bool; 4],
    pub(super) converted: usize,
    /// How many said something that the output's form cannot.
    pub(super) dropped: usize,
}

impl DebugForm {
    /// `function`, whose debug info has this `form`, in the output's form if that is another.
    pub(super) fn conform(&mut self, form: Form, function: &[u8]) -> Option<Vec<u8>> {
        if *self.form.get_or_insert(form) == form {
            return None;
        }
        let (arena, mut edits) = (Bump::new(), Edits::default());
        let tokens: Vec<Token> = lex::all_tokens(function).collect();
        for at in 0..tokens.len() {
            let found = match form {
                Form::Calls => call_to_record(function, &tokens, at, &arena),
                Form::Records => self.record_to_call(function, tokens[at], &arena),
            };
            if let Some((span, replacement)) = found {
                *(if replacement.is_some() { &mut self.converted } else { &mut self.dropped }) += 1;
                edits.replace(span, replacement.unwrap_or_default());
            }
        }
        Some(edits.apply(function))
    }

    fn record_to_call(
        &mut self,
        text: &[u8],
        token: Token,
        arena: &Bump,
    ) -> Option<(Span, Option<Vec<u8>>)> {
        let name = token.text.strip_prefix(b"#dbg_").filter(|_| token.kind == Kind::DebugRecord)?;
        let start = Span::of(text, token.text);
        let operands = parts::atoms(&text[start.end()..]).next().filter(|atom| atom.is(b'('))?.text;
        let (location, values) = parts::items(arena, operands).split_last()?;
        let call = KINDS.iter().position(|(kind, _)| kind.as_bytes() == name).map(|kind| {
            self.called[kind] = true;
            let values = values.join(&b", metadata "[..]);
            [b"call void @llvm.dbg.", name, b"(metadata ", &values, b"), !dbg ", location].concat()
        });
        Some((start.to(Span::of(text, operands)), call))
    }

    /// Whether the output has no use for a declaration of `name`.
    pub(super) fn makes_needless(&self, name: &[u8]) -> bool {
        self.form == Some(Form::Records) && self.converted > 0 && name.starts_with(b"llvm.dbg.")
    }

    /// Declares the intrinsics that only converted records call.
    pub(super) fn finish(&self, symbols: &Symbols, writer: &mut Writer) -> Result<()> {
        for ((kind, count), _) in KINDS.into_iter().zip(self.called).filter(|&(_, called)| called) {
            let name = format!("llvm.dbg.{kind}");
            if symbols
                .table
                .get(&Key::new(name.as_bytes()))
                .is_none_or(|symbol| symbol.state != State::Declared)
            {
                writer.write(
                    format!("declare void @{name}({})\n", vec!["metadata"; count].join(", "))
                        .as_bytes(),
                )?;
            }
        }
        Ok(())
    }
}

/// If `tokens[at]` is the callee of a debug call: the call's span, and any record that says the same.
fn call_to_record(
    text: &[u8],
    tokens: &[Token],
    at: usize,
    arena: &Bump,
) -> Option<(Span, Option<Vec<u8>>)> {
    let name = Some(tokens[at]).filter(|token| token.kind == Kind::Global)?.name().bytes();
    let kind = name.strip_prefix(b"llvm.dbg.")?.split(|&byte| byte == b'.').next()?;
    let mut rest = parts::atoms(&text[Span::of(text, tokens[at].text).end()..]).peekable();
    let operands = rest.next().filter(|atom| atom.is(b'('))?.text;
    let mut first = tokens[..at].iter().rposition(|token| token.is_word("call"))?;
    first -= usize::from(first > 0 && is_tail_marker(&tokens[first - 1]));

    let (mut last, mut location) = (operands, None);
    let starts_instruction =
        |word: &Token| Opcode::from_word(word.text).is_some() || is_tail_marker(word);
    let is_attribute = |atom: &Token| match atom.kind {
        Kind::Word => !starts_instruction(atom),
        kind => matches!(kind, Kind::AttributeGroup | Kind::String | Kind::Punct(b'(' | b'=')),
    };
    while let Some(attribute) = rest.next_if(is_attribute) {
        last = attribute.text;
    }
    while rest.next_if(|atom| atom.is(b',')).is_some() {
        let (name, node) = (rest.next()?, rest.next()?);
        last = if node.kind == Kind::MetadataId { node.text } else { rest.next()?.text };
        if name.text == b"!dbg" {
            location = Some(&text[Span::of(text, node.text).to(Span::of(text, last))]);
        }
    }
    let value =
        |item: &&[u8]| lex::skip_trivia(item.strip_prefix(b"metadata").unwrap_or(item)).to_vec();
    let values = parts::items(arena, operands).iter().map(value).collect();
    let record = upgraded(kind, values).zip(location).map(|((kind, values), location)| {
        [b"#dbg_", kind, b"(", &values.join(&b", "[..]), b", ", location, b")"].concat()
    });
    Some((Span::of(text, tokens[first].text).to(Span::of(text, last)), record))
}

fn is_tail_marker(token: &Token) -> bool {
    token.kind == Kind::Word && matches!(token.text, b"tail" | b"musttail" | b"notail")
}

/// Records have only today's kinds. These are the upgrades that LLVM makes to the older calls.
fn upgraded(kind: &[u8], mut values: Vec<Vec<u8>>) -> Option<(&[u8], Vec<Vec<u8>>)> {
    match (kind, &mut values[..]) {
        (b"value", [_, offset, _, _]) => {
            offset.ends_with(b" 0").then_some(())?;
            values.remove(1);
        }
        (b"addr", [_, _, expression]) => {
            let operations = expression.strip_prefix(b"!DIExpression")?;
            let arena = Bump::new();
            let mut operations = parts::items(&arena, operations).to_vec();
            let fragment =
                operations.iter().position(|&operation| operation == b"DW_OP_LLVM_fragment");
            operations.insert(fragment.unwrap_or(operations.len()), b"DW_OP_deref");
            *expression = [b"!DIExpression(", &operations.join(&b", "[..])[..], b")"].concat();
            return Some((b"value", values));
        }
        _ => {}
    }
    Some((kind, values))
}
