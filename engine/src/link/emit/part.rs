//! Emits one part of a program. All of its text has been held, in the names and ids of the whole.

use irstream_grammar::scan::{Locals, Sigils, SiteKind, Sites};
use irstream_grammar::{Span, lex};

use super::finish::{Cursor, Finisher};
use super::patch::{Changes, change_types};
use super::renumber::Renumbering;
use super::{late, lines, nodes};
use crate::link::plan::{Line, PartPlan, Step};
use crate::report::Result;
use crate::text::buffer::{Buffer, Chunks};
use crate::text::key::Key;

/// Nodes of this many bytes are respelled at a time, while they are in the cache.
const BATCH_BYTES: usize = 16 << 10;
/// This much is handed on at a time.
const PIECE_BYTES: usize = 128 << 10;

/// Hands the text of the part that has this `plan` to `write`, a piece at a time. `assembly` is the
/// module-level assembly of the program.
pub(crate) fn part(
    plan: &PartPlan,
    (held, assembly): (&Finisher, &[u8]),
    chunks: &Chunks,
    write: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut writer = Writer {
        plan,
        renumbering: Renumbering::new(&plan.nodes, false),
        sigils: Sigils::default(),
        changes: Changes::default(),
        waiting: chunks.buffer(PIECE_BYTES),
        out: chunks.buffer(2 * PIECE_BYTES),
        write,
    };
    writer.out.push(&lines::header(&plan.header));
    if plan.has_assembly {
        writer.out.push(assembly.trim_ascii_start());
    }
    let body_of = |name: &Key| {
        plan.steps.iter().find_map(|step| match step.line()? {
            Line::Type { name: token, body } if Key::of(token).bytes == name.bytes => {
                body.as_deref()
            }
            _ => None,
        })
    };
    let mut cursor = Cursor::new(held, chunks);
    for (place, step) in plan.steps.iter().enumerate() {
        match step {
            Step::Entry(entry, edit) => {
                let next = plan.steps.get(place + 1).and_then(Step::entry);
                let (module, text) = cursor.entry(*entry, next)?;
                // The comments and blank lines above an entity depend on what stood before it.
                let text = late::revised(lex::skip_trivia(&text), module, &plan.late)?;
                match edit {
                    Some(edit) => super::finish::edited(&text, edit, &body_of, &mut writer.waiting),
                    None => writer.waiting.push(&text),
                }
            }
            Step::Line(line) => writer.line(line),
            Step::HeldNodes => writer.nodes(held, chunks)?,
        }
        // Only an entity on its own shows for certain which of its `%` names are types.
        writer.respell()?;
    }
    (writer.write)(&writer.out)
}

struct Writer<'a> {
    plan: &'a PartPlan,
    renumbering: Renumbering<'a>,
    sigils: Sigils,
    changes: Changes,
    /// Whole entities that still have the names and ids of the program.
    waiting: Buffer,
    out: Buffer,
    write: &'a mut dyn FnMut(&[u8]) -> Result<()>,
}

impl Writer<'_> {
    fn line(&mut self, line: &Line) {
        // Where a type is defined, its name is no use of it, and would pass for that of a value.
        if let Line::Type { name, body } = line
            && let Some(token) = self.plan.types.get(&Key::of(name))
        {
            let renamed = Line::Type { name: token.into(), body: body.clone() };
            lines::write(&renamed, &self.plan.late, &mut self.waiting);
        } else {
            lines::write(line, &self.plan.late, &mut self.waiting);
        }
    }

    /// The nodes were held in the order of the input, which an edit anywhere may change. So they are
    /// gathered, and written in the order of their new ids.
    fn nodes(&mut self, held: &Finisher, chunks: &Chunks) -> Result<()> {
        let PartPlan { nodes: plan, late, node_count, .. } = self.plan;
        let Some(table) = &plan.table else { return Ok(()) };
        let mut texts = Vec::new();
        let mut places = vec![0..0; *node_count];
        held.each_node(&table.is_kept, chunks, |module, id, text| {
            let start = texts.len();
            let text = late::respelled(lex::skip_trivia(text).trim_ascii_end(), module, late);
            match plan.edits.get(&id) {
                Some(edit) => texts.extend(nodes::edited(&text, edit)),
                None => texts.extend_from_slice(&text),
            }
            texts.push(b'\n');
            places[table.ids[id as usize] as usize] = start..texts.len();
        })?;
        for place in places {
            debug_assert!(!place.is_empty(), "each node of a part has been held");
            self.waiting.push(&texts[place]);
            if self.waiting.len() >= BATCH_BYTES {
                self.respell()?;
            }
        }
        Ok(())
    }

    /// Moves what is waiting to the output, in the part's own names and ids.
    fn respell(&mut self) -> Result<()> {
        let Self { plan, renumbering, sigils, changes, waiting, out, write } = self;
        let text = &waiting[..];
        let found = sigils.of(text, text.len(), plan.types.locals);
        changes.clear();
        for site in Sites::at(found.others, text, Locals::None) {
            match site.kind {
                SiteKind::Global => {
                    if let Some(token) = plan.names.get(&Key::of(&text[site.span])) {
                        changes.replace(site.span, &[token]);
                    }
                }
                // A group that the part lacks stands where none can, as in a node. That is passed on
                // for LLVM to refuse, as in any link.
                SiteKind::Attributes(id) => {
                    if let Some(&new) = plan.groups.get(&id) {
                        let digits = Span::new(site.span.start() + 1, site.span.end());
                        changes.replace(digits, &[itoa::Buffer::new().format(new).as_bytes()]);
                    }
                }
                _ => {}
            }
        }
        change_types(&plan.types, text, found.locals, changes);
        let rewrite = changes.rewrite(text, text.len(), found.ids);
        out.fill(renumbering.room_for(&rewrite), |room| renumbering.write(rewrite, room))
            .expect("every id was checked when its text was held");
        waiting.truncate(0);
        if out.len() >= PIECE_BYTES {
            write(out)?;
            out.truncate(0);
        }
        Ok(())
    }
}
