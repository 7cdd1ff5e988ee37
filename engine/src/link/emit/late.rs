//! Applies late edits: to held text at the end of a link, and to the draft after it.

use std::borrow::Cow;

use irstream_grammar::lex::{self, Kind, Token};
use irstream_grammar::outline::uses::Surroundings;
use irstream_grammar::outline::{self, EntityKind};
use irstream_grammar::scan::{self, Locals, Sigils, SiteKind};
use irstream_grammar::{Span, name};

use super::head;
use super::layout::{self, Implied};
use crate::link::plan::{Change, LateEdits, LateLayout, OwnLayout};
use crate::link::spelling::{Cast, Respelling};
use crate::link::summary::Location;
use crate::report::{Error, Place, Result};
use crate::text::buffer::Buffer;
use crate::text::edit::Edits;
use crate::text::key::{Key, fingerprint};
use crate::text::position::Position;
use crate::text::source::Source;

/// The late edits, as the text that was written needs them.
pub(crate) struct Revision<'a>(pub(crate) &'a LateEdits);

impl Revision<'_> {
    /// The header, if it has changed.
    pub(crate) fn header(&self) -> Option<Vec<u8>> {
        self.0.header.as_ref().map(super::header)
    }

    pub(crate) fn may_change(&self, module: u32) -> bool {
        self.0.may_change(module)
    }

    /// The new text of whole entities of `module`.
    pub(crate) fn apply<'t>(&self, text: &'t [u8], module: u32) -> Result<Cow<'t, [u8]>> {
        revised(text, module, self.0)
    }
}

/// `text`, which is whole entities of `module`, with `edits` made.
pub(super) fn revised<'t>(text: &'t [u8], module: u32, edits: &LateEdits) -> Result<Cow<'t, [u8]>> {
    if !edits.may_change(module) {
        return Ok(text.into());
    }
    let mut out = Buffer::default();
    let mut copied = 0;
    let mut own_names = Vec::new();
    for entity in outline::entities(text).flatten() {
        let EntityKind::Global(global) = entity.kind else { continue };
        out.push(&text[std::mem::replace(&mut copied, entity.span.end())..entity.span.start()]);
        let start = out.len();
        let own = &text[entity.span];
        match edits.layout.as_ref().filter(|late| module < late.module) {
            Some(late) => {
                let OwnLayout { layout, moves_functions } = &late.own;
                let body_of = |key: &Key| late.types.get(key).map(Vec::as_slice);
                out.push(
                    &layout::spelled_out(
                        own,
                        &Implied { layout, moves_functions: *moves_functions, body_of: &body_of },
                    )
                    .map_err(|_| unreadable(own, &Key::of(&text[global.name]), module, late))?
                    .apply(own),
                );
            }
            None => out.push(own),
        }
        for change in edits.of(&Key::of(&text[global.name]), module) {
            if let Change::Head(edit) = change {
                head::apply(edit, &mut out, start);
            }
        }
        let is_moved = out.len() - start != own.len();
        let name = if is_moved {
            super::body::name_offset(&out[start..])
        } else {
            Some(global.name.start() - entity.span.start())
        };
        own_names.extend(name.map(|name| start + name));
    }
    out.push(&text[copied..]);
    Ok(name_edits(&out, module, edits, &own_names).apply(&out).into())
}

/// The input has gone by now, but the text of a function keeps its lines.
fn unreadable(function: &[u8], name: &Key, module: u32, late: &LateLayout) -> Error {
    let name = fingerprint(&name.bytes);
    let found = late.functions.iter().find(|(other, at)| *other == name && at.module == module);
    let start = found.map_or(Location { module, line: 1, column: 1 }, |&(_, location)| location);
    let Place { file, pipe, line, .. } = late.places.of(start);
    let mut source = Source::new(file, Position { line, column: 1 }, function.to_vec());
    source.pipe = pipe;
    source.diagnose(layout::syntax_error(function, 0)).into()
}

/// `text`, which is a part of an entity of `module`, with the changes to its names and ids made.
pub(super) fn respelled<'t>(text: &'t [u8], module: u32, edits: &LateEdits) -> Cow<'t, [u8]> {
    let mut changes = Edits::default();
    if edits.may_change(module) {
        changes = name_edits(text, module, edits, &[]);
    }
    if !edits.nodes.is_empty() {
        for site in scan::sites(text, Locals::None, &mut Sigils::default()) {
            if let SiteKind::Metadata(id) = site.kind
                && let Some(other) = edits.nodes.get(&id)
            {
                changes.replace(site.span, format!("!{other}"));
            }
        }
    }
    if changes.is_empty() { text.into() } else { changes.apply(text).into() }
}

/// `own_names` are the offsets of the names that are not uses, in order.
fn name_edits(text: &[u8], module: u32, late: &LateEdits, own_names: &[usize]) -> Edits {
    let mut edits = Edits::default();
    let mut around = Surroundings::new(text);
    for site in scan::sites(text, Locals::None, &mut Sigils::default()) {
        if site.kind != SiteKind::Global {
            continue;
        }
        let mut respelling = Respelling::default();
        let mut casts = None::<Cast>;
        let is_use = own_names.binary_search(&site.span.start()).is_err();
        for change in late.of(&Key::of(&text[site.span]), module) {
            match change {
                Change::Rename { token, has_comdat: _ } => respelling.token = Some(token),
                Change::BlockOwner(copy) => respelling.copy = Some(copy),
                Change::Cast(cast) if is_use => casts.get_or_insert_default().nest(cast),
                Change::Cast(_) | Change::Head(_) => {}
            }
        }
        respelling.cast = casts.as_ref();
        if !respelling.changes_nothing() {
            let (span, pieces) = respelling.of_use((text, &mut around), site.span, false);
            edits.replace_tokens(text, span, pieces.concat());
        }
    }
    rename_comdats(text, module, late, &mut edits);
    edits
}

fn rename_comdats(text: &[u8], module: u32, late: &LateEdits, edits: &mut Edits) {
    let renamed = |token: Token| match late.of(&Key::of(token.text), module).last()? {
        Change::Rename { token: new, has_comdat: true } => {
            Some((Span::of(text, name::Name::after_sigil(token.text).spelling()), &new[1..]))
        }
        _ => None,
    };
    let is_comdat = |token: &Token| token.kind == Kind::Comdat;
    // Only lexing tells a comdat from the contents of a string, and few texts have one to rename.
    // Declarations are written apart, so here a comdat follows a bracket, and never a name.
    let mut candidates = memchr::memchr_iter(b'$', text)
        .filter(|&at| !text[..at].last().is_some_and(|&byte| lex::is_name_byte(byte)))
        .filter_map(|at| lex::tokens(&text[at..]).next())
        .filter(is_comdat);
    if candidates.any(|token| renamed(token).is_some()) {
        let found = lex::all_tokens(text).filter(is_comdat).filter_map(renamed);
        found.for_each(|(span, spelling)| edits.replace_tokens(text, span, spelling));
    }
}
