//! From bytes to modules.
//!
//! ```text
//! inputs -> text -> pieces -> outlined blocks -> modules
//!        unpack   pieces    outline, reader   boundary
//! ```

mod archive;
mod bitcode;
mod boundary;
mod cut;
mod holding;
mod module;
mod origin;
mod outline;
mod pieces;
mod reader;
mod sniff;
mod stamp;
mod text;
mod unpack;

pub(crate) use holding::{HeldText, Holding};
pub(crate) use module::{GIVE_FILES, Module, Naming, undefined_node};
pub use origin::Input;
pub(crate) use outline::{Head, Item, Kind, Tolerance, Trait};
pub(crate) use pieces::Reading;
pub(crate) use stamp::Stamps;
pub(crate) use text::{ItemId, Slice};
pub(crate) use unpack::unpack;

use self::boundary::Splitter;
use self::reader::{Arrival, Reader};
use crate::options::Options;
use crate::pool::Pool;
use crate::report::{Error, Result};
use crate::text::source::Source;
use crate::text::spill::Spill;

/// How much of a module stays in memory though it is cheap to read again. A small one is read once.
const MOST_CHEAP_BYTES: usize = 512 << 10;
/// The same, where that would take two more reads.
const MOST_BYTES_READ_AGAIN: usize = 2 << 20;

/// What [`Modules::next`] has to tell.
pub(crate) enum Event {
    Module(Module),
    /// Another block has been read. The module that is still open has this many bytes in memory.
    Progress(usize),
    /// The next call may wait for input, so this is the time to write all that can be written.
    Pause,
}

/// The modules of some inputs. Each is handed out as soon as the next one is seen to start.
pub(crate) struct Modules<'a> {
    reader: Reader<'a>,
    splitter: Splitter,
    /// How many bytes of one module stay in memory.
    budget: usize,
    /// The same, for text that a summary does not read and that a file still has.
    cheap_budget: usize,
    spill: Spill,
    /// How the input ended. It is told after the modules that came before.
    ending: Option<Result<(), Error>>,
}

impl<'a> Modules<'a> {
    /// `inputs` must be [unpacked](unpack). `may_wait` says whether opening one can take long.
    pub(crate) fn new(
        inputs: impl Iterator<Item = Result<Input<'a>>> + 'a,
        may_wait: bool,
        reading: Reading,
        budget: usize,
    ) -> Self {
        let splitter = Splitter::new(reading.tolerance);
        let cheap_budget = budget.min(if reading.is_read_again {
            MOST_BYTES_READ_AGAIN
        } else {
            MOST_CHEAP_BYTES
        });
        let reader = Reader::new(Box::new(inputs), may_wait, reading);
        Self { reader, splitter, budget, cheap_budget, spill: Spill::default(), ending: None }
    }

    pub(crate) fn next(&mut self, pool: &Pool) -> Result<Option<Event>> {
        loop {
            if let Some(module) = self.splitter.next_module() {
                // The old file goes with the last module that has text in it.
                self.spill = Spill::default();
                return Ok(Some(Event::Module(module)));
            }
            if let Some(ending) = self.ending.take() {
                self.ending = Some(Ok(()));
                return ending.map(|()| None);
            }
            match self.advance(pool) {
                Ok(Some(event)) if !self.splitter.has_module() => return Ok(Some(event)),
                Ok(_) => {}
                Err(error) => self.ending = Some(Err(error)),
            }
        }
    }

    /// The user's files that have been read so far, for a last check once their text is written.
    pub(crate) fn into_stamps(self) -> Stamps {
        self.reader.stamps
    }

    fn advance(&mut self, pool: &Pool) -> Result<Option<Event>> {
        match self.reader.next(pool)? {
            Some(Arrival::Pause) => return Ok(Some(Event::Pause)),
            Some(Arrival::Input(origin)) => self.splitter.start_input(origin),
            Some(Arrival::EndOfInput) => self.splitter.end_input()?,
            Some(Arrival::Block { mut block, fault }) => {
                // Reading a file again costs less than the fresh pages that would hold its text.
                let is_cheap = block.in_file.is_some() && block.outline.suffices_for_summary();
                let budget = if is_cheap { self.cheap_budget } else { self.budget };
                // One block must fit, however large it is.
                if self.splitter.memory() > budget && fault.is_none() {
                    block.evict(&mut self.spill)?;
                }
                self.splitter.push(*block, fault)?;
                return Ok(Some(Event::Progress(self.splitter.memory())));
            }
            None => {
                self.splitter.finish();
                self.ending = Some(Ok(()));
            }
        }
        Ok(None)
    }
}

/// Whether opening one of `inputs` can keep the caller waiting.
pub(crate) fn may_wait(inputs: &[Input]) -> bool {
    !inputs.iter().all(Input::is_regular_file)
}

/// Calls `visit` with each module of the inputs, whole. Text that does not parse is passed on.
pub(crate) fn for_each_source<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    pool: &Pool,
    mut visit: impl FnMut(Source) -> Result<()>,
) -> Result<()> {
    let (inputs, options): (Vec<_>, _) = (inputs.into_iter().collect(), Options::default());
    let (may_wait, reading) = (may_wait(&inputs), Reading::new(Tolerance::Faults, false, &options));
    // Reading a file again costs less than the fresh pages that would hold a second copy of its text.
    let budget = if may_wait { options.module_budget() } else { 4 * options.block_bytes() };
    let mut modules = Modules::new(unpack(inputs, 0), may_wait, reading, budget);
    while let Some(event) = modules.next(pool)? {
        if let Event::Module(mut module) = event {
            visit(module.take_source_on(pool)?)?;
        }
    }
    modules.into_stamps().check()
}
