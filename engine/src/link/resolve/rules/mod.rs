//! The rules of linking, one to a file.
//!
//! | rule | decides |
//! |---|---|
//! | [`boundary`] | Whether a guessed cut between modules can be trusted. |
//! | [`target`] | The header, and what another data layout or triple entails. |
//! | [`types`], [`groups`], [`nodes`] | The names of types, and the ids of attribute groups and nodes. |
//! | [`comdats`] | Which comdat of a name prevails. |
//! | [`prevailing`] | Which definition of a name prevails, and which are linked though unused. |
//! | [`archive`] | What is needed of the members of an archive. |
//! | [`aliases`] | Whether what prevails still suits the aliases and ifuncs that lead to it. |
//! | [`hints`], [`commons`] | What modules must agree on in a head. |
//! | [`casts`], [`intrinsics`] | What happens when modules give one name different types. |
//! | [`names`], [`locals`], [`library`] | Who has a name, and what local symbols are called. |
//! | [`draft`] | Whether what is written streams, or can still be changed. |
//! | [`placement`] | What is written at once, and what waits for the end. |
//! | [`arrays`], [`lists`], [`flags`] | Appending arrays, named metadata and module flags. |
//! | [`relocation`] | How a reference is spelled in the output, and what it keeps alive. |
//! | [`sections`] | Which variables a program may reach without naming them. |
//! | [`locations`] | Which calls get the debug location that they lack. |
//! | [`debug_form`] | Whether debug info is calls or records. |
//! | [`internalize`], [`weak_comdat`] | The options of those names. |

pub(super) mod aliases;
pub(super) mod archive;
pub(super) mod arrays;
pub(super) mod boundary;
pub(super) mod casts;
pub(super) mod comdats;
pub(super) mod commons;
pub(super) mod debug_form;
pub(super) mod draft;
pub(super) mod flags;
pub(super) mod groups;
pub(super) mod hints;
pub(super) mod internalize;
pub(super) mod intrinsics;
pub(super) mod library;
pub(super) mod lists;
pub(super) mod locals;
pub(super) mod locations;
pub(super) mod names;
pub(super) mod nodes;
pub(super) mod placement;
pub(super) mod prevailing;
pub(super) mod relocation;
pub(super) mod sections;
pub(super) mod target;
pub(super) mod types;
pub(super) mod weak_comdat;
