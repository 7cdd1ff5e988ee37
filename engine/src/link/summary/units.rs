//! The variables that compile units list. They keep the debug info of every global alive.

use irstream_grammar::outline::{nodes, parts};

use super::Summary;
use super::model::List;
use super::nodes::{Excerpt, NodeReader};
use super::template::Hole;
use crate::input::Module;
use crate::report::Result;

/// The `globals:` of one compile unit. Each node is given by its index.
#[derive(Debug)]
pub(crate) struct UnitVariables {
    pub(crate) unit: u32,
    pub(crate) tuple: u32,
    /// Each operand, and whether it has a constant value and so needs no global.
    pub(crate) operands: Vec<(u32, bool)>,
}

pub(super) fn variables(module: &Module, summary: &Summary) -> Result<Vec<UnitVariables>> {
    let lists = summary.lists.iter().filter(|list| list.name == List::COMPILE_UNITS);
    let mut reader = NodeReader::new(module, summary);
    let mut found = Vec::new();
    for hole in lists.flat_map(|list| &list.operands).flat_map(|operand| operand.text.holes()) {
        if let Hole::Node(unit) = hole {
            found.extend(of_unit(unit, &mut reader, summary)?);
        }
    }
    Ok(found)
}

fn of_unit(unit: u32, reader: &mut NodeReader, summary: &Summary) -> Result<Option<UnitVariables>> {
    let index = |operand: &Excerpt| summary.node_indexes.get(nodes::id(&operand.text)?);
    let Some(globals) =
        reader.node(unit)?.and_then(|node| field(&node, "!DICompileUnit", "globals:"))
    else {
        return Ok(None);
    };
    let mut operands = Vec::new();
    for operand in reader.tuple(&globals)?.map(|(_, operands)| operands).unwrap_or_default() {
        let variable = reader.follow(&operand)?;
        let expression =
            variable.and_then(|node| field(&node, "!DIGlobalVariableExpression", "expr:"));
        let expression = expression.map(|operand| reader.follow(&operand)).transpose()?.flatten();
        let Some(index) = index(&operand) else { return Ok(None) };
        operands.push((index, expression.is_some_and(|node| is_constant(&node.text))));
    }
    let indexes = summary.node_indexes.get(unit).zip(index(&globals));
    Ok(indexes.map(|(unit, tuple)| UnitVariables { unit, tuple, operands }))
}

fn field(node: &Excerpt, kind: &str, label: &str) -> Option<Excerpt> {
    let mut fields = nodes::labelled(nodes::fields(&node.text, kind)?);
    fields.find(|(found, _)| *found == label.as_bytes()).map(|(_, value)| node.part(value))
}

fn is_constant(expression: &[u8]) -> bool {
    let first =
        nodes::fields(expression, "!DIExpression").and_then(|fields| parts::items(fields).next());
    matches!(first, Some(b"DW_OP_constu" | b"DW_OP_consts"))
}
