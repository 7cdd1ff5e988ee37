//! The modes that leave a module's text in place: a module on its own, and `metadata_only`.

use irstream_grammar::Span;
use irstream_grammar::lex;
use irstream_grammar::outline::{EntityKind, HeaderKind};

use super::head::Head;
use super::index::Index;
use super::patch::{Job, Patcher};
use super::table::Key;
use super::weak_comdat;
use crate::context::Context;
use crate::error::Result;
use crate::output::Writer;

/// Writes the only module as it came, but for comdats that must be moved or are asked for.
pub(super) fn copy(
    patcher: &mut Patcher,
    index: &Index,
    writer: &mut Writer,
    context: &mut Context,
) -> Result<()> {
    let module = patcher.module;
    let triple = index
        .header
        .value(HeaderKind::Triple)
        .zip(index.header.values[HeaderKind::Triple as usize]);
    let triple = triple.map(|(triple, (_, extent))| (triple, module.place(extent)));
    let adds_comdats = weak_comdat::is_in_force(triple.as_ref(), context);
    let mut new_comdats = Vec::new();
    for view in module.views() {
        for part in view?.parts() {
            let (entity, start) = (&part.item.entity, writer.buffer.len());
            let text = &part.text[entity.extent];
            // Patching is what finds a reference to nothing.
            patcher.patch(Job::plain((text, part.extent_of(entity.extent))), &mut writer.buffer)?;
            patcher.seen.anchors.clear();
            writer.buffer.replace_since(start, text);
            if let EntityKind::Global(global) = &entity.kind
                && !patcher.is_metadata_only
            {
                let name = &part.text[global.name];
                let gets_comdat = adds_comdats && weak_comdat::applies_to(part.text, global);
                if gets_comdat
                    && index
                        .comdats
                        .get(&Key::of(name))
                        .is_none_or(|group| group.selection.is_none())
                {
                    new_comdats.extend(weak_comdat::line(name));
                }
                if gets_comdat || global.has_misplaced_comdat() {
                    let mut head = Head::parse(text);
                    head.set_comdat(head.written_comdat());
                    writer.buffer.replace_since(start, &head.finish());
                    let counts = &mut patcher.program.counts;
                    *(if gets_comdat {
                        &mut counts.added_comdats
                    } else {
                        &mut counts.moved_comdats
                    }) += 1;
                }
            }
            writer.flush_if_full()?;
        }
    }
    if new_comdats.is_empty() { Ok(()) } else { writer.write(&[b"\n", &new_comdats[..]].concat()) }
}

/// Writes a module with new ids and without its named metadata.
///
/// A pass needs a module's named metadata, so after one the output must read as a single module:
/// it then `drops_boundaries`.
pub(super) fn renumber(
    patcher: &mut Patcher,
    drops_boundaries: bool,
    writer: &mut Writer,
) -> Result<()> {
    let mut is_past_header = patcher.scope.number > 1;
    let module = patcher.module;
    // Whether what was written last did not stand just before this in the input.
    let mut follows_gap = true;
    for view in module.views() {
        for part in view?.parts() {
            let entity = &part.item.entity;
            let mut span = entity.extent;
            let is_header = matches!(entity.kind, EntityKind::ModuleId(_) | EntityKind::Header(..));
            is_past_header |= !is_header;
            let is_boundary = is_header && is_past_header;
            if matches!(entity.kind, EntityKind::NamedMetadata { .. })
                || (is_boundary && drops_boundaries)
            {
                span = Span::new(span.start(), entity.span.start());
            }
            let text = &part.text[span];
            let ending = &mut patcher.program.ending;
            let would_run_on = match *ending {
                Ending::Comment => true,
                Ending::Word => text.first().is_some_and(|&byte| lex::is_name_byte(byte)),
                Ending::Line | Ending::Other => false,
            };
            if would_run_on && follows_gap {
                writer.buffer.push(b"\n");
                *ending = Ending::Line;
            }
            follows_gap = span != entity.extent;
            *ending = Ending::of(text).unwrap_or(*ending);
            patcher.patch(Job::plain((text, part.extent_of(span))), &mut writer.buffer)?;
            writer.flush_if_full()?;
        }
    }
    Ok(())
}

/// How the output ends so far. What comes next must not become a part of that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Ending {
    #[default]
    Line,
    Comment,
    Word,
    Other,
}

impl Ending {
    fn of(text: &[u8]) -> Option<Self> {
        let after_tokens =
            || lex::all_tokens(text).last().map_or(0, |token| Span::of(text, token.text).end());
        let has_semicolon_on_last_line = |text: &'_ [u8]| {
            text.rsplit(|byte| matches!(byte, b'\n' | b'\r'))
                .next()
                .is_some_and(|line| line.contains(&b';'))
        };
        Some(match *text.last()? {
            b'\n' => Self::Line,
            _ if has_semicolon_on_last_line(text)
                && has_semicolon_on_last_line(&text[after_tokens()..]) =>
            {
                Self::Comment
            }
            byte if lex::is_name_byte(byte) => Self::Word,
            _ => Self::Other,
        })
    }
}
