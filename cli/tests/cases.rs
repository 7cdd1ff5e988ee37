//! Runs each `cases/AREA/NAME.ll`.
//!
//! A case has `; run: irstream ARGS` in a comment, and `; exit: N` unless it succeeds. It runs in
//! its folder, with its text on standard input and its name for `%s`. What it prints must equal
//! `NAME.stdout` and `NAME.stderr`, where an absent file is empty. `BLESS=1` rewrites those.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};
use support::{IRSTREAM, Run};

fn main() {
    let pattern =
        format!("{}/tests/cases/*/*.ll", glob::Pattern::escape(env!("CARGO_MANIFEST_DIR")));
    let trial = |path: PathBuf| {
        let [area, name] =
            [path.parent().unwrap().file_name(), path.file_stem()].map(Option::unwrap);
        Trial::test(format!("{}/{}", area.display(), name.display()), move || check(&path))
    };
    let trials = glob::glob(&pattern).unwrap().map(Result::unwrap).map(trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn check(path: &Path) -> Result<(), Failed> {
    let bytes = fs::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let header = |key: &str| text.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
    let line = header("; run: irstream").ok_or("it has no `; run: irstream` line")?;
    let line = line.replace("%s", &path.file_name().unwrap().to_string_lossy());
    let arguments = shlex::split(&line).ok_or("a quote is left open")?;
    let mut command = Command::new(IRSTREAM);
    let run = Run::of(command.args(arguments).current_dir(path.parent().unwrap()), &bytes);
    compare(&path.with_extension("stderr"), run.stderr.as_bytes())?;
    compare(&path.with_extension("stdout"), &run.stdout)?;
    let code: i32 = header("; exit:").unwrap_or("0").parse()?;
    if run.code == code { Ok(()) } else { Err(format!("exit {}, not {code}", run.code).into()) }
}

fn compare(path: &Path, printed: &[u8]) -> Result<(), Failed> {
    if fs::read(path).unwrap_or_default() == printed {
        return Ok(());
    }
    if std::env::var_os("BLESS").is_none() {
        let printed = String::from_utf8_lossy(printed);
        return Err(format!("{} differs from:\n{printed}", path.display()).into());
    }
    Ok(if printed.is_empty() { fs::remove_file(path) } else { fs::write(path, printed) }?)
}
