//! The lists of compile units. They would keep the debug info of everything alive, so a selection
//! must take them apart.

use foldhash::HashSet;
use irstream_grammar::outline::nodes;
use irstream_grammar::scan::{self, Locals, Sigils, SiteKind};

use super::model::List;
use super::nodes::{Excerpt, NodeReader};
use super::{Graph, Summary};
use crate::input::Module;
use crate::reference::RefKind;
use crate::report::Result;

/// The labels of the lists that may lose elements.
const LISTS: [&str; 4] = ["enums:", "retainedTypes:", "globals:", "imports:"];

/// A compile unit. Each node is given by its number in the module, or later in the program.
#[derive(Clone, Debug)]
pub(crate) struct Unit {
    pub(crate) node: u32,
    pub(crate) lists: Vec<UnitList>,
    /// The nodes that its other fields refer to.
    pub(crate) others: Vec<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct UnitList {
    pub(crate) label: &'static str,
    /// The node that holds the elements, unless they are written in place.
    pub(crate) tuple: Option<u32>,
    pub(crate) elements: Vec<(u32, Listed)>,
}

/// When an element of such a list stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Listed {
    /// With the variable that it describes.
    WithVariable,
    /// With this scope, which is in a function.
    WithScope(u32),
    /// In one of the objects that have its unit, since a debugger searches them all.
    Once,
    /// In each of those, since it changes what a name means in the unit's code.
    Everywhere,
}

pub(super) fn read(module: &Module, summary: &Summary, graph: &Graph) -> Result<Vec<Unit>> {
    let lists = summary.lists.iter().filter(|list| list.name == List::COMPILE_UNITS);
    let operands: Vec<_> = lists.flat_map(|list| &list.operands).collect();
    if operands.is_empty() {
        return Ok(Vec::new());
    }
    let variables = summary.members.iter().filter(|member| member.head.kind.is_data());
    let references = variables.filter_map(|it| it.item()).flat_map(|it| graph.of_global(it).0);
    let mut reader = Reader {
        nodes: NodeReader::new(module, summary),
        summary,
        attached: references.filter_map(|reference| reference.to(RefKind::Node)).collect(),
    };
    let mut units = Vec::new();
    let mut seen = HashSet::default();
    for id in operands.iter().filter_map(|operand| nodes::id(&operand.text.text)) {
        if seen.insert(id) {
            units.extend(reader.unit(id)?);
        }
    }
    Ok(units)
}

struct Reader<'m> {
    nodes: NodeReader<'m>,
    summary: &'m Summary,
    /// The nodes that variables have.
    attached: HashSet<u32>,
}

impl Reader<'_> {
    fn index(&self, operand: &[u8]) -> Option<u32> {
        self.summary.node_indexes.get(nodes::id(operand)?)
    }

    fn unit(&mut self, id: u32) -> Result<Option<Unit>> {
        let Some((text, node)) = self.nodes.node(id)?.zip(self.summary.node_indexes.get(id)) else {
            return Ok(None);
        };
        let fields = nodes::fields(&text.text, "!DICompileUnit");
        let Some(fields) = fields.filter(|_| nodes::is_distinct(&text.text)) else {
            return Ok(None);
        };
        let mut unit = Unit { node, lists: Vec::new(), others: Vec::new() };
        let mut scratch = Sigils::default();
        for (label, value) in nodes::labelled(fields) {
            if let Some(label) = LISTS.into_iter().find(|known| known.as_bytes() == label)
                && let Some(list) = self.list(label, &text.part(value), node)?
            {
                unit.lists.push(list);
                continue;
            }
            for site in scan::sites(value, Locals::None, &mut scratch) {
                // Only a variable that is written in place could name a global.
                let SiteKind::Metadata(id) = site.kind else { return Ok(None) };
                unit.others.extend(self.summary.node_indexes.get(id));
            }
        }
        Ok(Some(unit))
    }

    /// `None` unless `value` is a tuple of references.
    fn list(
        &mut self,
        label: &'static str,
        value: &Excerpt,
        unit: u32,
    ) -> Result<Option<UnitList>> {
        let Some((_, operands)) = self.nodes.tuple(value)? else { return Ok(None) };
        let mut elements = Vec::new();
        for operand in operands {
            let Some(index) = self.index(&operand.text) else { return Ok(None) };
            let listed = match label {
                "globals:" if self.attached.contains(&index) => Listed::WithVariable,
                "globals:" => self.variable_with_no_global(&operand)?,
                "imports:" => self.import(&operand, unit)?,
                _ => Listed::Once,
            };
            elements.push((index, listed));
        }
        Ok(Some(UnitList { label, tuple: self.index(&value.text), elements }))
    }

    /// It is a constant, or was optimised away.
    fn variable_with_no_global(&mut self, operand: &Excerpt) -> Result<Listed> {
        let Some(variable) = self.field(operand, "!DIGlobalVariableExpression", "var:")? else {
            return Ok(Listed::Once);
        };
        let Some(scope) = self.field(&variable, "!DIGlobalVariable", "scope:")? else {
            return Ok(Listed::Once);
        };
        Ok(self.local_scope(&scope)?.map_or(Listed::Once, Listed::WithScope))
    }

    fn import(&mut self, operand: &Excerpt, unit: u32) -> Result<Listed> {
        const KIND: &str = "!DIImportedEntity";
        let Some(scope) = self.field(operand, KIND, "scope:")? else { return Ok(Listed::Once) };
        if self.index(&scope.text) == Some(unit) {
            return Ok(Listed::Everywhere);
        }
        let tag = self.field(operand, KIND, "tag:")?;
        Ok(match self.local_scope(&scope)? {
            Some(scope) => Listed::WithScope(scope),
            None if tag.is_some_and(|tag| tag.text == b"DW_TAG_imported_module") => {
                Listed::Everywhere
            }
            // The standard library of C++ imports hundreds of names into its own namespace.
            None => Listed::Once,
        })
    }

    fn local_scope(&mut self, scope: &Excerpt) -> Result<Option<u32>> {
        let Some(node) = self.nodes.follow(scope)? else { return Ok(None) };
        let kinds = ["!DISubprogram", "!DILexicalBlock", "!DILexicalBlockFile"];
        let is_local = kinds.iter().any(|kind| nodes::fields(&node.text, kind).is_some());
        Ok(self.index(&scope.text).filter(|_| is_local))
    }

    /// The value at `label` in the node that `operand` leads to, if that is of this `kind`.
    fn field(&mut self, operand: &Excerpt, kind: &str, label: &str) -> Result<Option<Excerpt>> {
        let Some(node) = self.nodes.follow(operand)? else { return Ok(None) };
        let mut fields = nodes::fields(&node.text, kind).into_iter().flat_map(nodes::labelled);
        Ok(fields.find(|(found, _)| *found == label.as_bytes()).map(|(_, it)| node.part(it)))
    }
}
