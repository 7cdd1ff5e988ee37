//! Spells out what a global leaves to its module's data layout: alignments and address spaces.
//!
//! LLVM fills those in as it parses, so under the output's layout they would get other values.

use irstream_grammar::full::{AddressSpace, Body, Bump, Entity, EntityKind, Instruction, Op, Type};
use irstream_grammar::outline::{self, GlobalKind, parts};
use irstream_grammar::{Name, Span};

use crate::ir::data_layout::DataLayout;
use crate::ir::layout::Layouts;
use crate::link::summary::spaces;
use crate::report::Finding;
use crate::text::edit::Edits;
use crate::text::key::Key;

/// The module that a global was written for.
pub(super) struct Implied<'a> {
    pub(super) layout: &'a DataLayout,
    /// Whether the output's layout puts functions in another address space.
    pub(super) moves_functions: bool,
    pub(super) body_of: &'a dyn Fn(&Key) -> Option<&'a [u8]>,
}

/// A function does not parse. Its text may have been edited, so [`syntax_error`] finds the place.
pub(super) struct Unreadable;

/// The edits to `text`, which is one global.
pub(super) fn spelled_out(text: &[u8], implied: &Implied) -> Result<Edits, Unreadable> {
    let layout = implied.layout;
    let mut edits = spaces::numbered(text, layout);
    let Some((global, _)) =
        outline::head(text).filter(|(global, _)| global.kind == GlobalKind::Function)
    else {
        return Ok(edits);
    };
    let space = implied
        .moves_functions
        .then(|| format!("addrspace({})", layout.address_space(AddressSpace::Program)));
    if let Some(space) = space.as_ref().filter(|_| global.address_space.is_empty()) {
        edits.replace_tokens(
            text,
            Span::at(global.parameters.end().max(global.unnamed_addr_span.end())),
            format!(" {space}"),
        );
    }
    if !global.is_definition() || space.is_none() && !parts::may_omit_alignment(text) {
        return Ok(edits);
    }
    let arena = Bump::new();
    let entity = Entity::parse_at(text, 0, &arena).map_err(|_| Unreadable)?;
    let EntityKind::Function(function) = entity.kind else { return Ok(edits) };
    let body = Body::parse(text, function, &arena);
    if !body.errors.is_empty() {
        return Err(Unreadable);
    }
    let parse = |text| Type::parse(text, &arena).ok().map(|ty| &*arena.alloc(ty));
    let mut layouts =
        Layouts::new(layout.clone(), |name: Name| parse((implied.body_of)(&Key::named(name))?));
    for instruction in body.blocks.iter().flat_map(|block| block.instructions) {
        let align = match instruction.operation.op {
            Op::Alloca(alloca) if alloca.align.is_none() => layouts.preferred_align(&alloca.ty),
            Op::Load { ty, access, .. } if access.align.is_none() => layouts.abi_align(ty),
            Op::Store { value, access, .. } if access.align.is_none() => {
                layouts.abi_align(&value.ty)
            }
            Op::CmpXchg { operands: [_, value, _], access }
            | Op::AtomicRmw { operands: [_, value], access, .. }
                if access.align.is_none() =>
            {
                layouts.of(&value.ty).map(|layout| layout.store_size)
            }
            Op::Call(call)
                if call.address_space.is_none()
                    && instruction.operation.opcode.word() != "callbr" =>
            {
                space
                    .iter()
                    .for_each(|space| edits.insert(call.ty.span.start(), format!("{space} ")));
                None
            }
            _ => None,
        };
        align.iter().for_each(|align| {
            edits.insert(alignment_place(text, instruction), format!(", align {align}"))
        });
    }
    Ok(edits)
}

/// The first fault of the [`Unreadable`] function that starts at `start` in `text`.
pub(super) fn syntax_error(text: &[u8], start: usize) -> Finding {
    let arena = Bump::new();
    let found = match Entity::parse_at(text, start, &arena).map(|entity| entity.kind) {
        Ok(EntityKind::Function(function)) => {
            Body::parse(text, function, &arena).errors.first().copied().map(Finding::from)
        }
        Ok(_) => None,
        Err(error) => {
            Some(Finding::error("syntax", Span::at(error.offset(text)), error.problem.to_string()))
        }
    };
    let finding = found.unwrap_or_else(|| {
        Finding::error("syntax", Span::at(start), "this function cannot be read")
    });
    finding.help("the whole function must be read, to spell out the alignments that it omits")
}

/// An alignment follows the operands, and precedes an address space and any attachments.
fn alignment_place(text: &[u8], instruction: &Instruction) -> usize {
    if let Op::Alloca(alloca) = instruction.operation.op {
        return alloca.count.map_or(alloca.ty.span, |count| count.span).end();
    }
    instruction.span.start() + parts::before_attachments(&text[instruction.span])
}
