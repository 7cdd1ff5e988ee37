//! The globals and comdats of one module. They are entered while the module is still arriving, when
//! there is nothing else to do.

use irstream_grammar::keyword::Selection;
use irstream_grammar::lex::{self, Kind};
use irstream_grammar::outline::{EntityKind, Global, GlobalKind, HeaderKind};
use irstream_grammar::{Name, Span, name};

use super::head::Head;
use super::spot::Spot;
use super::symbols::{
    Comdats, Fate, Group, Handle, Hints, Member, Scope, Symbols, Verdict, defined_twice,
};
use super::{Program, canonical};
use crate::chores::Chores;
use crate::input::{Extent, Module, Part};
use crate::report::{Error, Result};
use crate::text::key::Key;

#[derive(Debug, Default)]
pub(super) struct Roster {
    pub(super) scope: Scope,
    pub(super) comdats: Vec<Group>,
    pub(super) has_typed_pointers: bool,
    /// Whether it repeats a declaration or a comdat.
    pub(super) has_repeats: bool,
    /// Each alias, with the token of its target.
    aliases: Vec<(u32, Vec<u8>)>,
    next_unnamed: u64,
    /// The string of the data layout.
    layout: Vec<u8>,
    /// The address space of a function that names none.
    program_space: u32,
    /// The offset up to which the module was entered.
    entered: u64,
    /// It waits until the module is whole, or which error is shown would depend on timing.
    error: Option<Error>,
}

struct Clerk<'c> {
    roster: &'c mut Roster,
    module: &'c Module,
    symbols: &'c mut Symbols,
    comdats: &'c mut Comdats,
}

impl Roster {
    /// An empty one, which gives `module` its number.
    pub(super) fn new(module: &Module, program: &mut Program) -> Self {
        Self { scope: Scope::new(program.symbols.modules.add(module.name())), ..Self::default() }
    }

    /// Enters the entities of `module` before `end`, from where it left off.
    pub(super) fn enter(
        &mut self,
        module: &Module,
        end: u64,
        program: &mut Program,
        chores: &Chores,
    ) {
        if self.error.is_some() || end <= self.entered {
            return;
        }
        let range = std::mem::replace(&mut self.entered, end)..end;
        let Program { symbols, comdats, .. } = program;
        let mut clerk = Clerk { roster: self, module, symbols, comdats };
        let entered = module.views_in(range, chores).try_for_each(|view| {
            let view = view?;
            view.prefetch_heads();
            view.parts().try_for_each(|part| clerk.add(&part))
        });
        self.error = entered.err();
    }

    /// To be called when all of the module was entered.
    pub(super) fn close(mut self, symbols: &Symbols) -> Result<Self> {
        self.scope.follow_aliases(&self.aliases, symbols);
        self.error.take().map_or(Ok(self), Err)
    }

    /// The number after `letter` in the data layout.
    fn layout_space(&self, letter: &[u8]) -> Option<u32> {
        let mut specifications = self.layout.split(|byte| matches!(byte, b'-' | b'"'));
        specifications.find_map(|specification| number(specification.strip_prefix(letter)?))
    }
}

fn number(digits: &[u8]) -> Option<u32> {
    name::decimal(digits)?.try_into().ok()
}

impl Clerk<'_> {
    fn spot(&self, part: &Part, span: Span) -> Spot {
        Spot::new(self.roster.scope.number, self.module.position(part, span))
    }

    fn add(&mut self, part: &Part) -> Result<()> {
        match part.item.entity.kind {
            EntityKind::Global(ref global) => return self.add_global(part, global),
            EntityKind::Comdat(name, selection) => return self.add_comdat(part, name, selection),
            EntityKind::Header(HeaderKind::DataLayout, string) => {
                self.roster.layout = part.text[string].to_vec();
                self.roster.program_space = self.roster.layout_space(b"P").unwrap_or(0);
            }
            _ => {}
        }
        Ok(())
    }

    fn add_comdat(&mut self, part: &Part, name: Span, selection: Selection) -> Result<()> {
        let symbol = self.symbols.table.intern(&Key::of(&part.text[name]));
        let (extent, spot) = (part.extent_of(name), self.spot(part, name));
        let number = self.group(symbol, extent, spot);
        let group = &mut self.roster.comdats[number as usize];
        if group.selection.is_some_and(|earlier| earlier != selection) {
            let [first, second] = [group.extent, extent].map(|at| self.module.place(at));
            return Err(defined_twice(&part.text[name], first, second).into());
        }
        self.roster.has_repeats |= group.selection.replace(selection).is_some();
        (group.extent, group.spot) = (extent, spot);
        Ok(())
    }

    fn add_global(&mut self, part: &Part, global: &Global) -> Result<()> {
        let (text, span) = (part.text, part.item.entity.span);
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
            self.roster.aliases.push((self.roster.scope.members.len() as u32, target.to_vec()));
        }
        self.roster.has_repeats |=
            self.roster.scope.add(&key, member, self.symbols, self.module)?;
        if let Some(name) = global.comdat_key() {
            let last = self.roster.scope.members.len() - 1;
            let symbol = match self.roster.scope.members[last].handle {
                Handle::External(id) if name == global.name => id,
                _ if name == global.name => self.symbols.table.intern(&key),
                _ => self.symbols.table.intern(&Key::of(&text[name])),
            };
            self.roster.scope.members[last].comdat =
                Some(self.group(symbol, part.extent_of(name), spot));
        }
        self.roster.has_typed_pointers = self.roster.has_typed_pointers
            || [global.ty, global.parameters]
                .iter()
                .any(|&types| canonical::has_typed_pointer(&text[types]));
        Ok(())
    }

    /// The module's group for the comdat that is named like `symbol`, which `extent` mentions.
    fn group(&mut self, symbol: u32, extent: Extent, spot: Spot) -> u32 {
        let id = self.comdats.intern(symbol, self.symbols);
        let (module, number) = &mut self.comdats[id].group;
        if *module != self.roster.scope.number {
            (*module, *number) = (self.roster.scope.number, self.roster.comdats.len() as u32);
            let verdict = Verdict::Unused;
            self.roster.comdats.push(Group {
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
            let token = format!("@{}", self.roster.next_unnamed);
            self.roster.next_unnamed += 1;
            return Key::new(Key::of(token.as_bytes()).bytes.into_owned());
        }
        if let Some(number) = Name::after_sigil(token).number() {
            self.roster.next_unnamed = u64::from(number) + 1;
        }
        Key::of(token)
    }

    /// The address space of a global, given what follows any `addrspace` in its head.
    fn address_space(&self, written: &[u8], value: &[u8], kind: GlobalKind) -> u32 {
        // An alias has its space only in its target's type, which ends a cast and starts all else.
        let written = match kind.is_indirect() {
            true => super::head::pointer_address_space(value),
            false => written,
        };
        match (!written.is_empty()).then(|| lex::tokens(written).nth(1)).flatten() {
            Some(token) if token.kind == Kind::String => self.roster.layout_space(token.contents()),
            Some(token) => number(token.text),
            None => (kind == GlobalKind::Function).then_some(self.roster.program_space),
        }
        .unwrap_or(0)
    }
}
