//! What a run asks of resolving.

use std::sync::Arc;

use super::patterns::Patterns;
use crate::link::summary::{GraphUse, Location, Summary};
use crate::options::{LocalNames, Options};
use crate::report::Finding;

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
    pub(crate) product: Product,
    pub(crate) naming: LocalNames,
    /// Whether text that was written can be changed until the end, whatever the input is.
    pub(crate) is_buffered: bool,
    /// The place of the first input that overrides. If there is one, no definition is final before
    /// the end.
    pub(crate) first_override: Option<usize>,
}

/// Which entities the program keeps.
#[derive(Clone)]
pub(crate) enum Goal {
    /// All that do not lose to another.
    Link,
    /// Those that llvm-link would keep.
    Prune,
    /// Those that the matching definitions reach.
    Export(Arc<Patterns>),
    /// The matching definitions, or all others, with declarations of what they use.
    Extract(Arc<Extraction>),
}

pub(crate) struct Extraction {
    pub(crate) functions: Patterns,
    pub(crate) globals: Patterns,
    pub(crate) is_recursive: bool,
    pub(crate) deletes: bool,
}

/// What is made of those entities.
#[derive(Clone)]
pub(crate) enum Product {
    Module,
    /// This many modules, which are compiled apart.
    Parts(usize),
    /// No text, but why the definitions that match stay or go.
    Reasons(Arc<Patterns>),
}

impl Settings {
    /// Those of a link that has no options, and whose text can always be changed.
    pub(super) fn of_plain_link() -> Self {
        Self {
            options: Options::default().into(),
            goal: Goal::Link,
            product: Product::Module,
            naming: LocalNames::Keep,
            is_buffered: true,
            first_override: None,
        }
    }

    /// Whether the program has a graph, and keeps only the nodes, types and groups that it needs.
    pub(crate) fn prunes(&self) -> bool {
        !matches!(self.goal, Goal::Link)
    }

    /// Whether a definition stays as a spare though nothing uses it. What is to be extracted may be
    /// unused.
    pub(crate) fn keeps_unused(&self) -> bool {
        matches!(self.goal, Goal::Link | Goal::Extract(_))
    }

    /// Whether some of the program is selected by another rule than llvm-link's.
    pub(crate) fn selects(&self) -> bool {
        self.narrows() || matches!(self.product, Product::Parts(_))
    }

    /// Whether the user has named what is wanted of the program.
    pub(crate) fn narrows(&self) -> bool {
        matches!(self.goal, Goal::Export(_) | Goal::Extract(_))
    }

    /// Whether structs are split in a pass of their own, which gains from knowing that the functions
    /// of other modules are internal.
    pub(crate) fn splits_structs_last(&self) -> bool {
        self.narrows() && self.options.split_structs
    }

    /// Whether a module is the whole input, and all that stays of it keeps its place.
    pub(crate) fn is_alone(&self, summary: &Summary) -> bool {
        let facts = &summary.facts;
        // An empty file before it is a module too, where the options spare the first.
        let is_first =
            facts.is_in_first_unit || !self.options.only_needed && !self.options.internalize;
        let is_only = facts.number == 1 && facts.is_last && !facts.has_repeats;
        is_only && is_first && matches!(self.product, Product::Module)
    }

    /// Whether no text of any module is emitted before the input has ended.
    pub(crate) fn waits_for_the_end(&self) -> bool {
        self.narrows() || self.options.internalize || !matches!(self.product, Product::Module)
    }

    /// The same for one module.
    pub(crate) fn holds_all(&self, summary: &Summary) -> bool {
        self.waits_for_the_end() || self.prunes() && self.is_alone(summary)
    }

    /// What each module needs a graph for, if it does.
    pub(crate) fn graph_use(&self) -> Option<GraphUse> {
        let merges_types = self.options.merge_debug_types;
        let is_thorough = matches!(self.product, Product::Module);
        self.prunes().then_some(GraphUse { merges_types, selects: self.selects(), is_thorough })
    }
}
