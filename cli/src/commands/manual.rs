//! `irstream completions` and `irstream man`.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_mangen::Man;

use crate::definition::Cli;
use crate::outcome::{Failure, Outcome};

pub(super) fn completions(shell: clap_complete::Shell) -> Outcome {
    // The generator panics if a write fails, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "irstream", &mut script);
    io::stdout().write_all(&script).map_err(Failure::stdout)
}

pub(super) fn page() -> Outcome {
    write_page(&mut io::stdout().lock()).map_err(Failure::stdout)
}

/// One page, with a section for each command, since no others are installed beside it.
fn write_page(out: &mut dyn Write) -> io::Result<()> {
    let command = Cli::command();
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
