//! Puts outlined pieces in order, and mends those that were cut inside an entity.

use std::collections::VecDeque;
use std::sync::Arc;

use irstream_grammar::Span;
use irstream_grammar::limits::MAX_TEXT_BYTES;

use super::origin::{Input, Origin};
use super::outline::Ending;
use super::pieces::{Patience, Piece, Pieces, Reading, Step};
use super::stamp::Stamps;
use super::text::Block;
use crate::pool::{Pool, Task};
use crate::report::{Finding, Result};
use crate::text::buffer::Buffer;
use crate::text::position::Position;
use crate::text::spill::{SharedFile, Store};

/// What the reader hands over.
pub(super) enum Arrival {
    Input(Arc<Origin>),
    /// One with a fault is the last. The fault lies after its items.
    Block {
        block: Box<Block>,
        fault: Option<Finding>,
    },
    EndOfInput,
    Pause,
}

enum Queued {
    Input(Arc<Origin>),
    Piece(Box<Task<Result<Piece>>>),
    EndOfInput,
}

/// The unfinished entity at the end of the latest block, and any text that has come since.
#[derive(Default)]
struct Unfinished {
    text: Buffer,
    in_file: Option<(Arc<SharedFile>, u64)>,
    /// Its length when it was last outlined.
    tried: usize,
}

pub(super) struct Reader<'a> {
    inputs: Option<Box<dyn Iterator<Item = Result<Input<'a>>> + 'a>>,
    /// Whether opening an input can take long.
    may_wait: bool,
    reading: Reading,
    current: Option<Pieces<'a>>,
    queue: VecDeque<Result<Queued>>,
    /// How many of the queued are pieces.
    pieces: usize,
    /// It grows with each pause in a row, until the reader waits.
    patience: Patience,
    unfinished: Unfinished,
    position: Position,
    /// Those of every input so far.
    pub(super) stamps: Stamps,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        inputs: Box<dyn Iterator<Item = Result<Input<'a>>> + 'a>,
        may_wait: bool,
        reading: Reading,
    ) -> Self {
        Self {
            inputs: Some(inputs),
            may_wait,
            reading,
            current: None,
            queue: VecDeque::new(),
            pieces: 0,
            patience: Patience::Unlimited,
            unfinished: Unfinished::default(),
            position: Position::START,
            stamps: Stamps::default(),
        }
    }

    pub(super) fn next(&mut self, pool: &Pool) -> Result<Option<Arrival>> {
        loop {
            self.read_ahead(pool);
            let piece = match self.queue.pop_front().transpose()? {
                None if self.inputs.is_none() => return Ok(None),
                None => {
                    let is_first = self.patience == Patience::None;
                    self.patience = if is_first { Patience::Brief } else { Patience::Unlimited };
                    return Ok(Some(Arrival::Pause));
                }
                Some(Queued::Input(origin)) => {
                    self.position = Position::START;
                    return Ok(Some(Arrival::Input(origin)));
                }
                Some(Queued::EndOfInput) => return Ok(Some(Arrival::EndOfInput)),
                Some(Queued::Piece(task)) => pool.wait(*task)?,
            };
            self.pieces -= 1;
            if let Some(arrival) = self.mended(piece).and_then(|piece| self.accept(piece)) {
                return Ok(Some(arrival));
            }
        }
    }

    /// Queues enough pieces to keep the threads busy, or as many as can be had without waiting.
    fn read_ahead(&mut self, pool: &Pool) {
        while self.pieces < 1 + 4 * (pool.threads() - 1).min(4) {
            match self.step(pool) {
                Ok(Some(queued)) => self.queue.push_back(Ok(queued)),
                Ok(None) => return,
                Err(error) => {
                    (self.inputs, self.current) = (None, None);
                    return self.queue.push_back(Err(error));
                }
            }
            self.patience = Patience::None;
        }
    }

    fn step(&mut self, pool: &Pool) -> Result<Option<Queued>> {
        let Some(current) = &mut self.current else {
            if self.may_wait && self.patience == Patience::None {
                return Ok(None);
            }
            let Some(input) = self.inputs.as_mut().and_then(Iterator::next).transpose()? else {
                self.inputs = None;
                return Ok(None);
            };
            let origin = Arc::new(input.origin);
            self.stamps.extend(&origin.stamps);
            self.current = Some(Pieces::open(&origin, input.bytes)?);
            return Ok(Some(Queued::Input(origin)));
        };
        Ok(match current.next(self.patience, &self.reading, pool)? {
            Step::Starved => {
                self.patience = self.patience.min(Patience::Brief);
                None
            }
            Step::Piece(task) => {
                self.pieces += 1;
                Some(Queued::Piece(task))
            }
            Step::Ended => {
                self.current = None;
                Some(Queued::EndOfInput)
            }
        })
    }

    /// `piece`, outlined again after any unfinished entity. That one is parsed from its start each
    /// time, so a large one waits until it has doubled.
    fn mended(&mut self, piece: Piece) -> Option<Piece> {
        let Unfinished { text, tried, .. } = &mut self.unfinished;
        if text.is_empty() {
            return Some(piece);
        }
        text.push(&piece.text);
        let is_small = *tried < self.reading.block_bytes / 2 && !piece.text.is_empty();
        let is_due = is_small || text.len() >= MAX_TEXT_BYTES.min(2 * *tried);
        (is_due || piece.ending == Ending::Input).then(|| {
            let Unfinished { text, in_file, .. } = std::mem::take(&mut self.unfinished);
            Piece { in_file, ..Piece::new(text, piece.ending, &self.reading) }
        })
    }

    fn accept(&mut self, piece: Piece) -> Option<Arrival> {
        let Piece { mut text, ending, outline, mut fault, in_file } = piece;
        let end = outline.len();
        // The outline stops at the limit, and no text may be left over when the input ends.
        let is_cut_off =
            ending == Ending::Limit || ending == Ending::Input && text.len() > MAX_TEXT_BYTES;
        if text.len() - end >= MAX_TEXT_BYTES || is_cut_off {
            let message =
                format!("this entity or line is over the limit of {MAX_TEXT_BYTES} bytes");
            fault = Some(Finding::error("limit", Span::at(end), message));
        }
        if fault.is_none() && end < text.len() {
            let tried = text.len() - end;
            let in_file = in_file.clone().map(|(file, offset)| (file, offset + end as u64));
            let rest =
                if end == 0 { std::mem::take(&mut text) } else { text[end..].to_vec().into() };
            self.unfinished = Unfinished { text: rest, in_file, tried };
            text.truncate(end);
        }
        let start = self.position;
        self.position = outline.end.placed_at(start);
        let block = Box::new(Block {
            store: Store::Memory(text).into(),
            in_file,
            outline: outline.into(),
            start,
        });
        (end > 0 || fault.is_some()).then_some(Arrival::Block { block, fault })
    }
}
