//! Verification between the stages of a link.

use foldhash::HashSet;

use crate::context::Context;
use crate::diagnostic::Severity;
use crate::error::{Error, Result};
use crate::source::Source;

/// Verifies one module as often as it changes, and says each warning once.
#[derive(Default)]
pub(crate) struct Gate {
    said: HashSet<(&'static str, u64, u64)>,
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
        for finding in super::check(source.text()) {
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
