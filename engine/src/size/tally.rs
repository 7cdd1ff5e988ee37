//! Sorts the bytes of one module into definitions and debug info.

use foldhash::HashMap;
use irstream_grammar::full::{
    Attachment, Body, Bump, EntityKind, Instruction, MetadataKind, Node, Reader, SyntaxError,
};
use irstream_grammar::{Name, Span};

use super::Kind;
use crate::ir::debug_call::is_debug_call;

/// The attachments that only debug info has.
const DEBUG_ATTACHMENTS: [&[u8]; 3] = [b"dbg", b"DIAssignID", b"heapallocsite"];

#[derive(Default)]
pub(super) struct Tally<'t> {
    pub(super) definitions: Vec<(Name<'t>, Kind, u64)>,
    pub(super) debug_info: u64,
}

impl<'t> Tally<'t> {
    pub(super) fn of(text: &'t [u8]) -> Result<Self, SyntaxError> {
        let (mut tally, mut reader, mut arena) = (Self::default(), Reader::new(text), Bump::new());
        // A tuple is debug info if a debug node refers to it, and either may come first.
        let (mut tuples, mut referred) = (HashMap::default(), Vec::new());
        while let Some(entity) = reader.read(&arena).transpose()? {
            let bytes = with_line_end(text, entity.span);
            let mut debug_info = entity.symbol().map_or(0, |symbol| attached(symbol.attachments));
            let mut kind = None;
            match entity.kind {
                EntityKind::Function(function) if function.body.is_some() => {
                    let body = Body::parse(text, function, &arena);
                    body.errors.first().map_or(Ok(()), |&error| Err(error))?;
                    debug_info += body.instructions().map(|it| around(text, it)).sum::<u64>();
                    kind = Some(Kind::Code);
                }
                EntityKind::Variable(variable) if variable.initializer.is_some() => {
                    kind = Some(Kind::Data);
                }
                EntityKind::Metadata(id, Node { kind: None, .. }) => _ = tuples.insert(id, bytes),
                EntityKind::Metadata(_, node) => {
                    debug_info = bytes;
                    referred.extend(node.fields.iter().filter_map(
                        |field| match field.value.kind {
                            MetadataKind::Id(id) => Some(id),
                            _ => None,
                        },
                    ));
                }
                EntityKind::NamedMetadata(b"llvm.dbg.cu", _) => debug_info = bytes,
                _ => {}
            }
            if let (Some(kind), Some(symbol)) = (kind, entity.symbol()) {
                let name = Name::after_sigil(&text[symbol.name.span]);
                tally.definitions.push((name, kind, bytes - debug_info));
            }
            tally.debug_info += debug_info;
            arena.reset();
        }
        tally.debug_info += referred.iter().filter_map(|id| tuples.remove(id)).sum::<u64>();
        Ok(tally)
    }
}

/// The bytes of debug info in `instruction` and in the records before it.
fn around(text: &[u8], instruction: &Instruction) -> u64 {
    let records: u64 = instruction.records.iter().map(|it| with_indent(text, it.span)).sum();
    match is_debug_call(instruction) {
        true => records + with_indent(text, instruction.span),
        false => records + attached(instruction.attachments),
    }
}

fn attached(attachments: &[Attachment]) -> u64 {
    let debug = attachments.iter().filter(|it| DEBUG_ATTACHMENTS.contains(&it.name));
    debug.map(|it| it.span.end() as u64 - u64::from(it.previous_end)).sum()
}

/// The length of `span`, with the line break and blanks before it.
fn with_indent(text: &[u8], span: Span) -> u64 {
    (span.end() - text[..span.start()].trim_ascii_end().len()) as u64
}

fn with_line_end(text: &[u8], span: Span) -> u64 {
    let line_end = match text[span.end()..] {
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    };
    (span.len() + line_end) as u64
}
