//! What many rules ask of the whole module, worked out once before any of them runs.

use foldhash::{HashMap, HashSet};
use irstream_grammar::Span;
use irstream_grammar::full::Attribute;

use crate::ir::Module;
use crate::ir::fault::Checked;
use crate::ir::metadata::{Node, UNITS};
use crate::ir::triple::Triple;

pub(super) struct Facts<'m> {
    /// The operands of `!llvm.dbg.cu`.
    pub(super) units: HashSet<Node<'m>>,
    /// The first `!llvm.dbg.cu`.
    pub(super) unit_list: Option<Span>,
    /// The flag "Debug Info Version", and its number.
    pub(super) version: Option<(Span, Option<i128>)>,
    pub(super) semantic_interposition: bool,
    /// The version of LLVM that the module is meant for, if the user has said.
    pub(super) llvm: Option<u32>,
    pub(super) triple: Triple,
    pub(super) groups: HashMap<u32, GroupSummary<'m>>,
}

/// What each use of an attribute group needs to know, so that none walks the group again.
pub(super) struct GroupSummary<'m> {
    /// The first fault that a member has by itself.
    pub(super) checked: Checked,
    /// The members whose rules depend on what the group stands on, each key once.
    pub(super) notable: Vec<&'m Attribute<'m>>,
}

impl<'m> Facts<'m> {
    pub(super) fn new(
        module: &'m Module<'m>,
        llvm: Option<u32>,
        groups: HashMap<u32, GroupSummary<'m>>,
    ) -> Self {
        let number = |key| module.flag(key).map(|flag| (flag.span, flag.value.integer()));
        let unit_list = module.metadata.lists().iter().find(|list| *list.name == *UNITS.as_bytes());
        Self {
            units: module.metadata.listed(UNITS).filter_map(|unit| unit.any_node()).collect(),
            unit_list: unit_list.map(|list| list.span),
            version: number("Debug Info Version"),
            semantic_interposition: number("SemanticInterposition")
                .is_some_and(|(_, on)| on != Some(0)),
            triple: module.triple(),
            llvm,
            groups,
        }
    }

    /// LLVM drops the debug records of a module that has no other debug info, and says nothing.
    pub(super) fn keeps_debug_records(&self) -> bool {
        self.version.is_some() || self.unit_list.is_some()
    }
}
