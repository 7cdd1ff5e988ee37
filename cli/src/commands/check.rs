//! `irstream check`: whether a second run changes what the first one wrote.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::PathBuf;

use irstream_engine::{Blocking, Input};

use crate::definition::Link;
use crate::outcome::{Failure, Outcome};
use crate::report::Reporter;
use crate::streams;

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Also fail if the first run changes anything
    #[arg(long)]
    unchanged: bool,
    #[command(flatten)]
    link: Link,
}

pub(super) fn run(Arguments { unchanged, link }: &Arguments, reporter: &mut Reporter) -> Outcome {
    reporter.format = link.format;
    let mut options = link.options();
    let (original, first, second) = (scratch()?, scratch()?, scratch()?);
    let files = link.files();
    let inputs = if *unchanged {
        let copies = files.resolve().into_iter().map(|path| saved(path, &original));
        files.configure(copies.collect::<Outcome<_>>()?)
    } else {
        files.inputs()
    };
    let stats =
        irstream_engine::link(inputs, &first, &options, |found| reporter.diagnostic(found))?;
    if let Some(format) = link.stats {
        reporter.stats(&stats, format);
    }
    if *unchanged {
        compare(&original, &first, "first", reporter)?;
    }

    // The saved source belongs to the first run, and the warnings would only repeat.
    options.dwarf_source = None;
    let again = [Input::reader("<first run>", rewound(&first)?)];
    irstream_engine::link(again, &second, &options, drop)?;
    compare(&first, &second, "second", reporter)?;

    let mut checked = rewound(&first)?;
    match (link.output_file(), &link.output) {
        (Some(path), _) => {
            let checked = [Input::reader("<first run>", checked)];
            irstream_engine::link_to_file(checked, path, &options, drop)
                .map_err(streams::failure_writing(Some(path)))?;
        }
        (None, Some(_)) => {
            io::copy(&mut checked, &mut streams::stdout()?).map_err(Failure::stdout)?;
        }
        (None, None) => {}
    }
    Ok(())
}

/// Appends an input to `original`. What cannot be read twice is read from a copy.
fn saved(path: Option<PathBuf>, mut original: &File) -> Outcome<Input<'static>> {
    let name = path.as_ref().map_or("<stdin>".into(), |path| path.display().to_string());
    let unreadable = |error| Failure::Io(format!("read {name}"), error);
    let mut reader: Box<dyn Read> = match &path {
        Some(path) => Box::new(File::open(path).map_err(unreadable)?),
        None => Box::new(Blocking::new(io::stdin()).map_err(unreadable)?),
    };
    if let Some(path) = path.filter(|path| path.is_file()) {
        io::copy(&mut reader, &mut original).map_err(unreadable)?;
        return Ok(Input::file(path));
    }
    let mut copy = scratch()?;
    io::copy(&mut reader, &mut copy).map_err(unreadable)?;
    io::copy(&mut rewound(&copy)?, &mut original).map_err(scratch_failure)?;
    rewound(&copy)?;
    Ok(Input::pipe(name, copy))
}

fn compare(before: &File, after: &File, run: &str, reporter: &mut Reporter) -> Outcome {
    let difference = first_difference(rewound(before)?, rewound(after)?);
    let Some((line, [before, after])) = difference.map_err(scratch_failure)? else { return Ok(()) };
    let message = match before == after {
        true => format!("the {run} run changes how line {line} ends, or whether it is there"),
        false => format!("the {run} run changes line {line} from `{before}` to `{after}`"),
    };
    reporter.error("changed", &message);
    Err(Failure::Check)
}

/// The number of the first line that differs, and each side of it around the difference.
fn first_difference(a: impl Read, b: impl Read) -> io::Result<Option<(u64, [String; 2])>> {
    const REACH: usize = 100;
    let (mut a, mut b) = (BufReader::new(a), BufReader::new(b));
    let mut lines = [Vec::new(), Vec::new()];
    for number in 1.. {
        lines.iter_mut().for_each(Vec::clear);
        if a.read_until(b'\n', &mut lines[0])? + b.read_until(b'\n', &mut lines[1])? == 0 {
            break;
        }
        if lines[0] != lines[1] {
            let column = lines[0].iter().zip(&lines[1]).take_while(|(a, b)| a == b).count();
            let clip = |line: Vec<u8>| {
                let shown = &line[column.saturating_sub(REACH)..line.len().min(column + REACH)];
                String::from_utf8_lossy(shown.strip_suffix(b"\n").unwrap_or(shown)).into_owned()
            };
            return Ok(Some((number, lines.map(clip))));
        }
    }
    Ok(None)
}

fn scratch() -> Outcome<File> {
    tempfile::tempfile().map_err(scratch_failure)
}

fn rewound(mut file: &File) -> Outcome<&File> {
    file.rewind().map(|()| file).map_err(scratch_failure)
}

fn scratch_failure(error: io::Error) -> Failure {
    Failure::Io(format!("use a temporary file in {}", std::env::temp_dir().display()), error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_differing_line_is_found() {
        let difference = |a: &str, b: &str| first_difference(a.as_bytes(), b.as_bytes()).unwrap();
        assert_eq!(difference("a\nb\n", "a\nb\n"), None);
        assert_eq!(difference("a\nb\nc\n", "a\nx\ny\n"), Some((2, ["b".into(), "x".into()])));
        assert_eq!(difference("a\n", "a\nb"), Some((2, ["".into(), "b".into()])));
    }
}
