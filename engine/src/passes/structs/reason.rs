//! Why an object stays whole.

use irstream_grammar::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Reason {
    #[error("other modules can see it")]
    Visible,
    #[error("it has a section, a comdat or another property of the whole object")]
    Property,
    #[error("an initialiser, an alias or metadata holds its address")]
    Mentioned,
    #[error("nothing uses it")]
    Unused,
    #[error("assembly names it")]
    NamedInAssembly,
    #[error("its initialiser cannot be cut into fields")]
    Initializer,
    #[error("its type has no fixed size, or is too large or too deep")]
    Type,
    #[error("a pointer into it is stored")]
    Stored,
    #[error("a pointer into it is returned")]
    Returned,
    #[error("a pointer into it is compared")]
    Compared,
    #[error("a pointer into it is made an integer")]
    MadeInteger,
    #[error("a pointer into it is passed to a declaration")]
    PassedToDeclaration,
    #[error("a pointer into it is passed to an indirect call")]
    PassedIndirectly,
    #[error("a pointer into it is passed to assembly")]
    PassedToAssembly,
    #[error("a pointer into it is passed to a function that other modules can call")]
    PassedToVisible,
    #[error("a pointer into it is passed to a variadic function")]
    PassedToVariadic,
    #[error("a pointer into it is passed to a function whose address is taken")]
    PassedToAddressTaken,
    #[error("a pointer into it is passed to a function whose signature must stay")]
    PassedToFixed,
    #[error("a pointer into it has a use that cannot be rewritten")]
    OtherUse,
    #[error("a pointer into it steps from one field to another, or out of it")]
    Steps,
    #[error("a variable index may reach more than one of its fields")]
    Index,
    #[error("it is copied or filled with an unknown length")]
    UnknownLength,
    #[error("a part of it is given in bytes, and the module has no data layout")]
    NoDataLayout,
    #[error("a `memmove` may overlap across its fields")]
    Overlap,
    #[error("an atomic access spans its fields, or would lose its alignment")]
    Atomic,
    #[error("an access spans its fields with a type that cannot be taken apart")]
    Indivisible,
    #[error("an access spans too many of its fields")]
    TooManyPieces,
    #[error("a pointer into it meets a pointer to memory that is not split")]
    MeetsOtherMemory,
    #[error("a pointer into it meets a pointer to another layout")]
    MeetsOtherLayout,
}

/// A reason, and the text that gives it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Obstacle {
    pub(crate) reason: Reason,
    pub(crate) span: Span,
}

impl Reason {
    pub(crate) fn at(self, span: Span) -> Obstacle {
        Obstacle { reason: self, span }
    }
}
