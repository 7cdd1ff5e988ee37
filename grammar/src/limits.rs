//! Every limit on input, each far above what compilers emit. `docs/limits.md` lists them.

/// How deep types, constants and inline metadata may nest. Parsers recurse, so this bounds the stack.
/// A constant expression counts as two levels.
pub const MAX_NESTING: usize = 256;

/// The most text that is addressed as one piece: a top-level entity when linking, and a module
/// when verifying or running a pass. Offsets into it fit a `u32`.
pub const MAX_TEXT_BYTES: usize = 1 << 31;
