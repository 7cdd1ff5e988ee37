//! What a module defines: the tables that every rule consults.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use irstream_grammar::full::{
    AddressSpace, Attribute, Bump, Entity, EntityKind, Function, Ident, LocalId, Reader, Symbol,
    ValueKind,
};
use irstream_grammar::keyword::Linkage;
use irstream_grammar::{Name, Span};

use super::metadata::Graph;
use super::report::{Checked, Fault, Report, require};
use super::rule::Rule;
use super::types::{Signature, Ty, Types};
use crate::ir::data_layout::DataLayout;

pub(super) struct Module<'m> {
    pub(super) text: &'m [u8],
    pub(super) report: &'m Report<'m>,
    pub(super) types: Types<'m>,
    /// Everything but numbered metadata, in text order.
    pub(super) entities: Vec<Entity<'m>>,
    pub(super) comdats: HashMap<Name<'m>, Span>,
    pub(super) groups: HashMap<u32, (Span, &'m [Attribute<'m>])>,
    symbols: HashMap<LocalId<'m>, &'m Global<'m>>,
    /// The function and the block of each `blockaddress` met so far.
    pub(super) block_addresses: RefCell<Vec<(Span, Span)>>,
    /// The global that each alias met so far leads to, by the span of its name.
    pub(super) alias_ends: RefCell<HashMap<Span, Option<&'m Global<'m>>>>,
}

/// A variable, function, alias or ifunc. What has a fault of its own is `None`.
pub(super) struct Global<'m> {
    pub(super) kind: EntityKind<'m>,
    pub(super) symbol: &'m Symbol<'m>,
    pub(super) pointer: Option<Ty<'m>>,
    pub(super) signature: Option<Signature<'m>>,
    /// Whether its name starts with `llvm.`.
    pub(super) is_reserved: bool,
}

