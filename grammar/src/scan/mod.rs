//! Finds what matters in text that is not parsed, 64 bytes at a time.
//!
//! There are two questions: where a bracket closes ([`group`]), and where text refers to
//! something ([`sites`]). Each is written once, over a block of any instruction set.
//! [`plain`] answers them with the lexer, and is the oracle that the fast paths are tested against.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod block;
mod brackets;
mod code;
pub mod plain;
mod portable;
mod site;

pub use site::{Locals, Site, SiteKind, Sites};

use crate::Parsed;

/// An instruction set to scan with.
#[derive(Clone, Copy, Debug)]
pub enum Backend {
    /// 16-byte vectors that every target has: SSE2, NEON, or plain integers.
    Portable,
    /// 32-byte vectors, on a processor that was seen to have them.
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Detected),
}

impl Backend {
    /// The fastest one on this processor.
    #[inline]
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(detected) = avx2::Detected::new() {
            return Self::Avx2(detected);
        }
        Self::Portable
    }

    /// [`group`] with this instruction set.
    #[inline(always)]
    pub fn group(self, input: &[u8]) -> Parsed<'_, &[u8]> {
        let length = match self {
            Self::Portable => brackets::group_length::<portable::Portable>(input),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(detected) => detected.group_length(input),
        };
        let length = length.map_err(nom::Err::Error)?;
        Ok((&input[length..], &input[..length]))
    }

    /// [`sites`] with this instruction set.
    #[inline]
    pub fn sites<'a>(self, text: &'a [u8], locals: Locals, scratch: &'a mut Vec<u32>) -> Sites<'a> {
        Sites::at(self.sigils(text, locals, scratch), text, locals)
    }

    /// The first half of [`sites`]: the offset of each sigil that may start one.
    #[inline]
    pub fn sigils<'a>(
        self,
        text: &[u8],
        locals: Locals,
        scratch: &'a mut Vec<u32>,
    ) -> &'a mut [u32] {
        let count = match self {
            Self::Portable => site::find_sigils::<portable::Portable>(text, locals, scratch),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(detected) => detected.find_sigils(text, locals, scratch),
        };
        &mut scratch[..count]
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
pub fn sites<'a>(text: &'a [u8], locals: Locals, scratch: &'a mut Vec<u32>) -> Sites<'a> {
    Backend::best().sites(text, locals, scratch)
}
