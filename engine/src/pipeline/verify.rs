//! The data flow of verification.

use crate::input::{self, Input};
use crate::pool::Pool;
use crate::report::{Diagnostic, Result};
use crate::verify::{LlvmVersion, Precedence, Program, check_for_program, check_on};

/// How [`verify_with`] works.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// The most threads to use, or 0 for one per core. Findings do not depend on it.
    pub threads: usize,
    /// Also refuse what this version cannot read. `None` accepts the syntax of every version.
    pub llvm: Option<LlvmVersion>,
    /// Also judge the modules as one program: report each duplicate definition, and after the last
    /// module each used declaration that disagrees with its definition.
    pub program: bool,
}

/// Verifies each module of `inputs`, and gives every finding to `report`.
///
/// # Errors
///
/// A finding is not an error of this function. It fails only if an input cannot be read, is not IR
/// text at all, or cannot be cut into modules.
pub fn verify<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    report: impl FnMut(Diagnostic),
) -> Result<()> {
    verify_with(inputs, &VerifyOptions::default(), report)
}

/// Like [`verify`], with `options`.
///
/// # Errors
///
/// Those of [`verify`].
pub fn verify_with<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    options: &VerifyOptions,
    mut report: impl FnMut(Diagnostic),
) -> Result<()> {
    let pool = Pool::new(options.threads);
    let mut program = Program::default();
    input::for_each_source(inputs, &pool, |mut source| {
        source.warning.take().into_iter().for_each(&mut report);
        let (findings, duplicates) = if options.program {
            let (findings, interface) = check_for_program(&pool, &source, options.llvm);
            (findings, program.add(interface, Precedence::Equal))
        } else {
            (check_on(&pool, source.text(), options.llvm), Vec::new())
        };
        findings.into_iter().for_each(|found| report(source.diagnose(found)));
        duplicates.into_iter().for_each(&mut report);
        Ok(())
    })?;
    program.mismatches().for_each(report);
    Ok(())
}
