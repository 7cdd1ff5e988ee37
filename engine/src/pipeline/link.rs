//! The data flow of a link.

use std::io::{self, Write};
use std::path::Path;

use crate::input::{self, Event, Input, Keeping, SavedStream, Tolerance};
use crate::link::Linker;
use crate::output::{Destination, LateRenames, Writer, assemble};
use crate::report::{Context, Error, Result};
use crate::verify::check_output;
use crate::{Diagnostic, LocalNames, Options, Stats, passes};

/// Links the modules of `inputs` into one, and writes it to `output` while they are being read.
///
/// `report` gets each warning, and each error that the verifier finds. `output` needs no buffer.
///
/// # Errors
///
/// If the run fails after it has written something, it ends the output with a line that LLVM rejects.
pub fn link<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    output: impl Write,
    options: &Options,
    mut report: impl FnMut(Diagnostic),
) -> Result<Stats> {
    let destination = Destination::Stream(Box::new(output), "the output".into());
    let naming = options.local_names.unwrap_or(LocalNames::Suffix);
    let bitcode = options.writes_bitcode(None);
    link_to(
        destination,
        bitcode,
        inputs.into_iter().collect(),
        naming,
        Context::new(options, &mut report),
    )
}

/// Like [`link`], but replaces the file at `path`, which may be one of the inputs.
///
/// # Errors
///
/// If the run fails, the file is left as it was.
pub fn link_to_file<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    path: impl AsRef<Path>,
    options: &Options,
    mut report: impl FnMut(Diagnostic),
) -> Result<Stats> {
    let destination = Destination::at(path.as_ref())?;
    let naming = options.local_names.unwrap_or(LocalNames::Keep);
    let bitcode = options.writes_bitcode(Some(path.as_ref()));
    link_to(
        destination,
        bitcode,
        inputs.into_iter().collect(),
        naming,
        Context::new(options, &mut report),
    )
}

fn link_to(
    mut destination: Destination,
    bitcode: bool,
    inputs: Vec<Input>,
    naming: LocalNames,
    mut context: Context,
) -> Result<Stats> {
    check_options(context.options)?;
    let verifies = context.options.verify;
    let may_rename_late = naming == LocalNames::Keep;
    let run = |writer: Writer, context: &mut Context| stream(inputs, writer, naming, context);
    match &mut destination {
        Destination::Stream(sink, name) if !verifies && !bitcode && !may_rename_late => {
            run(Writer::new(sink, name, false), &mut context)?;
        }
        Destination::Null if !verifies => {
            run(Writer::new(&mut io::sink(), "", false), &mut context)?;
        }
        _ => {
            let draft = destination.draft()?;
            let (mut file, name) = (draft.file(), draft.name());
            let renames = run(Writer::new(&mut file, &name, may_rename_late), &mut context)?;
            let draft = renames.revise(draft, &destination)?;
            if verifies {
                check_output(draft.rewound()?, &mut context)?;
            }
            let draft = if bitcode { assemble(&draft, &destination, &mut context)? } else { draft };
            destination.deliver(draft)?;
        }
    }
    Ok(context.stats)
}

fn check_options(options: &Options) -> Result<()> {
    options.dwarf_skip.iter().try_for_each(|pattern| match glob::Pattern::new(pattern) {
        Ok(_) => Ok(()),
        Err(error) => Err(Error::Usage(format!("`{pattern}` is not a glob: {}", error.msg))),
    })
}

/// The whole data flow: modules, through the passes, into the linker.
fn stream(
    inputs: Vec<Input>,
    writer: Writer,
    naming: LocalNames,
    context: &mut Context,
) -> Result<LateRenames> {
    let options = context.options;
    let for_linking = if options.metadata_only { Tolerance::Fragments } else { Tolerance::None };
    let for_reading = if options.verify { Tolerance::Faults } else { for_linking };
    let mut saved = options.dwarf_source.as_deref().map(SavedStream::new);

    let mut linker = Linker::new(writer, naming, options);
    let has_passes = passes::any_wanted(options);
    let keeping =
        if has_passes { Keeping::Whole } else { Keeping::Within(options.module_budget()) };
    let linked =
        input::read(inputs, for_reading, keeping, options.threads, linker.helper(), |event| {
            let mut module = match event {
                Event::Module(module) => module,
                Event::Partial(module, end) => {
                    linker.preview(module, end, options);
                    return Ok(());
                }
                Event::Pause => return linker.flush(),
            };
            module.origin().warning.iter().for_each(|warning| context.report(warning.clone()));
            if has_passes {
                let mut source = match &mut saved {
                    Some(saved) => saved.source_of(&mut module)?,
                    None => module.take_source()?,
                };
                passes::run(&mut source, context)?;
                module.restore(source, for_linking)?;
            }
            linker.add(&mut module, context)
        });
    linked.and_then(|()| linker.finish(context)).inspect_err(|_| linker.abandon())
}
