//! What the analysis hands to its caller.

use std::borrow::Cow;

use irstream_grammar::Name;
use irstream_grammar::full::LocalId;

use super::flow::Flow;
use super::verdict::Verdict;
use crate::report::{Diagnostic, Finding, Place};
use crate::text::source::Source;

/// Why a write needs a barrier, or does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// A copy into an `alloca`.
    Stack,
    /// A copy through a pointer from elsewhere that is not a reference, such as `sret`.
    Unmanaged,
    /// A copy into a new object, with no safepoint on any path from its allocation.
    Fresh,
    /// A copy into a new object, with a safepoint on some path from its allocation.
    Safepoint,
    /// A copy into an object that was not allocated here.
    Heap,
    /// A copy into a global variable.
    Global,
    /// A store into the heap or a global variable: a plain, atomic or masked one.
    Store,
}

impl Reason {
    /// Whether a write with this reason is a fault.
    pub fn needs_barrier(self) -> bool {
        !matches!(self, Self::Stack | Self::Unmanaged | Self::Fresh)
    }

    /// Its stable name, such as `safepoint`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stack => "stack",
            Self::Unmanaged => "unmanaged",
            Self::Fresh => "fresh",
            Self::Safepoint => "safepoint",
            Self::Heap => "heap",
            Self::Global => "global",
            Self::Store => "store",
        }
    }
}

/// An examined function. Its blocks are numbered from 0, in text order.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub(super) source: &'a Source,
    pub(super) flow: &'a Flow<'a>,
    pub(super) verdicts: &'a [Verdict],
}

impl<'a> Function<'a> {
    /// Its name, without `@` or quotes.
    pub fn name(self) -> Cow<'a, str> {
        decode(self.flow.head.symbol.name.name)
    }

    /// Its examined writes, in text order.
    pub fn writes(self) -> impl ExactSizeIterator<Item = Write<'a>> {
        self.verdicts.iter().map(move |verdict| Write { function: self, verdict })
    }

    /// The number of its blocks. The methods that take a block panic unless it is below this.
    pub fn block_count(self) -> u32 {
        self.flow.cfg.block_count() as u32
    }

    /// The label or implicit number of `block`, without `%` or quotes.
    pub fn block_name(self, block: u32) -> Cow<'a, str> {
        match self.flow.body.blocks[block as usize].id {
            LocalId::Number(number) => number.to_string().into(),
            LocalId::Name(name) => decode(name),
        }
    }

    /// The target of each edge that leaves `block`.
    pub fn successors(self, block: u32) -> &'a [u32] {
        self.flow.cfg.successors(block)
    }

    /// Whether `block` holds a safepoint.
    pub fn has_safepoint(self, block: u32) -> bool {
        self.flow.safepoints.first(block, 0..u32::MAX).is_some()
    }
}

/// A write that puts references in memory, or may do.
#[derive(Clone, Copy, Debug)]
pub struct Write<'a> {
    function: Function<'a>,
    verdict: &'a Verdict,
}

impl<'a> Write<'a> {
    /// Whether it needs a barrier, and why.
    pub fn reason(self) -> Reason {
        self.verdict.reason
    }

    /// Where it is in the input.
    pub fn place(self) -> Place {
        self.function.source.place(self.function.flow.at(self.verdict.write).span)
    }

    /// The block that holds it.
    pub fn block(self) -> u32 {
        self.verdict.write.block
    }

    /// For [`Reason::Safepoint`], the blocks from the allocation past a safepoint to the write.
    /// Otherwise, or without [`Options::paths`](super::Options::paths), it is empty.
    pub fn path(self) -> &'a [u32] {
        &self.verdict.path
    }

    /// The error to show, if it needs a barrier.
    pub fn diagnostic(self) -> Option<Diagnostic> {
        let Verdict { write, reason, is_assumed, origin, safepoint, .. } = *self.verdict;
        let (what, origin_note) = match reason {
            Reason::Stack | Reason::Unmanaged | Reason::Fresh => return None,
            Reason::Safepoint => ("copy after a safepoint", "the object is allocated here"),
            Reason::Heap => ("copy into the heap", "this object is not known to be fresh"),
            Reason::Global => ("copy into a global", "this is the global"),
            Reason::Store => ("store of a reference", "this is heap or global memory"),
        };
        let message = format!("a {what} needs a write barrier");
        let mut finding =
            Finding::error("needs-barrier", self.function.flow.at(write).span, message);
        finding.function = Some(self.function.name().into_owned());
        finding.notes.extend(origin.map(|span| (span, origin_note.into())));
        let safepoint_note = match safepoint == origin {
            true => "it runs again, as a safepoint, while a phi holds the earlier object",
            false => "this safepoint is on a path from the allocation to the copy",
        };
        finding.notes.extend(safepoint.map(|span| (span, safepoint_note.into())));
        if is_assumed {
            finding =
                finding.help("the layout or the length is unknown, so references are assumed");
        }
        Some(self.function.source.diagnose(finding))
    }
}

fn decode(name: Name<'_>) -> Cow<'_, str> {
    match name.bytes() {
        Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
        Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
    }
}
