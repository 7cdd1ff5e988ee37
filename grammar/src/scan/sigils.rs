//! Collects the sigils that may start references.

use super::block::{Block, Question};
use super::code::{Step, Walk};
use super::offsets::Offsets;
use super::{Backend, Locals};

/// The offsets of sigils by kind, in order. Not every one starts a reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByKind<T> {
    /// `!`
    pub ids: T,
    /// `%`
    pub locals: T,
    /// `@` and `#`
    pub others: T,
}

/// Working memory for finding the sigils of one text after another.
#[derive(Debug)]
pub struct Sigils {
    backend: Backend,
    lists: ByKind<Offsets>,
}

impl Default for Sigils {
    fn default() -> Self {
        Self::new(Backend::best())
    }
}

impl Sigils {
    /// Working memory that scans with `backend`.
    pub fn new(backend: Backend) -> Self {
        Self { backend, lists: ByKind::default() }
    }

    /// The sigils in the first `length` bytes of `text`, which starts outside strings and comments.
    /// Any bytes after those let the last ones be read many at a time.
    #[inline]
    pub fn of(&mut self, text: &[u8], length: usize, locals: Locals) -> ByKind<&[u32]> {
        let lists = &mut self.lists;
        [&mut lists.ids, &mut lists.locals, &mut lists.others].into_iter().for_each(Offsets::clear);
        match locals {
            Locals::None => self.backend.answer(Stretch::<false> { text, length, locals, lists }),
            _ => self.backend.answer(Stretch::<true> { text, length, locals, lists }),
        }
        let [ids, locals, others] =
            [&mut lists.ids, &mut lists.locals, &mut lists.others].map(|list| {
                list.trim(length);
                list.as_slice()
            });
        ByKind { ids, locals, others }
    }

    /// The sigils of `text` of all kinds, in order.
    pub(super) fn merged(&mut self, text: &[u8], locals: Locals) -> &[u32] {
        self.of(text, text.len(), locals);
        let ByKind { ids, locals, others } = &mut self.lists;
        ids.merge([locals, others]);
        ids.as_slice()
    }
}

struct Stretch<'a, const WANTS_LOCALS: bool> {
    text: &'a [u8],
    length: usize,
    locals: Locals,
    lists: &'a mut ByKind<Offsets>,
}

impl<const WANTS_LOCALS: bool> Question for Stretch<'_, WANTS_LOCALS> {
    type Answer = ();

    #[inline(always)]
    fn answer<B: Block>(self) {
        let numbered = if self.locals == Locals::All { u64::MAX } else { 0 };
        let mut walk = Walk::new(self.text);
        // Nodes have nothing but ids, and are most of a module with debug info.
        self.lists.ids.extend::<B, 4>(
            #[inline(always)]
            || {
                (walk.offset() < self.length).then_some(())?;
                let step = walk.plain_step::<B, 5>(*b";/@#%")?;
                super::prefetch(self.text, step.offset + 2048);
                Some((ids(&step), step.offset))
            },
        );
        while walk.offset() < self.length
            && let Some(step @ Step { offset, block, code, .. }) = walk.step::<B>()
        {
            super::prefetch(self.text, offset + 2048);
            self.lists.ids.push::<B, 4>(ids(&step), offset);
            self.lists.others.push::<B, 2>(block.among(*b"@#") & code, offset);
            if WANTS_LOCALS {
                let locals = block.equal(b'%') & (numbered | !before_number(&step)) & code;
                self.lists.locals.push::<B, 2>(locals, offset);
            }
        }
    }
}

/// The bytes that a number may follow. A digit, a blank and a comment all sort under `<`.
#[inline(always)]
fn before_number<B: Block>(step: &Step<B>) -> u64 {
    (step.block.under(b'<') & !step.quotes) >> 1
}

/// Most `!` start a name, a tuple or a string. The last byte's follower is unknown.
#[inline(always)]
fn ids<B: Block>(step: &Step<B>) -> u64 {
    step.block.equal(b'!') & (before_number(step) | 1 << 63) & step.code
}
