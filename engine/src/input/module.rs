//! One module of the input, and how its places are named.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use irstream_grammar::limits::MAX_TEXT_BYTES;
use irstream_grammar::outline::{EntityKind, HeaderKind};
use irstream_grammar::{Span, name};

use super::block::{Outliner, Stop, Tolerance};
use super::origin::Origin;
use super::text::{Cursor, Text};
use super::view::{Extent, Part, Seam, View};
use crate::chores::Chores;
use crate::report::{Diagnostic, Place, Result, Snippet};
use crate::text::chunk::Chunk;
use crate::text::position::Position;
use crate::text::source::Source;

#[derive(Debug)]
pub(crate) struct Module {
    pub(super) text: Text,
    origin: Rc<Origin>,
    /// In a pipe, the name in its header.
    own_name: Option<String>,
    /// If its lines count from its own start, where that is.
    own_start: Option<(u64, Position)>,
    /// What it was made from, if passes have edited it.
    source: Option<Source>,
    latest_asked: Cell<Option<Seam>>,
    /// Whether no module follows it.
    pub(crate) is_last: bool,
}

impl Module {
    pub(super) fn new(text: Text, origin: Rc<Origin>) -> Result<Self> {
        let heading = if origin.is_pipe { heading(&text)? } else { None };
        // The first module keeps the lines of any comments above its header.
        let is_first = text.start().is_some_and(|seam| seam.position == Position::START);
        let own_start = heading.as_ref().filter(|_| !is_first).map(|(_, start)| *start);
        let own_name = heading.map(|(name, _)| name);
        Ok(Self {
            text,
            origin,
            own_name,
            own_start,
            source: None,
            latest_asked: Cell::new(None),
            is_last: false,
        })
    }

    pub(crate) fn name(&self) -> &str {
        match &self.source {
            Some(source) => source.name(),
            None => self.own_name.as_deref().unwrap_or(&self.origin.name),
        }
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    pub(crate) fn size(&self) -> u64 {
        let range = self.text.range();
        range.end - range.start
    }

    pub(crate) fn views(&self, chores: &Chores) -> impl Iterator<Item = Result<View>> {
        self.views_in(0..u64::MAX, chores)
    }

    /// The entities that start in `range`.
    pub(crate) fn views_in(
        &self,
        range: Range<u64>,
        chores: &Chores,
    ) -> impl Iterator<Item = Result<View>> {
        let mut cursor = Cursor::over(range);
        std::iter::from_fn(move || self.next_view(&mut cursor, chores))
    }

    pub(crate) fn next_view(&self, cursor: &mut Cursor, chores: &Chores) -> Option<Result<View>> {
        cursor.next(&self.text, chores)
    }

    /// Frees the memory behind `view` if that is worth it, and says whether it did. Of its entities,
    /// only those that are `needed` can then be read, or have a place.
    pub(crate) fn retire(&mut self, view: View, needed: impl FnMut(&Part) -> bool) -> bool {
        let (whole, own) = (self.text.range(), view.range());
        // The ends give the module its size and its place.
        let start = self.own_start.map_or(whole.start, |start| start.0);
        start < own.start && own.end < whole.end && self.text.retire(view, needed)
    }

    /// Those of its views that cost nothing to make.
    pub(crate) fn views_in_memory(&self) -> impl Iterator<Item = View> {
        self.text.views_in_memory()
    }

    pub(crate) fn read(&self, extent: Extent) -> Result<Cow<'_, [u8]>> {
        self.text.read(extent)
    }

    /// The line and column of `span`, at no cost but that of the text before it in its entity.
    pub(crate) fn position(&self, part: &Part, span: Span) -> Position {
        match &self.source {
            Some(source) => source.position(span.start()),
            None => self.rebased(part.position_of(span)),
        }
    }

    /// The line and column at `offset`. Asking in the order of the text takes linear time in all.
    pub(crate) fn position_at(&self, offset: u64) -> Result<Position> {
        if let Some(source) = &self.source {
            return Ok(source.position(offset as usize));
        }
        let seam = self.text.seam_before(offset);
        let is_nearer = |latest: &Seam| (seam.offset..=offset).contains(&latest.offset);
        let from = self.latest_asked.get().filter(is_nearer).unwrap_or(seam);
        let between = self
            .text
            .read(Extent { offset: from.offset, length: (offset - from.offset) as u32 })?;
        let position = from.position.after(&between);
        self.latest_asked.set(Some(Seam { offset, position }));
        Ok(self.rebased(position))
    }

