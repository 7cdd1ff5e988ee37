//! The body of a function: blocks and instructions.

use std::fmt;

use bumpalo::Bump;
use bumpalo::collections::Vec;
use nom::Parser as _;
use nom::sequence::terminated;

use super::combinator::when;
use super::entity::{UseListOrder, use_list_order};
use super::function::Function;
use super::input::{Input, Parsed};
use super::instruction::operation;
use super::metadata::{Attachment, DebugRecord, debug_records, trailing_attachments};
use super::opcode::Opcode;
use super::operation::Operation;
use super::reader::SyntaxError;
use super::terminal::{Ident, ident, local};
use crate::lex::{Kind, Token, bare_label, skip_trivia};
use crate::{Name, Span};

/// What tells the values and blocks of one function apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LocalId<'a> {
    /// `%7`, whether or not its definition spells the number.
    Number(u32),
    /// `%name`
    Name(Name<'a>),
}

impl<'a> From<Name<'a>> for LocalId<'a> {
    #[inline]
    fn from(name: Name<'a>) -> Self {
        name.number().map_or(Self::Name(name), Self::Number)
    }
}

/// Shows it with its `%`.
impl fmt::Display for LocalId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "%{number}"),
            Self::Name(name) => write!(f, "%{name}"),
        }
    }
}

/// Gives each unnamed value the number after the last one.
#[derive(Default)]
pub(super) struct Numbering {
    next: u32,
}

impl Numbering {
    pub(super) fn define<'a>(&mut self, name: Option<Ident<'a>>) -> LocalId<'a> {
        let written = name.filter(|name| name.name.spelling() != b"\"\"");
        self.pass(written.map_or(LocalId::Number(self.next), |name| name.name.into()))
    }

    fn pass<'a>(&mut self, id: LocalId<'a>) -> LocalId<'a> {
        if let LocalId::Number(number) = id {
            self.next = number.saturating_add(1);
        }
        id
    }
}

/// The blocks of a function.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    /// In text order. The first is the entry.
    pub blocks: &'a [Block<'a>],
    /// The directives after the last block.
    pub use_list_orders: &'a [UseListOrder<'a>],
    /// What could not be read, and is missing from the blocks.
    pub errors: &'a [SyntaxError],
    /// The attachments of the instructions that [`skim`](Self::skim) has left out.
    pub skipped: &'a [Attachment<'a>],
}

/// A basic block. It ends at a terminator, or failing that at the next label.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// From its label to the end of its last instruction.
    pub span: Span,
    /// Its label, if one is written.
    pub label: Option<Ident<'a>>,
    /// Its name or number.
    pub id: LocalId<'a>,
    /// Its instructions.
    pub instructions: &'a [Instruction<'a>],
}

impl<'a> Block<'a> {
    /// The last instruction, if that is a terminator.
    pub fn terminator(&self) -> Option<&'a Instruction<'a>> {
        self.instructions.last().filter(|last| last.operation.opcode.is_terminator())
    }
}

/// One instruction.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    /// From its result to the end of its last attachment. Its records are outside.
    pub span: Span,
    /// The `%name` before `=`, if one is written.
    pub result: Option<Span>,
    /// The name or number of its result. None if it has no result and no name.
    pub id: Option<LocalId<'a>>,
    /// What it does.
    pub operation: Operation<'a>,
    /// Its metadata.
    pub attachments: &'a [Attachment<'a>],
    /// The debug records that stand before it.
    pub records: &'a [DebugRecord<'a>],
}

impl<'a> Instruction<'a> {
    /// The attachment called `name`. Of several, LLVM keeps the last.
    pub fn attachment(&self, name: &str) -> Option<&'a Attachment<'a>> {
        self.attachments.iter().rfind(|attachment| attachment.name == name.as_bytes())
    }
}

