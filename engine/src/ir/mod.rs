//! One model of a module, which the verifier, the passes and the analyses share.
//!
//! [`Module`] holds the tables: symbols, types, metadata nodes, flags and attribute groups. It never
//! changes once it is read, so threads can share it. Function bodies stay outside: each user parses
//! the ones that it needs, into an arena of its own.
//!
//! Reading goes on after a fault, and keeps it in the module. The verifier reports all of them,
//! while a pass may work on text that it has been asked to mend.

pub(crate) mod attributes;
pub(crate) mod cfg;
pub(crate) mod constant;
pub(crate) mod convention;
pub(crate) mod cycles;
pub(crate) mod data_layout;
pub(crate) mod debug_call;
pub(crate) mod dominators;
pub(crate) mod fault;
pub(crate) mod flags;
pub(crate) mod intrinsics;
pub(crate) mod layout;
pub(crate) mod metadata;
mod module;
mod part;
pub(crate) mod rule;
pub(crate) mod safepoint;
pub(crate) mod symbol;
mod target_layout;
pub(crate) mod triple;
pub(crate) mod types;
mod whole;

pub(crate) use module::Module;
pub(crate) use whole::WholeModule;
