//! The full grammar: every type, constant, instruction and metadata node, each with its [`Span`].
//!
//! Syntax borrows from the text and from an arena. Nothing is resolved: a name is only a name,
//! and a typed pointer keeps its pointee. The verifier asks whether the parts fit together.
//!
//! A pass reads a whole module with [`Module::parse`], and makes edits at the spans:
//!
//! ```
//! use irstream_grammar::full::{Bump, Module, Op};
//!
//! let text: &[u8] = b"define void @f() {\n  call void @g(i32 7)\n  ret void\n}";
//! let arena = Bump::new();
//! let module = Module::parse(text, &arena).unwrap();
//! let (_head, body) = module.definitions().next().unwrap();
//! let Op::Call(call) = body.blocks[0].instructions[0].operation.op else { panic!() };
//! assert_eq!(&text[call.arguments[0].span], b"i32 7");
//! ```
//!
//! To bound memory, take entities one at a time from a [`Reader`], which steps over function
//! bodies, and give each to [`Body::parse`] with an arena that is reset in between. Both go on
//! after a [`SyntaxError`]. [`Entity::parse_at`] reads an entity again from its offset, and
//! [`Type::parse`] reads a lone type.
//!
//! [`Operation::for_each_value`] and [`Operation::for_each_successor`] visit any instruction. A
//! constant expression is an [`Operation`] too. Parameters, blocks and instructions have an `id`,
//! which is their implicit number where the text gives no name: compare it with a [`LocalId`]
//! made from the name in a use.
//!
//! Each production is a function of nom combinators, under its line from LLVM's reference. A string
//! in one is a keyword or punctuation. Wherever there is a choice, one token decides it.
//!
//! [`Span`]: crate::Span

mod attribute;
mod body;
mod call;
mod combinator;
mod entity;
mod function;
mod global;
mod input;
mod instruction;
mod location;
mod memory;
mod metadata;
mod opcode;
mod operation;
mod reader;
mod skim;
mod terminal;
mod terminator;
mod types;
mod value;

pub(crate) use attribute::is_attribute;
pub use attribute::{Attribute, AttributeKind, AttributeValue, Positions};
pub use body::{Block, Body, Instruction, LocalId};
pub use bumpalo::Bump;
pub use call::{Argument, Bundle, Call, Convention, Tail};
pub use entity::{Entity, EntityKind, UseListOrder};
pub use function::{Function, Parameter};
pub use global::{Alias, ComdatUse, Symbol, Variable};
pub use location::Location;
pub use metadata::{
    Attachment, DebugRecord, Field, Metadata, MetadataKind, Node, NodeKind, RecordKind,
};
pub use opcode::{Flags, Opcode, Ordering};
pub use operation::{Access, Alloca, Case, Clause, Incoming, Op, Operation};
pub use reader::{Module, Reader, SyntaxError};
pub use terminal::{Alignment, Ident, Text};
pub use types::{AddressSpace, FloatKind, FunctionType, TargetType, Type, TypeKind};
pub use value::{AggregateKind, InlineAsm, Operand, Value, ValueKind};
