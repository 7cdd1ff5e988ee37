//! `--strip-debug`: first the references to debug info go, and then the nodes that they held.

mod loops;
mod sweep;
mod tuples;

use irstream_grammar::Span;
use irstream_grammar::full::{
    Attachment, Body, EntityKind, Instruction, Metadata, UseListOrder, Value, ValueKind,
};
use irstream_grammar::name::unescape;

use self::loops::Loops;
use self::sweep::{Reference, Sweep};
use super::additions::Flag;
use super::query::{debug_call, is_debug_intrinsic, is_named, string};
use super::skip;
use crate::ir::WholeModule;
use crate::ir::flags::FLAGS;
use crate::ir::metadata::{Item, Node};
use crate::passes::erase;
use crate::report::Stats;
use crate::text::edit::Edits;

/// `heapallocsite` names a debug type.
const DEBUG_ATTACHMENTS: [&str; 3] = ["dbg", "DIAssignID", "heapallocsite"];

const DEBUG_FLAGS: [&str; 6] = [
    Flag::VERSION.key,
    Flag::DWARF.key,
    Flag::CODE_VIEW.key,
    "CodeViewGHash",
    "DWARF64",
    "debug-info-assignment-tracking",
];

pub(super) fn edits(module: &WholeModule, stats: &mut Stats) -> Edits {
    let mut edits = Edits::default();
    let mut stripper = Stripper::new(module, &mut edits);
    stripper.entities();
    let loops = stripper.bodies(module.definitions.iter().map(|&(_, body)| body));
    let Stripper { kept, dropped, attachments, records, .. } = stripper;
    let nodes = Sweep::new(module, &loops, kept).erase_unused(dropped, &mut edits);

    stats.add("debug_attachments_stripped", "debug attachments stripped", attachments);
    stats.add("debug_records_stripped", "debug records and calls stripped", records);
    stats.add("debug_nodes_stripped", "debug nodes stripped", nodes);
    edits
}

/// Takes debug info out of some functions' instructions, and leaves the module's nodes defined.
pub(super) fn clear_bodies<'a>(
    module: &'a WholeModule<'a>,
    bodies: impl Iterator<Item = Body<'a>>,
    edits: &mut Edits,
) {
    Stripper::new(module, edits).bodies(bodies);
}

/// Goes through all that refers to metadata and is not itself a node.
struct Stripper<'m, 'a> {
    module: &'a WholeModule<'a>,
    edits: &'m mut Edits,
    kept: Vec<Reference<'a>>,
    dropped: Vec<Node<'a>>,
    loop_attachments: Vec<&'a Attachment<'a>>,
    attachments: usize,
    records: usize,
}

impl<'m, 'a> Stripper<'m, 'a> {
    fn new(module: &'a WholeModule<'a>, edits: &'m mut Edits) -> Self {
        Self {
            module,
            edits,
            kept: Vec::new(),
            dropped: Vec::new(),
            loop_attachments: Vec::new(),
            attachments: 0,
            records: 0,
        }
    }

    fn entities(&mut self) {
        let text = self.module.text;
        let mut previous_end = 0;
        for entity in &self.module.entities {
            match entity.kind {
                EntityKind::NamedMetadata(name, operands) => {
                    self.named_metadata(entity.span, &unescape(name), operands);
                }
                EntityKind::Function(function)
                    if function.body.is_none() && is_debug_intrinsic(function.symbol.name.name) =>
                {
                    erase::declaration(self.edits, text, previous_end, entity.span);
                }
                EntityKind::UseListOrder(order) if orders_debug_calls(order) => {
                    erase::item(self.edits, text, entity.span);
                }
                _ => {
                    for attachment in entity.symbol().iter().flat_map(|one| one.attachments) {
                        self.attachment(attachment);
                    }
                }
            }
            previous_end = entity.span.end();
        }
    }

