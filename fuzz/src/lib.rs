//! One generator of programs, and the properties of linking. quickcheck and the fuzzer share them.

mod meaning;
mod print;
mod program;
pub mod properties;

pub use program::Program;
