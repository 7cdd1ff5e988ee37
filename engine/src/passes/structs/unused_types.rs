//! Removes the named types that splitting has left with no use.
//!
//! A value that is spelled like a type counts as a use of it, which can only keep a type. Numbered
//! types stay, as LLVM 14 allows no gap among them.

use foldhash::{HashMap, HashSet};
use irstream_grammar::full::{Bump, Entity, EntityKind};
use irstream_grammar::lex;
use irstream_grammar::scan::{self, Locals, SiteKind};
use irstream_grammar::{Name, Span};

use crate::passes::erase;
use crate::text::edit::Edits;

struct Types<'a> {
    /// Each definition, and the names in its body.
    definitions: HashMap<Name<'a>, (Span, Vec<Name<'a>>)>,
    /// The names that stand anywhere else.
    mentioned: HashSet<Name<'a>>,
}

impl<'a> Types<'a> {
    fn read(text: &'a [u8]) -> Self {
        let mut types = Self { definitions: HashMap::default(), mentioned: HashSet::default() };
        let (mut scratch, mut open) = (scan::Sigils::default(), None::<(Name, Span)>);
        for site in scan::sites(text, Locals::All, &mut scratch) {
            let name = Name::after_sigil(&text[site.span]);
            if site.kind != SiteKind::Local || name.is_number() {
                continue;
            }
            open = open.filter(|(_, span)| site.span.start() < span.end());
            if let Some((_, inner)) = open.and_then(|(outer, _)| types.definitions.get_mut(&outer))
            {
                inner.push(name);
            } else if let Some(span) = definition_at(text, site.span) {
                types.definitions.insert(name, (span, Vec::new()));
                open = Some((name, span));
            } else {
                types.mentioned.insert(name);
            }
        }
        types
    }

    /// The defined types that are mentioned or `wanted`, and all that they need.
    fn reachable(&self, is_wanted: impl Fn(Name) -> bool) -> HashSet<Name<'a>> {
        let names = self.definitions.keys().copied();
        let mut pending: Vec<_> =
            names.filter(|&name| self.mentioned.contains(&name) || is_wanted(name)).collect();
        let mut reached = HashSet::default();
        while let Some(name) = pending.pop() {
            if let Some((_, inner)) = self.definitions.get(&name).filter(|_| reached.insert(name)) {
                pending.extend(inner);
            }
        }
        reached
    }
}

/// The definition of a type, if the name at `name` starts one.
fn definition_at(text: &[u8], name: Span) -> Option<Span> {
    let mut after = lex::tokens(&text[name.end()..]);
    (after.next()?.is(b'=') && after.next()?.is_word("type")).then_some(())?;
    let arena = Bump::new();
    let entity = Entity::parse_at(text, name.start(), &arena).ok()?;
    matches!(entity.kind, EntityKind::Type(..)).then_some(entity.span)
}

/// The names of the types that `text` uses.
pub(super) fn in_use(text: &[u8]) -> HashSet<Vec<u8>> {
    let used = Types::read(text).reachable(|_| false);
    used.into_iter().map(|name| name.bytes().into_owned()).collect()
}

/// Deletes each type that was `used_before` and is not now.
pub(super) fn removal(text: &[u8], used_before: &HashSet<Vec<u8>>) -> Edits {
    let types = Types::read(text);
    let staying = types.reachable(|name| !used_before.contains(&*name.bytes()));
    let mut edits = Edits::default();
    for (_, &(span, _)) in types.definitions.iter().filter(|(name, _)| !staying.contains(name)) {
        erase::item(&mut edits, text, span);
    }
    edits
}
