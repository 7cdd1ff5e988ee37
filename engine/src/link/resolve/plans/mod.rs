//! The order in which the rules are applied, for each kind of run.
//!
//! | plan | is for |
//! |---|---|
//! | [`merge`], and then [`finish`] | Two modules or more. |
//! | [`select`] | One module that is pruned, or that something is exported or extracted from. |
//! | [`in_place`] | One module that stays as it is, and the fragments of `--metadata-only`. |

pub(super) mod finish;
pub(super) mod in_place;
pub(super) mod merge;
mod program;
pub(super) mod select;

pub(super) use program::Program;
