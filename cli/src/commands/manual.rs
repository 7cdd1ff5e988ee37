//! `irstream completions` and `irstream man`.

use std::io::{self, Write};

use clap::Command;
use clap_mangen::Man;

use crate::outcome::{Failure, Outcome};
use crate::streams;

pub(super) fn completions(mut command: Command, shell: clap_complete::Shell) -> Outcome {
    // The generator panics if a write fails, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "irstream", &mut script);
    streams::stdout()?.write_all(&script).map_err(Failure::stdout)
}

pub(super) fn page(command: &Command) -> Outcome {
    write_page(command, &mut streams::stdout()?).map_err(Failure::stdout)
}

/// One page, with a section for each command, since no others are installed beside it.
fn write_page(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let main = Man::new(command.clone());
    main.render_title(out)?;
    main.render_name_section(out)?;
    main.render_synopsis_section(out)?;
    main.render_options_section(out)?;
    for subcommand in command.get_subcommands() {
        let (name, about) = (subcommand.get_name(), subcommand.get_about().unwrap_or_default());
        writeln!(out, ".SH \"IRSTREAM {}\"\n{about}.", name.to_uppercase())?;
        let mut options = Vec::new();
        Man::new(subcommand.clone()).render_options_section(&mut options)?;
        out.write_all(String::from_utf8_lossy(&options).replace(".SH ", ".SS ").as_bytes())?;
    }
    writeln!(out, ".SH \"EXIT STATUS\"")?;
    writeln!(out, "0 if done, 1 if the input was refused or a check failed, 2 for usage or I/O.")?;
    main.render_extra_section(out)
}
