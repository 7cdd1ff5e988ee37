//! Runs the reader on a thread of its own, and shares work so that both threads stay busy.

use std::fs::Metadata;
use std::{io, thread};

use crossbeam_channel::Sender;

use super::block::Tolerance;
use super::origin::{Input, Origin};
use super::reader::{self, Arrival};
use crate::chores::{self, Helper};
use crate::chunk::{self, CHUNK_BYTES, Chunk};
use crate::cores::Core;
use crate::error::{Error, Result};

/// How far the reading thread may run ahead.
const BLOCKS_AHEAD: usize = 24;
/// With this many waiting, it helps the other thread before it reads more.
const BLOCKS_TO_SPARE: usize = 10;
/// With this many waiting, it reads the uses in a block before it sends it.
const BLOCKS_TO_READ_USES: usize = 2;

/// How the input is read.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub(super) tolerance: Tolerance,
    pub(super) threads: usize,
    /// Whether blocks are patched as they are, so that their uses are worth reading early.
    pub(super) wants_uses: bool,
}

/// A block, or how the input ended.
type Message = Result<Option<Arrival>>;

/// Hands each block of the inputs to `receive`, which must fail on one with a fault.
pub(super) fn read(
    inputs: Vec<Input>,
    plan: Plan,
    helper: Helper,
    mut receive: impl FnMut(Arrival) -> Result<()>,
) -> Result<()> {
    // A thread that waits for input cannot be stopped, so it is left behind on an error. It must
    // then borrow nothing, which rules out readers that the caller gave.
    let can_share = plan.threads != 1
        && inputs.iter().all(|input| input.reader.is_none())
        && !are_small(&inputs);
    let (sender, messages) = crossbeam_channel::bounded(BLOCKS_AHEAD);
    let spawn = || {
        let origins = inputs.iter().map(|input| input.origin.clone()).collect();
        let core = Core::current();
        let work = move || {
            core.leave();
            chunk::widen_heap();
            read_and_help(origins, plan, &sender, helper)
        };
        thread::Builder::new().name("reader".into()).spawn(work).ok()
    };
    if can_share.then(spawn).flatten().is_none() {
        return reader::read(inputs.into_iter(), plan.tolerance, receive);
    }
    chunk::widen_heap();

    while let Some(mut arrival) = chores::receive(&messages).expect("the reader does not panic")? {
        // Whichever thread is ahead takes some of the other's work.
        if plan.wants_uses && messages.is_empty() {
            arrival.block.read_uses();
        }
        let is_large = arrival.block.buffer.len() >= CHUNK_BYTES;
        receive(arrival)?;
        while is_large && messages.is_empty() && Chunk::prepare_one() {}
    }
    Ok(())
}

/// Whether they are files that take less time to link than a thread takes to start.
fn are_small(inputs: &[Input]) -> bool {
    let add = |total: u64, input: &Input| {
        let file = input.origin.path.as_ref()?.metadata().ok().filter(Metadata::is_file)?;
        Some(total + file.len()).filter(|&total| total < 2 * CHUNK_BYTES as u64)
    };
    inputs.iter().try_fold(0, add).is_some()
}

fn read_and_help(origins: Vec<Origin>, plan: Plan, sender: &Sender<Message>, helper: Helper) {
    let inputs = origins.into_iter().map(|origin| Input { origin, reader: None });
    let abandoned = |_| Error::io("hand over input", io::ErrorKind::BrokenPipe.into());

    let send = |mut message: Message| {
        if let Ok(Some(arrival)) = &mut message
            && plan.wants_uses
            && sender.len() >= BLOCKS_TO_READ_USES
        {
            arrival.block.read_uses();
        }
        helper.work_while_full(sender);
        sender.send(message).map_err(abandoned)?;
        while sender.len() >= BLOCKS_TO_SPARE && helper.do_one() {}
        Ok(())
    };
    let ending = reader::read(inputs, plan.tolerance, |arrival| send(Ok(Some(arrival))));
    if send(ending.map(|()| None)).is_ok() {
        helper.work_to_the_end();
    }
}
