//! Mends the fields of compile units and subprograms.

use foldhash::HashMap;
use irstream_grammar::full::{MetadataKind, NodeKind};

use super::functions::is_definition;
use super::{Mend, Repairer, methods};
use crate::ir::Module;
use crate::ir::metadata::{Item, Node, NodeSet, UNITS};
use crate::passes::debug::query::nodes_of;

impl<'a> Repairer<'_, 'a> {
    pub(super) fn units(&mut self) {
        let listed: NodeSet =
            self.module.metadata.listed(UNITS).filter_map(Item::any_node).collect();
        for (id, unit) in nodes_of(self.module, NodeKind::CompileUnit) {
            self.make_distinct(unit);
            // With no emission kind LLVM says nothing, and emits nothing.
            let written = self.module.syntax(unit).and_then(|unit| unit.field("emissionKind"));
            let kind = written.map_or(MetadataKind::Null, |field| field.value.kind);
            if matches!(kind, MetadataKind::Null | MetadataKind::Literal(b"Full")) {
                self.set_field(unit, "emissionKind", "FullDebug", Mend::EmissionKind);
            }
            if !listed.contains(unit) {
                self.additions.list(UNITS, id);
                self.count(Mend::Listing, 1);
            }
        }
    }

    /// Mends subprograms, of which some are `attached` to a `define`. Tells whether that took a
    /// new compile unit.
    pub(super) fn subprograms(&mut self, attached: &NodeSet<'a>) -> bool {
        let module = self.module;
        let units = Units::of(module);
        let subprograms = || nodes_of(module, NodeKind::Subprogram).map(|(_, node)| node);
        let declarations: NodeSet =
            subprograms().filter_map(|one| one.follow("declaration")).collect();
        let mut new_unit = None;
        for subprogram in subprograms() {
            if lacks(subprogram, "type") {
                let signature = self.additions.untyped_signature();
                self.set_field(subprogram, "type", &format!("!{signature}"), Mend::Signature);
            }
            let Some(is_definition) = is_definition(subprogram) else { continue };
            if !is_definition {
                // What a type or another subprogram may hold as a declaration must stay one.
                let is_plain = !subprogram.is_distinct() && lacks(subprogram, "unit");
                if is_plain || declarations.contains(subprogram) || !attached.contains(subprogram) {
                    continue;
                }
                self.mark_as_definition(subprogram);
            }
            self.make_distinct(subprogram);
            if subprogram.lacks_method_declaration()
                && methods::declare(module, subprogram, &mut self.additions)
            {
                self.count(Mend::Declaration, 1);
            }
            if lacks(subprogram, "unit") {
                let unit = match units.ids.is_empty() {
                    true => Some(*new_unit.get_or_insert_with(|| self.unit_for(subprogram))),
                    false => units.owner_of(subprogram),
                };
                if let Some(unit) = unit {
                    self.set_field(subprogram, "unit", &format!("!{unit}"), Mend::Unit);
                }
            }
        }
        new_unit.is_some()
    }

    /// A new unit, for a module that has none.
    fn unit_for(&mut self, subprogram: Node<'a>) -> u32 {
        let file = subprogram.follow("file").and_then(Node::id);
        let file = file.unwrap_or_else(|| self.additions.file(b"<unknown>", b""));
        self.additions.unit(format_args!("!{file}"), "")
    }

    fn mark_as_definition(&mut self, subprogram: Node<'a>) {
        match self.module.syntax(subprogram).and_then(|syntax| syntax.field("spFlags")) {
            Some(flags) => {
                self.additions.edits.insert(flags.value.span.start(), "DISPFlagDefinition | ");
                self.count(Mend::DefinitionFlag, 1);
            }
            None => self.set_field(subprogram, "isDefinition", "true", Mend::DefinitionFlag),
        }
    }

    fn make_distinct(&mut self, node: Node<'a>) {
        if !node.is_distinct()
            && let Some(syntax) = self.module.syntax(node)
        {
            self.additions.edits.insert(syntax.span.start(), "distinct ");
            self.count(Mend::Distinct, 1);
        }
    }

    fn set_field(&mut self, node: Node<'a>, name: &str, value: &str, mend: Mend) {
        let Some(node) = self.module.syntax(node) else { return };
        let edits = &mut self.additions.edits;
        match (node.field(name), node.fields.last()) {
            (Some(field), _) => edits.replace(field.value.span, value),
            (None, Some(last)) => edits.insert(last.span.end(), format!(", {name}: {value}")),
            (None, None) => {
                // Several fields may be added, and only the first goes without a comma.
                let comma = if self.filled.insert(node.span) { "" } else { ", " };
                edits.insert(node.span.end() - ")".len(), format!("{comma}{name}: {value}"));
            }
        }
        self.count(mend, 1);
    }
}

/// A module's compile units.
struct Units<'a> {
    ids: HashMap<Node<'a>, u32>,
    /// The unit of each file, or None where several share it.
    by_file: HashMap<Node<'a>, Option<u32>>,
}

impl<'a> Units<'a> {
    fn of(module: &'a Module) -> Self {
        let mut units = Self { ids: HashMap::default(), by_file: HashMap::default() };
        for (id, unit) in nodes_of(module, NodeKind::CompileUnit) {
            units.ids.insert(unit, id);
            if let Some(file) = unit.follow("file") {
                units.by_file.entry(file).and_modify(|one| *one = None).or_insert(Some(id));
            }
        }
        units
    }

    /// The only unit, or the one that is the scope of `subprogram`, or the only one of its file.
    fn owner_of(&self, subprogram: Node<'a>) -> Option<u32> {
        if self.ids.len() == 1 {
            return self.ids.values().next().copied();
        }
        let by_scope = subprogram.follow("scope").and_then(|scope| self.ids.get(&scope));
        by_scope.copied().or_else(|| *self.by_file.get(&subprogram.follow("file")?)?)
    }
}

fn lacks(node: Node, field: &str) -> bool {
    node.get(field).is_null()
}
