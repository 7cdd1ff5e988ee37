//! What a caller may ask of a link.

use std::path::{Path, PathBuf};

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
}

impl Default for Options {
    fn default() -> Self {
        Self {
            metadata_only: false,
            weak_comdat: false,
            local_names: None,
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
        }
    }
}

impl Options {
    /// Whether the output is bitcode, if it goes to `path` or else to a stream.
    pub(crate) fn writes_bitcode(&self, path: Option<&Path>) -> bool {
        let is_named_so = path.and_then(Path::extension).is_some_and(|it| it == "bc");
        self.format.map_or(is_named_so, |format| format == OutputFormat::Bitcode)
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
