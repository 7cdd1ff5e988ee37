//! From what the user gave, which may be bitcode or archives, to inputs that are plain text.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::iter::{Enumerate, Peekable};
use std::num::NonZero;
use std::sync::atomic::Ordering;
use std::thread;

use super::archive::{self, Archive};
use super::bitcode;
use super::origin::{Bytes, Input, Origin};
use crate::llvm_tool::Running;
use crate::report::{Diagnostic, Place, Result};
use crate::text::spill::{temporary_failure, temporary_file};

/// Each `llvm-dis` holds a whole module in memory, so no more than this run unless the user asks.
const MOST_DEFAULT_CHILDREN: usize = 8;
/// Each also takes four of the files that a process may have open, which on macOS are 256.
const MOST_CHILDREN: usize = 32;
/// How much of a member is searched for a NUL, which every object file has near its start.
const BYTES_SEARCHED: u64 = 64;

/// The text of `inputs`, in order, with each one open. An error stands where its input would.
///
/// An input is opened only when it is asked for, except after bitcode: then up to `threads` of the
/// next regular files and members are started too. With 0 it chooses the number. Dropping the
/// iterator ends every `llvm-dis` that still runs.
pub(crate) fn unpack<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    threads: usize,
) -> impl Iterator<Item = Result<Input<'a>>> {
    let arguments = inputs.into_iter().enumerate().peekable();
    let width = NonZero::new(threads.min(MOST_CHILDREN));
    Unpacker { arguments, archive: None, started: VecDeque::new(), width }
}

struct Unpacker<'a, I: Iterator> {
    arguments: Peekable<Enumerate<I>>,
    /// The archive whose members come before the next argument.
    archive: Option<Archive>,
    started: VecDeque<Result<Started<'a>>>,
    /// How many inputs may be started at once. The default is found when it is first needed.
    width: Option<NonZero<usize>>,
}

enum Started<'a> {
    Text(Input<'a>),
    Bitcode(Origin, Box<Running>),
}

impl<'a, I: Iterator<Item = Input<'a>>> Iterator for Unpacker<'a, I> {
    type Item = Result<Input<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.started.is_empty() {
            self.start_next(|_| true)?;
        }
        if let Some(Ok(Started::Bitcode(..))) = self.started.front() {
            // Anything but a regular file could keep us waiting, so it waits for its turn.
            let width = self.width();
            while self.started.len() < width && self.start_next(Input::is_regular_file).is_some() {}
        }
        Some(self.started.pop_front()?.and_then(|started| match started {
            Started::Text(input) => Ok(input),
            Started::Bitcode(origin, llvm_dis) => {
                let finished = llvm_dis.finish();
                // A change is the cause of whatever the tool has to say about it.
                origin.stamps.check()?;
                let (text, warning) = finished?;
                let origin = Origin { path: None, is_pipe: false, warning, ..origin };
                Ok(Input { origin, bytes: Bytes::File(text) })
            }
        }))
    }
}

