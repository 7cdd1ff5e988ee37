//! A stretch of input that holds whole entities, with its outline.

use std::sync::LazyLock;

use irstream_grammar::outline::{self, Entity, EntityKind, Nodes};
use irstream_grammar::scan::{ByKind, Sigils};
use irstream_grammar::{Problem, Span, lex};
use memchr::{memchr_iter, memmem};

use super::decode::Mark;
use super::references::BlockReferences;
use super::sniff;
use crate::report::Finding;
use crate::text::chunk::Chunk;
use crate::text::position::Position;

/// How many unclosed entities may be passed on. Each costs a search to the end.
const MOST_UNCLOSED: u32 = 256;

/// What a reader does with text that is not an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tolerance {
    /// Refuses it.
    None,
    /// Passes it on for the verifier to report, unless it is not IR at all.
    Faults,
    /// Passes on any text.
    Fragments,
}

/// An entity, with what is cheap to learn while its text is in the cache.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub(crate) entity: Entity,
    /// Where its extent starts in its input.
    pub(crate) position: Position,
    /// Whether it is a function that may hold inline assembly.
    pub(crate) may_hold_assembly: bool,
    /// How many sigils its block has up to its end.
    pub(super) sigils: ByKind<u32>,
}

/// Items that cover the start of `buffer` with no gaps.
#[derive(Debug)]
pub(super) struct Block {
    pub(super) buffer: Chunk,
    pub(super) items: Vec<Item>,
    /// Where it starts in all of the input.
    pub(super) offset: u64,
    pub(super) references: BlockReferences,
}

impl Block {
    pub(super) fn memory(&self) -> usize {
        self.buffer.memory() + size_of_val(&self.items[..]) + self.references.memory()
    }

    /// Does the first step of patching in advance.
    pub(super) fn read_uses(&mut self) {
        self.references.read_uses(&self.items, &self.buffer);
    }
}

/// Why an [`Outliner`] stopped.
pub(super) enum Stop {
    /// The text is used up, or the rest needs more.
    Exhausted,
    /// A byte-order mark stands at this span.
    Mark(Mark, Span),
    Fault(Box<Finding>),
}

/// Parses a text into items, and can go on when the text has grown.
pub(super) struct Outliner {
    pub(super) items: Vec<Item>,
    sigils: Sigils,
    /// The end of the items, in the text and in the input.
    pub(super) end: usize,
    pub(super) position: Position,
    tolerance: Tolerance,
    unclosed_left: u32,
}

impl Outliner {
    pub(super) fn new(position: Position, tolerance: Tolerance) -> Self {
        Self {
            items: Vec::new(),
            sigils: Sigils::default(),
            end: 0,
            position,
            tolerance,
            unclosed_left: MOST_UNCLOSED,
        }
    }

    /// Starts on another input, and keeps its memory.
    pub(super) fn restart(&mut self) {
        (self.end, self.position, self.unclosed_left) = (0, Position::START, MOST_UNCLOSED);
        self.items.clear();
        self.sigils.truncate(ByKind::default());
    }

    /// Makes a block of its items, whose text is in `buffer`, and at `offset` in the input.
    pub(super) fn take_block(&mut self, buffer: Chunk, offset: u64) -> Block {
        // Copies are of the right size, and leave it the room for the next block's.
        let (items, references) = (self.items.clone(), BlockReferences::take(&mut self.sigils));
        self.items.clear();
        self.end = 0;
        Block { buffer, items, offset, references }
    }

