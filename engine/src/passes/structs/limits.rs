//! Bounds that keep the work in proportion to the text. An object past one of them is kept.

/// The fields of one object, padding included.
pub(super) const MAX_LEAVES: usize = 4096;

/// The bytes of one object. Sums of offsets then stay far from overflow.
pub(super) const MAX_SIZE: u64 = 1 << 48;

/// How deep structs and arrays nest in one type, through its names.
pub(super) const MAX_HEIGHT: usize = irstream_grammar::limits::MAX_NESTING;

/// The loads, stores or copies that take the place of one instruction.
pub(super) const MAX_PIECES: usize = 4096;

/// The variable indices in one chain of `getelementptr`.
pub(super) const MAX_TERMS: usize = 32;

/// The elements that a split initialiser spells out beyond those that were written.
pub(super) const MAX_ADDED_ELEMENTS: usize = 1 << 16;

/// How often the view of one pointer may narrow before it settles.
pub(super) const MAX_NARROWINGS: u32 = 1024;

/// How often it may narrow before it is taken to walk in a loop, and so to use up its array.
pub(super) const PATIENT_NARROWINGS: u32 = 32;

/// How many instructions deep the range of an index is followed.
pub(super) const MAX_PROOF_DEPTH: u32 = 6;

/// How many edges may lie between the use of a counter and the tests that bound it.
pub(super) const MAX_PROOF_BLOCKS: u32 = 64;
