//! The one type of reference, from the outline of a block to the search of the whole program.

/// What a reference leads to, and what it demands of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RefKind {
    /// It keeps a global.
    Address,
    /// It keeps a function, which it calls.
    Call,
    /// Debug info names a global, which need not stay for that.
    Weak,
    /// A `blockaddress` keeps that very function, and needs it in the same object.
    Block,
    /// It keeps a global, and needs it in the same object, as a difference of addresses does.
    Tie,
    /// Assembly, an attribute or a flag has the name of a global, where no renaming would reach.
    Mention,
    /// The same for a name that its module does not know.
    Word,
    /// Assembly defines or qualifies a name, which holds only within one object.
    Label,
    Node,
    Type,
    /// An attribute group.
    Group,
    /// The members that come along with a definition in a comdat.
    Comdat,
    /// The variables of a section that the program walks.
    Section,
}

impl RefKind {
    const ALL: [Self; 13] = [
        Self::Address,
        Self::Call,
        Self::Weak,
        Self::Block,
        Self::Tie,
        Self::Mention,
        Self::Word,
        Self::Label,
        Self::Node,
        Self::Type,
        Self::Group,
        Self::Comdat,
        Self::Section,
    ];

    /// Whether it leads to a function, a variable, an alias or an ifunc.
    #[inline]
    pub(crate) fn is_global(self) -> bool {
        self as u8 <= Self::Mention as u8
    }
}

/// A kind and a number, in four bytes, since pruning keeps one for each reference between nodes.
///
/// The number counts in the tables of whatever holds the reference: the names of a block, the
/// members, nodes and types of a module, or those of the program.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Reference(u32);

const _: () = assert!(size_of::<Reference>() == 4);

impl Reference {
    /// Every number must stay under this.
    pub(crate) const LIMIT: u32 = 1 << 28;

    #[inline]
    pub(crate) fn new(kind: RefKind, number: u32) -> Self {
        debug_assert!(number < Self::LIMIT, "{kind:?} {number} does not fit a reference");
        Self(number << 4 | kind as u32)
    }

    #[inline]
    pub(crate) fn node(number: u32) -> Self {
        Self::new(RefKind::Node, number)
    }

    #[inline]
    pub(crate) fn kind(self) -> RefKind {
        RefKind::ALL[(self.0 as usize & 15).min(RefKind::ALL.len() - 1)]
    }

    #[inline]
    pub(crate) fn number(self) -> u32 {
        self.0 >> 4
    }

    /// Its number, if it is of this `kind`.
    #[inline]
    pub(crate) fn to(self, kind: RefKind) -> Option<u32> {
        (self.0 & 15 == kind as u32).then_some(self.number())
    }

    #[inline]
    pub(crate) fn with_kind(self, kind: RefKind) -> Self {
        Self::new(kind, self.number())
    }

    /// A number that no other reference has.
    #[inline]
    pub(crate) fn bits(self) -> u32 {
        self.0
    }
}

impl std::fmt::Debug for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}({})", self.kind(), self.number())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_and_number_reads_back() {
        for kind in RefKind::ALL {
            for number in [0, 1, Reference::LIMIT - 1] {
                let reference = Reference::new(kind, number);
                assert_eq!((reference.kind(), reference.number()), (kind, number));
            }
        }
    }
}