impl<'a> Body<'a> {
    /// The body of `function`, which was read from `text`. A declaration has no blocks.
    /// After an error it goes on at the next line that starts an instruction or a block.
    pub fn parse(text: &'a [u8], function: &Function<'_>, arena: &'a Bump) -> Self {
        let Some(span) = function.body else {
            return Self { blocks: &[], use_list_orders: &[], errors: &[], skipped: &[] };
        };
        // With the text cut here, no fault can carry the parser into the next entity.
        let text = &text[..span.end()];
        let mut numbering = Numbering::default();
        for parameter in function.parameters {
            numbering.pass(parameter.id);
        }
        let mut builder = Builder {
            arena,
            numbering,
            blocks: std::vec::Vec::new(),
            open: None,
            instructions: std::vec::Vec::new(),
            use_list_orders: Vec::new_in(arena),
        };
        let mut errors = Vec::new_in(arena);
        let mut input = Input::new(text, span.start() + 1, arena);
        while input.bytes() != b"}" {
            input = match builder.step(input) {
                Ok((rest, ())) => rest,
                Err(error) => {
                    let error =
                        SyntaxError::recover(text, input.bytes(), error.into(), starts_statement);
                    errors.push(error);
                    match &text[error.skipped.end()..] {
                        [] => break,
                        rest => input.advance(rest),
                    }
                }
            };
        }
        builder.close_block();
        Self {
            blocks: arena.alloc_slice_copy(&builder.blocks),
            use_list_orders: builder.use_list_orders.into_bump_slice(),
            errors: errors.into_bump_slice(),
            skipped: &[],
        }
    }

    /// Every instruction, in text order.
    pub fn instructions(&self) -> impl Iterator<Item = &'a Instruction<'a>> + use<'a> {
        self.blocks.iter().flat_map(|block| block.instructions)
    }
}

/// `<debug record>* [%name =] <operation> (, <attachment>)*`
#[inline]
pub(super) fn instruction<'a>(
    input: Input<'a>,
    numbering: &mut Numbering,
) -> Parsed<'a, Instruction<'a>> {
    let (start, records) = debug_records(input)?;
    let (rest, name) = when("%", terminated(local, "=")).parse(start)?;
    // A name takes its number even if its instruction is wrong, so that later ones keep theirs.
    let written = name.map(|name| numbering.define(Some(name)));
    let (rest, operation) = operation(rest)?;
    let id = written.or_else(|| operation.has_result().then(|| numbering.define(None)));
    let (rest, attachments) = trailing_attachments(rest)?;
    let (span, result) = (start.span_to(rest), name.map(|name| name.span));
    Ok((rest, Instruction { span, result, id, operation, attachments, records }))
}

fn starts_statement(first: Token<'_>, rest: &[u8]) -> bool {
    match first.kind {
        Kind::Label | Kind::DebugRecord => true,
        Kind::Local => skip_trivia(rest).starts_with(b"="),
        Kind::Punct(b'}') => rest.is_empty(),
        _ => Opcode::from_word(first.text).is_some() || first.text.ends_with(b"tail"),
    }
}

struct Builder<'a> {
    arena: &'a Bump,
    numbering: Numbering,
    blocks: std::vec::Vec<Block<'a>>,
    /// The block that `instructions` belong to.
    open: Option<Block<'a>>,
    instructions: std::vec::Vec<Instruction<'a>>,
    use_list_orders: Vec<'a, UseListOrder<'a>>,
}

impl<'a> Builder<'a> {
    /// Reads one label, instruction or directive.
    fn step(&mut self, input: Input<'a>) -> Parsed<'a, ()> {
        if input.bytes().is_empty() {
            return input.expected("`}` to close the function");
        }
        if (input.sees("\"") || bare_label(input.bytes()).is_some())
            && let Ok((rest, label)) = ident(Kind::Label, "a label").parse(input)
        {
            self.close_block();
            self.open_block(Some(label), label.span);
            return Ok((rest, ()));
        }
        if self.open.is_none() {
            if input.sees("uselistorder") {
                let (rest, order) = use_list_order(input)?;
                self.use_list_orders.push(order);
                return Ok((rest, ()));
            }
            self.open_block(None, Span::at(input.start()));
        }
        let (rest, instruction) = instruction(input, &mut self.numbering)?;
        self.instructions.push(instruction);
        if instruction.operation.opcode.is_terminator() {
            self.close_block();
        }
        Ok((rest, ()))
    }

    fn open_block(&mut self, label: Option<Ident<'a>>, span: Span) {
        self.open =
            Some(Block { span, label, id: self.numbering.define(label), instructions: &[] });
    }

    fn close_block(&mut self) {
        if let Some(mut block) = self.open.take() {
            block.instructions = self.arena.alloc_slice_copy(&self.instructions);
            block.span =
                self.instructions.last().map_or(block.span, |last| block.span.to(last.span));
            self.instructions.clear();
            self.blocks.push(block);
        }
    }
}