    fn named_metadata(&mut self, span: Span, name: &[u8], operands: &'a [Metadata<'a>]) {
        // Coverage notes are made from compile units.
        let is_debug_list =
            name.starts_with(b"llvm.dbg.") || name == b"llvm.gcov" || name == skip::MARK.as_bytes();
        let is_flags = name == FLAGS.as_bytes();
        let (dropped, kept): (Vec<_>, Vec<_>) =
            operands.iter().partition(|one| is_debug_list || (is_flags && self.is_debug_flag(one)));
        if kept.is_empty() && (is_debug_list || !dropped.is_empty()) {
            erase::item(self.edits, self.module.text, span);
        } else {
            self.kept.push(Reference::List { operands, kept });
        }
        self.drop_all(dropped);
    }

    /// Whether `flag` is about debug info, or requires a flag that is.
    fn is_debug_flag(&self, flag: &Metadata<'a>) -> bool {
        let is_debug_key = |key: Item| {
            string(key).is_some_and(|key| DEBUG_FLAGS.iter().any(|own| own.as_bytes() == &*key))
        };
        let operands = self.module.node(flag).into_iter().flat_map(Node::operands);
        let [_, key, value] = operands.take(4).collect::<Vec<_>>()[..] else { return false };
        let required = value.any_node().and_then(|pair| pair.operands().next());
        is_debug_key(key) || required.is_some_and(is_debug_key)
    }

    fn bodies(&mut self, bodies: impl Iterator<Item = Body<'a>>) -> Loops<'a> {
        for instruction in bodies.flat_map(|body| body.instructions()) {
            self.instruction(instruction);
        }
        let loops = Loops::strip(self.module, &self.loop_attachments, self.edits);
        for attachment in std::mem::take(&mut self.loop_attachments) {
            // LLVM crashes on an empty loop node in a module with no version flag.
            let is_empty = |node: Node| node.operands().len() == 0 || loops.is_spent(node);
            if self.module.node(&attachment.node).is_some_and(is_empty) {
                self.drop_attachment(attachment);
            } else {
                self.kept.push(Reference::Attachment(attachment));
            }
        }
        loops
    }

    fn instruction(&mut self, instruction: &'a Instruction<'a>) {
        for record in instruction.records {
            self.drop_record(record.span, record.operands);
        }
        if let Some(call) = debug_call(instruction) {
            let arguments = call.arguments.iter().filter_map(|one| metadata(&one.operand.value));
            self.drop_record(instruction.span, arguments);
            return;
        }
        instruction.operation.for_each_value(|value, _| {
            self.kept.extend(metadata(value).map(Reference::Argument));
        });
        for attachment in instruction.attachments {
            if is_named(attachment, "llvm.loop") {
                self.loop_attachments.push(attachment);
            } else {
                self.attachment(attachment);
            }
        }
    }

    fn attachment(&mut self, attachment: &'a Attachment<'a>) {
        if DEBUG_ATTACHMENTS.iter().any(|name| is_named(attachment, name)) {
            self.drop_attachment(attachment);
        } else {
            self.kept.push(Reference::Attachment(attachment));
        }
    }

    fn drop_attachment(&mut self, attachment: &'a Attachment<'a>) {
        erase::attachment(self.edits, attachment);
        self.drop_all([&attachment.node]);
        self.attachments += 1;
    }

    fn drop_record(&mut self, span: Span, operands: impl IntoIterator<Item = &'a Metadata<'a>>) {
        erase::item(self.edits, self.module.text, span);
        self.drop_all(operands);
        self.records += 1;
    }

    fn drop_all(&mut self, references: impl IntoIterator<Item = &'a Metadata<'a>>) {
        let nodes = references.into_iter().filter_map(|one| self.module.node(one));
        // The sweep finds debug nodes by their kind. It needs telling only of tuples.
        self.dropped.extend(nodes.filter(|node| node.kind().is_none()));
    }
}

fn metadata<'a>(value: &Value<'a>) -> Option<&'a Metadata<'a>> {
    match value.kind {
        ValueKind::Metadata(metadata) => Some(metadata),
        _ => None,
    }
}

fn orders_debug_calls(order: &UseListOrder) -> bool {
    let value = order.value.map(|operand| operand.value.kind);
    matches!(value, Some(ValueKind::Global(name)) if is_debug_intrinsic(name))
}
