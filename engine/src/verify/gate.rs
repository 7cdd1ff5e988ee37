//! Verification between the stages of a link.

use std::io::Read;

use foldhash::HashSet;
use irstream_grammar::limits::MAX_TEXT_BYTES;

use crate::pool::Pool;
use crate::report::{Context, Error, Result, Severity};
use crate::text::position::Position;
use crate::text::source::Source;
use crate::text::spill::temporary_failure;

/// Verifies one module as often as it changes, and says each warning once.
#[derive(Default)]
pub(crate) struct Gate {
    said: HashSet<(&'static str, u64, u64)>,
    /// Whether a pass is still to come that mends or removes debug info.
    pub(crate) spares_debug_info: bool,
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
        let mut errors = 0;
        let is_spared = |rule: &str| self.spares_debug_info && rule.starts_with("debug-");
        for finding in
            super::check(source.text()).into_iter().filter(|found| !is_spared(found.rule))
        {
            let diagnostic = source.diagnose(finding);
            let is_error = diagnostic.severity == Severity::Error;
            errors += usize::from(is_error);
            let key = (diagnostic.rule, diagnostic.place.line, diagnostic.place.column);
            if self.said.insert(key) || is_error {
                context.report(diagnostic);
            }
        }
        if errors == 0 { Ok(()) } else { Err(Error::Unverified { stage, errors }) }
    }
}

/// Fails if the linked `output` has an error. Its warnings were said of the modules already.
pub(crate) fn check_output(output: impl Read, pool: &Pool, context: &mut Context) -> Result<()> {
    let mut text = Vec::new();
    output.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut text).map_err(temporary_failure)?;
    if text.len() > MAX_TEXT_BYTES {
        let message = format!("an output to verify has a limit of {MAX_TEXT_BYTES} bytes");
        return Err(Error::Usage(message));
    }
    let source = Source::new("<output>".into(), Position::START, text);
    let mut findings = super::check_on(pool, source.text(), None);
    findings.retain(|finding| finding.severity == Severity::Error);
    let errors = findings.len();
    findings.into_iter().for_each(|finding| context.report(source.diagnose(finding)));
    if errors == 0 { Ok(()) } else { Err(Error::Unverified { stage: "after linking", errors }) }
}
