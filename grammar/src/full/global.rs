//! Global variables, aliases and ifuncs, and what they share with functions.

use bumpalo::collections::Vec;
use nom::Parser as _;
use nom::combinator::{cond, cut, opt, peek};
use nom::sequence::preceded;

use super::attribute::{Attribute, attributes};
use super::combinator::{boxed, flag, named, parenthesized, spanned, when};
use super::entity::EntityKind;
use super::input::{Input, Parsed, Production};
use super::metadata::{Attachment, attachment};
use super::opcode::Opcode;
use super::terminal::{Alignment, Ident, Text, alignment, ident, keyword, text, token};
use super::types::{AddressSpace, Type, address_space, ty};
use super::value::{Value, value};
use crate::keyword::{DllStorage, Linkage, UnnamedAddr, Visibility};
use crate::lex::Kind;
use crate::{Name, Span};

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

/// `[<linkage>] [dso_local | dso_preemptable] [<visibility>] [<DLL storage class>]`. The caller
/// fills in the rest of the symbol.
pub(super) fn symbol(input: Input<'_>) -> Parsed<'_, Symbol<'_>> {
    let linkage = opt(keyword(Linkage::from_word));
    let dso_local = "dso_preemptable".map(|()| false).or(flag("dso_local"));
    let visibility = opt(keyword(Visibility::from_word));
    let dll_storage = opt(keyword(DllStorage::from_word));
    (linkage, dso_local, visibility, dll_storage)
        .map(|(linkage, dso_local, visibility, dll_storage)| Symbol {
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
        })
        .parse(input)
}

/// `comdat [($name)]`, on the symbol called `own`.
pub(super) fn comdat_use<'a>(own: Ident<'a>) -> impl Production<'a, ComdatUse<'a>> {
    let name = when("(", parenthesized(ident(Kind::Comdat, "a comdat name")));
    spanned(preceded("comdat", name))
        .map(move |(span, name)| ComdatUse { span, name: name.unwrap_or(own).name })
}

/// `= <symbol> [thread_local [(<mode>)]] [<unnamed_addr>] (<variable> | <alias>)`, after `name`.
pub(super) fn global_value<'a>(name: Ident<'a>, input: Input<'a>) -> Parsed<'a, EntityKind<'a>> {
    let (rest, (_, symbol, thread_local, unnamed_addr)) =
        ("=", symbol, opt(thread_local), opt(keyword(UnnamedAddr::from_word))).parse(input)?;
    let symbol = Symbol { name, thread_local, unnamed_addr, ..symbol };
    if rest.sees("alias") || rest.sees("ifunc") {
        boxed(|input| alias(symbol, input)).map(EntityKind::Alias).parse(rest)
    } else {
        boxed(|input| variable(symbol, input)).map(EntityKind::Variable).parse(rest)
    }
}

fn thread_local(input: Input<'_>) -> Parsed<'_, Span> {
    let mode = "localdynamic".or("initialexec").or("localexec");
    let mode = when("(", parenthesized(named("a thread-local mode", mode)));
    spanned(("thread_local", mode)).map(|(span, _)| span).parse(input)
}

/// `[addrspace(<n>)] [externally_initialized] (global | constant) <type> [<initializer>]
/// (, <property>)* <attribute>*`
fn variable<'a>(symbol: Symbol<'a>, input: Input<'a>) -> Parsed<'a, Variable<'a>> {
    let constant = "global".map(|()| false).or("constant".map(|()| true));
    let constant = named("`global` or `constant`", constant);
    let is_declaration = matches!(symbol.linkage, Some(Linkage::External | Linkage::ExternWeak));
    let initializer = cond(!is_declaration, value);
    let (rest, (address_space, externally_initialized, constant, ty, initializer)) =
        (opt(address_space), flag("externally_initialized"), constant, ty, initializer)
            .parse(input)?;
    let (rest, (symbol, attributes)) =
        (properties(Symbol { address_space, ..symbol }), attributes).parse(rest)?;
    Ok((rest, Variable { symbol, externally_initialized, constant, ty, initializer, attributes }))
}

/// `(alias | ifunc) <type>, (<type> <value> | <expression>) (, <property>)*`
fn alias<'a>(symbol: Symbol<'a>, input: Input<'a>) -> Parsed<'a, Alias<'a>> {
    let is_ifunc = "alias".map(|()| false).or("ifunc".map(|()| true));
    let target_type = peek(keyword(Opcode::from_word)).map(|_| None).or(cut(ty).map(Some));
    (is_ifunc, ty, ",", target_type, value, properties(symbol))
        .map(|(is_ifunc, ty, _, target_type, target, symbol)| Alias {
            symbol,
            is_ifunc,
            ty,
            target_type,
            target,
        })
        .parse(input)
}

/// `(, <property>)*` at the end of a variable or an alias, in any order. Gives `symbol` with them.
fn properties<'a>(mut symbol: Symbol<'a>) -> impl Production<'a, Symbol<'a>> {
    move |mut rest: Input<'a>| {
        let mut attachments = Vec::new_in(rest.arena());
        while let Some(next) = rest.eat(",") {
            let (after, first) = token(next)?;
            match first.text {
                b"align" => (rest, symbol.align) = opt(alignment).parse(next)?,
                b"comdat" => (rest, symbol.comdat) = opt(comdat_use(symbol.name)).parse(next)?,
                b"section" => (rest, symbol.section) = text.map(Some).parse(after)?,
                b"partition" => (rest, symbol.partition) = text.map(Some).parse(after)?,
                b"code_model" => (rest, ()) = code_model(after)?,
                b"no_sanitize_address"
                | b"no_sanitize_hwaddress"
                | b"sanitize_memtag"
                | b"sanitize_address_dyninit" => rest = after,
                _ if first.kind == Kind::MetadataName => {
                    (rest, ()) = attachment.map(|one| attachments.push(one)).parse(rest)?;
                }
                _ => return next.expected("a property of a global"),
            }
        }
        Ok((rest, Symbol { attachments: attachments.into_bump_slice(), ..symbol }))
    }
}

fn code_model(input: Input<'_>) -> Parsed<'_, ()> {
    match text.map(|model| model.escaped).parse(input)? {
        (rest, b"tiny" | b"small" | b"kernel" | b"medium" | b"large") => Ok((rest, ())),
        _ => input.expected("a code model"),
    }
}
