//! `irstream gen`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::{ValueEnum, ValueHint};
use irstream_engine::generate::{SafepointMode, Shape};

use crate::outcome::{Failure, Outcome};
use crate::report::Reporter;
use crate::streams;

const BLOCKS: &str = "A function has loops * (4 * diamonds + exits + 4) + merged-preds + 4 blocks.";

#[derive(Debug, clap::Args)]
#[command(after_help = BLOCKS)]
pub(crate) struct Arguments {
    /// How deep the loops nest
    #[arg(long, visible_alias = "depth", value_name = "N", default_value_t = Shape::default().loops)]
    nested_loops: u32,
    /// The ways out of each loop
    #[arg(long, value_name = "N", default_value_t = Shape::default().exits)]
    exits: u32,
    /// The diamonds in each loop
    #[arg(long, value_name = "N", default_value_t = Shape::default().diamonds)]
    diamonds: u32,
    /// The blocks that merge at the copy
    #[arg(long, value_name = "N", default_value_t = Shape::default().merged_preds)]
    merged_preds: u32,
    /// The number of functions
    #[arg(long, value_name = "N", default_value_t = Shape::default().functions)]
    functions: u32,
    /// Which blocks hold a safepoint
    #[arg(long, value_name = "MODE", value_enum, default_value_t)]
    safepoint_mode: Mode,
    /// Leave out cangjiegccc, which stock LLVM refuses
    #[arg(long)]
    portable: bool,
    /// Write FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write nothing unless the opt at PATH accepts the module
    #[arg(long, value_name = "PATH", value_hint = ValueHint::ExecutablePath)]
    verify_with_opt: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Mode {
    #[default]
    None,
    Then,
    Else,
    Both,
    LoopLatch,
}

impl Arguments {
    fn shape(&self) -> Shape {
        let mut shape = Shape::default();
        shape.functions = self.functions;
        shape.loops = self.nested_loops;
        shape.exits = self.exits;
        shape.diamonds = self.diamonds;
        shape.merged_preds = self.merged_preds;
        shape.portable = self.portable;
        shape.safepoints = match self.safepoint_mode {
            Mode::None => SafepointMode::None,
            Mode::Then => SafepointMode::Then,
            Mode::Else => SafepointMode::Else,
            Mode::Both => SafepointMode::Both,
            Mode::LoopLatch => SafepointMode::LoopLatch,
        };
        shape
    }
}

pub(super) fn run(arguments: &Arguments, reporter: &mut Reporter) -> Outcome {
    let shape = arguments.shape();
    shape.check()?;
    if let Some(opt) = &arguments.verify_with_opt
        && let Some(complaint) = ask_opt(opt, &shape)?
    {
        let hint = match !shape.portable && complaint.contains("cangjiegccc") {
            true => " (stock LLVM needs --portable)",
            false => "",
        };
        let cause = complaint.lines().next().unwrap_or("it gave no cause");
        reporter.error("opt", &format!("{} refuses the module{hint}: {cause}", opt.display()));
        return Err(Failure::Check);
    }
    let file = arguments.output.as_deref().filter(|path| path.as_os_str() != "-");
    let written = match file {
        Some(path) => irstream_engine::write_whole_file(path, |file| shape.write(file)),
        None => shape.write(streams::stdout()?),
    };
    written.map_err(streams::failure_writing(file))
}

/// What `opt` has against the module, if anything.
fn ask_opt(opt: &Path, shape: &Shape) -> Outcome<Option<String>> {
    let file = tempfile::Builder::new().suffix(".ll").tempfile();
    let mut file = file.map_err(|error| Failure::Io("make a temporary file".into(), error))?;
    shape.write(&mut file)?;
    let path = file.into_temp_path();
    let verify = |pass: &str| -> Outcome<_> {
        let mut command = Command::new(opt);
        command.args([pass, "-disable-output"]).arg(&path).stdin(Stdio::null());
        let done =
            command.output().map_err(|e| Failure::Io(format!("run {}", opt.display()), e))?;
        Ok((!done.status.success()).then(|| String::from_utf8_lossy(&done.stderr).into_owned()))
    };
    // New versions take only the first spelling, and old ones only the second. Of two complaints,
    // the one that is not about the spelling is the one to show.
    let Some(new) = verify("-passes=verify")? else { return Ok(None) };
    Ok(verify("-verify")?.map(|old| if new.contains("-passes") { old } else { new }))
}
