//! Debug records, and the calls of `llvm.dbg.*` that LLVM reads as records.

use irstream_grammar::Span;
use irstream_grammar::full::{
    Instruction, Metadata, MetadataKind, NodeKind, Op, Opcode, RecordKind, ValueKind,
};

use super::frame::{Frame, check_kind};
use crate::ir::debug_call::record_kind;
use crate::ir::fault::{Checked, fail, require};
use crate::ir::metadata::{Item, Node};
use crate::ir::rule::{REPAIR, Rule};
use crate::verify::node::expression;

/// A record has at most this many operands, with its location.
const MOST_OPERANDS: usize = 7;

/// Whether `metadata` may hold the function's own values, and so stays out of the graph.
fn holds_values(metadata: &Metadata<'_>) -> bool {
    match metadata.kind {
        MetadataKind::Node(node) => node.kind == Some(NodeKind::ArgList),
        kind => matches!(kind, MetadataKind::Value(_)),
    }
}

fn check_list(metadata: &Metadata<'_>) -> Checked {
    let MetadataKind::Node(list) = metadata.kind else { return Ok(()) };
    for operand in list.operands.iter().filter(|_| holds_values(metadata)) {
        let is_value = matches!(operand.kind, MetadataKind::Value(_));
        require!(is_value, DebugRecord, operand.span, "`!DIArgList` holds only values");
    }
    Ok(())
}

impl<'m> Frame<'_, 'm> {
    /// Checks the records before `instruction`, and the instruction itself if it stands for one.
    pub(super) fn check_records(&mut self, instruction: &Instruction<'_>) {
        let report = &self.cx.report;
        for record in instruction.records {
            self.cx.seen.borrow_mut().first_debug_record.offer(record.span);
            if instruction.operation.opcode == Opcode::Phi {
                report.add(
                    Rule::DebugRecord.at(record.span, "a debug record cannot come before a `phi`"),
                );
            }
            report.take(record.operands.iter().try_for_each(check_list));
            report.take(self.check_record(record.kind, record.span, record.operands));
        }
        let Op::Call(call) = instruction.operation.op else { return };
        let arguments =
            call.arguments.iter().filter_map(|argument| match argument.operand.value.kind {
                ValueKind::Metadata(metadata) => Some(*metadata),
                _ => None,
            });
        report.take(arguments.clone().try_for_each(|one| check_list(&one)));
        let Some(kind) = record_kind(call) else {
            return arguments
                .filter(|one| !holds_values(one))
                .for_each(|one| _ = self.cx.used(&one));
        };
        if kind != RecordKind::Label {
            self.cx.seen.borrow_mut().first_debug_call.offer(instruction.span);
        }
        // The old `llvm.dbg.value` has an offset, and LLVM drops a call where that is not zero.
        if matches!(call.arguments, [_, offset, _, _] if offset.operand.value.integer() != Some(0))
        {
            return;
        }
        let location = instruction.attachment("dbg").map(|attachment| attachment.node);
        if location.is_none() && self.cx.facts.keeps_debug_records() {
            let finding = Rule::DebugCallLocation
                .at(instruction.span, "a call of a debug intrinsic needs `!dbg`");
            report.add(if self.subprogram.is_some() { finding.help(REPAIR) } else { finding });
        }
        let absent = Metadata { span: instruction.span, kind: MetadataKind::Null };
        let operands: Vec<_> = arguments.chain([location.unwrap_or(absent)]).collect();
        report.take(self.check_record(kind, instruction.span, &operands));
    }

    fn check_record(&mut self, kind: RecordKind, span: Span, written: &[Metadata<'_>]) -> Checked {
        if !self.cx.facts.keeps_debug_records() {
            written.iter().filter(|one| !holds_values(one)).for_each(|one| self.cx.dropped(one));
            return Ok(());
        }
        let mut operands = [(span, Item::Null); MOST_OPERANDS];
        for (operand, metadata) in
            operands.iter_mut().zip(written).filter(|(_, one)| !holds_values(one))
        {
            *operand = (metadata.span, self.cx.used(metadata));
        }
        let node =
            |index: usize, what, kind| check_kind(operands[index].0, what, operands[index].1, kind);
        let subject = match (kind, written.len()) {
            (RecordKind::Label, 2) => node(0, "the label of a record", NodeKind::Label)?,
            (RecordKind::Label, _) | (_, 0..=3 | 5 | 6 | 8..) => {
                fail!(DebugRecord, span, "this debug intrinsic has the wrong number of arguments")
            }
            (_, count) => {
                check_value(operands[0])?;
                if let (RecordKind::Declare, MetadataKind::Value(address)) = (kind, written[0].kind)
                {
                    let ty = self.cx.types.resolve(&address.ty)?;
                    require!(
                        ty.is_pointer() || ty.is_int(),
                        DebugRecord,
                        address.span,
                        "the address of a variable cannot be {ty}"
                    );
                }
                let variable = node(1, "the variable of a record", NodeKind::LocalVariable)?;
                let expression = node(2, "the expression of a record", NodeKind::Expression)?;
                if count == MOST_OPERANDS {
                    let id = node(3, "the assignment of a record", NodeKind::AssignID)?;
                    self.note_assignment(id, operands[3].0, false);
                    check_value(operands[4])?;
                    let is_list = holds_values(&written[4])
                        && !matches!(written[4].kind, MetadataKind::Value(_));
                    require!(
                        !is_list,
                        DebugRecord,
                        written[4].span,
                        "the address of an assignment is one value"
                    );
                    node(5, "the address expression of a record", NodeKind::Expression)?;
                }
                expression::check_fragment(variable, expression, span)?;
                if expression::is_entry_value(expression) {
                    check_entry_value(self, &written[0])?;
                }
                variable
            }
        };
        if matches!(written.last(), Some(Metadata { kind: MetadataKind::Null, .. })) {
            return Ok(());
        }
        let location = node(written.len() - 1, "a location", NodeKind::Location)?;
        self.check_scope(location, operands[written.len() - 1].0)?;
        if let Some((own, located)) = subject.subprogram().zip(location.subprogram()) {
            require!(
                own == located,
                DebugScope,
                span,
                "what this describes and its location are in different subprograms"
            );
        }
        check_argument(self, subject, location, span)
    }
}

