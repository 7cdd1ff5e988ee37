//! Gives a location to each call that has none.
//!
//! LLVM minds only a call whose callee has a body with debug info, but linking may give any
//! callee one.

use irstream_grammar::full::{Body, Call, Metadata, Node, NodeKind, Op, ValueKind};

use super::{Mend, Repairer};
use crate::passes::debug::module::{dbg, debug_call, line_field};

impl<'a> Repairer<'_, 'a> {
    /// Mends `body`, whose `subprogram` has the number `id`.
    pub(super) fn locate_calls(&mut self, body: Body<'a>, id: u32, subprogram: &'a Node<'a>) {
        let mut entry = None;
        for block in body.blocks {
            let mut previous = None;
            for instruction in block.instructions {
                let record = debug_call(instruction);
                if let Some(own) = dbg(instruction.attachments) {
                    // A record's location is where its variable was declared, not where code runs.
                    if record.is_none() && self.has_line(own) {
                        previous = Some(own);
                    }
                    continue;
                }
                if !matches!(instruction.operation.op, Op::Call(_)) {
                    continue;
                }

                // LLVM wants a record's location in the subprogram of its variable.
                let home = record.and_then(|call| self.subprogram_of_record(call));
                let previous =
                    previous.filter(|&one| home.is_none_or(|home| self.lies_in(one, home)));
                if let Some(previous) = previous {
                    self.additions.attach_location(instruction, &self.module.text[previous.span]);
                } else if home.is_none_or(|home| home.span == subprogram.span) {
                    let entry = entry.get_or_insert_with(|| self.entry_location(id, subprogram));
                    self.additions.attach_location(instruction, entry);
                } else {
                    continue;
                }
                self.count(Mend::CallLocation);
            }
        }
    }

    /// Never at line 0, with which a frame that is inlined there loses its file and line.
    fn entry_location(&mut self, id: u32, subprogram: &Node) -> String {
        let line = line_field(subprogram, "line").or(line_field(subprogram, "scopeLine"));
        let line = line.unwrap_or(1);
        format!("!{}", self.additions.node(format_args!("!DILocation(line: {line}, scope: !{id})")))
    }

    fn has_line(&self, location: &Metadata<'a>) -> bool {
        let location = self.module.node_of(NodeKind::Location, location);
        location.is_some_and(|location| line_field(location, "line").is_some())
    }

    fn lies_in(&mut self, location: &Metadata<'a>, subprogram: &Node) -> bool {
        self.module.node(location).is_some_and(|location| self.scopes.is_in(location, subprogram))
    }

    /// The subprogram of the variable or label that a call to `llvm.dbg.*` describes.
    fn subprogram_of_record(&mut self, call: &Call<'a>) -> Option<&'a Node<'a>> {
        let subject = call.arguments.iter().find_map(|argument| {
            let ValueKind::Metadata(metadata) = argument.operand.value.kind else { return None };
            let node = self.module.node(metadata)?;
            matches!(node.kind, Some(NodeKind::LocalVariable | NodeKind::Label)).then_some(node)
        })?;
        self.scopes.subprogram_of(subject)
    }
}
