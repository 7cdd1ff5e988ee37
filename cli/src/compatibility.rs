//! What irstream takes over from llvm-link: its flags, and its defaults when run under its name.

use std::env;
use std::path::PathBuf;

use clap::Args;
use irstream_engine::{LocalNames, Options, OutputFormat};

/// The flags that only llvm-link's users bring. The manual lists them, and `--help` does not.
#[derive(Debug, Args)]
pub(crate) struct LlvmLink {
    /// Whether the program was started as `llvm-link`.
    #[arg(skip)]
    pub(crate) is_its_name: bool,
    /// Write bitcode even to a terminal
    #[arg(short = 'f', hide = true)]
    pub(crate) force: bool,
    /// Name the inputs, and print the statistics
    #[arg(short = 'v', hide = true)]
    pub(crate) verbose: bool,
    /// Let llvm-as write a module that is not valid
    #[arg(long, hide = true, overrides_with = "verify_ir")]
    disable_verify: bool,
    /// Read every module whole, as irstream always does
    #[arg(long, hide = true)]
    disable_lazy_loading: bool,
    /// Keep debug types apart even if they have one identifier
    #[arg(long, hide = true)]
    disable_debug_info_type_map: bool,
}

/// A build that runs `llvm-link-22` expects bitcode of LLVM 22. So unless the user has `chosen` a
/// tool or set its `variable`, the one with that `version` in its name is taken if it is on `PATH`.
pub(crate) fn prefer_version(
    chosen: &mut Option<PathBuf>,
    variable: &str,
    tool: &str,
    version: &str,
) {
    let is_set = env::var_os(variable).is_some_and(|value| !value.is_empty());
    if chosen.is_none() && !is_set && !version.is_empty() {
        *chosen = which::which(format!("{tool}{version}")).ok();
    }
}

impl LlvmLink {
    pub(crate) fn adjust(&self, options: &mut Options) {
        options.llvm_as_verifies = !self.disable_verify;
        options.merge_debug_types = !self.disable_debug_info_type_map;
        if self.is_its_name {
            options.prune = !options.metadata_only;
            options.format.get_or_insert(OutputFormat::Bitcode);
            options.local_names.get_or_insert(LocalNames::Keep);
        }
    }
}