/// What a record gives as a value is a value, a `!DIArgList`, or `!{}` for none.
fn check_value((span, item): (Span, Item<'_>)) -> Checked {
    let item = item.known()?;
    // As an argument, a tuple of one constant stands for that constant.
    let is_value = |node: Node<'_>| {
        node.operands().len() < 2
            && node.operands().all(|one| matches!(one, Item::Null | Item::Constant(_)))
    };
    require!(
        item.is_null() || item.node().is_some_and(is_value),
        DebugRecord,
        span,
        "expected a value, `!DIArgList` or `!{{}}`"
    );
    Ok(())
}

fn check_entry_value(frame: &Frame<'_, '_>, described: &Metadata<'_>) -> Checked {
    let value = match described.kind {
        MetadataKind::Value(operand) => Some(operand.value.kind),
        _ => None,
    };
    let is_allowed = match value {
        Some(ValueKind::Local(name)) => frame.head.parameters.iter().any(|parameter| {
            parameter.id == name.into()
                && parameter.attributes.iter().any(|one| one.is("swiftasync"))
        }),
        other => matches!(other, Some(ValueKind::Undef | ValueKind::Poison)),
    };
    require!(
        is_allowed,
        DebugExpression,
        described.span,
        "in IR an entry value can only describe a `swiftasync` parameter"
    );
    Ok(())
}

/// One argument has one variable.
fn check_argument<'m>(
    frame: &mut Frame<'_, 'm>,
    variable: Node<'m>,
    location: Node<'_>,
    span: Span,
) -> Checked {
    let number = variable.number("arg");
    if number == 0 || frame.subprogram.is_none() || !location.get("inlinedAt").is_null() {
        return Ok(());
    }
    let (first, at) = *frame.arguments.entry(number).or_insert((variable, span));
    // LLVM merges nodes with equal contents, so two ids may be one variable.
    let differs = |first: Node<'m>| {
        first != variable
            && (first.is_distinct()
                || first.get("name").text() != variable.get("name").text()
                || first.number("line") != variable.number("line"))
    };
    if differs(first) {
        let finding =
            Rule::DebugRecord.at(span, format!("two variables claim to be argument {number}"));
        return Err(finding.note(at, "the first is described here").into());
    }
    Ok(())
}
