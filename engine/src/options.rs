//! What a caller may ask of a link.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::report::Error;
use crate::text::buffer::BLOCK_BYTES;

/// How to link. Start from [`Options::default`] and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Renumber and aggregate metadata, and touch nothing else.
    pub metadata_only: bool,
    /// Give weak and linkonce definitions a comdat.
    pub weak_comdat: bool,
    /// How local symbols are kept apart. `None` keeps names in a file and suffixes them in a stream.
    pub local_names: Option<LocalNames>,
    /// Write nothing to a stream before the input has ended, so that the result is as exact as in a
    /// file. Local names are then kept by default.
    pub buffered: bool,
    /// Drop what llvm-link would, and write equal metadata nodes once.
    pub prune: bool,
    /// From each module after the first, link only what earlier ones need. It implies `prune`.
    pub only_needed: bool,
    /// Make internal what each module after the first defines. It implies `prune`.
    pub internalize: bool,
    /// Names or globs of the definitions that stay external. All others become internal, and what
    /// these do not reach is dropped. It implies `prune`.
    pub export: Vec<String>,
    /// The same, but it is no error if one of them matches nothing.
    pub export_if_defined: Vec<String>,
    /// Whether pruning makes one of the debug types that have the same `identifier:`.
    pub merge_debug_types: bool,
    /// Mend debug info that LLVM would throw away.
    pub repair_debug: bool,
    /// Add line tables where there are none. It implies `repair_debug`.
    pub dwarf: bool,
    /// Glob patterns for the modules that `dwarf` leaves out.
    pub dwarf_skip: Vec<String>,
    /// Where to save input that is not a file, so that line tables can point at it.
    pub dwarf_source: Option<PathBuf>,
    /// Remove debug info. It acts before `dwarf`.
    pub strip_debug: bool,
    /// Replace struct objects by one object per field.
    pub split_structs: bool,
    /// Verify each module after parsing and after each pass, and then the output.
    pub verify: bool,
    /// What to write. `None` is text, except to a file whose name ends in `.bc`.
    pub format: Option<OutputFormat>,
    /// The program that makes bitcode. `None` is the one that the environment variable `LLVM_AS`
    /// names, or else `llvm-as` on `PATH`.
    pub llvm_as: Option<PathBuf>,
    /// Whether `llvm-as` runs LLVM's verifier, as it does by default.
    pub llvm_as_verifies: bool,
    /// The most threads to use, or 0 to choose. The output does not depend on it.
    pub threads: usize,
    /// About how many bytes of text to keep in memory before using a temporary file.
    /// The output does not depend on it.
    pub memory_budget: usize,
    /// Asked on the calling thread between blocks of text. If it says so, the run ends with
    /// [`Error::Cancelled`].
    pub should_stop: Option<StopCheck>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            metadata_only: false,
            weak_comdat: false,
            local_names: None,
            buffered: false,
            prune: false,
            only_needed: false,
            internalize: false,
            export: Vec::new(),
            export_if_defined: Vec::new(),
            merge_debug_types: true,
            repair_debug: false,
            dwarf: false,
            dwarf_skip: Vec::new(),
            dwarf_source: None,
            strip_debug: false,
            split_structs: false,
            verify: false,
            format: None,
            llvm_as: None,
            llvm_as_verifies: true,
            threads: 0,
            memory_budget: 24 << 20,
            should_stop: None,
        }
    }
}

impl Options {
    /// Whether the output is bitcode, if it goes to `path` or else to a stream.
    pub(crate) fn writes_bitcode(&self, path: Option<&Path>) -> bool {
        let is_named_so = path.and_then(Path::extension).is_some_and(|it| it == "bc");
        self.format.map_or(is_named_so, |format| format == OutputFormat::Bitcode)
    }

    /// Whether modules must be read whole, for a pass or for the verifier.
    pub(crate) fn has_passes(&self) -> bool {
        self.verify || self.strip_debug || self.split_structs || self.repair_debug || self.dwarf
    }

    pub(crate) fn prunes(&self) -> bool {
        self.prune || self.only_needed || self.internalize || self.exports()
    }

    pub(crate) fn exports(&self) -> bool {
        !self.export.is_empty() || !self.export_if_defined.is_empty()
    }

    /// The options for linking text again that these have been applied to.
    pub(crate) fn for_later_pass(&self) -> Self {
        let Self { merge_debug_types, threads, memory_budget, .. } = *self;
        Self {
            merge_debug_types,
            threads,
            memory_budget,
            should_stop: self.should_stop.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn check_not_stopped(&self) -> Result<(), Error> {
        if self.should_stop.as_ref().is_some_and(|check| check.0()) {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    /// The size of a block. A small budget must still hold several.
    pub(crate) fn block_bytes(&self) -> usize {
        (self.memory_budget / 4).clamp(1, BLOCK_BYTES)
    }

    /// The share of the memory budget for the module being read.
    pub(crate) fn module_budget(&self) -> usize {
        self.memory_budget - self.held_budget()
    }

    /// The share for text that waits for the end of the input.
    pub(crate) fn held_budget(&self) -> usize {
        self.memory_budget / 3
    }
}

/// How the `private` and `internal` symbols of different modules are kept apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LocalNames {
    /// Rename one only if it collides. The output is not written until the input ends.
    Keep,
    /// Give each its module's number, as in `@helper.m3`.
    Suffix,
}

/// The form of a link's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputFormat {
    /// IR text.
    Text,
    /// Bitcode, which `llvm-as` makes of the finished text. Nothing is written until it has succeeded.
    Bitcode,
}

/// A function that says whether a run should stop, as after Ctrl-C.
#[derive(Clone)]
pub struct StopCheck(Arc<dyn Fn() -> bool + Send + Sync>);

impl StopCheck {
    /// It is called often, so it should be quick.
    pub fn new(should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self(Arc::new(should_stop))
    }
}

impl std::fmt::Debug for StopCheck {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("StopCheck")
    }
}
