//! Finds the plain writes of references that need a garbage collector's barrier.
//!
//! A plain copy into an object is safe only while the object is fresh: while no safepoint can
//! have run since its allocation.
//!
//! ```
//! use irstream_engine::{Input, barriers};
//!
//! let text = r#"
//!     define void @f(ptr %from) gc "cangjie" {
//!       %object = call ptr addrspace(1) @CJ_MCC_NewObject(ptr null, i32 8)
//!       call void @may_collect()
//!       call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %object, ptr %from, i64 8, i1 false)
//!       ret void
//!     }"#;
//! let mut reasons = Vec::new();
//! let input = Input::reader("f.ll", text.as_bytes());
//! barriers::analyze([input], &barriers::Options::default(), |function| {
//!     reasons.extend(function.writes().map(|write| write.reason()));
//! })?;
//! assert_eq!(reasons, [barriers::Reason::Safepoint]);
//! # Ok::<(), irstream_engine::Error>(())
//! ```

mod carry;
mod contents;
mod disguise;
mod fields;
mod flow;
mod module;
mod pointers;
mod references;
mod report;
mod runtime;
#[cfg(test)]
mod tests;
mod verdict;
mod writes;

pub use report::{Function, Reason, Write};

use crate::input::{Input, for_each_source};
use crate::pool::Pool;
use crate::report::Error;

/// Describes the runtime. The default is Cangjie's.
///
/// A function's name is given without `@`. If it ends in `*`, it stands for every name that
/// starts alike.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Only functions with this `gc` are examined.
    pub gc: String,
    /// The functions that return a fresh object, besides Cangjie's.
    pub allocators: Vec<String>,
    /// The functions that never reach a safepoint, besides those that are known or marked so.
    pub leaves: Vec<String>,
    /// Whether to record each [`Write::path`]. Together they can be far larger than the input.
    pub paths: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { gc: "cangjie".into(), allocators: Vec::new(), leaves: Vec::new(), paths: false }
    }
}

/// Examines every module of `inputs`, and gives `report` each function that has the chosen `gc`.
///
/// # Errors
///
/// Stops at the first input that cannot be read or parsed.
pub fn analyze<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    options: &Options,
    mut report: impl FnMut(Function<'_>),
) -> Result<(), Error> {
    for_each_source(inputs, &Pool::new(1), |source| module::examine(&source, options, &mut report))
}
