//! `irstream generate`.

use crate::outcome::Outcome;
use crate::report::Reporter;

#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {}

pub(super) fn run(_: &Arguments, _: &mut Reporter) -> Outcome {
    Ok(())
}
