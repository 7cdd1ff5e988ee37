//! Global variables, aliases and ifuncs, and what they share with functions.

use bumpalo::collections::Vec;
use nom::Parser as _;
use nom::sequence::terminated;

use super::attribute::Attribute;
use super::entity::EntityKind;
use super::metadata::Attachment;
use super::opcode::Opcode;
use super::parser::{
    Alignment, Ident, Parser, Text, eat, eat_word, expected, flag, keyword, parenthesized, punct,
    required_keyword,
};
use super::types::{AddressSpace, Type, address_space};
use super::value::Value;
use crate::keyword::{DllStorage, Linkage, UnnamedAddr, Visibility};
use crate::lex::{Kind, token};
use crate::{Name, Parsed, Span};

/// What every global has.
#[derive(Clone, Copy, Debug)]
pub struct Symbol<'a> {
    /// Its name.
    pub name: Ident<'a>,
    /// Its linkage, if one is written.
    pub linkage: Option<Linkage>,
    /// Whether it is marked `dso_local`.
    pub dso_local: bool,
    /// Its visibility.
    pub visibility: Option<Visibility>,
    /// `dllimport` or `dllexport`.
    pub dll_storage: Option<DllStorage>,
    /// `thread_local` with any mode.
    pub thread_local: Option<Span>,
    /// Whether its address matters.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// Its address space.
    pub address_space: Option<AddressSpace>,
    /// Its section.
    pub section: Option<Text<'a>>,
    /// Its partition.
    pub partition: Option<Text<'a>>,
    /// Its comdat.
    pub comdat: Option<ComdatUse<'a>>,
    /// Its alignment.
    pub align: Option<Alignment>,
    /// Its metadata.
    pub attachments: &'a [Attachment<'a>],
}

impl Symbol<'_> {
    /// Whether its linkage is `internal` or `private`.
    pub fn is_local(&self) -> bool {
        self.linkage.is_some_and(Linkage::is_local)
    }
}

/// `comdat` or `comdat($name)`.
#[derive(Clone, Copy, Debug)]
pub struct ComdatUse<'a> {
    /// Where it is.
    pub span: Span,
    /// The name that is written, or else the symbol's own.
    pub name: Name<'a>,
}

/// A global variable.
#[derive(Clone, Copy, Debug)]
pub struct Variable<'a> {
    /// Its name and properties.
    pub symbol: Symbol<'a>,
    /// Whether it is marked `externally_initialized`.
    pub externally_initialized: bool,
    /// `constant`, as against `global`.
    pub constant: bool,
    /// The type of its contents.
    pub ty: Type<'a>,
    /// None for a declaration.
    pub initializer: Option<Value<'a>>,
    /// The attributes at its end.
    pub attributes: &'a [Attribute<'a>],
}

/// An alias or an ifunc.
#[derive(Clone, Copy, Debug)]
pub struct Alias<'a> {
    /// Its name and properties.
    pub symbol: Symbol<'a>,
    /// `ifunc`, as against `alias`.
    pub is_ifunc: bool,
    /// The type of what it points to.
    pub ty: Type<'a>,
    /// The type of the target, which a constant expression may leave out.
    pub target_type: Option<Type<'a>>,
    /// The aliasee or the resolver.
    pub target: Value<'a>,
}

fn thread_local_mode(input: &[u8]) -> Parsed<'_, ()> {
    let lookup =
        |word: &[u8]| matches!(word, b"localdynamic" | b"initialexec" | b"localexec").then_some(());
    required_keyword(lookup, "a thread-local mode", input)
}

impl<'a> Parser<'a> {
    /// The keywords from the linkage to the DLL storage class. The caller fills in the rest.
    pub(super) fn symbol(self, input: &'a [u8]) -> (&'a [u8], Symbol<'a>) {
        let (rest, linkage) = keyword(Linkage::from_word, input);
        let (rest, dso_local) = eat_word("dso_preemptable", rest)
            .map_or_else(|| flag("dso_local", rest), |rest| (rest, false));
        let (rest, visibility) = keyword(Visibility::from_word, rest);
        let (rest, dll_storage) = keyword(DllStorage::from_word, rest);
        let symbol = Symbol {
            name: Ident { span: Span::at(0), name: Name::new(&[]) },
            linkage,
            dso_local,
            visibility,
            dll_storage,
            thread_local: None,
            unnamed_addr: None,
            address_space: None,
            section: None,
            partition: None,
            comdat: None,
            align: None,
            attachments: &[],
        };
        (rest, symbol)
    }

