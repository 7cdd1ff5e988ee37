//! One module of the input, and how its places are named.

use std::borrow::Cow;
use std::sync::Arc;

use irstream_grammar::limits::MAX_TEXT_BYTES;
use irstream_grammar::outline::{self, EntityKind, HeaderKind};
use irstream_grammar::scan::SiteKind;
use irstream_grammar::{Span, name};

use super::origin::Origin;
use super::outline::{Ending, Item, Kind, Outliner, Tolerance};
use super::text::{Block, ItemId, Slice, Text};
use crate::pool::Pool;
use crate::report::{Diagnostic, Place, Result, Snippet, quoted};
use crate::text::position::Position;
use crate::text::source::Source;
use crate::text::spill::{Loaded, Store};

#[derive(Debug)]
pub(crate) struct Module {
    pub(super) text: Text,
    pub(crate) origin: Arc<Origin>,
    pub(crate) naming: Arc<Naming>,
    pub(super) is_set_aside: bool,
    /// Its size before any pass.
    pub(crate) input_size: usize,
    /// Whether it is the first module of its input.
    pub(crate) starts_input: bool,
    /// Whether it is the last module of its input.
    pub(crate) ends_input: bool,
    /// Whether no module follows it.
    pub(crate) is_last: bool,
}

/// How the places of a module are shown.
#[derive(Debug)]
pub(crate) struct Naming {
    pub(crate) name: String,
    /// The pipe that it came through, if `name` is the one in its header.
    pub(crate) pipe: Option<String>,
    /// If its lines count from its own start, where that is in the input.
    own_start: Option<Position>,
    /// What it was made from, if it has been rewritten.
    source: Option<Source>,
}

impl Naming {
    /// Where the anchor of `item` is.
    pub(crate) fn position(&self, slice: &Slice, item: &Item) -> Position {
        match &self.source {
            Some(source) => source.position(item.anchor()),
            None => self.rebased(slice.position(item)),
        }
    }

    /// Where the byte at `offset` of the slice's block is.
    pub(crate) fn position_at(&self, slice: &Slice, offset: usize) -> Result<Position> {
        match &self.source {
            Some(source) => Ok(source.position(offset)),
            None => slice.position_at(offset).map(|position| self.rebased(position)),
        }
    }

    /// The place of `span` in the slice's block.
    pub(crate) fn place(&self, slice: &Slice, span: Span) -> Place {
        if let Some(source) = &self.source {
            return source.place(span);
        }
        let text = slice.read(Span::new(0, slice.block_len())).ok();
        let position = self.position_at(slice, span.start()).unwrap_or(Position::START);
        self.place_with(position, text.and_then(|text| Snippet::around(&text, span.range())))
    }

    pub(crate) fn place_with(&self, position: Position, snippet: Option<Snippet>) -> Place {
        let Position { line, column } = position;
        Place { file: self.name.clone(), pipe: self.pipe.clone(), line, column, snippet }
    }

    pub(crate) fn is_rewritten(&self) -> bool {
        self.source.is_some()
    }

    /// Whether a pass has changed its text.
    pub(crate) fn is_edited(&self) -> bool {
        self.source.as_ref().is_some_and(Source::is_edited)
    }

    /// Lets go of the text that it was made from, after which its places have no snippets.
    pub(super) fn forget_text(&mut self) {
        self.source.iter_mut().for_each(Source::forget_text);
    }

    pub(super) fn rebased(&self, position: Position) -> Position {
        self.own_start.map_or(position, |start| position.counted_from(start))
    }
}

impl Module {
    pub(super) fn new(text: Text, origin: Arc<Origin>, starts_input: bool) -> Result<Self> {
        let heading = if origin.is_pipe { heading(&text)? } else { None };
        let naming = Naming {
            pipe: heading.is_some().then(|| origin.name.clone()),
            // The first module keeps the lines of any comments above its header.
            own_start: heading.as_ref().filter(|_| !starts_input).map(|(_, start)| *start),
            name: heading.map_or_else(|| origin.name.clone(), |(name, _)| name),
            source: None,
        };
        let naming = Arc::new(naming);
        let input_size = text.slices.iter().map(|slice| slice.span().len()).sum();
        Ok(Self {
            text,
            origin,
            naming,
            is_set_aside: false,
            input_size,
            starts_input,
            ends_input: false,
            is_last: false,
        })
    }

