//! Pairs each function with its subprogram.

use irstream_grammar::full::{Body, Function, NodeKind};

use super::{Mend, Repairer, calls};
use crate::ir::WholeModule;
use crate::ir::metadata::{Node, NodeSet};
use crate::passes::debug::query::{dbg, is_named, string};
use crate::passes::erase;

impl<'a> Repairer<'_, 'a> {
    /// Takes the subprogram of a definition off each `declare`, where it describes no code.
    pub(super) fn declarations(&mut self) {
        let module = self.module;
        let declarations = module.functions().filter(|head| head.body.is_none());
        let attachments = declarations.flat_map(|head| head.symbol.attachments);
        for attachment in attachments.filter(|one| is_named(one, "dbg")) {
            let subprogram = module.node(&attachment.node).filter(is_subprogram);
            if subprogram.is_some_and(|one| one.is_distinct() || is_definition(one) == Some(true)) {
                erase::attachment(&mut self.additions.edits, attachment);
                self.count(Mend::Detachment, 1);
            }
        }
    }

    /// Mends every `define`, and gives the subprograms that are then attached to one.
    pub(super) fn functions(&mut self) -> NodeSet<'a> {
        let module = self.module;
        let mut attached: NodeSet =
            module.definitions.iter().filter_map(|(head, _)| subprogram_of(module, head)).collect();
        for &(head, body) in &module.definitions {
            let subprogram = match dbg(head.symbol.attachments) {
                Some(_) => subprogram_of(module, head),
                None => implied_subprogram(module, head, body).and_then(|implied| {
                    let id = implied.id().filter(|_| attached.insert(implied))?;
                    self.additions.attach_subprogram(head, id);
                    self.count(Mend::Attachment, 1);
                    Some(implied)
                }),
            };
            if let Some(subprogram) = subprogram {
                let located =
                    calls::locate(module, body, subprogram, calls::Calls::All, &mut self.additions);
                self.count(Mend::CallLocation, located);
            }
        }
        attached
    }
}

pub(in crate::passes::debug) fn subprogram_of<'a>(
    module: &'a WholeModule,
    head: &Function,
) -> Option<Node<'a>> {
    module.node(dbg(head.symbol.attachments)?).filter(is_subprogram)
}

/// None if its flags hold a word that is not known, as then nothing can be said of them.
pub(super) fn is_definition(subprogram: Node) -> Option<bool> {
    (!subprogram.get("spFlags").is_unknown()).then(|| subprogram.is_definition())
}

fn is_subprogram(node: &Node) -> bool {
    node.kind() == Some(NodeKind::Subprogram)
}

/// The subprogram that a function's own locations all lie in, if it bears the function's name.
/// The name matters: code that was inlined at a call with no location looks the same.
fn implied_subprogram<'a>(
    module: &'a WholeModule,
    head: &Function,
    body: Body,
) -> Option<Node<'a>> {
    let mut locations = (body.instructions())
        .filter_map(|one| module.node(dbg(one.attachments)?))
        .filter(|one| one.kind() == Some(NodeKind::Location) && one.follow("inlinedAt").is_none());
    let subprogram = locations.next()?.subprogram()?;
    let name = string(subprogram.get("linkageName")).or(string(subprogram.get("name")))?;
    let is_own = name == head.symbol.name.name.bytes()
        && locations.all(|location| location.subprogram() == Some(subprogram));
    is_own.then_some(subprogram)
}
