//! Converts between `llvm.dbg.*` calls and `#dbg_*` records.

use irstream_grammar::outline::debug_calls::{self, DebugCall};
use irstream_grammar::outline::{nodes, parts};

use crate::input::Head;
use crate::link::plan::DebugForm;
use crate::text::edit::Edits;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Conversions {
    pub(crate) converted: usize,
    /// How many said something that the output's form cannot.
    pub(crate) dropped: usize,
}

/// The edits that put the debug info of `function` into this `form`.
pub(super) fn convert(function: &[u8], form: DebugForm, counts: &mut Conversions) -> Edits {
    let found: Vec<_> = match form {
        DebugForm::Records => {
            debug_calls::calls(function).map(|call| (call.span, as_record(call))).collect()
        }
        DebugForm::Calls => {
            debug_calls::records(function).map(|record| (record.span, as_call(&record))).collect()
        }
    };
    let mut edits = Edits::default();
    for (span, replacement) in found {
        *(if replacement.is_some() { &mut counts.converted } else { &mut counts.dropped }) += 1;
        edits.replace(span, replacement.unwrap_or_default());
    }
    edits
}

fn as_call(DebugCall { kind, operands, location, .. }: &DebugCall) -> Option<Vec<u8>> {
    Head::DEBUG_KINDS.iter().find(|(known, _)| *known.as_bytes() == **kind)?;
    let operands = operands.join(&b", metadata "[..]);
    Some(
        [b"call void @llvm.dbg.", &kind[..], b"(metadata ", &operands, b"), !dbg ", (*location)?]
            .concat(),
    )
}

/// Records have only today's kinds, so older calls get the upgrades that LLVM would give them.
fn as_record(DebugCall { kind, operands, location, .. }: DebugCall) -> Option<Vec<u8>> {
    let (kind, operands) = match (&*kind, &operands[..]) {
        (b"value", &[value, offset, variable, expression]) => {
            parts::integer(offset).filter(|&(_, bits)| bits == 0)?;
            (&*kind, [value, variable, expression].join(&b", "[..]))
        }
        (b"addr", &[address, variable, expression]) => {
            let mut operations: Vec<_> =
                parts::items(nodes::fields(expression, "!DIExpression")?).collect();
            let fragment =
                operations.iter().position(|&operation| operation == b"DW_OP_LLVM_fragment");
            operations.insert(fragment.unwrap_or(operations.len()), b"DW_OP_deref");
            let expression = [b"!DIExpression(", &operations.join(&b", "[..])[..], b")"].concat();
            (&b"value"[..], [address, variable, &expression].join(&b", "[..]))
        }
        (kind, operands) => (kind, operands.join(&b", "[..])),
    };
    Some([b"#dbg_", kind, b"(", &operands, b", ", location?, b")"].concat())
}
