//! Attribute groups, and the attributes that a function or a call has through them.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{Attribute, AttributeKind};

/// The attribute groups of a module.
#[derive(Default)]
pub(crate) struct Groups<'m>(HashMap<u32, Group<'m>>);

/// `attributes #N = { ... }`
pub(crate) struct Group<'m> {
    pub(crate) span: Span,
    pub(crate) members: &'m [Attribute<'m>],
    /// Any number of calls may share one large group, so a search must not walk it.
    by_key: HashMap<Key<'m>, &'m Attribute<'m>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'m> {
    Keyword(&'m [u8]),
    String(&'m [u8]),
}

fn key<'m>(attribute: &Attribute<'m>) -> Option<Key<'m>> {
    match attribute.kind {
        AttributeKind::Keyword(word, _) => Some(Key::Keyword(word)),
        AttributeKind::String(key, _) => Some(Key::String(key.escaped)),
        AttributeKind::Group(_) => None,
    }
}

impl<'m> Groups<'m> {
    /// Adds a group. Returns the span of an earlier one with this id, which it replaces.
    pub(super) fn define(
        &mut self,
        id: u32,
        span: Span,
        members: &'m [Attribute<'m>],
    ) -> Option<Span> {
        let by_key = members.iter().filter_map(|member| Some((key(member)?, member))).collect();
        self.0.insert(id, Group { span, members, by_key }).map(|earlier| earlier.span)
    }

    pub(crate) fn get(&self, id: u32) -> Option<&Group<'m>> {
        self.0.get(&id)
    }

    /// Every group with its id, in no particular order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &Group<'m>)> {
        self.0.iter().map(|(&id, group)| (id, group))
    }

    /// The attribute with the keyword `word`, among `attributes` or in one of their groups.
    pub(crate) fn find(
        &self,
        attributes: &'m [Attribute<'m>],
        word: &str,
    ) -> Option<&'m Attribute<'m>> {
        self.search(attributes, Key::Keyword(word.as_bytes()))
    }

    /// The value of the string attribute `key`, still escaped. It is empty if none is written.
    pub(crate) fn string(&self, attributes: &'m [Attribute<'m>], key: &str) -> Option<&'m [u8]> {
        match self.search(attributes, Key::String(key.as_bytes()))?.kind {
            AttributeKind::String(_, Some(value)) => Some(value.escaped),
            _ => Some(&[]),
        }
    }

    /// Of several attributes with one key, the last counts.
    fn search(
        &self,
        attributes: &'m [Attribute<'m>],
        wanted: Key<'_>,
    ) -> Option<&'m Attribute<'m>> {
        attributes.iter().rev().find_map(|attribute| match attribute.kind {
            AttributeKind::Group(id) => self.get(id)?.by_key.get(&wanted).copied(),
            _ => (key(attribute) == Some(wanted)).then_some(attribute),
        })
    }
}
