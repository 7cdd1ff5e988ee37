//! What a run asks of resolving.

use std::sync::Arc;

use glob::Pattern;

use crate::link::summary::{GraphUse, Location};
use crate::options::{LocalNames, Options};
use crate::report::{Error, Finding};
use crate::text::key::Key;
use crate::text::table::Table;

/// What a rule returns if it may refuse the input.
pub(super) type Resolved<T = ()> = Result<T, Box<Finding<Location>>>;
pub(super) type Warnings = Vec<Finding<Location>>;

/// The help for a refusal that a draft would have avoided.
pub(super) const USE_A_DRAFT: &str =
    "earlier text has gone down the pipe and cannot be changed: buffer it with `-o -` or `-o FILE`";

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) options: Arc<Options>,
    pub(crate) goal: Goal,
    pub(crate) naming: LocalNames,
    /// Whether text that was written can be changed until the end, whatever the input is.
    pub(crate) is_buffered: bool,
    /// Whether some input overrides, so that no definition is final before the end.
    pub(crate) expects_overrides: bool,
}

impl Settings {
    pub(crate) fn prunes(&self) -> bool {
        !matches!(self.goal, Goal::Link)
    }

    /// What the summary of a module needs a graph for, if it does.
    pub(crate) fn graph_use(&self, is_alone: bool) -> Option<GraphUse> {
        match self.goal {
            Goal::Link => None,
            Goal::Extract { .. } => is_alone.then_some(GraphUse::Extracting),
            _ => Some(GraphUse::Pruning { merges_types: self.options.merge_debug_types }),
        }
    }
}

/// Which entities the output must have.
#[derive(Clone)]
pub(crate) enum Goal {
    /// All that do not lose to another.
    Link,
    /// Those that llvm-link would keep.
    Prune,
    /// Those that the matching definitions reach.
    Export(Arc<Patterns>),
    /// The matching definitions, or all others, with declarations of what they use.
    Extract { functions: Arc<Patterns>, globals: Arc<Patterns>, is_recursive: bool, deletes: bool },
}

/// Names and globs. A list may be long, so plain names are kept in a table.
#[derive(Debug, Default)]
pub(crate) struct Patterns {
    /// Every pattern as a plain name, since a mangled one may hold `?` or `[`.
    pub(super) names: Table<()>,
    globs: Vec<(u32, Pattern)>,
}

impl Patterns {
    pub(crate) fn new(patterns: &[String]) -> Result<Self, Error> {
        let mut all = Self::default();
        for pattern in patterns {
            let id = all.names.intern(&Key::new(pattern.as_bytes()));
            match Pattern::new(pattern) {
                Ok(glob) if pattern.contains(['*', '?', '[']) => all.globs.push((id, glob)),
                Err(error) if pattern.contains('*') => {
                    return Err(Error::Usage(format!("`{pattern}` is not a glob: {}", error.msg)));
                }
                _ => {}
            }
        }
        Ok(all)
    }

    /// The number of each pattern that matches `name`.
    pub(super) fn matching(&self, name: &[u8]) -> impl Iterator<Item = u32> {
        // A leading `\01` only keeps the back end from adding a prefix.
        let name = name.strip_prefix(b"\x01").unwrap_or(name);
        let text =
            if self.globs.is_empty() { Default::default() } else { String::from_utf8_lossy(name) };
        let globs =
            self.globs.iter().filter(move |(_, glob)| glob.matches(&text)).map(|(id, _)| *id);
        self.names.find(&Key::new(name)).into_iter().chain(globs)
    }
}
