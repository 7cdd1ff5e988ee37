//! What a rule has at hand: the module, and the state of the thread that checks a part of it.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use irstream_grammar::full::Bump;
use irstream_grammar::{Name, Span};

use super::facts::Facts;
use super::report::Report;
use crate::ir::Module;
use crate::ir::intrinsics::{Meaning, Meanings};
use crate::ir::symbol::is_reserved;
use crate::ir::types::Types;

pub(super) struct Context<'m> {
    pub(super) module: &'m Module<'m>,
    pub(super) facts: &'m Facts<'m>,
    pub(super) arena: &'m Bump,
    pub(super) types: Types<'m, 'm>,
    pub(super) report: Report<'m>,
    pub(super) seen: RefCell<Seen>,
    meanings: Meanings,
}

impl<'m> Context<'m> {
    pub(super) fn new(module: &'m Module<'m>, facts: &'m Facts<'m>, arena: &'m Bump) -> Self {
        let (types, report) = (Types::new(&module.type_table, arena), Report::new(module.text));
        Self {
            module,
            facts,
            arena,
            types,
            report,
            seen: RefCell::default(),
            meanings: Meanings::default(),
        }
    }

    /// What LLVM takes the function `name` to be, if the name starts with `llvm.`.
    pub(super) fn meaning(&self, name: Name<'_>) -> Option<Rc<Meaning>> {
        is_reserved(name).then(|| self.meanings.of(&name.bytes()))
    }
}

impl<'m> Deref for Context<'m> {
    type Target = Module<'m>;

    fn deref(&self) -> &Module<'m> {
        self.module
    }
}

/// What a thread has met that can be judged only once all parts of the module are checked.
#[derive(Default)]
pub(super) struct Seen {
    pub(super) block_addresses: Vec<BlockAddress>,
    /// How many locals each function gives to `llvm.localescape`, by the span of its name.
    pub(super) escapes: Vec<(Span, usize)>,
    /// Each such function that `llvm.localrecover` names, with its index and where that is written.
    pub(super) recoveries: Vec<(Span, usize, Span)>,
    /// Each `!DIAssignID` that a function uses.
    pub(super) assignments: Vec<Assignment>,
    /// The numbered nodes that something other than a numbered node refers to.
    pub(super) roots: Vec<u32>,
    /// Whether a numbered node has a fault that counts only if the module uses the node.
    pub(super) has_suspect_node: bool,
    pub(super) first_debug_attachment: Earliest,
    pub(super) first_debug_record: Earliest,
    pub(super) first_debug_call: Earliest,
}

impl Seen {
    pub(super) fn merge(&mut self, other: Self) {
        self.block_addresses.extend(other.block_addresses);
        self.escapes.extend(other.escapes);
        self.recoveries.extend(other.recoveries);
        self.assignments.extend(other.assignments);
        self.roots.extend(other.roots);
        self.has_suspect_node |= other.has_suspect_node;
        self.first_debug_attachment.merge(other.first_debug_attachment);
        self.first_debug_record.merge(other.first_debug_record);
        self.first_debug_call.merge(other.first_debug_call);
    }
}

/// A block that is named from outside its function.
pub(super) struct BlockAddress {
    pub(super) function: Span,
    pub(super) block: Span,
    /// Whether code or data takes the address, which the entry block does not have.
    pub(super) is_taken: bool,
}

/// A use of a `!DIAssignID`, by an attachment or by a record.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Assignment {
    pub(super) node: Span,
    pub(super) span: Span,
    /// The offset of the function.
    pub(super) function: usize,
    pub(super) is_attachment: bool,
}

/// The first in the text of the places that it is offered.
#[derive(Clone, Copy, Default)]
pub(super) struct Earliest(pub(super) Option<Span>);

impl Earliest {
    pub(super) fn offer(&mut self, span: Span) {
        self.0 = Some(self.0.map_or(span, |known| known.min(span)));
    }

    fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|span| self.offer(span));
    }
}
