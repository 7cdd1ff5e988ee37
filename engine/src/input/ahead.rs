//! Reads ahead on a second thread. Whichever thread is ahead takes on some of the other's work.

use std::collections::VecDeque;
use std::fs::Metadata;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam_channel::{Receiver, Sender};

use super::block::Tolerance;
use super::origin::{Input, Origin};
use super::reader::{Arrival, Reader};
use crate::chores::{self, Helper};
use crate::chunk::{self, CHUNK_BYTES, Chunk};
use crate::cores;
use crate::error::{Error, Result};

/// How far the reading thread may run ahead.
const BLOCKS_AHEAD: usize = 24;
/// With this many waiting, it does chores before it reads more.
const BLOCKS_TO_SPARE: usize = 10;
/// With this many waiting, it reads the uses in a block before it sends it.
const BLOCKS_TO_READ_USES: usize = 6;
/// How much of later files the linking thread may have read itself.
const OWN_BYTES_AHEAD: u64 = 5 << 19;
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

/// A block, or how its input ended.
type Message = Result<Option<Arrival>>;

/// The inputs, which the threads take in order.
struct Inputs {
    origins: Vec<Origin>,
    /// Known only if all are regular files. Anything else may not be ready before its turn.
    sizes: Option<Vec<u64>>,
    next: AtomicUsize,
}

/// Hands each block of the inputs to `receive`, which must fail on one with a fault.
pub(super) fn read(
    inputs: Vec<Input>,
    plan: Plan,
    helper: Helper,
    mut receive: impl FnMut(Arrival) -> Result<()>,
) -> Result<()> {
    let Some(mut taker) = start(&inputs, plan, helper) else {
        let mut reader = Reader::new(plan.tolerance);
        return inputs.into_iter().try_for_each(|input| reader.read(input, &mut receive));
    };
    for number in 0..inputs.len() {
        while let Some(arrival) = taker.next_of(number)? {
            receive(arrival)?;
        }
    }
    Ok(())
}

/// Starts the reading thread, if that is possible and worth it.
fn start(inputs: &[Input], plan: Plan, helper: Helper) -> Option<Taker> {
    // A thread that waits for input cannot be stopped, so it is left behind on an error. It must
    // then borrow nothing, which rules out readers that the caller gave.
    if plan.threads == 1 || inputs.iter().any(|input| input.reader.is_some()) {
        return None;
    }
    let origins: Vec<Origin> = inputs.iter().map(|input| input.origin.clone()).collect();
    let size = |origin: &Origin| {
        origin.path.as_ref()?.metadata().ok().filter(Metadata::is_file).map(|file| file.len())
    };
    let sizes: Option<Vec<u64>> = origins.iter().map(size).collect();
    if sizes.as_ref().is_some_and(|sizes| sizes.iter().sum::<u64>() < FEWEST_BYTES) {
        return None;
    }
    let inputs = Arc::new(Inputs { origins, sizes, next: AtomicUsize::new(0) });
    let (sender, messages) = crossbeam_channel::bounded(BLOCKS_AHEAD);
    let shared = inputs.clone();
    let work = move || {
        chunk::widen_heap();
        if read_ahead(&shared, plan, &sender, &helper).is_ok() {
            // Else the end of the process would free that memory, with nothing going on beside it.
            helper.work_to_the_end(Chunk::release_one);
        }
    };
    cores::spawn_apart("reader", work).ok()?;
    chunk::widen_heap();
    Some(Taker {
        inputs,
        plan,
        messages,
        reader: None,
        own: VecDeque::new(),
        own_bytes: 0,
        is_long: false,
    })
}

/// Fails once nothing more is wanted.
fn read_ahead(
    inputs: &Inputs,
    plan: Plan,
    sender: &Sender<Message>,
    helper: &Helper,
) -> Result<()> {
    let send = |mut message: Message| {
        if let Ok(Some(arrival)) = &mut message
            && plan.wants_uses
            && sender.len() >= BLOCKS_TO_READ_USES
        {
            arrival.block.read_uses();
        }
        while sender.is_full() && (helper.do_one() || Chunk::prepare_one()) {}
        helper.work_while_full(sender);
        let is_last = !matches!(message, Ok(None | Some(Arrival { fault: None, .. })));
        if sender.send(message).is_err() || is_last {
            return Err(Error::io("hand over input", io::ErrorKind::BrokenPipe.into()));
        }
        while sender.len() >= BLOCKS_TO_SPARE && helper.do_one() {}
        Ok(())
    };
    let mut reader = Reader::new(plan.tolerance);
    while let Some(origin) = inputs.origins.get(inputs.next.fetch_add(1, Ordering::Relaxed)) {
        let ending = reader.read(origin.input(), |arrival| send(Ok(Some(arrival))));
        send(ending.map(|()| None))?;
    }
    Ok(())
}

/// The linking thread's side.
struct Taker {
    inputs: Arc<Inputs>,
    plan: Plan,
    messages: Receiver<Message>,
    reader: Option<Reader>,
    /// What it has read itself, each with the number of its input.
    own: VecDeque<(usize, Message)>,
    own_bytes: u64,
    /// Whether the input comes in whole chunks, so that more of them will be wanted.
    is_long: bool,
}

impl Taker {
    /// The next block of the input `number`, after all of those before it.
    fn next_of(&mut self, number: usize) -> Message {
        loop {
            if self.own.front().is_some_and(|(input, _)| *input == number) {
                return self.take_own();
            }
            let is_idle = self.messages.is_empty();
            if !(is_idle && (self.is_long && Chunk::prepare_one() || self.read_a_file().is_some()))
            {
                break;
            }
        }
        let mut next = chores::receive(&self.messages).expect("the reader does not panic")?;
        if let Some(Arrival { block, .. }) = &mut next {
            self.is_long = block.buffer.len() >= CHUNK_BYTES;
            if self.plan.wants_uses && self.messages.is_empty() {
                block.read_uses();
            }
        }
        Ok(next)
    }

    fn take_own(&mut self) -> Message {
        let Some((number, message)) = self.own.pop_front() else { return Ok(None) };
        if let (Ok(None), Some(sizes)) = (&message, &self.inputs.sizes) {
            self.own_bytes -= sizes[number];
        }
        message
    }

    /// Reads the next file that no thread has taken, if it is small enough.
    fn read_a_file(&mut self) -> Option<()> {
        let Inputs { origins, sizes, next } = &*self.inputs;
        // The other thread has nothing to do but the first.
        let number = Some(next.load(Ordering::Relaxed)).filter(|&number| number > 0)?;
        let bytes = self.own_bytes + sizes.as_ref()?.get(number)?;
        (bytes <= OWN_BYTES_AHEAD).then_some(())?;
        next.compare_exchange(number, number + 1, Ordering::Relaxed, Ordering::Relaxed).ok()?;
        self.own_bytes = bytes;
        let reader = self.reader.get_or_insert_with(|| Reader::new(self.plan.tolerance));
        let ending = reader.read(origins[number].input(), |arrival| {
            self.own.push_back((number, Ok(Some(arrival))));
            Ok(())
        });
        self.own.push_back((number, ending.map(|()| None)));
        Some(())
    }
}