    /// `comdat`, if that comes next, on the symbol called `own`.
    pub(super) fn comdat_use(
        self,
        own: Name<'a>,
        input: &'a [u8],
    ) -> Parsed<'a, Option<ComdatUse<'a>>> {
        let Some(rest) = eat_word("comdat", input) else { return Ok((input, None)) };
        let (rest, name) = match eat(b'(', rest) {
            Some(_) => parenthesized(|i| self.ident(Kind::Comdat, "a comdat name", i), rest)
                .map(|(rest, ident)| (rest, ident.name))?,
            None => (rest, own),
        };
        Ok((rest, Some(ComdatUse { span: self.span(input, rest), name })))
    }

    /// What follows `@name =`.
    pub(super) fn global_value(
        self,
        name: Ident<'a>,
        input: &'a [u8],
    ) -> Parsed<'a, EntityKind<'a>> {
        let (mut rest, mut symbol) = self.symbol(input);
        symbol.name = name;
        if let Some(mut after) = eat_word("thread_local", rest) {
            if eat(b'(', after).is_some() {
                after = parenthesized(thread_local_mode, after)?.0;
            }
            (symbol.thread_local, rest) = (Some(self.span(rest, after)), after);
        }
        (rest, symbol.unnamed_addr) = keyword(UnnamedAddr::from_word, rest);
        match (eat_word("alias", rest), eat_word("ifunc", rest)) {
            (Some(rest), _) => self.alias(symbol, false, rest),
            (_, Some(rest)) => self.alias(symbol, true, rest),
            _ => self.variable(symbol, rest),
        }
    }

    fn variable(self, mut symbol: Symbol<'a>, mut rest: &'a [u8]) -> Parsed<'a, EntityKind<'a>> {
        (rest, symbol.address_space) = address_space(rest)?;
        let (rest, externally_initialized) = flag("externally_initialized", rest);
        let kind =
            |word: &[u8]| matches!(word, b"global" | b"constant").then(|| word == b"constant");
        let (rest, constant) = required_keyword(kind, "`global` or `constant`", rest)?;
        let (rest, ty) = self.ty(rest)?;
        let (rest, initializer) = match symbol.linkage {
            Some(Linkage::External | Linkage::ExternWeak) => (rest, None),
            _ => self.value(rest).map(|(rest, value)| (rest, Some(value)))?,
        };
        let (rest, ()) = self.properties(&mut symbol, rest)?;
        let (rest, attributes) = self.attributes(rest)?;
        let variable =
            Variable { symbol, externally_initialized, constant, ty, initializer, attributes };
        Ok((rest, EntityKind::Variable(self.alloc(variable))))
    }

    fn alias(
        self,
        mut symbol: Symbol<'a>,
        is_ifunc: bool,
        input: &'a [u8],
    ) -> Parsed<'a, EntityKind<'a>> {
        let (rest, ty) = terminated(|i| self.ty(i), punct(b',')).parse(input)?;
        let (rest, target_type) = match keyword(Opcode::from_word, rest) {
            (_, Some(_)) => (rest, None),
            _ => self.ty(rest).map(|(rest, ty)| (rest, Some(ty)))?,
        };
        let (rest, target) = self.value(rest)?;
        let (rest, ()) = self.properties(&mut symbol, rest)?;
        Ok((
            rest,
            EntityKind::Alias(self.alloc(Alias { symbol, is_ifunc, ty, target_type, target })),
        ))
    }

    /// Whatever follows commas at the end of a variable or an alias.
    fn properties(self, symbol: &mut Symbol<'a>, mut rest: &'a [u8]) -> Parsed<'a, ()> {
        let mut attachments = Vec::new_in(self.arena);
        let text = |input| self.text(input).map(|(rest, text)| (rest, Some(text)));
        while let Some(next) = eat(b',', rest) {
            let (after, first) = token(next)?;
            match first.text {
                b"align" => (rest, symbol.align) = self.alignment(next)?,
                b"comdat" => (rest, symbol.comdat) = self.comdat_use(symbol.name.name, next)?,
                b"section" => (rest, symbol.section) = text(after)?,
                b"partition" => (rest, symbol.partition) = text(after)?,
                b"code_model" => match self.text(after)? {
                    (
                        end,
                        Text {
                            escaped: b"tiny" | b"small" | b"kernel" | b"medium" | b"large", ..
                        },
                    ) => rest = end,
                    _ => return expected("a code model", after),
                },
                b"no_sanitize_address"
                | b"no_sanitize_hwaddress"
                | b"sanitize_memtag"
                | b"sanitize_address_dyninit" => rest = after,
                _ if first.kind == Kind::MetadataName => {
                    let (after, attachment) = self.attachment(rest, next)?;
                    attachments.push(attachment);
                    rest = after;
                }
                _ => return expected("a property of a global", next),
            }
        }
        symbol.attachments = attachments.into_bump_slice();
        Ok((rest, ()))
    }
}
