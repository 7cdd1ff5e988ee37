//! Finds what matters in text that is not parsed, 64 bytes at a time.
//!
//! There are two main questions: where a bracket closes ([`group`]), and where text refers to
//! something ([`sites`]). Each is written once, over a block of any instruction set.
//! [`plain`] answers them with the lexer, and is the oracle that the fast paths are tested against.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod block;
mod brackets;
mod code;
mod debug_marks;
mod lines;
mod marks;
mod node_lines;
mod offsets;
pub mod plain;
mod portable;
mod sigils;
mod site;

use std::sync::LazyLock;

pub use marks::Marks;
pub(crate) use node_lines::NodeKinds;
pub use sigils::{ByKind, Sigils};
pub use site::{Locals, Site, SiteKind, Sites};

use self::block::{Block, Question};
use crate::Parsed;

/// An instruction set to scan with.
#[derive(Clone, Copy, Debug)]
pub enum Backend {
    /// 16-byte vectors that every target has: SSE2, NEON, or plain integers.
    Portable,
    /// 32-byte vectors, on a processor that was seen to have them.
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Detected),
    /// 64-byte vectors, likewise.
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Detected),
}

impl Backend {
    /// Those that this processor has, from the fastest.
    #[inline]
    pub fn all() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let wide = [
            || avx512::Detected::new().map(Self::Avx512),
            || avx2::Detected::new().map(Self::Avx2),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let wide: [fn() -> Option<Self>; 0] = [];
        wide.into_iter().filter_map(|detect| detect()).chain([Self::Portable])
    }

    /// The fastest one on this processor.
    #[inline]
    pub fn best() -> Self {
        static BEST: LazyLock<Option<Backend>> = LazyLock::new(|| Backend::all().next());
        BEST.unwrap_or(Self::Portable)
    }

    #[inline(always)]
    fn answer<Q: Question>(self, question: Q) -> Q::Answer {
        #[inline(never)]
        fn portably<Q: Question>(question: Q) -> Q::Answer {
            question.answer::<portable::Portable>()
        }
        match self {
            Self::Portable => portably(question),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(detected) => detected.answer(question),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(detected) => detected.answer(question),
        }
    }

    /// Runs `work`, and lets the compiler use this instruction set for what is inlined into it.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        struct Work<F>(F);
        impl<T, F: FnOnce() -> T> Question for Work<F> {
            type Answer = T;

            #[inline(always)]
            fn answer<B: Block>(self) -> T {
                self.0()
            }
        }
        self.answer(Work(work))
    }

    /// How many line feeds `text` has, in strings and comments too.
    #[inline]
    pub fn line_feeds(self, text: &[u8]) -> usize {
        self.answer(lines::LineFeeds(text))
    }

    /// The start of the first line after a line feed that begins with one of `}!@$%ad`. Compilers
    /// indent instructions, so few other lines than those of entities do.
    #[inline]
    pub fn top_level_line(self, text: &[u8]) -> Option<usize> {
        self.answer(lines::TopLevelLine(text))
    }

    /// The offsets in `text` at which metadata, a debug record or the keyword of a call may start.
    pub(crate) fn debug_marks(self, text: &[u8]) -> Vec<u32> {
        self.answer(debug_marks::DebugMarks(text))
    }

    /// [`group`] with this instruction set.
    #[inline(always)]
    pub fn group(self, input: &[u8]) -> Parsed<'_, &[u8]> {
        let length = self.answer(brackets::GroupLength(input)).map_err(nom::Err::Error)?;
        Ok((&input[length..], &input[..length]))
    }
}

/// The bracket that starts `input`, through the one that closes it.
///
/// Only brackets of that kind are counted, and none in strings or comments.
#[inline]
pub fn group(input: &[u8]) -> Parsed<'_, &[u8]> {
    Backend::best().group(input)
}

/// The references in `text` outside strings and comments, in order.
///
/// `text` must start outside both. `scratch` is working memory that calls can share.
#[inline]
pub fn sites<'a>(text: &'a [u8], locals: Locals, scratch: &'a mut Sigils) -> Sites<'a> {
    // Most short texts are a number or a type, and take longer to scan than to rule out.
    let has_none = memchr::memchr3(b'!', b'@', b'#', text).is_none()
        && (locals == Locals::None || memchr::memchr(b'%', text).is_none());
    Sites::at(if has_none { &[] } else { scratch.merged(text, locals) }, text, locals)
}

/// Hints that the text at `offset` will be read soon, whether or not there is any.
///
/// The processor's own prefetcher stops at each page, and a large module has left the cache.
#[inline(always)]
pub fn prefetch(text: &[u8], offset: usize) {
    let _address = text.as_ptr().wrapping_add(offset);
    #[cfg(target_arch = "x86_64")]
    avx2::prefetch(_address);
}