    pub(crate) fn slices(&self) -> &[Slice] {
        &self.text.slices
    }

    pub(crate) fn into_slices(self) -> Vec<Slice> {
        self.text.slices
    }

    /// The number of its items.
    pub(crate) fn len(&self) -> usize {
        self.text.len() as usize
    }

    pub(crate) fn size(&self) -> usize {
        self.slices().iter().map(|slice| slice.span().len()).sum()
    }

    /// How much of its text is in memory.
    pub(crate) fn memory(&self) -> usize {
        self.text.memory
    }

    pub(crate) fn item(&self, id: ItemId) -> (&Slice, &Item) {
        self.text.item(id)
    }

    /// The text of the item `id`, from its first token to its last.
    pub(crate) fn read(&self, id: ItemId) -> Result<Loaded<'_>> {
        let (slice, item) = self.item(id);
        slice.read(item.span)
    }

    /// Where the byte at `offset` of [that text](Self::read) is.
    pub(crate) fn position_in(&self, id: ItemId, offset: usize) -> Result<Position> {
        let (slice, item) = self.item(id);
        self.naming.position_at(slice, item.span.start() + offset)
    }

    /// The place of `span` in [that text](Self::read).
    pub(crate) fn place_in(&self, id: ItemId, span: Span) -> Place {
        let (slice, item) = self.item(id);
        let start = item.span.start();
        self.naming.place(slice, Span::new(start + span.start(), start + span.end()))
    }

    /// The place at `position`, with the token there marked.
    pub(crate) fn place_at(&self, position: Position) -> Place {
        let naming = &self.naming;
        let in_block = || {
            let is_before = |slice: &Slice, item: &Item| naming.position(slice, item) <= position;
            let slices = self.slices();
            let slice = slices[..slices.partition_point(|s| is_before(s, &s.items()[0]))].last()?;
            let items = slice.items();
            let item = items[..items.partition_point(|item| is_before(slice, item))].last()?;
            let text = slice.read(Span::new(0, slice.block_len())).ok()?;
            let after = naming.position(slice, item).offset_of(position, &text[item.anchor()..]);
            Snippet::of_token(&text, item.anchor() + after)
        };
        let snippet = naming.source.as_ref().map_or_else(in_block, |it| it.snippet_at(position));
        naming.place_with(position, snippet)
    }

    /// Where its first entity is.
    pub(crate) fn start(&self) -> Position {
        let first = self.slices().first().map(|slice| (slice, &slice.items()[0]));
        first.map_or(Position::START, |(slice, item)| self.naming.position(slice, item))
    }

    /// A copy of its text. The threads of `pool` share the work, as fresh pages make it slow.
    pub(crate) fn bytes(&self, pool: &Pool) -> Result<Vec<u8>> {
        if self.size() > MAX_TEXT_BYTES {
            let message =
                format!("a module to verify or rewrite has a limit of {MAX_TEXT_BYTES} bytes");
            return Err(Diagnostic::error("limit", self.place_at(self.start()), message).into());
        }
        let size = self.size();
        let mut bytes = vec![0; size];
        let mut room = &mut bytes[..];
        let mut part = |length| room.split_off_mut(..length).unwrap_or_default();
        let parts = self.slices().iter().map(|slice| (part(slice.span().len()), slice)).collect();
        let copied = pool.map(parts, size, |(out, slice)| slice.copy(out));
        copied.into_iter().collect::<Result<()>>().map(|()| bytes)
    }

    /// Comments above a header that counts its own lines belong to the file before it.
    fn bytes_above_header(&self) -> usize {
        let first = self.slices().first().map(|slice| &slice.items()[0]);
        let header = first.filter(|_| self.naming.own_start.is_some());
        header.map_or(0, |item| item.span.start() - item.extent.start())
    }

    /// Where the item `id` starts in the text of [the source](Self::take_source).
    pub(crate) fn offset_in_source(&self, id: ItemId) -> usize {
        let (slice, item) = self.item(id);
        let earlier = self.slices().iter().take_while(|other| other.first < slice.first);
        let before: usize = earlier.map(|other| other.span().len()).sum();
        before + (item.span.start() - slice.span().start()) - self.bytes_above_header()
    }

    /// What the text of [the source](Self::take_source) would be.
    pub(crate) fn source_text(&self, pool: &Pool) -> Result<Vec<u8>> {
        let mut bytes = self.bytes(pool)?;
        bytes.drain(..self.bytes_above_header());
        Ok(bytes)
    }

    /// The module in one piece, as the verifier and the passes need it. It gives up its text.
    pub(crate) fn take_source(&mut self) -> Result<Source> {
        self.take_source_on(&Pool::new(1))
    }

    pub(super) fn take_source_on(&mut self, pool: &Pool) -> Result<Source> {
        self.take_source_with(|module| module.source_text(pool))
    }

    /// Like [`take_source`](Self::take_source), for a caller that may have its `text` already.
    pub(crate) fn take_source_with(
        &mut self,
        text: impl FnOnce(&Self) -> Result<Vec<u8>>,
    ) -> Result<Source> {
        if let Some(source) = Arc::get_mut(&mut self.naming).and_then(|it| it.source.take()) {
            self.text = Text::default();
            return Ok(source);
        }
        let mut start = Position::START;
        if let Some(slice) = self.slices().first().filter(|_| self.naming.own_start.is_none()) {
            start = slice.position_at(slice.span().start())?;
        }
        let mut source = Source::new(self.naming.name.clone(), start, text(self)?);
        self.text = Text::default();
        source.path.clone_from(&self.origin.path);
        source.pipe.clone_from(&self.naming.pipe);
        source.warning = self.origin.warning.clone().filter(|_| self.starts_input);
        Ok(source)
    }

    /// Replaces its text by that of `source`.
    pub(crate) fn restore(&mut self, source: Source, tolerance: Tolerance) -> Result<()> {
        let wants_uses = tolerance == Tolerance::None;
        let (outline, fault) =
            Outliner::default().outline(source.text(), Ending::Input, tolerance, wants_uses);
        if let Some(fault) = fault {
            return Err(source.diagnose(fault).into());
        }
        self.text = Text::default();
        if !outline.items.is_empty() {
            let store = Store::Memory(source.text().to_vec().into());
            self.text.push(Arc::new(Block {
                store: store.into(),
                in_file: None,
                outline: outline.into(),
                start: Position::START,
            }));
        }
        let (name, pipe) = (source.name().into(), source.pipe.clone());
        self.naming = Arc::new(Naming { name, pipe, own_start: None, source: Some(source) });
        Ok(())
    }
}

