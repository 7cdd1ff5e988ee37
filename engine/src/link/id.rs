//! The numbers of what the linker keeps in tables.

use std::num::NonZero;

/// An index into the table of one `KIND`. It is stored plus one, so an `Option` of it is no larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id<const KIND: char>(NonZero<u32>);

impl<const KIND: char> Id<KIND> {
    #[inline]
    pub(crate) fn from_raw(index: u32) -> Self {
        Self(NonZero::<u32>::MIN.saturating_add(index))
    }

    #[inline]
    pub(crate) fn raw(self) -> u32 {
        self.0.get() - 1
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.raw() as usize
    }
}

impl<const KIND: char> index_vec::Idx for Id<KIND> {
    #[inline]
    fn from_usize(index: usize) -> Self {
        Self::from_raw(index as u32)
    }

    #[inline]
    fn index(self) -> usize {
        self.index()
    }
}