    pub(crate) fn place(&self, Extent { offset, length }: Extent) -> Place {
        if let Some(source) = &self.source {
            return source.place(Span::new(offset as usize, offset as usize + length as usize));
        }
        match self.text.around(offset) {
            Some((start, text)) => {
                let at = (offset - start.offset) as usize;
                self.place_in(&text, start.position, Span::new(at, at + length as usize))
            }
            None => self.place_in(&[], self.start(), Span::at(0)),
        }
    }

    pub(crate) fn start_place(&self) -> Place {
        self.place(Extent {
            offset: self.own_start.map_or(self.text.range().start, |start| start.0),
            length: 0,
        })
    }

    /// The place of `span` in a `text` of this module that begins at `start`.
    pub(super) fn place_in(&self, text: &[u8], start: Position, span: Span) -> Place {
        let Position { line, column } = self.rebased(start.after(&text[..span.start()]));
        let snippet = Some(Snippet::around(text, span.range()));
        Place { file: self.name().into(), line, column, snippet }
    }

    fn start(&self) -> Position {
        self.text.start().map_or(Position::START, |seam| seam.position)
    }

    fn rebased(&self, position: Position) -> Position {
        self.own_start.map_or(position, |(_, start)| position.counted_from(start))
    }

    pub(super) fn is_file(&self) -> bool {
        self.origin.path.is_some()
    }

    /// Gives up its text.
    pub(super) fn take_bytes(&mut self) -> Result<Vec<u8>> {
        if self.size() > MAX_TEXT_BYTES as u64 {
            let place = self.start_place();
            let message =
                format!("a module to verify or rewrite has a limit of {MAX_TEXT_BYTES} bytes");
            return Err(Diagnostic::error("limit", place, message).into());
        }
        std::mem::take(&mut self.text).into_bytes()
    }

    /// The module in one piece, as the verifier and the passes need it. It gives up its text.
    pub(crate) fn take_source(&mut self) -> Result<Source> {
        let first = self.text.range().start;
        let (offset, start) = self.own_start.unwrap_or((first, self.start()));
        let mut bytes = self.take_bytes()?;
        bytes.drain(..(offset - first) as usize);
        let mut source = Source::new(self.name().into(), self.rebased(start), bytes);
        source.path.clone_from(&self.origin.path);
        source.warning.clone_from(&self.origin.warning);
        Ok(source)
    }

    /// Replaces its text by that of `source`.
    pub(crate) fn restore(&mut self, source: Source, tolerance: Tolerance) -> Result<()> {
        let mut outliner = Outliner::new(Position::START, tolerance);
        if let Stop::Fault(fault) = outliner.run(source.text(), true) {
            return Err(source.diagnose(*fault).into());
        }
        let buffer = Chunk::from(source.text().to_vec());
        self.text = Text::default();
        self.text.push(Arc::new(outliner.take_block(buffer, 0)));
        (self.source, self.own_start) = (Some(source), None);
        Ok(())
    }
}

/// The name that the header gives, and where the header starts.
fn heading(text: &Text) -> Result<Option<(String, (u64, Position))>> {
    let mut start = None;
    for view in text.views() {
        for part in view?.parts() {
            let span = part.item.entity.span;
            let start = *start.get_or_insert((part.extent_of(span).offset, part.position_of(span)));
            let name = match part.item.entity.kind {
                EntityKind::ModuleId(name) => Cow::Borrowed(&part.text[name]),
                EntityKind::Header(HeaderKind::SourceFilename, string) => {
                    name::unescape(&part.text[string.start() + 1..string.end() - 1])
                }
                EntityKind::Header(..) => continue,
                _ => return Ok(None),
            };
            if !name.is_empty() {
                return Ok(Some((String::from_utf8_lossy(&name).into_owned(), start)));
            }
        }
    }
    Ok(None)
}