impl<'a, I: Iterator<Item = Input<'a>>> Unpacker<'a, I> {
    fn width(&mut self) -> usize {
        // They are waited for in order. Two for each core keep the cores busy behind a slow one.
        let default = || {
            let cores = thread::available_parallelism().map_or(1, NonZero::get);
            NonZero::new(MOST_DEFAULT_CHILDREN.min(2 * cores))
        };
        self.width = self.width.or_else(default);
        self.width.map_or(1, NonZero::get)
    }

    /// Takes the next member, or else the next argument if it `may_open`. `None` means neither.
    fn start_next(&mut self, may_open: fn(&Input<'a>) -> bool) -> Option<()> {
        let started = match self.archive.as_mut().and_then(Archive::next) {
            Some(member) => member.and_then(|(origin, file)| start_member(origin, file)),
            None => {
                self.archive = None;
                let (position, mut input) = self.arguments.next_if(|(_, input)| may_open(input))?;
                input.origin.argument = position;
                self.start_argument(input)
            }
        };
        self.started.extend(started.transpose());
        Some(())
    }

    fn start_argument(&mut self, input: Input<'a>) -> Result<Option<Started<'a>>> {
        let Input { mut origin, bytes } = input.opened()?;
        let (kind, bytes) = peek(bytes).map_err(|error| origin.unreadable(error))?;
        Ok(match kind {
            Kind::Other => Some(Started::Text(Input { origin, bytes })),
            Kind::Bitcode => {
                let file = as_file(&origin, bytes)?;
                count_as_read(&mut origin, &file);
                Some(start_bitcode(origin, file)?)
            }
            Kind::Archive => {
                let file = as_file(&origin, bytes)?;
                self.archive = Some(Archive::open(origin, file)?);
                None
            }
        })
    }
}

fn start_member<'a>(mut origin: Origin, mut file: File) -> Result<Option<Started<'a>>> {
    count_as_read(&mut origin, &file);
    let mut head = Vec::new();
    let read = (&file).take(BYTES_SEARCHED).read_to_end(&mut head).and_then(|_| file.rewind());
    read.map_err(|error| origin.unreadable(error))?;
    match Kind::of(&head) {
        Kind::Bitcode => start_bitcode(origin, file).map(Some),
        _ if origin.ignores_non_bitcode => Ok(None),
        Kind::Other if !head.contains(&0) => {
            Ok(Some(Started::Text(Input { origin, bytes: Bytes::File(file) })))
        }
        Kind::Other | Kind::Archive => {
            let message = "this member is neither bitcode nor IR text";
            Err(Diagnostic::error("not-ir", Place::start_of(&origin.name), message)
                .help("compile it with `-emit-llvm`, or skip it with `--ignore-non-bitcode`")
                .into())
        }
    }
}

fn start_bitcode<'a>(origin: Origin, file: File) -> Result<Started<'a>> {
    let llvm_dis = bitcode::disassemble(&origin, file)?;
    Ok(Started::Bitcode(origin, Box::new(llvm_dis)))
}

/// Progress is measured against the user's files, so `file` counts and the text made of it does not.
fn count_as_read(origin: &mut Origin, file: &File) {
    if let Some(counter) = origin.bytes_read.take() {
        counter.fetch_add(file.metadata().map_or(0, |file| file.len()), Ordering::Relaxed);
    }
}

/// Bitcode and archives are read out of order, so a stream is saved first.
fn as_file(origin: &Origin, bytes: Bytes) -> Result<File> {
    if let Bytes::File(file) = bytes {
        return Ok(file);
    }
    let mut copy = temporary_file()?;
    io::copy(&mut bytes.into_reader(), &mut copy).map_err(|error| origin.uncopied(error))?;
    copy.rewind().map(|()| copy).map_err(temporary_failure)
}

enum Kind {
    Bitcode,
    Archive,
    Other,
}

impl Kind {
    fn of(head: &[u8]) -> Self {
        let has = |magics: &[&[u8]]| magics.iter().any(|magic| head.starts_with(magic));
        match (has(&bitcode::MAGICS), has(&archive::MAGICS)) {
            (true, _) => Self::Bitcode,
            (_, true) => Self::Archive,
            _ => Self::Other,
        }
    }
}

/// What kind of input this is, and all of its bytes again.
fn peek(bytes: Bytes) -> io::Result<(Kind, Bytes)> {
    let mut head = Vec::new();
    let bytes = match bytes {
        Bytes::Unopened => Bytes::Unopened,
        Bytes::File(mut file) => {
            read_head(&mut file, &mut head)?;
            file.seek_relative(-(head.len() as i64))?;
            Bytes::File(file)
        }
        Bytes::Pipe(pipe, handle) => Bytes::Pipe(Box::new(peek_stream(pipe, &mut head)?), handle),
        Bytes::Reader(reader) => Bytes::Reader(Box::new(peek_stream(reader, &mut head)?)),
    };
    Ok((Kind::of(&head), bytes))
}

fn peek_stream<R: Read>(mut stream: R, head: &mut Vec<u8>) -> io::Result<impl Read + use<R>> {
    // A terminal that is read again after its end waits for a second one.
    let rest = if read_head(&mut stream, head)? { u64::MAX } else { 0 };
    Ok(Cursor::new(head.clone()).chain(stream.take(rest)))
}

/// Reads until the kind is certain, which for nearly all text is after one byte. Returns `false` if
/// the input ended first.
fn read_head(reader: &mut impl Read, head: &mut Vec<u8>) -> io::Result<bool> {
    let magics = || bitcode::MAGICS.iter().chain(&archive::MAGICS);
    while magics().any(|magic| magic.len() > head.len() && magic.starts_with(head)) {
        if reader.take(1).read_to_end(head)? == 0 {
            return Ok(false);
        }
    }
    Ok(true)
}
