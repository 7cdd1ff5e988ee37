//! Mends the fields of compile units and subprograms.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{MetadataKind, Node, NodeKind};
use irstream_grammar::lex::tokens;
use irstream_grammar::name::decimal;

use super::{Mend, Repairer};
use crate::passes::debug::graph::NodeSet;
use crate::passes::debug::module::{Module, UNITS, literal_field};

impl<'a> Repairer<'_, 'a> {
    pub(super) fn units(&mut self) {
        let listed: NodeSet = self.module.listed(UNITS).collect();
        for (id, unit) in self.module.nodes_of(NodeKind::CompileUnit) {
            self.make_distinct(unit);
            // With no emission kind LLVM says nothing, and emits nothing.
            if lacks(unit, "emissionKind") || literal_field(unit, "emissionKind") == Some(b"Full") {
                self.set_field(unit, "emissionKind", "FullDebug", Mend::EmissionKind);
            }
            if !listed.contains(unit) {
                self.additions.list(UNITS, id);
                self.count(Mend::Listing);
            }
        }
    }

    /// Mends subprograms, of which some are `attached` to a `define`. Tells whether that took a
    /// new compile unit.
    pub(super) fn subprograms(&mut self, attached: &NodeSet<'a>) -> bool {
        let module = self.module;
        let units = Units::of(module);
        let subprograms = || module.nodes_of(NodeKind::Subprogram).map(|(_, node)| node);
        let declarations: NodeSet =
            subprograms().filter_map(|one| module.follow(one, "declaration")).collect();
        let mut new_unit = None;
        for subprogram in subprograms() {
            if lacks(subprogram, "type") {
                let signature = self.additions.untyped_signature();
                self.set_field(subprogram, "type", &format!("!{signature}"), Mend::Signature);
            }
            if !is_definition(subprogram) {
                // What a type or another subprogram may hold as a declaration must stay one.
                let is_plain = !subprogram.distinct && lacks(subprogram, "unit");
                if is_plain || declarations.contains(subprogram) || !attached.contains(subprogram) {
                    continue;
                }
                self.mark_as_definition(subprogram);
            }
            self.make_distinct(subprogram);
            if lacks(subprogram, "unit") {
                let unit = match units.ids.is_empty() {
                    true => Some(*new_unit.get_or_insert_with(|| self.unit_for(subprogram))),
                    false => units.owner_of(module, subprogram),
                };
                if let Some(unit) = unit {
                    self.set_field(subprogram, "unit", &format!("!{unit}"), Mend::Unit);
                }
            }
        }
        new_unit.is_some()
    }

    /// A new unit, for a module that has none.
    fn unit_for(&mut self, subprogram: &Node<'a>) -> u32 {
        let file = subprogram.field("file").and_then(|file| file.value.id());
        let file = file.unwrap_or_else(|| self.additions.file(b"<unknown>", b""));
        self.additions.unit(format_args!("!{file}"), "")
    }

    fn mark_as_definition(&mut self, subprogram: &Node) {
        match subprogram.field("spFlags") {
            Some(flags) => {
                self.additions.edits.insert(flags.value.span.start(), "DISPFlagDefinition | ");
                self.count(Mend::DefinitionFlag);
            }
            None => self.set_field(subprogram, "isDefinition", "true", Mend::DefinitionFlag),
        }
    }

    fn make_distinct(&mut self, node: &Node) {
        if !node.distinct {
            self.additions.edits.insert(node.span.start(), "distinct ");
            self.count(Mend::Distinct);
        }
    }

    fn set_field(&mut self, node: &Node, name: &str, value: &str, mend: Mend) {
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
        self.count(mend);
    }
}

/// A module's compile units.
struct Units {
    ids: HashMap<Span, u32>,
    /// The unit of each file, or None where several share it.
    by_file: HashMap<Span, Option<u32>>,
}

impl Units {
    fn of(module: &Module) -> Self {
        let mut units = Self { ids: HashMap::default(), by_file: HashMap::default() };
        for (id, unit) in module.nodes_of(NodeKind::CompileUnit) {
            units.ids.insert(unit.span, id);
            if let Some(file) = module.follow(unit, "file") {
                units.by_file.entry(file.span).and_modify(|one| *one = None).or_insert(Some(id));
            }
        }
        units
    }

    /// The only unit, or the one that is the scope of `subprogram`, or the only one of its file.
    fn owner_of<'a>(&self, module: &Module<'a>, subprogram: &Node<'a>) -> Option<u32> {
        if self.ids.len() == 1 {
            return self.ids.values().next().copied();
        }
        let by_scope = module.follow(subprogram, "scope").and_then(|one| self.ids.get(&one.span));
        by_scope.copied().or_else(|| *self.by_file.get(&module.follow(subprogram, "file")?.span)?)
    }
}

fn lacks(node: &Node, field: &str) -> bool {
    node.field(field).is_none_or(|field| matches!(field.value.kind, MetadataKind::Null))
}

/// `spFlags:` overrides the older `isDefinition:`, which is true unless it says otherwise.
pub(super) fn is_definition(subprogram: &Node) -> bool {
    const DEFINITION_BIT: u64 = 1 << 3;
    match literal_field(subprogram, "spFlags") {
        Some(flags) => tokens(flags).any(|flag| {
            flag.is_word("DISPFlagDefinition")
                || decimal(flag.text).is_some_and(|bits| bits & DEFINITION_BIT != 0)
        }),
        None => literal_field(subprogram, "isDefinition") != Some(b"false"),
    }
}
