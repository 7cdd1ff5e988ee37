//! The entry points of splitting.

use std::path::Path;

use super::flow::{self, Outcome, Rest};
use super::link::{goal, set_up};
use super::stages;
use crate::build::{self, Build, CutProgram};
use crate::context::Context;
use crate::input::Input;
use crate::link::resolve::{Product, Settings};
use crate::options::Options;
use crate::output::{Destination, Writer};
use crate::report::{Diagnostic, Error, Result, Stats};
use crate::text::buffer::Chunks;

/// More files than this in one folder, or on one command line, only cost time.
const MOST_PARTS: usize = 10_000;

/// What [`split`] makes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Split {
    /// The text of each part. Their objects are to be linked in this order.
    pub parts: Vec<Vec<u8>>,
    /// What the link did, and which modules could not be cut.
    pub stats: Stats,
}

/// Links and prunes `inputs`, and cuts the program into `count` modules that can be compiled apart.
///
/// ```
/// use irstream_engine::{Input, Options, split};
///
/// let text = "define void @f() { ret void }\ndefine void @g() { call void @f() ret void }\n";
/// let split = split([Input::reader("a.ll", text.as_bytes())], 2, &Options::default(), drop)?;
///
/// assert!(str::from_utf8(&split.parts[1])?.contains("declare void @f()"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// Those of [`link`](crate::link()).
pub fn split<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    count: usize,
    options: &Options,
    mut report: impl FnMut(Diagnostic),
) -> Result<Split> {
    let (program, stats) = cut(inputs.into_iter().collect(), count, options, &mut report)?;
    Ok(Split { parts: program.each_part(|number| program.text(number))?, stats })
}

/// Like [`split`], but brings the files in `folder` up to date, and compiles them as `build` says.
///
/// `report` also gets what the command prints, as a warning where it succeeds.
///
/// # Errors
///
/// If the link fails, the folder is left as it was. If the command fails, the error has its words,
/// and each object that is left in the folder is that of its part.
pub fn split_to_folder<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    folder: impl AsRef<Path>,
    count: usize,
    build: &Build,
    options: &Options,
    mut report: impl FnMut(Diagnostic),
) -> Result<Stats> {
    let compiler = build::Compiler::new(build)?;
    let (program, mut stats) = cut(inputs.into_iter().collect(), count, options, &mut report)?;
    stats.absorb(build::update(folder.as_ref(), &program, compiler.as_ref(), &mut report)?);
    let CutProgram { pool, parts, held, .. } = program;
    pool.discard((parts, held));
    Ok(stats)
}

fn cut(
    inputs: Vec<Input>,
    count: usize,
    options: &Options,
    report: &mut dyn FnMut(Diagnostic),
) -> Result<(CutProgram, Stats)> {
    if !(1..=MOST_PARTS).contains(&count) {
        return Err(Error::Usage(format!("the number of parts must be from 1 to {MOST_PARTS}")));
    }
    let purpose = (goal(options)?, Product::Parts(count));
    let (mut inputs, mut settings, pool) = set_up(inputs, purpose, None, options)?;
    let mut earlier = None;
    if settings.splits_structs_last() {
        let first = Settings { product: Product::Module, ..stages::first_pass(&settings) };
        let (draft, outcome) = stages::to_draft(inputs, &first, &Destination::Null, &pool, report)?;
        (inputs, settings) = stages::second_pass(&draft, &settings)?;
        earlier = Some(outcome);
    }
    // All else is held, so the assembly is all that is written.
    let mut assembly = Vec::new();
    let mut writer = Writer::new(&mut assembly, "");
    let Outcome { mut stats, mut gate, rest, late: _ } =
        flow::run(inputs, &settings, &pool, &mut writer, report)?;
    writer.finish()?;
    if let Some(mut earlier) = earlier {
        stages::absorb_second_pass(&mut earlier.stats, stats);
        stats = earlier.stats;
        gate = earlier.gate;
    }
    let Rest::Parts(rest) = rest else { unreachable!("the pass was asked for parts") };
    let (parts, held) = *rest;
    let program = CutProgram {
        parts,
        held,
        assembly,
        chunks: Chunks::default(),
        options: settings.options,
        pool,
    };
    if options.verify {
        let mut context = Context::new(options, report);
        for number in 0..count {
            gate.check_output(&program.text(number)?[..], &program.pool, &mut context)?;
        }
    }
    Ok((program, stats))
}
