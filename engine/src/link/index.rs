//! The first look at a module: everything that must be known before any of it is written.

use bumpalo::Bump;
use irstream_grammar::keyword::Linkage;
use irstream_grammar::lex::{self, Kind};
use irstream_grammar::outline::{EntityKind, Global, GlobalKind, HeaderKind, Nodes};
use irstream_grammar::scan::{self, Locals, Sigils};
use irstream_grammar::{Name, Span, name};
use memchr::{memchr, memchr3};

use super::head::Head;
use super::spot::Spot;
use super::symbols::{
    Comdats, Fate, Group, Handle, Hints, Member, Scope, Symbols, Verdict, assembly, defined_twice,
};
use super::table::Table;
use super::types::TypeLine;
use super::{Program, canonical, header};
use crate::chores::Chores;
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::input::{Extent, Module, Part};
use crate::key::Key;

/// Text of the module, copied to the arena since the module may be in a file.
pub(super) type Excerpt<'a> = (&'a [u8], Extent);

#[derive(Debug, Default)]
pub(super) struct Index<'a> {
    pub(super) header: header::Lines<'a>,
    /// The strings of module-level and inline assembly.
    pub(super) assembly: Vec<Excerpt<'a>>,
    pub(super) has_module_assembly: bool,
    pub(super) types: Table<TypeLine<'a>>,
    pub(super) comdats: Vec<Group>,
    pub(super) scope: Scope,
    /// The id and the body of each attribute group.
    pub(super) attributes: Vec<(u32, &'a [u8])>,
    pub(super) nodes: Vec<(Nodes, Extent)>,
    /// The name and the operands of each named metadata.
    pub(super) lists: Vec<(&'a [u8], Excerpt<'a>)>,
    pub(super) has_typed_pointers: bool,
    /// Whether it repeats a declaration, a type or a comdat, which LLVM would refuse.
    pub(super) has_repeats: bool,
    /// Where its last entity ends.
    pub(super) end: u64,
}