/// The error for `token`, which is an `!N` that leads nowhere or an id that is too large.
pub(crate) fn undefined_node(kind: SiteKind, token: &[u8], place: Place) -> Diagnostic {
    if kind == SiteKind::OversizedId {
        return Diagnostic::error(
            "limit",
            place,
            format!("{} does not fit 32 bits", quoted(token)),
        );
    }
    let message = format!("{} is used, and its module does not define it", quoted(token));
    let help = format!("check whether the input is cut off; if modules were pasted, {GIVE_FILES}");
    Diagnostic::error("undefined-metadata", place, message).help(help)
}

/// The help for text that cannot be cut into modules.
pub(crate) const GIVE_FILES: &str =
    "pass the files as arguments, or start each with a `; ModuleID =` line";

/// The name that the header gives, and where the header starts.
fn heading(text: &Text) -> Result<Option<(String, Position)>> {
    let mut start = None;
    for (slice, item) in text.slices.iter().flat_map(|s| s.items().iter().map(move |it| (s, it))) {
        match item.kind {
            Kind::ByteOrderMark => continue,
            Kind::ModuleId | Kind::Header(_) => start = start.or(Some(slice.position(item))),
            _ => break,
        }
        let line = slice.read(item.span)?;
        let name = match outline::entity(&line, 0).map(|entity| entity.kind) {
            Ok(EntityKind::ModuleId(name)) => Cow::Borrowed(&line[name]),
            Ok(EntityKind::Header(HeaderKind::SourceFilename, string)) => {
                name::unescape(&line[string.start() + 1..string.end() - 1])
            }
            _ => continue,
        };
        if !name.is_empty() {
            return Ok(start.map(|start| (String::from_utf8_lossy(&name).into_owned(), start)));
        }
    }
    Ok(None)
}
