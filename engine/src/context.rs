//! What every stage of a run shares.

use crate::options::Options;
use crate::report::{Diagnostic, Stats};

pub(crate) struct Context<'a> {
    pub(crate) options: &'a Options,
    pub(crate) stats: Stats,
    report: &'a mut dyn FnMut(Diagnostic),
}

impl<'a> Context<'a> {
    pub(crate) fn new(options: &'a Options, report: &'a mut dyn FnMut(Diagnostic)) -> Self {
        Self { options, stats: Stats::default(), report }
    }

    /// Tells the caller of something that does not stop the run by itself.
    pub(crate) fn report(&mut self, diagnostic: Diagnostic) {
        (self.report)(diagnostic);
    }
}