impl<'m> Global<'m> {
    pub(super) fn function(&self) -> Option<&'m Function<'m>> {
        match self.kind {
            EntityKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// Whether this module gives the linker no definition of it.
    pub(super) fn is_external(&self) -> bool {
        is_declaration(self.kind) || self.symbol.linkage == Some(Linkage::AvailableExternally)
    }

    /// Whether the linker may put a definition that behaves differently in its place.
    pub(super) fn is_interposable(&self) -> bool {
        use Linkage::*;
        matches!(self.symbol.linkage, Some(Weak | Linkonce | Common | ExternWeak))
    }
}

pub(super) fn is_declaration(kind: EntityKind<'_>) -> bool {
    match kind {
        EntityKind::Function(function) => function.body.is_none(),
        EntityKind::Variable(variable) => variable.initializer.is_none(),
        _ => false,
    }
}

/// Whether `name` belongs to LLVM, as an intrinsic's does.
pub(super) fn is_reserved(name: Name<'_>) -> bool {
    name.bytes().starts_with(b"llvm.")
}

impl<'m> Module<'m> {
    /// Reads every entity. Numbered metadata, which is most of a module, goes to `graph`.
    pub(super) fn read(
        text: &'m [u8],
        arena: &'m Bump,
        report: &'m Report<'m>,
        graph: &mut Graph<'m>,
    ) -> Self {
        let (mut reader, mut scratch, mut entities) = (Reader::new(text), Bump::new(), Vec::new());
        loop {
            let read = match reader.rest() {
                [b'!', b'0'..=b'9', ..] => {
                    scratch.reset();
                    reader.read(&scratch).map(|read| read.map(|entity| graph.define(&entity)))
                }
                _ => reader.read(arena).map(|read| {
                    read.map(|entity| match entity.kind {
                        EntityKind::Metadata(..) => graph.define(&entity),
                        _ => entities.push(entity),
                    })
                }),
            };
            match read {
                Some(Ok(())) => {}
                Some(Err(error)) => report.syntax(&error),
                None => break,
            }
        }
        let types = Types::new(arena, report, data_layout(&entities, report), &entities);
        let (comdats, groups, symbols, block_addresses, alias_ends) = Default::default();
        let mut module = Self {
            text,
            report,
            types,
            entities,
            comdats,
            groups,
            symbols,
            block_addresses,
            alias_ends,
        };
        module.index(arena);
        module
    }

    fn index(&mut self, arena: &'m Bump) {
        let mut next_number = 0;
        self.symbols.reserve(self.entities.len());
        for entity in &self.entities {
            if let Some(symbol) = entity.symbol() {
                let (global, Ident { span, name }) =
                    (self.describe(entity.kind, symbol), symbol.name);
                let id = match name.spelling() {
                    b"\"\"" => LocalId::Number(next_number),
                    _ => name.into(),
                };
                match self.symbols.entry(id) {
                    Entry::Occupied(first) => {
                        let (name, first) = (format_args!("@{name}"), first.get().symbol.name.span);
                        self.report.add(Rule::DuplicateSymbol.repeated(name, span, first));
                    }
                    Entry::Vacant(vacant) => {
                        vacant.insert(arena.alloc(global));
                        self.report.take(check_name(&mut next_number, id, '@', span));
                    }
                }
            } else if let EntityKind::Comdat(Ident { span, name }, _) = entity.kind {
                if let Some(first) = self.comdats.insert(name, span) {
                    let name = format_args!("${name}");
                    self.report.add(Rule::DuplicateComdat.repeated(name, span, first));
                }
            } else if let EntityKind::AttributeGroup(id, attributes) = entity.kind
                && let Some((first, _)) = self.groups.insert(id, (entity.span, attributes))
            {
                let name = format_args!("#{id}");
                self.report.add(Rule::AttributeGroup.repeated(name, entity.span, first));
            }
        }
    }

    fn describe(&self, kind: EntityKind<'m>, symbol: &'m Symbol<'m>) -> Global<'m> {
        let in_space = |default| Ok(self.types.pointer(symbol.address_space.unwrap_or(default)));
        let (pointer, signature) = match kind {
            EntityKind::Function(head) => {
                let parameters = head.parameters.iter().map(|parameter| &parameter.ty);
                let signature = self.types.signature(&head.result, parameters, head.variadic);
                (in_space(AddressSpace::Program), self.report.take(signature))
            }
            EntityKind::Alias(alias) => match (&alias.target_type, alias.target.kind) {
                (Some(ty), _) => (self.types.resolve(ty), None),
                (_, ValueKind::Expression(inner)) => {
                    (self.types.result_of(inner, alias.target.span), None)
                }
                _ => (Err(Fault::Known), None),
            },
            _ => (in_space(AddressSpace::Number(0)), None),
        };
        let (pointer, is_reserved) = (self.report.take(pointer), is_reserved(symbol.name.name));
        Global { kind, symbol, pointer, signature, is_reserved }
    }

    pub(super) fn find(&self, name: Name<'_>) -> Option<&'m Global<'m>> {
        self.symbols.get(&name.into()).copied()
    }

    /// The global that the use of `name` at `span` means.
    pub(super) fn global(&self, name: Name<'_>, span: Span) -> Checked<&'m Global<'m>> {
        let undefined =
            || self.report.undefined(Rule::UndefinedSymbol, span, format_args!("@{name}"));
        self.find(name).ok_or_else(undefined)
    }

    /// The text at `span`, cut short for a message.
    pub(super) fn quote(&self, span: Span) -> String {
        const MOST: usize = 60;
        let shown = String::from_utf8_lossy(&self.text[span][..span.len().min(MOST)]);
        format!("`{shown}{}`", if span.len() > MOST { "..." } else { "" })
    }
}

/// Numbers may leave gaps, but must rise.
pub(super) fn check_name(next: &mut u32, id: LocalId<'_>, sigil: char, span: Span) -> Checked {
    match id {
        LocalId::Number(number) => {
            let least = std::mem::replace(next, number.saturating_add(1));
            require!(
                number >= least,
                Numbering,
                span,
                "`{sigil}{number}` is out of order: expected {least} or more"
            );
        }
        LocalId::Name(name) if name.spelling().starts_with(b"\"") => {
            require!(!name.bytes().contains(&0), Syntax, span, "a name cannot hold a NUL byte");
        }
        LocalId::Name(name) => {
            require!(!name.is_number(), Numbering, span, "`{sigil}{name}` does not fit 32 bits");
        }
    }
    Ok(())
}

/// The last data layout counts.
fn data_layout(entities: &[Entity<'_>], report: &Report<'_>) -> DataLayout {
    let written = entities.iter().rev().find_map(|entity| match entity.kind {
        EntityKind::DataLayout(text) => Some(text),
        _ => None,
    });
    let parsed = written.and_then(|text| {
        let invalid = |error: _| Rule::Header.at(text.span, format!("{error}")).into();
        report.take(DataLayout::parse(&text.bytes()).map_err(invalid))
    });
    parsed.unwrap_or_default()
}
