//! `irstream extract`

use clap::Args;
use irstream_engine::Selection;

use super::link::{self, Target};
use crate::definition::Link;
use crate::outcome::Outcome;
use crate::report::Reporter;

#[derive(Debug, Args)]
#[command(group = clap::ArgGroup::new("selection").required(true).multiple(true))]
#[command(mut_args = |arg| if is_for_pruning(&arg) { arg.hide(true) } else { arg })]
pub(crate) struct Arguments {
    /// Take the functions that match; @FILE lists names
    #[arg(long = "func", value_name = "GLOB", group = "selection", help_heading = "Selection")]
    functions: Vec<String>,
    /// Take the variables that match; @FILE lists names
    #[arg(long = "glob", value_name = "GLOB", group = "selection", help_heading = "Selection")]
    globals: Vec<String>,
    /// Also take the functions that they call
    #[arg(long, help_heading = "Selection")]
    recursive: bool,
    /// Take everything else instead
    #[arg(long, help_heading = "Selection")]
    delete: bool,
    #[command(flatten)]
    link: Link,
}

/// The engine refuses these here, since what is to be taken may be what they drop.
fn is_for_pruning(argument: &clap::Arg) -> bool {
    argument.get_help_heading() == Some("Pruning") || argument.get_id() == "metadata_only"
}

pub(super) fn run(arguments: Arguments, reporter: &mut Reporter) -> Outcome {
    let mut selection = Selection::default();
    (selection.functions, selection.globals) = (arguments.functions, arguments.globals);
    (selection.recursive, selection.delete) = (arguments.recursive, arguments.delete);
    link::write(&arguments.link, reporter, |inputs, target, options, report| match target {
        Target::File(path) => {
            irstream_engine::extract_to_file(inputs, path, &selection, options, report)
        }
        Target::Stdout(stdout) => {
            irstream_engine::extract(inputs, stdout, &selection, options, report)
        }
    })
}
