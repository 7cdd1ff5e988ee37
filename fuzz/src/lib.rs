//! One generator of programs, and the properties that quickcheck and the fuzzer share.

mod meaning;
mod print;
mod program;
pub mod properties;
pub mod scanning;

pub use program::Program;
