//! Every limit on input, each far above what compilers emit. `docs/command-line.md` lists them.

/// How deep types, constants and inline metadata may nest. Parsers recurse, so this bounds the stack.
/// A constant expression counts as two levels. The limit takes under 1 MiB, or 4 MiB unoptimised.
pub const MAX_NESTING: usize = 256;

/// The most text that is addressed as one piece: a top-level entity when linking, and a module
/// when verifying or running a pass. Offsets into it fit a `u32`.
pub const MAX_TEXT_BYTES: usize = 1 << 31;

/// The most elements of an appending array that is written as `zeroinitializer`. Linking spells
/// them out, and a number in the input must not size an allocation.
pub const MAX_IMPLIED_ELEMENTS: u64 = 1 << 20;

/// The highest `!N` that linking gives a module's node. Merged flags get the ids above it.
pub const MAX_NODE_ID: u32 = u32::MAX - (1 << 24);
