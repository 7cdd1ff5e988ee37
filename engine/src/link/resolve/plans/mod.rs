//! The order in which the rules are applied, for each kind of run.
//!
//! | plan | is for |
//! |---|---|
//! | [`merge`] | Each module that joins others, or that something is selected from. |
//! | [`unit`] | The end of a module or an archive, under `internalize`. |
//! | [`finish`] | All that had to wait for the last module. |
//! | [`whole`] | The modules that have waited too, once the selection is known. |
//! | [`alone`] | The same for one module, in which all that stays keeps its place. |
//! | [`in_place`] | One module that stays as it is, and the fragments of `--metadata-only`. |

pub(super) mod alone;
pub(super) mod finish;
pub(super) mod in_place;
pub(super) mod merge;
mod program;
pub(super) mod unit;
pub(super) mod whole;

pub(super) use program::Program;
