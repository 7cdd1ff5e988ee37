//! Named metadata, and the module flags among it.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{EntityKind, NodeKind};

use super::graph::{Datum, Graph};
use super::view::{Item, Node};
use crate::verify::module::Module;
use crate::verify::report::{Checked, fail, require};
use crate::verify::rule::Rule;

/// What named metadata says about debug info.
#[derive(Default)]
pub(in crate::verify) struct Named {
    /// The operands of `!llvm.dbg.cu`.
    pub(in crate::verify) units: Vec<Datum>,
    /// The first `!llvm.dbg.cu`.
    pub(in crate::verify) unit_list: Option<Span>,
    /// The flag "Debug Info Version", and its number.
    pub(in crate::verify) version: Option<(Span, Option<i128>)>,
    /// Whether a flag could not be read, and so may be the version.
    pub(in crate::verify) has_unknown_flag: bool,
    pub(in crate::verify) semantic_interposition: bool,
}

pub(in crate::verify) fn check_named(module: &Module<'_>, graph: &mut Graph<'_>) -> Named {
    let (mut named, mut flags) = (Named::default(), Vec::new());
    for entity in &module.entities {
        let EntityKind::NamedMetadata(name, operands) = entity.kind else { continue };
        if name == b"llvm.dbg.cu" {
            named.unit_list.get_or_insert(entity.span);
        } else if name.starts_with(b"llvm.dbg.") {
            let message = "`!llvm.dbg.cu` is the only name that may start with `llvm.dbg.`";
            module.report.add(Rule::DebugUnit.at(entity.span, message));
        }
        for operand in operands {
            let datum = graph.root(operand);
            match name {
                b"llvm.module.flags" => flags.push(datum),
                b"llvm.dbg.cu" => named.units.push(datum),
                _ => {}
            }
            if let Some(node) = graph.item(datum).node() {
                module.report.take(check_entry(name, node, operand.span));
            }
        }
    }
    let flags: Vec<_> = flags.into_iter().map(|flag| graph.item(flag)).collect();
    check_flags(module, &flags, &mut named);
    named
}

fn check_entry(list: &[u8], node: Node<'_>, span: Span) -> Checked {
    match list {
        b"llvm.dbg.cu" => {
            require!(
                node.kind() == Some(NodeKind::CompileUnit),
                DebugUnit,
                span,
                "`!llvm.dbg.cu` lists only compile units"
            );
        }
        b"llvm.ident" | b"llvm.commandline" => {
            require!(
                matches!(node.known_operands()?[..], [Item::Text(_)]),
                Metadata,
                node.span(),
                "an entry of `!{}` holds one string",
                list.escape_ascii()
            );
        }
        _ => {}
    }
    Ok(())
}

const REQUIRE: i128 = 3;

fn check_flags(module: &Module<'_>, flags: &[Item<'_>], named: &mut Named) {
    let (mut values, mut requirements) = (HashMap::default(), Vec::new());
    for flag in flags {
        let read =
            flag.node().and_then(|node| Some((node.span(), module.report.take(read_flag(node))?)));
        match read {
            None => named.has_unknown_flag = true,
            Some((span, (REQUIRE, _, pair))) => requirements.push((span, pair)),
            Some((span, (_, key, value))) => {
                if let Some((first, _)) = values.insert(key, (span, value)) {
                    module.report.add(Rule::ModuleFlag.repeated(key.escape_ascii(), span, first));
                }
            }
        }
    }
    let number = |key: &[u8]| values.get(key).map(|&(span, value)| (span, value.integer()));
    named.version = number(b"Debug Info Version");
    named.semantic_interposition =
        number(b"SemanticInterposition").is_some_and(|(_, on)| on != Some(0));
    for (span, pair) in requirements.into_iter().filter(|_| !named.has_unknown_flag) {
        module.report.take(check_requirement(pair, span, |key| Some(values.get(key)?.1)));
    }
}

/// The behaviour, the key and the value.
fn read_flag(flag: Node<'_>) -> Checked<(i128, &[u8], Item<'_>)> {
    let span = flag.span();
    let [behaviour, Item::Text(key), value] = flag.known_operands()?[..] else {
        fail!(ModuleFlag, span, "a module flag holds a behaviour, a string and a value")
    };
    let Some(behaviour @ 1..=8) = behaviour.integer() else {
        fail!(ModuleFlag, span, "the behaviour of a module flag is a number from 1 to 8")
    };
    let (fits, what) = match (behaviour, key) {
        (REQUIRE | 5 | 6, _) => (value.node().is_some(), "a node"),
        (8, _) => {
            (value.integer().is_some_and(|number| number >= 0), "a number that is not negative")
        }
        (7, _) | (_, b"wchar_size" | b"SemanticInterposition") => {
            (value.integer().is_some(), "a number")
        }
        _ => (true, ""),
    };
    require!(fits, ModuleFlag, span, "the value of this module flag must be {what}");
    Ok((behaviour, key, value))
}

fn check_requirement<'g>(
    pair: Item<'g>,
    span: Span,
    value_of: impl Fn(&[u8]) -> Option<Item<'g>>,
) -> Checked {
    let pair = pair.node().map_or(Ok(Vec::new()), Node::known_operands)?;
    let [Item::Text(key), required] = pair[..] else {
        fail!(ModuleFlag, span, "a requirement holds the key of a flag and its value")
    };
    let agrees =
        |value: Item<'_>| (value.integer(), value.text()) == (required.integer(), required.text());
    require!(
        value_of(key).is_some_and(agrees),
        ModuleFlag,
        span,
        "no flag `{}` has the value that this requires",
        key.escape_ascii()
    );
    Ok(())
}
