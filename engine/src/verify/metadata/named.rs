//! Named metadata, and the module flags among it.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{NodeKind, ValueKind};

use super::tbaa::Tbaa;
use crate::ir::fault::{Checked, fail, require};
use crate::ir::flags::{Behaviour, FLAGS, Flag};
use crate::ir::metadata::{Item, Node, UNITS};
use crate::ir::rule::Rule;
use crate::ir::symbol::without_casts;
use crate::verify::context::Context;

const ERRNO: &str = "llvm.errno.tbaa";
const PAIRED_FLAGS: [&str; 2] = ["aarch64-elf-pauthabi-platform", "aarch64-elf-pauthabi-version"];

pub(in crate::verify) fn check_named(cx: &Context<'_>) {
    let graph = &cx.module.metadata;
    for list in graph.lists() {
        if list.name.starts_with(b"llvm.dbg.") && *list.name != *UNITS.as_bytes() {
            let message = "`!llvm.dbg.cu` is the only name that may start with `llvm.dbg.`";
            cx.report.add(Rule::DebugUnit.at(list.span, message));
        }
        if *list.name == *ERRNO.as_bytes() && graph.listed(ERRNO).next().is_none() {
            cx.report.add(Rule::Metadata.at(list.span, "`!llvm.errno.tbaa` needs a tag"));
        }
        for (item, operand) in graph.items(list).zip(list.operands) {
            if let Some(node) = cx.keep(item).node() {
                cx.report.take(check_entry(&list.name, node, operand.span));
            }
        }
    }
    check_flags(cx);
}

fn check_entry(list: &[u8], node: Node<'_>, span: Span) -> Checked {
    let is_allowed = node.id().is_some() || node.kind() == Some(NodeKind::Expression);
    require!(is_allowed, Metadata, span, "named metadata lists its nodes by number");
    match list {
        b"llvm.dbg.cu" => {
            require!(
                node.kind() == Some(NodeKind::CompileUnit),
                DebugUnit,
                span,
                "`!llvm.dbg.cu` lists only compile units"
            );
        }
        b"llvm.errno.tbaa" => Tbaa::default().check_tag(node)?,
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

fn check_flags(cx: &Context<'_>) {
    let (mut values, mut requirements, mut are_known) = (HashMap::default(), Vec::new(), true);
    for item in cx.metadata.listed(FLAGS) {
        match item.node().and_then(|node| {
            cx.report.take(Flag::read(node).and_then(|flag| check_value(cx, flag)))
        }) {
            None => are_known = false,
            Some(flag) if flag.behaviour == Behaviour::Require => requirements.push(flag),
            Some(flag @ Flag { key, span, .. }) => {
                if let Some(first) = values.insert(key, flag) {
                    cx.report.add(Rule::ModuleFlag.repeated(key.escape_ascii(), span, first.span));
                }
            }
        }
    }
    if let [Some(flag), None] | [None, Some(flag)] =
        PAIRED_FLAGS.map(|key| values.get(key.as_bytes()))
        && are_known
    {
        let message = format!("`{}` and `{}` go together", PAIRED_FLAGS[0], PAIRED_FLAGS[1]);
        cx.report.add(Rule::ModuleFlag.at(flag.span, message));
    }
    for Flag { span, value, .. } in requirements.into_iter().filter(|_| are_known) {
        cx.report.take(check_requirement(value, span, |key| Some(values.get(key)?.value)));
    }
}

fn check_value<'g>(cx: &Context<'_>, flag: Flag<'g>) -> Checked<Flag<'g>> {
    use Behaviour::*;
    let value = flag.value;
    let (fits, what) = match (flag.behaviour, flag.key) {
        (_, b"CG Profile") => (
            value.node().is_some_and(|list| list.operands().all(|edge| is_call_edge(cx, edge))),
            "a list of a caller, a callee and a count for each call",
        ),
        (_, b"Linker Options") => (
            cx.metadata.lists().iter().any(|list| *list.name == *b"llvm.linker.options"),
            "in `!llvm.linker.options`",
        ),
        (Require | Append | AppendUnique, _) => (value.node().is_some(), "a node"),
        (Min, _) => {
            (value.integer().is_some_and(|number| number >= 0), "a number that is not negative")
        }
        (Max, _) | (_, b"wchar_size" | b"SemanticInterposition") => {
            (value.integer().is_some(), "a number")
        }
        _ => (true, ""),
    };
    require!(fits, ModuleFlag, flag.span, "the value of this module flag must be {what}");
    Ok(flag)
}

fn is_call_edge(cx: &Context<'_>, edge: Item<'_>) -> bool {
    let is_function = |end: Item<'_>| match end {
        Item::Constant(operand) => matches!(
            without_casts(&operand.value).kind,
            ValueKind::Global(name) if cx.find(name).is_none_or(|global| global.function().is_some())
        ),
        _ => end.is_null(),
    };
    match edge.node().map(Node::known_operands) {
        Some(Ok(all)) => {
            matches!(all[..], [from, to, count] if is_function(from) && is_function(to) && count.bits().is_some())
        }
        operands => operands.is_some() || edge.is_unknown(),
    }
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
    require!(
        value_of(key).is_some_and(|value| value.may_equal(required)),
        ModuleFlag,
        span,
        "no flag `{}` has the value that this requires",
        key.escape_ascii()
    );
    Ok(())
}