    /// Adds the entities that more text cannot change, or all of them if the text `is_whole`.
    pub(super) fn run(&mut self, text: &[u8], is_whole: bool) -> Stop {
        static ASM: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("asm"));
        while self.end < text.len() {
            let earlier = self.sigils.counts();
            let entity = match outline::entity_with_sigils(text, self.end, &mut self.sigils) {
                Ok(entity) if is_whole || !entity.may_continue(text) => entity,
                unfinished => {
                    self.sigils.truncate(earlier);
                    match unfinished.map_err(|error| self.recover(text, is_whole, error)) {
                        Ok(_) => break,
                        Err(Ok(unknown)) => unknown,
                        Err(Err(stop)) => return stop,
                    }
                }
            };
            let may_hold_assembly = matches!(&entity.kind, EntityKind::Global(global)
                if global.has_body() && ASM.find(&text[global.value]).is_some());
            self.items.push(Item {
                entity,
                position: self.position,
                may_hold_assembly,
                sigils: self.sigils.counts(),
            });
            self.position = position_after(self.position, &entity, text);
            self.end = entity.extent.end();
        }
        Stop::Exhausted
    }

    #[cold]
    fn recover(
        &mut self,
        text: &[u8],
        is_whole: bool,
        error: irstream_grammar::Error,
    ) -> Result<Entity, Stop> {
        let start = text.len() - lex::skip_trivia(&text[self.end..]).len();
        let at = error.offset(text);
        if let Some((mark, length)) = Mark::starting(&text[at..]) {
            return Err(Stop::Mark(mark, Span::new(at, at + length)));
        }
        let is_cut_short = outline::is_cut_short(&error, text);
        if is_cut_short && !is_whole {
            return Err(Stop::Exhausted);
        }
        let is_refused = |kind: &sniff::Foreign| match self.tolerance {
            Tolerance::None => true,
            Tolerance::Faults => !kind.is_text || self.position == Position::START,
            Tolerance::Fragments => !kind.is_text,
        };
        if let Some(kind) = sniff::foreign(&text[start..]).filter(is_refused) {
            let message = format!("this looks like {}, not LLVM IR text", kind.what);
            return Err(Stop::Fault(
                Finding::error("not-ir", Span::at(start), message).help(kind.remedy).into(),
            ));
        }

        let is_unclosed = matches!(error.problem, Problem::Unclosed(_));
        self.unclosed_left = self.unclosed_left.saturating_sub(is_unclosed.into());
        if self.tolerance == Tolerance::None || self.unclosed_left == 0 {
            let length = lex::token(&text[at..]).map_or(0, |(_, token)| token.text.len());
            let fault =
                Finding::error("syntax", Span::new(at, at + length), error.problem.to_string());
            let help = "the input may be cut off: check that what wrote it ran to its end";
            return Err(Stop::Fault(if is_cut_short { fault.help(help) } else { fault }.into()));
        }
        let end = next_likely_entity(text, start).or(is_whole.then_some(text.len()));
        let end = end.ok_or(Stop::Exhausted)?;
        let (span, extent) = (Span::new(start, end), Span::new(self.end, end));
        Ok(Entity { span, extent, kind: EntityKind::Unknown })
    }
}

/// Where `entity` ends, if it starts at `start`. The lines of a run of nodes need not be counted.
fn position_after(start: Position, entity: &Entity, text: &[u8]) -> Position {
    let Entity { span, extent, kind } = *entity;
    match kind {
        EntityKind::Nodes(Nodes { count: count @ 2.., .. }) if text[extent].ends_with(b"\n") => {
            let first = start.after(&text[extent.start()..span.start()]);
            Position { line: first.line + u64::from(count), column: 1 }
        }
        _ => start.after(&text[extent]),
    }
}

/// The first line after `start` that looks like the start of an entity.
fn next_likely_entity(text: &[u8], start: usize) -> Option<usize> {
    const STARTS: &[&str] = &[
        "@",
        "!",
        "$",
        "^",
        "define ",
        "declare ",
        "attributes ",
        "module ",
        "target ",
        "source_filename",
        "; ModuleID",
    ];
    memchr_iter(b'\n', &text[start..]).map(|line_end| start + line_end + 1).find(|&at| {
        let line = &text[at..];
        let code = &line[line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()..];
        STARTS.iter().any(|start| code.starts_with(start.as_bytes()))
            || line.starts_with(b"%")
            || Mark::starting(line).is_some()
    })
}