struct Indexer<'i, 'a> {
    index: Index<'a>,
    arena: &'a Bump,
    module: &'i Module,
    symbols: &'i mut Symbols,
    comdats: &'i mut Comdats,
    aliases: Vec<(u32, &'a [u8])>,
    next_unnamed: u64,
    /// Whether the data layout may name an address space for functions.
    has_program_space: bool,
}

impl<'a> Index<'a> {
    /// Indexes `module`, whose number is `number`. If `is_metadata_only`, all else is left out.
    pub(super) fn build(
        module: &Module,
        number: u32,
        is_metadata_only: bool,
        Program { symbols, comdats, .. }: &mut Program,
        chores: &Chores,
        arena: &'a Bump,
    ) -> Result<Self> {
        let index = Self { scope: Scope::new(number), ..Self::default() };
        let mut indexer = Indexer {
            index,
            arena,
            module,
            symbols,
            comdats,
            aliases: Vec::new(),
            next_unnamed: 0,
            has_program_space: false,
        };
        for view in module.views(chores) {
            let view = view?;
            view.prefetch_heads();
            for part in view.parts() {
                let kind = &part.item.entity.kind;
                if !is_metadata_only
                    || matches!(
                        kind,
                        EntityKind::Nodes(_)
                            | EntityKind::NamedMetadata { .. }
                            | EntityKind::Header(..)
                    )
                {
                    indexer.add(&part)?;
                }
            }
        }
        indexer.index.scope.follow_aliases(&indexer.aliases, indexer.symbols);
        Ok(indexer.index)
    }
}

impl<'a> Indexer<'_, 'a> {
    fn copy(&self, part: &Part, span: Span) -> Excerpt<'a> {
        (self.arena.alloc_slice_copy(&part.text[span]), part.extent_of(span))
    }

    fn spot(&self, part: &Part, span: Span) -> Spot {
        Spot::new(self.index.scope.number, self.module.position(part, span))
    }

    fn add(&mut self, part: &Part) -> Result<()> {
        let entity = &part.item.entity;
        match entity.kind {
            EntityKind::ModuleId(_) if self.index.end == 0 => {
                self.index.header.module_id = Some(self.copy(part, entity.span).0);
            }
            EntityKind::Header(kind, string) => {
                self.has_program_space |=
                    kind == HeaderKind::DataLayout && part.text[string].contains(&b'P');
                self.index.header.values[kind as usize] = Some(self.copy(part, string))
            }
            EntityKind::ModuleAsm(string) => {
                self.index.has_module_assembly = true;
                self.index.assembly.push(self.copy(part, string));
            }
            EntityKind::Type { name, body } => {
                self.refuse_references(part, body)?;
                self.add_type(part, name, body)?;
            }
            EntityKind::Comdat(name, selection) => {
                let (symbol, spot) =
                    (self.symbols.table.intern(&Key::of(&part.text[name])), self.spot(part, name));
                let id = self.group(symbol, part.extent_of(name), spot);
                let group = &mut self.index.comdats[id as usize];
                if group.selection.is_some_and(|earlier| earlier != selection) {
                    let [first, second] =
                        [group.extent, part.extent_of(name)].map(|at| self.module.place(at));
                    return Err(defined_twice(&part.text[name], first, second).into());
                }
                self.index.has_repeats |= group.selection.replace(selection).is_some();
                (group.extent, group.spot) = (part.extent_of(name), spot);
            }
            EntityKind::Global(ref global) => self.add_global(part, global)?,
            EntityKind::Attributes { id, body } => {
                self.refuse_references(part, body)?;
                self.index.attributes.push((id, self.copy(part, body).0));
            }
            EntityKind::Nodes(nodes) => self.index.nodes.push((nodes, part.extent_of(entity.span))),
            EntityKind::NamedMetadata { name, operands } => {
                self.index.lists.push((self.copy(part, name).0, self.copy(part, operands)));
            }
            EntityKind::ModuleId(_)
            | EntityKind::Annotation
            | EntityKind::Blank
            | EntityKind::Unknown => {
                return Ok(());
            }
        }
        self.index.end = part.extent_of(Span::at(entity.span.end())).offset;
        Ok(())
    }

    /// Types and attribute groups are not patched, as nothing in them can be a reference.
    fn refuse_references(&self, part: &Part, span: Span) -> Result<()> {
        let text = &part.text[span];
        let first = memchr3(b'!', b'@', b'#', text)
            .and_then(|_| scan::sites(text, Locals::None, &mut Sigils::default()).next());
        let Some(site) = first else { return Ok(()) };
        let place = self.module.place(part.extent_of(span).part(site.span));
        let error = Diagnostic::error(
            "syntax",
            place,
            "a reference cannot stand in a type or an attribute group",
        );
        Err(error.help("check for a bracket that is not closed").into())
    }

    fn add_type(&mut self, part: &Part, name: Span, body: Span) -> Result<()> {
        let ((token, extent), (body, _)) = (self.copy(part, name), self.copy(part, body));
        self.note_typed_pointers(body);
        let line = TypeLine { token, extent, body: Some(body).filter(|body| body != b"opaque") };
        let key = Key::of(token);
        let Some(id) = self.index.types.find(&key) else {
            self.index.types.add(&key, line);
            return Ok(());
        };
        self.index.has_repeats = true;
        let earlier = &mut self.index.types[id];
        match (earlier.body, line.body) {
            (Some(one), Some(other)) if !canonical::are_equal(one, other) => {
                let [first, second] = [earlier.extent, extent].map(|at| self.module.place(at));
                return Err(defined_twice(token, first, second).into());
            }
            (None, _) => *earlier = line,
            _ => {}
        }
        Ok(())
    }

    fn add_global(&mut self, part: &Part, global: &Global) -> Result<()> {
        let (text, span) = (part.text, part.item.entity.span);
        if global.linkage == Linkage::Appending {
            self.refuse_references(part, Span::new(global.name.end(), global.ty.end()))?;
        }
        let spot = self.spot(part, global.name);
        let key = self.key_of(&text[global.name]);
        let Global { kind, linkage, visibility, unnamed_addr, .. } = *global;
        let member = Member {
            handle: Handle::Local(0),
            extent: part.extent_of(span),
            name: Span::of(&text[span], &text[global.name]),
            spot,
            linkage,
            hints: Hints { kind, visibility, unnamed_addr },
            is_definition: global.is_definition(),
            address_space: self.address_space(
                &text[global.address_space],
                &text[global.value],
                kind,
            ),
            comdat: None,
            fate: Fate::Write,
            spelling: Span::default(),
            is_repeat: false,
            is_demoted: false,
            is_referenced: false,
            is_referenced_outside_comdat: false,
        };
        if kind.is_indirect()
            && let Some(target) = Head::new(text, *global).alias_target()
        {
            self.aliases
                .push((self.index.scope.members.len() as u32, self.arena.alloc_slice_copy(target)));
        }
        self.index.has_repeats |= self.index.scope.add(&key, member, self.symbols, self.module)?;
        if let Some(name) = global.comdat_key() {
            let last = self.index.scope.members.len() - 1;
            let symbol = match self.index.scope.members[last].handle {
                Handle::External(id) if name == global.name => id,
                _ if name == global.name => self.symbols.table.intern(&key),
                _ => self.symbols.table.intern(&Key::of(&text[name])),
            };
            self.index.scope.members[last].comdat =
                Some(self.group(symbol, part.extent_of(name), spot));
        }
        self.note_typed_pointers(&text[global.ty]);
        self.note_typed_pointers(&text[global.parameters]);
        if part.item.may_hold_assembly {
            for string in assembly::inline(&text[global.value]) {
                self.index.assembly.push(self.copy(part, Span::of(text, string)));
            }
        }
        Ok(())
    }

    /// The module's group for the comdat that is named like `symbol`, which `extent` mentions.
    fn group(&mut self, symbol: u32, extent: Extent, spot: Spot) -> u32 {
        let id = self.comdats.intern(symbol, self.symbols);
        let (module, number) = &mut self.comdats[id].group;
        if *module != self.index.scope.number {
            (*module, *number) = (self.index.scope.number, self.index.comdats.len() as u32);
            let verdict = Verdict::Unused;
            self.index.comdats.push(Group {
                selection: None,
                extent,
                spot,
                verdict,
                is_eager: false,
                id,
                spelling: None,
            });
        }
        *number
    }

    /// `@""` is an unnamed global, and takes the number after the last one.
    fn key_of<'t>(&mut self, token: &'t [u8]) -> Key<'t> {
        if token == b"@\"\"" {
            let token = format!("@{}", self.next_unnamed);
            self.next_unnamed += 1;
            return Key::new(Key::of(token.as_bytes()).bytes.into_owned());
        }
        if let Some(number) = Name::after_sigil(token).number() {
            self.next_unnamed = u64::from(number) + 1;
        }
        Key::of(token)
    }

    /// The address space of a global, given what follows any `addrspace` in its head.
    fn address_space(&self, written: &[u8], value: &[u8], kind: GlobalKind) -> u32 {
        // Nearly every global is in the default space, and shows that at once.
        if written.is_empty() && !kind.is_indirect() && !self.has_program_space {
            return 0;
        }
        let layout = self.index.header.values[HeaderKind::DataLayout as usize]
            .map_or(&[][..], |(text, _)| text);
        let number = |digits| name::decimal(digits).and_then(|number| number.try_into().ok());
        let from_layout = |letter| {
            let mut specifications = layout.split(|byte| matches!(byte, b'-' | b'"'));
            specifications.find_map(|specification| number(specification.strip_prefix(letter)?))
        };
        // An alias has its space only in its target's type, which ends a cast and starts all else.
        let written = match kind.is_indirect() {
            true => super::head::pointer_address_space(value),
            false => written,
        };
        match lex::tokens(written).nth(1) {
            Some(token) if token.kind == Kind::String => from_layout(token.contents()),
            Some(token) => number(token.text),
            None if kind == GlobalKind::Function => from_layout(b"P"),
            None => None,
        }
        .unwrap_or(0)
    }

    fn note_typed_pointers(&mut self, types: &[u8]) {
        let is_typed =
            || memchr(b'*', types).is_some() && lex::all_tokens(types).any(|token| token.is(b'*'));
        self.index.has_typed_pointers = self.index.has_typed_pointers || is_typed();
    }
}
