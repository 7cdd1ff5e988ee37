//! The link job, as a user meets it.

mod boundaries;
mod changing;
mod check;
mod differential;
mod files;
mod large;
mod layout;
mod manual;
mod modules;
mod pruning;
mod refusals;
mod rules;
mod streaming;
#[path = "../support/mod.rs"]
mod support;
mod system;
mod terminal;

use modules::{assert_finished, assert_lines, link, module, pasted};
