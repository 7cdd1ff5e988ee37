//! The modes that leave a module's text in place: a module on its own, and `metadata_only`.

use irstream_grammar::outline::{EntityKind, HeaderKind};
use irstream_grammar::{Span, lex};

use super::head::Head;
use super::header::Lines;
use super::patch::{Job, Patcher};
use super::table::Table;
use super::weak_comdat;
use crate::input::{Cursor, Part};
use crate::output::Writer;
use crate::passes;
use crate::report::{Context, Result};
use crate::text::key::{Key, spell};

/// What must be remembered from one module to the next.
#[derive(Debug, Default)]
pub(super) struct InPlace {
    ending: Ending,
    /// Whether weak definitions get comdats, once the first module has settled that.
    adds_comdats: Option<bool>,
    /// The comdats that were declared or added, and whether each is declared.
    comdats: Table<bool>,
}

/// What becomes of a module's text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// It stays byte for byte, but for comdats that must be moved or are asked for.
    Copy,
    /// It gets new ids, and loses its named metadata.
    Renumber,
}

impl InPlace {
    pub(super) fn write(
        &mut self,
        patcher: &mut Patcher,
        mode: Mode,
        header: &Lines,
        writer: &mut Writer,
        context: &mut Context,
    ) -> Result<()> {
        let (module, options) = (&*patcher.module, context.options);
        if writer.is_held() {
            writer.release(&[]);
        }
        let adds_comdats = *self.adds_comdats.get_or_insert_with(|| {
            let triple =
                header.value(HeaderKind::Triple).zip(header.values[HeaderKind::Triple as usize]);
            let triple = triple.map(|(triple, (_, extent))| (triple, module.place(extent)));
            weak_comdat::is_in_force(triple.as_ref(), context)
        });
        // A pass needs a module's named metadata, so after one the output must be a single module.
        let drops_boundaries = options.metadata_only && passes::any_wanted(options);
        let mut is_past_header = patcher.scope.number > 1;
        // Whether what was written last did not stand just before this in the input.
        let mut follows_gap = true;
        let mut cursor = Cursor::over(0..u64::MAX);
        while let Some(view) = patcher.module.next_view(&mut cursor, patcher.chores) {
            for part in view?.parts() {
                let entity = &part.item.entity;
                let is_header =
                    matches!(entity.kind, EntityKind::ModuleId(_) | EntityKind::Header(..));
                is_past_header |= !is_header;
                let is_dropped = match entity.kind {
                    EntityKind::NamedMetadata { .. } => mode == Mode::Renumber,
                    _ => is_header && is_past_header && drops_boundaries,
                };
                let span = if is_dropped {
                    Span::new(entity.extent.start(), entity.span.start())
                } else {
                    entity.extent
                };
                let text = &part.text[span];
                if std::mem::replace(&mut follows_gap, is_dropped)
                    && self.ending.would_swallow(text)
                {
                    self.end_line(writer);
                }
                self.ending = Ending::of(text).unwrap_or(self.ending);
                let start = writer.buffer.len();
                // Even for a copy, patching is what finds a reference to nothing.
                let references = part.references().filter(|_| !is_dropped);
                // Only a whole entity is sure to end where a token does.
                let is_whole = !is_dropped && entity.kind != EntityKind::Unknown;
                let onward = if is_whole { &part.text[span.start()..] } else { text };
                patcher.patch(
                    Job { references, onward, ..Job::plain((text, part.extent_of(span))) },
                    &mut writer.buffer,
                )?;
                patcher.seen.anchors.clear();
                if mode == Mode::Copy {
                    writer.buffer.replace_since(start, text);
                }
                if options.weak_comdat || !options.metadata_only {
                    self.mend_comdat(&part, adds_comdats, start, patcher, writer);
                }
                writer.flush_if_full()?;
            }
        }
        Ok(())
    }

    /// Adds or moves the comdat of `part`, which is at `start` in the buffer.
    fn mend_comdat(
        &mut self,
        part: &Part,
        adds_comdats: bool,
        start: usize,
        patcher: &mut Patcher,
        writer: &mut Writer,
    ) {
        let counts = &mut patcher.program.counts;
        match &part.item.entity.kind {
            EntityKind::Comdat(name, _) if adds_comdats => {
                let id = self.comdats.intern(&Key::of(&part.text[*name]));
                self.comdats[id] = true;
                return;
            }
            EntityKind::Global(global)
                if adds_comdats && weak_comdat::applies_to(part.text, global) =>
            {
                self.comdats.intern(&Key::of(&part.text[global.name]));
                counts.added_comdats += 1;
            }
            EntityKind::Global(global) if global.has_misplaced_comdat() => {
                counts.moved_comdats += 1
            }
            _ => return,
        }
        let mut head = Head::parse(writer.buffer.since(start));
        head.set_comdat(head.written_comdat());
        let text = head.finish();
        writer.buffer.replace_since(start, &text);
    }

    /// Declares the comdats that were added.
    pub(super) fn finish(&mut self, writer: &mut Writer) -> Result<()> {
        for id in self.comdats.ids() {
            if !self.comdats[id] {
                self.end_line(writer);
                writer.write(&weak_comdat::line(&spell(b'@', self.comdats.name(id))))?;
            }
        }
        Ok(())
    }

    pub(super) fn end_line(&mut self, writer: &mut Writer) {
        if std::mem::take(&mut self.ending) != Ending::Line {
            writer.buffer.push(b"\n");
        }
    }
}

/// How the output ends so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Ending {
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
        let ends_after_semicolon = |text: &[u8]| {
            memchr::memrchr3(b';', b'\n', b'\r', text).is_some_and(|at| text[at] == b';')
        };
        Some(match *text.last()? {
            b'\n' => Self::Line,
            _ if ends_after_semicolon(text) && ends_after_semicolon(&text[after_tokens()..]) => {
                Self::Comment
            }
            byte if lex::is_name_byte(byte) => Self::Word,
            _ => Self::Other,
        })
    }

    fn would_swallow(self, next: &[u8]) -> bool {
        self == Self::Comment
            || (self == Self::Word && next.first().is_some_and(|&byte| lex::is_name_byte(byte)))
    }
}
