//! Pairs each function with its subprogram.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{Body, EntityKind, Function, Node, NodeKind};

use super::nodes::is_definition;
use super::{Mend, Repairer};
use crate::passes::debug::graph::NodeSet;
use crate::passes::debug::module::{dbg, is_named, string_field};
use crate::passes::erase;

impl<'a> Repairer<'_, 'a> {
    /// Takes the subprogram of a definition off each `declare`, where it describes no code.
    pub(super) fn declarations(&mut self) {
        for entity in &self.module.syntax.entities {
            let EntityKind::Function(Function { body: None, symbol, .. }) = entity.kind else {
                continue;
            };
            for attachment in symbol.attachments.iter().filter(|one| is_named(one, "dbg")) {
                let subprogram = self.module.node_of(NodeKind::Subprogram, &attachment.node);
                if subprogram.is_some_and(|one| one.distinct || is_definition(one)) {
                    erase::attachment(&mut self.additions.edits, attachment);
                    self.count(Mend::Detachment);
                }
            }
        }
    }

    /// Mends every `define`, and gives the subprograms that are then attached to one.
    pub(super) fn functions(&mut self) -> NodeSet<'a> {
        let module = self.module;
        let subprogram_of = |function: &Function<'a>| {
            module.node_of(NodeKind::Subprogram, dbg(function.symbol.attachments)?)
        };
        let mut attached: NodeSet =
            module.syntax.definitions().filter_map(|(one, _)| subprogram_of(one)).collect();
        let ids: HashMap<Span, u32> =
            module.nodes_of(NodeKind::Subprogram).map(|(id, node)| (node.span, id)).collect();

        for (function, body) in module.syntax.definitions() {
            let is_bare = dbg(function.symbol.attachments).is_none();
            let found = if is_bare {
                self.implied_subprogram(function, body)
            } else {
                subprogram_of(function)
            };
            let Some((subprogram, &id)) = found.and_then(|one| Some((one, ids.get(&one.span)?)))
            else {
                continue;
            };
            if is_bare {
                if !attached.insert(subprogram) {
                    continue;
                }
                self.additions.attach_subprogram(function, id);
                self.count(Mend::Attachment);
            }
            self.locate_calls(body, id, subprogram);
        }
        attached
    }

    /// The subprogram that a function's own locations all lie in, if it bears the function's
    /// name. The name matters: code that was inlined at a call with no location looks the same.
    fn implied_subprogram(&mut self, function: &Function, body: Body<'a>) -> Option<&'a Node<'a>> {
        let module = self.module;
        let mut locations = (body.instructions())
            .filter_map(|one| module.node_of(NodeKind::Location, dbg(one.attachments)?))
            .filter(|location| module.follow(location, "inlinedAt").is_none());
        let subprogram = self.scopes.subprogram_of(locations.next()?)?;
        let name = string_field(subprogram, "linkageName").or(string_field(subprogram, "name"))?;
        let is_own = name == function.symbol.name.name.bytes()
            && locations.all(|location| self.scopes.is_in(location, subprogram));
        is_own.then_some(subprogram)
    }
}
