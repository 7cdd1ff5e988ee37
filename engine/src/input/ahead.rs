//! Reads ahead on a second thread. Whichever thread is ahead takes on some of the other's work.

use std::collections::VecDeque;
use std::fs::Metadata;
use std::io;

use crossbeam_channel::{Receiver, Sender, TrySendError};

use super::block::Tolerance;
use super::origin::{Bytes, Input, Origin};
use super::reader::{Arrival, Reader};
use super::shared_file::SharedFile;
use super::unpack::unpack;
use crate::chores::{self, Helper};
use crate::cores;
use crate::report::{Error, Result};
use crate::text::chunk::{self, Chunk};

/// How far the reading thread may run ahead.
const BLOCKS_AHEAD: usize = 12;
/// How much further it may in files, as long as that takes no fresh memory.
const BLOCKS_UNSENT: usize = 32;
/// With this many waiting, it reads the uses in a block before it sends it.
const BLOCKS_TO_READ_USES: usize = BLOCKS_AHEAD - 1;
/// How many free chunks it leaves for the linking thread.
const CHUNKS_LEFT: usize = 2;
/// Less takes no longer to link than a thread takes to start.
const FEWEST_BYTES: u64 = 512 << 10;

/// How the input is read.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub(super) tolerance: Tolerance,
    pub(super) threads: usize,
    /// Whether blocks are patched as they are, so that their uses are worth reading early.
    pub(super) wants_uses: bool,
}

/// A block, or how the reading ended.
type Message = Result<Option<Arrival>>;

/// Hands each block of the inputs to `receive`, which must fail on one with a fault.
pub(super) fn read(
    inputs: Vec<Input>,
    plan: Plan,
    helper: Helper,
    mut receive: impl FnMut(Arrival) -> Result<()>,
) -> Result<()> {
    let shared = SharedFile::default();
    // This is dropped after `messages`, which is what stops the thread.
    let mut unpacking = Unpacking(None);
    let Some(messages) = start(&inputs, plan, helper, shared.clone(), &mut unpacking) else {
        let mut reader = Reader::new(plan.tolerance, shared);
        return unpack(inputs, plan.threads)
            .try_for_each(|input| reader.read(input?, &mut receive));
    };
    let next = || chores::receive_after(&messages, || shared.read_early());
    while let Some(mut arrival) = next().expect("the reader does not panic")? {
        if plan.wants_uses && messages.is_empty() {
            arrival.block.read_uses();
        }
        let wants_chunks = arrival.block.buffer.is_reusable();
        receive(arrival)?;
        while wants_chunks && messages.is_empty() && Chunk::prepare_one() {}
    }
    Ok(())
}

/// Waits, when it is dropped, until the reading thread has ended every `llvm-dis` that it started.
struct Unpacking(Option<Receiver<()>>);

impl Drop for Unpacking {
    fn drop(&mut self) {
        self.0.iter().for_each(|ended| _ = ended.recv());
    }
}

/// Starts the reading thread, if that is possible and worth it.
fn start(
    inputs: &[Input],
    plan: Plan,
    helper: Helper,
    shared: SharedFile,
    unpacking: &mut Unpacking,
) -> Option<Receiver<Message>> {
    // A thread that waits for input cannot be stopped, so it is left behind on an error. It must
    // then borrow nothing, which rules out readers that the caller gave.
    if plan.threads == 1 || inputs.iter().any(|input| matches!(input.bytes, Bytes::Reader(_))) {
        return None;
    }
    let origins: Vec<Origin> = inputs.iter().map(|input| input.origin.clone()).collect();
    let size = |origin: &Origin| {
        origin.path.as_ref()?.metadata().ok().filter(Metadata::is_file).map(|file| file.len())
    };
    let size: Option<u64> = origins.iter().map(size).sum();
    if size.is_some_and(|size| size < FEWEST_BYTES) {
        return None;
    }
    // Anything but a file may keep the thread waiting, and what is unsent would wait too.
    let most_unsent = if size.is_some() { BLOCKS_UNSENT } else { 0 };
    let (sender, messages) = crossbeam_channel::bounded(BLOCKS_AHEAD);
    let mut giver = Giver { sender, helper, plan, unsent: VecDeque::new(), most_unsent };
    let (alive, ended) = crossbeam_channel::bounded(0);
    unpacking.0 = size.map(|_| ended);
    let work = move || {
        chunk::widen_heap();
        let mut reader = Reader::new(plan.tolerance, shared.clone());
        let ending =
            unpack(origins.into_iter().map(Origin::input), plan.threads).try_for_each(|input| {
                let mut input = input?;
                if let Bytes::File(file) = input.bytes {
                    shared.switch_to(file);
                    input.bytes = Bytes::Reader(Box::new(shared.clone()));
                }
                reader.read(input, |block| giver.give(block))
            });
        drop(alive);
        giver.finish(ending);
    };
    chunk::widen_heap();
    cores::spawn_apart("reader", work).ok()?;
    // The first block is some way off, and more than one chunk will be wanted for it.
    while size.is_some() && messages.is_empty() && Chunk::prepare_one() {}
    Some(messages)
}

/// The reading thread's side. While the channel has room, it reads. While that is full, it does the
/// first of these that it can: a chore, reading on into free chunks, making a chunk, and waiting.
struct Giver {
    sender: Sender<Message>,
    helper: Helper,
    plan: Plan,
    /// What was read while the channel was full.
    unsent: VecDeque<Message>,
    most_unsent: usize,
}

impl Giver {
    /// Fails, to stop the reader, once nothing more is wanted. No one is shown that error.
    fn give(&mut self, mut arrival: Arrival) -> Result<()> {
        if self.plan.wants_uses && self.sender.len() >= BLOCKS_TO_READ_USES {
            arrival.block.read_uses();
        }
        let (is_last, most) = (arrival.fault.is_some(), self.most_unsent);
        self.unsent.push_back(Ok(Some(arrival)));
        let may_go_on = |unsent| !is_last && unsent <= most && Chunk::free_count() > CHUNKS_LEFT;
        if !self.send_until(may_go_on) || is_last {
            return Err(Error::io("hand over input", io::ErrorKind::BrokenPipe.into()));
        }
        Ok(())
    }

    fn finish(mut self, ending: Result<()>) {
        let has_failed = ending.is_err();
        self.unsent.push_back(ending.map(|()| None));
        if self.send_until(|_| false) && !has_failed {
            // Else the end of the process would free that memory, with nothing going on beside it.
            self.helper.work_to_the_end(Chunk::release_one);
        }
    }

    /// Sends all, or until it `may_go_on` with so many unsent, and does chores while it must wait.
    /// Says whether blocks are still wanted.
    fn send_until(&mut self, may_go_on: impl Fn(usize) -> bool) -> bool {
        while let Some(message) = self.unsent.pop_front() {
            match self.sender.try_send(message) {
                Ok(()) => continue,
                Err(TrySendError::Disconnected(_)) => return false,
                Err(TrySendError::Full(message)) => self.unsent.push_front(message),
            }
            if self.helper.do_one() {
                continue;
            }
            if may_go_on(self.unsent.len()) {
                break;
            }
            if Chunk::free_count() >= CHUNKS_LEFT || !Chunk::prepare_one() {
                self.helper.work_if_full(&self.sender);
            }
        }
        true
    }
}
