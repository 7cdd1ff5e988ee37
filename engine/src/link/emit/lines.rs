//! Spells the entities that no module wrote as they stand.

use irstream_grammar::name;
use irstream_grammar::outline::{attributes, parts};

use super::late;
use crate::link::plan::{Elements, Fragment, LateEdits, Line, OutputHeader};
use crate::text::buffer::Buffer;
use crate::text::edit::Edits;
use crate::text::key::spell_into;

pub(crate) fn header(header: &OutputHeader) -> Vec<u8> {
    let mut text: Vec<u8> =
        header.module_id.iter().flat_map(|line| [line, &b"\n"[..]].concat()).collect();
    for (keyword, value) in
        ["source_filename", "target datalayout", "target triple"].iter().zip(&header.values)
    {
        if let Some(value) = value {
            text.extend_from_slice(format!("{keyword} = ").as_bytes());
            name::write_string(&mut text, value);
            text.push(b'\n');
        }
    }
    text
}

pub(super) fn write<'l>(line: &'l Line, edits: &LateEdits, out: &mut Buffer) {
    let text_of = |fragment: &'l Fragment| late::respelled(&fragment.text, fragment.module, edits);
    let list = |fragments: &'l [Fragment]| {
        fragments.iter().map(text_of).collect::<Vec<_>>().join(&b", "[..])
    };
    let mut push = |parts: &[&[u8]]| parts.iter().for_each(|part| out.push(part));
    match line {
        Line::Blank => {}
        Line::Type { name, body } => {
            push(&[name, b" = type ", body.as_deref().unwrap_or(b"opaque")])
        }
        Line::Group { id, body } => push(&[format!("attributes #{id} = ").as_bytes(), body]),
        Line::Comdat { name, selection } => {
            push(&[&text_of(name), b" = comdat ", selection.word().as_bytes()])
        }
        Line::Comdats { names, ends } => {
            let mut start = 0;
            let mut token = Vec::new();
            for &(end, selection) in ends {
                token.clear();
                spell_into(&mut token, b'$', &names[std::mem::replace(&mut start, end)..end]);
                push(&[&token, b" = comdat ", selection.word().as_bytes(), b"\n"]);
            }
            return;
        }
        Line::Assembly(code) => push(&[b"module asm \"", code.as_bytes(), b"\""]),
        Line::TargetFunction(group) => {
            push(&[b"define private void @irstream.target()"]);
            for attribute in attributes::list(group) {
                let key = ["target-cpu", "target-features", "use-soft-float"]
                    .into_iter()
                    .find(|key| attribute.is(key));
                if let Some((key, value)) = key.zip(attribute.value) {
                    let mut string = Vec::new();
                    name::write_string(&mut string, &value);
                    push(&[b" \"", key.as_bytes(), b"\"=", &string]);
                }
            }
            push(&[b" {\n  unreachable\n}"]);
        }
        Line::DebugIntrinsic { kind, parameters } => {
            push(&[format!(
                "declare void @llvm.dbg.{kind}({})",
                vec!["metadata"; *parameters].join(", ")
            )
            .as_bytes()]);
        }
        Line::Array { head, is_internal, element_type, elements, tail } => {
            let count: usize = elements.iter().map(|elements| elements.ends.len()).sum();
            let head = text_of(head);
            let mut words = Edits::default();
            parts::words(&head, "appending")
                .filter(|_| *is_internal)
                .for_each(|word| words.replace(word, "internal"));
            push(&[&words.apply(&head), format!("[{count} x ").as_bytes(), element_type, b"] ["]);
            let mut separator: &[u8] = b"";
            for Elements { values, ends } in elements {
                for (&start, &end) in [0].iter().chain(ends).zip(ends) {
                    let value = late::respelled(&values.text[start..end], values.module, edits);
                    push(&[std::mem::replace(&mut separator, b", "), element_type, b" ", &value]);
                }
            }
            push(&[b"]", &text_of(tail)]);
        }
        Line::Tuple { id, is_distinct, operands } => {
            let distinct = if *is_distinct { "distinct " } else { "" };
            push(&[format!("!{id} = {distinct}!{{").as_bytes(), &list(operands), b"}"]);
        }
        Line::List { name, operands } => push(&[name, b" = !{", &list(operands), b"}"]),
    }
    out.push(b"\n");
}
