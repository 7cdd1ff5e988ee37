//! Verification between the stages of a link.

use std::io::Read;

use foldhash::HashSet;
use irstream_grammar::limits::MAX_TEXT_BYTES;

use super::program::{Interface, Precedence, Program};
use crate::context::Context;
use crate::ir::rule::without_given_advice;
use crate::options::Options;
use crate::pool::Pool;
use crate::report::{Diagnostic, Error, Result, Severity};
use crate::text::position::Position;
use crate::text::source::Source;
use crate::text::spill::temporary_failure;

/// A warning, by what stays the same when its text moves to the output.
type Gist = (&'static str, String, Option<String>);

fn gist(warning: &Diagnostic) -> Gist {
    (warning.rule, warning.message.clone(), warning.function.clone())
}

/// Verifies one module as often as it changes, and says each warning once.
#[derive(Default)]
pub(crate) struct Gate {
    said: HashSet<(&'static str, u64, u64)>,
    /// Whether a pass is still to come that mends or removes debug info.
    pub(crate) spares_debug_info: bool,
    verified: Verified,
}

/// What a [`Gate`] has learnt of a module. It is empty unless the options ask for verification.
#[derive(Default)]
pub(crate) struct Verified {
    /// That of the text which the author wrote.
    interface: Option<Interface>,
    warnings: Vec<Gist>,
}

impl Gate {
    /// Fails, if the options ask for verification and `source` has an error at this `stage`.
    pub(crate) fn pass(
        &mut self,
        source: &Source,
        stage: &'static str,
        context: &mut Context,
    ) -> Result<()> {
        if !context.options.verify {
            return Ok(());
        }
        let findings = if self.verified.interface.is_some() {
            super::check(source.text())
        } else {
            let (findings, interface) = super::check_for_program(&Pool::new(1), source, None);
            self.verified.interface = Some(interface);
            findings
        };
        let mut errors = 0;
        let is_spared = |rule: &str| self.spares_debug_info && rule.starts_with("debug-");
        for finding in findings.into_iter().filter(|found| !is_spared(found.rule)) {
            let diagnostic = source.diagnose(without_given_advice(finding, context.options));
            let key = (diagnostic.rule, diagnostic.place.line, diagnostic.place.column);
            if diagnostic.severity == Severity::Error {
                errors += 1;
                context.report(diagnostic);
            } else if self.said.insert(key) {
                self.verified.warnings.push(gist(&diagnostic));
                context.report(diagnostic);
            }
        }
        if errors == 0 { Ok(()) } else { Err(Error::Unverified { stage, errors }) }
    }

    pub(crate) fn finish(self) -> Verified {
        self.verified
    }
}

/// Verifies the modules of a link as one program, and then the output.
#[derive(Default)]
pub(crate) struct ProgramGate {
    program: Program,
    duplicates: Vec<Diagnostic>,
    said: HashSet<Gist>,
}

impl ProgramGate {
    /// Takes the next module. Returns `false` once the program cannot be linked: the later modules
    /// should still be given, so that [`pass`](Self::pass) can report every duplicate.
    pub(crate) fn admit(
        &mut self,
        module: Verified,
        is_overriding: bool,
        options: &Options,
    ) -> bool {
        self.said.extend(module.warnings);
        // Under these options a second definition may be left out, or meet only a local one.
        let precedence = if is_overriding {
            Precedence::Overriding
        } else if options.only_needed || options.internalize {
            Precedence::Yielding
        } else {
            Precedence::Equal
        };
        if let Some(interface) = module.interface
            && !options.metadata_only
        {
            self.duplicates.extend(self.program.add(interface, precedence));
        }
        self.duplicates.is_empty()
    }

    /// Reports where the modules disagree, once all are admitted. Fails if that is an error.
    pub(crate) fn pass(&mut self, report: &mut dyn FnMut(Diagnostic)) -> Result<()> {
        let (program, errors) = (std::mem::take(&mut self.program), self.duplicates.len());
        self.duplicates.drain(..).chain(program.mismatches()).for_each(report);
        if errors == 0 {
            Ok(())
        } else {
            Err(Error::Unverified { stage: "before linking", errors })
        }
    }

    /// Fails if the linked `output` has an error. Of its warnings, only the new ones are given.
    pub(crate) fn check_output(
        &self,
        output: impl Read,
        pool: &Pool,
        context: &mut Context,
    ) -> Result<()> {
        let mut text = Vec::new();
        output.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut text).map_err(temporary_failure)?;
        if text.len() > MAX_TEXT_BYTES {
            let message = format!("an output to verify has a limit of {MAX_TEXT_BYTES} bytes");
            return Err(Error::Usage(message));
        }
        let source = Source::new("<output>".into(), Position::START, text);
        let mut errors = 0;
        for finding in super::check_on(pool, source.text(), None) {
            let diagnostic = source.diagnose(without_given_advice(finding, context.options));
            errors += usize::from(diagnostic.severity == Severity::Error);
            if !self.said.contains(&gist(&diagnostic)) {
                context.report(diagnostic);
            }
        }
        if errors == 0 { Ok(()) } else { Err(Error::Unverified { stage: "after linking", errors }) }
    }
}
