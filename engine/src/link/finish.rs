//! The end of the output: all that had to wait for the last module.

use foldhash::HashMap;
use irstream_grammar::keyword::Linkage;
use irstream_grammar::lex::{self, Kind};
use irstream_grammar::{Name, Span};

use super::head::Head;
use super::held::{Entry, Fragment, Standing};
use super::symbols::Handle;
use super::{Program, weak_comdat};
use crate::output::Writer;
use crate::report::{Context, Result};
use crate::text::edit::Edits;
use crate::text::key::{Key, spell, spell_into};

impl Program {
    pub(super) fn write_held(&mut self, writer: &mut Writer, context: &mut Context) -> Result<()> {
        self.symbols.check_all_declared()?;
        writer.switch_to(0);
        self.types.finish(writer)?;
        let mut line = Vec::new();
        for comdat in self.comdats.used() {
            let selection = comdat.selection.word().as_bytes();
            line.clear();
            spell_into(&mut line, b'$', self.symbols.table.name(comdat.name));
            [b" = comdat ", selection, b"\n"].iter().for_each(|text| line.extend_from_slice(text));
            writer.write(&line)?;
        }
        let adds_comdats = weak_comdat::is_in_force(self.header.triple(), context);
        let copies = self.name_copies();
        let mut ids = (0..self.held.entries.len() as u32).peekable();
        while let Some(id) = ids.next() {
            let Some(mut fragment) = self.unchanged(id, &copies, adds_comdats) else {
                self.write_changed(id, &copies, adds_comdats, writer)?;
                continue;
            };
            while let Some(next) =
                ids.peek().and_then(|&id| self.unchanged(id, &copies, adds_comdats))
                && let Some(joined) = self.held.joined(fragment, next)
            {
                fragment = joined;
                ids.next();
            }
            writer.switch_to(fragment.module);
            writer.write(&self.held.read(fragment)?)?;
        }
        writer.switch_to(0);
        self.debug_form.finish(&self.symbols, writer)?;
        self.arrays.finish(&self.held, writer)
    }

    /// Names the losers that stay as local copies: clones, and those that a `blockaddress` needs.
    fn name_copies(&mut self) -> Copies {
        let entries = &self.held.entries;
        let mut copies = Copies::default();
        for &(holder, target) in &self.held.anchors {
            copies.targets.entry(holder).or_default().push(target);
        }
        let has_body = |entry: &u32| {
            matches!(entries[*entry as usize].standing, Standing::Kept | Standing::Clone)
        };
        let mut alive: Vec<u32> = (0..entries.len() as u32).filter(has_body).collect();
        while let Some(id) = alive.pop() {
            let targets = copies.targets.get(&id).into_iter().flatten().copied();
            let lost = targets.filter(|target| !has_body(target));
            for id in lost.chain((entries[id as usize].standing == Standing::Clone).then_some(id)) {
                let Entry { owner: Some(Handle::External(symbol)), fragment, .. } =
                    entries[id as usize]
                else {
                    continue;
                };
                copies.tokens.entry(id).or_insert_with(|| {
                    alive.push(id);
                    spell(b'@', &self.symbols.last_name_like(symbol, fragment.module).bytes)
                });
            }
        }
        copies
    }

    /// The text of an entry that is written just as it was held, as nearly all are.
    fn unchanged(&self, id: u32, copies: &Copies, adds_comdats: bool) -> Option<Fragment> {
        let entry = &self.held.entries[id as usize];
        let has_final_head = match entry.owner {
            Some(Handle::External(symbol)) => {
                let merged = &self.symbols.table[symbol];
                entry.hints == Some(merged.hints)
                    && merged.linkage != Linkage::Common
                    && !adds_comdats
                    && !self.debug_form.makes_needless(self.symbols.table.name(symbol))
            }
            _ => true,
        };
        let is_kept = entry.standing == Standing::Kept && !copies.targets.contains_key(&id);
        (is_kept && has_final_head).then_some(entry.fragment)
    }

    fn write_changed(
        &mut self,
        id: u32,
        copies: &Copies,
        adds_comdats: bool,
        writer: &mut Writer,
    ) -> Result<()> {
        let entry = self.held.entries[id as usize];
        let copy = copies.tokens.get(&id);
        let symbol = match entry.owner {
            Some(Handle::External(symbol)) => Some(symbol),
            _ => None,
        };
        let is_needless =
            symbol.is_some_and(|id| self.debug_form.makes_needless(self.symbols.table.name(id)));
        if (entry.standing == Standing::Lost && copy.is_none()) || is_needless {
            return Ok(());
        }
        let mut text = self.held.text(id)?;
        if let Some(targets) = copies.targets.get(&id) {
            text = self.with_blockaddresses_of_copies(&text, targets, copies).into();
        }
        writer.switch_to(entry.fragment.module);
        if entry.standing == Standing::Declaration {
            writer.write(&Head::parse(&text).declaration())?;
        }
        if let Some(token) = copy {
            let mut head = Head::parse(&text);
            if let Some(name) = head.global.comdat_key() {
                head.set_comdat(Some(Name::after_sigil(&text[name]).spelling()));
            }
            head.make_local(
                if entry.standing == Standing::Clone {
                    Linkage::Private
                } else {
                    Linkage::Internal
                },
                token,
            );
            return writer.write(&head.finish());
        }
        let Some(symbol) = symbol.filter(|_| entry.standing == Standing::Kept) else {
            return if entry.standing == Standing::Kept { writer.write(&text) } else { Ok(()) };
        };
        let merged = &self.symbols.table[symbol];
        let align = self
            .commons
            .get(&symbol)
            .filter(|_| merged.linkage == Linkage::Common)
            .and_then(|c| c.align);
        if !adds_comdats && align.is_none() && entry.hints == Some(merged.hints) {
            return writer.write(&text);
        }
        let mut head = Head::parse(&text);
        head.apply(merged.hints);
        if let Some(align) = align {
            head.set_align(align);
        }
        if adds_comdats && weak_comdat::applies_to(&text, &head.global) {
            let name = &text[head.global.name];
            if self.comdats.get(&Key::of(name), &self.symbols).is_none_or(|comdat| !comdat.is_used)
            {
                writer.buffer.push(&weak_comdat::line(name));
            }
            head.set_comdat(None);
            self.counts.added_comdats += 1;
        }
        writer.write(&head.finish())
    }

    fn with_blockaddresses_of_copies(
        &self,
        text: &[u8],
        targets: &[u32],
        copies: &Copies,
    ) -> Vec<u8> {
        let renamed = |target: &u32| match self.held.entries[*target as usize].owner? {
            Handle::External(symbol) => {
                Some((self.symbols.table.name(symbol), copies.tokens.get(target)?))
            }
            Handle::Local(_) => None,
        };
        let tokens: HashMap<_, _> = targets.iter().filter_map(renamed).collect();
        let mut edits = Edits::default();
        let mut rest = lex::all_tokens(text);
        while !tokens.is_empty() && rest.any(|token| token.is_word("blockaddress")) {
            if let Some(function) = rest.nth(1).filter(|token| token.kind == Kind::Global)
                && let Some(token) = tokens.get(&*function.name().bytes())
            {
                edits.replace(Span::of(text, function.text), token);
            }
        }
        edits.apply(text)
    }
}

/// By held entry.
#[derive(Default)]
struct Copies {
    /// The name of each one that stays as a copy.
    tokens: HashMap<u32, Vec<u8>>,
    /// The functions that each one has a `blockaddress` of.
    targets: HashMap<u32, Vec<u32>>,
}
