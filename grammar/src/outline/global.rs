//! What functions, variables, aliases and ifuncs have in common.

use nom::Parser;

use super::atom::{self, Words, group, of_kind, punct};
use crate::keyword::{DllStorage, Linkage, UnnamedAddr, Visibility};
use crate::lex::Kind;
use crate::{Error, Parsed, Span};

/// What kind of symbol a [`Global`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    /// `define` or `declare`.
    Function,
    /// `global`.
    Variable,
    /// `constant`.
    Constant,
    /// `alias`.
    Alias,
    /// `ifunc`.
    IFunc,
}

impl GlobalKind {
    /// `global` or `constant`.
    pub fn is_data(self) -> bool {
        matches!(self, Self::Variable | Self::Constant)
    }

    /// `alias` or `ifunc`, which LLVM requires to lead to a definition.
    pub fn is_indirect(self) -> bool {
        matches!(self, Self::Alias | Self::IFunc)
    }
}

/// The head of a symbol. The span of a part that is absent is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Global {
    /// What kind of symbol it is.
    pub kind: GlobalKind,
    /// Its linkage, written or implied.
    pub linkage: Linkage,
    /// Its visibility, written or implied.
    pub visibility: Visibility,
    /// `dllimport` or `dllexport`.
    pub dll_storage: Option<DllStorage>,
    /// `unnamed_addr` or `local_unnamed_addr`.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// Whether `dso_local` is written.
    pub is_dso_local: bool,
    /// Whether `externally_initialized` is written.
    pub is_externally_initialized: bool,
    /// `@name`.
    pub name: Span,
    /// The linkage, preemption, visibility and DLL keywords, or where they would go.
    pub prefix: Span,
    /// The `unnamed_addr` keyword, or where it would go.
    pub unnamed_addr_span: Span,
    /// The parentheses after `addrspace`.
    pub address_space: Span,
    /// `global`, `constant`, `alias` or `ifunc`.
    pub keyword: Span,
    /// The value type. For a function, its calling convention, return attributes and return type.
    pub ty: Span,
    /// A function's parameters, with their parentheses.
    pub parameters: Span,
    /// The body, initialiser, aliasee or resolver.
    pub value: Span,
    /// The string after a variable's `section`.
    pub section: Span,
    /// The number after a variable's `align`.
    pub align: Span,
    /// `comdat` or `comdat($name)`, with a variable's comma.
    pub comdat: Span,
    /// The `$name` in `comdat($name)`.
    pub comdat_name: Span,
    /// Where a comdat belongs: empty, unless the comdat is already there.
    pub comdat_place: Span,
    /// The attributes at the end of a variable, with the blanks before them, or where they would go.
    pub attributes: Span,
    /// The `N` in the `!dbg !N` of a `define`.
    pub subprogram: Option<u32>,
}

impl Global {
    /// Whether it has a body, an initialiser or a target.
    pub fn is_definition(&self) -> bool {
        !self.value.is_empty()
    }

    /// Whether it is a `define`.
    pub fn has_body(&self) -> bool {
        self.kind == GlobalKind::Function && self.is_definition()
    }

    /// The name of its comdat, with a sigil. A bare `comdat` is named like the symbol.
    pub fn comdat_key(&self) -> Option<Span> {
        let key = if self.comdat_name.is_empty() { self.name } else { self.comdat_name };
        (!self.comdat.is_empty()).then_some(key)
    }

    /// Whether its comdat stands where LLVM refuses it, as after `!dbg`.
    pub fn has_misplaced_comdat(&self) -> bool {
        !self.comdat.is_empty() && self.comdat != self.comdat_place
    }

    /// A head that has no parts yet.
    #[inline]
    pub(super) fn new(kind: GlobalKind) -> Self {
        let none = Span::default();
        Self {
            kind,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dll_storage: None,
            unnamed_addr: None,
            is_dso_local: false,
            is_externally_initialized: false,
            name: none,
            prefix: none,
            unnamed_addr_span: none,
            address_space: none,
            keyword: none,
            ty: none,
            parameters: none,
            value: none,
            section: none,
            align: none,
            comdat: none,
            comdat_name: none,
            comdat_place: none,
            attributes: none,
            subprogram: None,
        }
    }

    /// Reads the keywords that open every head, and returns what follows them.
    #[inline]
    pub(super) fn prefix<'a>(&mut self, text: &'a [u8], input: &'a [u8]) -> Words<'a> {
        let mut words = Words::of(input);
        loop {
            if let Some(linkage) = Linkage::from_word(words.next) {
                self.linkage = linkage;
            } else if let Some(visibility) = Visibility::from_word(words.next) {
                self.visibility = visibility;
            } else if let Some(storage) = DllStorage::from_word(words.next) {
                self.dll_storage = Some(storage);
            } else if words.next == b"dso_local" {
                self.is_dso_local = true;
            } else if words.next != b"dso_preemptable" {
                break;
            }
            words.advance();
        }
        self.prefix = Span::of(text, atom::consumed(input, words.rest));
        words
    }

    /// Reads `unnamed_addr` and `addrspace(N)`, if they come next.
    #[inline]
    pub(super) fn address<'a>(
        &mut self,
        text: &'a [u8],
        words: &mut Words<'a>,
    ) -> Result<(), nom::Err<Error>> {
        self.unnamed_addr = UnnamedAddr::from_word(words.next);
        let keyword = self.unnamed_addr.map_or(&words.rest[..0], |_| words.advance());
        self.unnamed_addr_span = Span::of(text, keyword);
        if words.take("addrspace") {
            let (rest, space) = group(b'(').parse(words.rest)?;
            (self.address_space, *words) = (Span::of(text, space), Words::of(rest));
        }
        Ok(())
    }

    /// Reads what may follow the keyword `comdat`. The comdat's text starts at `from`.
    pub(super) fn comdat<'a>(
        &mut self,
        text: &'a [u8],
        from: &'a [u8],
        mut rest: &'a [u8],
    ) -> Parsed<'a, ()> {
        if atom::comes_next(rest, b'(') {
            let name;
            (rest, (_, name, _)) =
                (punct(b'('), of_kind(Kind::Comdat, "a comdat name"), punct(b')')).parse(rest)?;
            self.comdat_name = Span::of(text, name.text);
        }
        self.comdat = Span::of(text, atom::consumed(from, rest));
        Ok((rest, ()))
    }
}
