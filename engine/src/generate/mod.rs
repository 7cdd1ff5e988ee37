//! Stress modules for the [barrier analysis](crate::barriers).
//!
//! Each function allocates an object, runs through nested loops with diamonds and early exits,
//! and then copies a record that holds a reference into the object.
//!
//! ```
//! use irstream_engine::generate::Shape;
//!
//! let mut shape = Shape::default();
//! shape.functions = 2;
//! let mut text = Vec::new();
//! shape.write(&mut text)?;
//! assert!(String::from_utf8_lossy(&text).contains("define void @barrier_need_stress_1("));
//! # Ok::<(), irstream_engine::Error>(())
//! ```

mod text;

use std::io::{BufWriter, Write};

use crate::report::Error;

/// Which blocks hold a safepoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SafepointMode {
    /// No block, so the copy needs no barrier.
    #[default]
    None,
    /// The first arm of every diamond.
    Then,
    /// The second arm of every diamond.
    Else,
    /// Both arms of every diamond.
    Both,
    /// The latch of every loop.
    LoopLatch,
}

/// What a module looks like.
///
/// A function has `loops * (4 * diamonds + exits + 4) + merged_preds + 4` blocks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shape {
    /// The number of functions, at least 1.
    pub functions: u32,
    /// How deep the loops nest, at least 1.
    pub loops: u32,
    /// The ways out of each loop, at least 1.
    pub exits: u32,
    /// The diamonds in each loop.
    pub diamonds: u32,
    /// The blocks that fan out after the loops and merge at the copy.
    pub merged_preds: u32,
    /// Which blocks hold a safepoint.
    pub safepoints: SafepointMode,
    /// Whether to leave out `cangjiegccc`, which stock LLVM refuses.
    pub portable: bool,
}

impl Default for Shape {
    fn default() -> Self {
        Self {
            functions: 1,
            loops: 3,
            exits: 3,
            diamonds: 2,
            merged_preds: 4,
            safepoints: SafepointMode::None,
            portable: false,
        }
    }
}

impl Shape {
    /// Writes the module, in constant memory.
    ///
    /// # Errors
    ///
    /// Those of [`check`](Self::check), before any output, and those of `output`.
    pub fn write(&self, output: impl Write) -> Result<(), Error> {
        self.check()?;
        let mut output = BufWriter::with_capacity(1 << 16, output);
        text::module(self, &mut output)
            .and_then(|()| output.flush())
            .map_err(|error| Error::io("write the module", error))
    }

    /// Fails with [`Error::Usage`] if the shape is impossible.
    pub fn check(&self) -> Result<(), Error> {
        use SafepointMode::{Both, Else, Then};
        let problem = match *self {
            Self { functions: 0, .. } => "the number of functions must be 1 or more",
            Self { loops: 0, .. } => "the number of nested loops must be 1 or more",
            Self { exits: 0, .. } => "the number of exits must be 1 or more",
            Self { diamonds: 0, safepoints: Then | Else | Both, .. } => {
                "the safepoint modes `then`, `else` and `both` need 1 or more diamonds"
            }
            _ => return Ok(()),
        };
        Err(Error::Usage(problem.into()))
    }
}
