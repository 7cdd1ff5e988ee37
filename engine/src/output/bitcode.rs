//! Turns the finished text into bitcode, through the user's `llvm-as`.

use super::destination::Destination;
use super::draft::Draft;
use crate::context::Context;
use crate::llvm_tool::LLVM_AS;
use crate::report::Result;

/// A new draft for `destination`, which holds the bitcode of `text`.
pub(crate) fn assemble(
    text: &Draft,
    destination: &Destination,
    context: &mut Context,
) -> Result<Draft> {
    let bitcode = destination.draft()?;
    let name = match destination {
        Destination::Stream(_, name) => name.clone(),
        _ => bitcode.name(),
    };
    let options = context.options;
    let arguments: &[&str] = if options.llvm_as_verifies { &[] } else { &["-disable-verify"] };
    let program = options.llvm_as.as_deref();
    let llvm_as = LLVM_AS.start(program, arguments, &name, text.shared()?, bitcode.shared()?)?;
    let (_, warning) = llvm_as.finish()?;
    warning.into_iter().for_each(|warning| context.report(warning));
    Ok(bitcode)
}
