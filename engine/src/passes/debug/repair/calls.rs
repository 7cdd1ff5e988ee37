//! Gives a location to each call that has none.
//!
//! LLVM minds only a call whose callee has a body with debug info, but linking may give any
//! callee one.

use irstream_grammar::full::{Body, Call, NodeKind, Op, ValueKind};

use crate::ir::WholeModule;
use crate::ir::metadata::Node;
use crate::passes::debug::additions::Additions;
use crate::passes::debug::query::{dbg, debug_call};

/// Which calls get a location.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Calls {
    All,
    /// All but those of intrinsics, which no module can define. `llvm.dbg.*` needs one regardless.
    ForLinking,
}

/// Mends `body`, which `subprogram` describes. Returns the number of calls that it mended.
pub(super) fn locate<'a>(
    module: &'a WholeModule<'a>,
    body: Body<'a>,
    subprogram: Node<'a>,
    wanted: Calls,
    additions: &mut Additions,
) -> usize {
    let Some(id) = subprogram.id() else { return 0 };
    let (mut entry, mut count) = (None, 0);
    for block in body.blocks {
        let mut previous = None;
        for instruction in block.instructions {
            let record = debug_call(instruction);
            if let Some(own) = dbg(instruction.attachments) {
                // A record's location is where its variable was declared, not where code runs.
                let location = module.node(own).filter(|&node| record.is_none() && has_line(node));
                previous = location.map(|location| (own.span, location)).or(previous);
                continue;
            }
            let Op::Call(call) = instruction.operation.op else { continue };
            if wanted == Calls::ForLinking && record.is_none() && is_of_intrinsic(call) {
                continue;
            }

            // LLVM wants a record's location in the subprogram of its variable.
            let home = record.and_then(|call| subprogram_of_record(module, call));
            let previous = previous.filter(|(_, one)| home.is_none() || one.subprogram() == home);
            if let Some((written, _)) = previous {
                additions.attach_location(instruction, &module.text[written]);
            } else if home.is_none_or(|home| home == subprogram) {
                let line = first_line(subprogram);
                let entry = *entry.get_or_insert_with(|| {
                    additions.node(format_args!("!DILocation(line: {line}, scope: !{id})"))
                });
                additions.attach_location(instruction, format!("!{entry}"));
            } else {
                continue;
            }
            count += 1;
        }
    }
    count
}

fn is_of_intrinsic(call: &Call) -> bool {
    call.direct_callee().is_some_and(|name| name.bytes().starts_with(b"llvm."))
}

/// Never 0, with which a frame that is inlined there loses its file and line.
fn first_line(subprogram: Node) -> u64 {
    let lines = ["line", "scopeLine"].map(|field| subprogram.number(field));
    lines.into_iter().find(|&line| line != 0).unwrap_or(1)
}

fn has_line(location: Node) -> bool {
    location.kind() == Some(NodeKind::Location) && location.number("line") != 0
}

/// The subprogram of the variable or label that a call to `llvm.dbg.*` describes.
fn subprogram_of_record<'a>(module: &'a WholeModule<'a>, call: &Call<'a>) -> Option<Node<'a>> {
    let subject = call.arguments.iter().find_map(|argument| {
        let ValueKind::Metadata(metadata) = argument.operand.value.kind else { return None };
        let node = module.node(metadata)?;
        matches!(node.kind(), Some(NodeKind::LocalVariable | NodeKind::Label)).then_some(node)
    })?;
    subject.subprogram()
}
