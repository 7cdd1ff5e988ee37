//! The groups of arguments that commands share.

use std::path::{Path, PathBuf};

use clap::{Args, ColorChoice, ValueEnum, ValueHint};
use irstream_engine::{LocalNames, Options, OutputFormat};

use crate::compatibility::LlvmLink;
use crate::report::Format;

const WEAK_COMDAT: &str = "\
Give weak definitions a comdat. On COFF, a strong
definition can then no longer override them";

/// The files that a command reads.
#[derive(Clone, Debug, Args)]
pub(crate) struct Files {
    /// IR text, bitcode or archives; none or - is standard input;
    /// @FILE lists arguments
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath, verbatim_doc_comment)]
    pub(crate) paths: Vec<PathBuf>,
    /// Read bitcode through PROGRAM [env: LLVM_DIS]
    #[arg(long, value_name = "PROGRAM", value_hint = ValueHint::CommandName)]
    #[arg(help_heading = "Bitcode")]
    pub(crate) llvm_dis: Option<PathBuf>,
    /// Skip archive members that are not bitcode
    #[arg(long, help_heading = "Bitcode")]
    pub(crate) ignore_non_bitcode: bool,
    /// The files that come after all others, and whose definitions replace theirs.
    #[arg(skip)]
    pub(crate) overriding: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub(crate) struct Link {
    /// Buffer the exact result, and write it to FILE;
    /// - is standard output, and a .bc name selects bitcode
    #[arg(short, long, value_name = "FILE", help_heading = "Linking", verbatim_doc_comment)]
    pub(crate) output: Option<PathBuf>,
    /// Write text, whatever the output is called
    #[arg(short = 'S', help_heading = "Linking", overrides_with = "text")]
    text: bool,
    /// keep: rename an internal symbol only on a collision;
    /// suffix: always append .mN (default on a stream)
    #[arg(long, value_name = "HOW", hide_possible_values = true, help_heading = "Linking")]
    #[arg(verbatim_doc_comment)]
    local_names: Option<Naming>,
    /// Renumber and merge metadata, and nothing else
    #[arg(long, help_heading = "Linking")]
    #[arg(conflicts_with_all = ["prune", "export", "export_if_defined"])]
    #[arg(conflicts_with_all = ["only_needed", "internalize", "overriding"])]
    metadata_only: bool,
    #[arg(long, help_heading = "Linking", help = WEAK_COMDAT)]
    weak_comdat: bool,
    /// Use at most N threads
    #[arg(long, value_name = "N", help_heading = "Linking")]
    #[arg(value_parser = at_least_one)]
    threads: Option<usize>,

    /// Drop what is unused, and repeated metadata
    #[arg(long, help_heading = "Pruning")]
    prune: bool,
    /// Keep only what the matches reach, and make
    /// the rest internal; @FILE lists globs
    #[arg(long, value_name = "GLOB", help_heading = "Pruning", verbatim_doc_comment)]
    export: Vec<String>,
    /// The same, but GLOB need not match anything
    #[arg(long, value_name = "GLOB", help_heading = "Pruning")]
    export_if_defined: Vec<String>,
    /// Of later modules, take only what is needed
    #[arg(long, help_heading = "Pruning")]
    only_needed: bool,
    /// Internalize what later modules define
    #[arg(long, help_heading = "Pruning")]
    internalize: bool,
    /// Link FILE last; it replaces definitions
    #[arg(long = "override", value_name = "FILE", help_heading = "Pruning")]
    overriding: Vec<PathBuf>,

    /// Add line tables for the IR; implies --repair-debug
    #[arg(long, help_heading = "Passes")]
    dwarf: bool,
    /// Add no line tables to the modules that match
    #[arg(long, value_name = "GLOB", requires = "dwarf", help_heading = "Passes")]
    dwarf_skip: Vec<String>,
    /// Save piped input to PATH, and point --dwarf at it
    #[arg(long, value_name = "PATH", requires = "dwarf", help_heading = "Passes")]
    dwarf_source: Option<PathBuf>,
    /// Repair debug info that LLVM would discard
    #[arg(long, help_heading = "Passes")]
    repair_debug: bool,
    /// Remove debug info
    #[arg(long, help_heading = "Passes")]
    strip_debug: bool,
    /// Split struct allocas and internal globals by field;
    /// assumes that array indices are in bounds
    #[arg(long, help_heading = "Passes", verbatim_doc_comment)]
    split_structs: bool,
    /// Verify the input, each pass and the output
    #[arg(long, help_heading = "Passes")]
    verify_ir: bool,

    #[command(flatten)]
    pub(crate) files: Files,
    /// Write bitcode through PROGRAM [env: LLVM_AS]
    #[arg(long, value_name = "PROGRAM", value_hint = ValueHint::CommandName)]
    #[arg(help_heading = "Bitcode")]
    pub(crate) llvm_as: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) llvm_link: LlvmLink,

    /// Count what was merged and dropped, as text or json
    #[arg(long, value_name = "FORMAT", help_heading = "Messages", hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true)]
    pub(crate) stats: Option<Option<Format>>,
    /// Print messages and stats as text (default) or json
    #[arg(long, value_enum, default_value_t, help_heading = "Messages")]
    #[arg(hide_possible_values = true, hide_default_value = true)]
    pub(crate) format: Format,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Messages")]
pub(crate) struct Terminal {
    /// Use colour: auto (the default), always or never
    #[arg(long, global = true, value_name = "WHEN", default_value_t)]
    #[arg(hide_possible_values = true, hide_default_value = true)]
    pub(crate) color: ColorChoice,
    /// Show no warnings and no progress
    #[arg(short, long, global = true, alias = "suppress-warnings")]
    pub(crate) quiet: bool,
    /// Print help
    #[arg(short, long, global = true, action = clap::ArgAction::HelpShort)]
    help: (),
}

/// Parses a count of threads or jobs.
pub(crate) fn at_least_one(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("it must be a number, and at least 1")
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Naming {
    Keep,
    Suffix,
}

impl Link {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        options.local_names = self.local_names.map(|naming| match naming {
            Naming::Keep => LocalNames::Keep,
            Naming::Suffix => LocalNames::Suffix,
        });
        options.buffered = self.output.is_some();
        options.metadata_only = self.metadata_only;
        options.weak_comdat = self.weak_comdat;
        options.threads = self.threads.unwrap_or(0);
        options.prune = self.prune || !self.overriding.is_empty();
        options.export.clone_from(&self.export);
        options.export_if_defined.clone_from(&self.export_if_defined);
        options.only_needed = self.only_needed;
        options.internalize = self.internalize;
        options.dwarf = self.dwarf;
        options.dwarf_skip.clone_from(&self.dwarf_skip);
        options.dwarf_source.clone_from(&self.dwarf_source);
        options.repair_debug = self.repair_debug;
        options.strip_debug = self.strip_debug;
        options.split_structs = self.split_structs;
        options.verify = self.verify_ir;
        options.format = self.text.then_some(OutputFormat::Text);
        options.llvm_as.clone_from(&self.llvm_as);
        self.llvm_link.adjust(&mut options);
        options
    }

    /// The files to read, with those that override.
    pub(crate) fn files(&self) -> Files {
        Files { overriding: self.overriding.clone(), ..self.files.clone() }
    }

    /// The file to write. As with llvm-link, `-o -` is standard output.
    pub(crate) fn output_file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }
}
