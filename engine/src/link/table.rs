//! Names become small numbers, once.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use irstream_grammar::{Name, name};

/// What a name means, with its hash, so that one hash serves every table that is asked.
#[derive(Clone, Debug)]
pub(super) struct Key<'a> {
    pub(super) bytes: Cow<'a, [u8]>,
    pub(super) hash: u64,
}

/// Starts the key of an unnamed value, to keep `@0` apart from `@"0"`. No name may hold it.
const NUMBERED: u8 = 0;

impl<'a> Key<'a> {
    #[inline]
    pub(super) fn new(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        let bytes = bytes.into();
        Self { hash: FixedState::default().hash_one(&*bytes), bytes }
    }

    /// The key of a token such as `@foo` or `%"a b"`.
    #[inline]
    pub(super) fn of(token: &'a [u8]) -> Self {
        Self::named(Name::after_sigil(token))
    }

    #[inline]
    pub(super) fn named(name: Name<'a>) -> Self {
        if name.is_number() {
            Self::new([&[NUMBERED], &*name.bytes()].concat())
        } else {
            Self::new(name.bytes())
        }
    }
}

pub(super) fn is_numbered(key: &[u8]) -> bool {
    key.first() == Some(&NUMBERED)
}

/// The token for `key`.
pub(super) fn spell(sigil: u8, key: &[u8]) -> Vec<u8> {
    let mut token = Vec::with_capacity(key.len() + 3);
    spell_into(&mut token, sigil, key);
    token
}

pub(super) fn spell_into(out: &mut Vec<u8>, sigil: u8, key: &[u8]) {
    out.push(sigil);
    match key {
        [NUMBERED, digits @ ..] => out.extend_from_slice(digits),
        name => name::write_name(out, name),
    }
}

/// The first of `name.m3`, `name.m3.1`, `name.m3.2` and so on that `is_free`, for module 3.
pub(super) fn suffixed(
    name: &[u8],
    module: u32,
    mut is_free: impl FnMut(&Key) -> bool,
) -> Key<'static> {
    let (prefix, name) = match name {
        [NUMBERED, digits @ ..] => (&b"anon."[..], digits),
        _ => (&[][..], name),
    };
    let mut key =
        Key::new([prefix, name, b".m", itoa::Buffer::new().format(module).as_bytes()].concat());
    let length = key.bytes.len();
    for attempt in 1.. {
        if is_free(&key) {
            break;
        }
        key = Key::new([&key.bytes[..length], format!(".{attempt}").as_bytes()].concat());
    }
    key
}

/// A value for each name, numbered in the order of their coming.
#[derive(Debug)]
pub(super) struct Table<T> {
    /// Part of each name's hash, and its number. Growing and most misses then touch no name.
    slots: HashTable<(u32, u32)>,
    names: Vec<u8>,
    /// Where each name ends, and its value.
    entries: Vec<(usize, T)>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { slots: HashTable::new(), names: Vec::new(), entries: Vec::new() }
    }
}

/// The table takes its index from the low bits and its tag from the high ones.
#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Table<T> {
    #[inline]
    pub(super) fn find(&self, key: &Key) -> Option<u32> {
        let short = key.hash as u32;
        let matches = |&(hash, id): &(u32, u32)| hash == short && self.name(id) == &*key.bytes;
        self.slots.find(widened(short), matches).map(|&(_, id)| id)
    }

    #[inline]
    pub(super) fn get(&self, key: &Key) -> Option<&T> {
        self.find(key).map(|id| &self[id])
    }

    /// Adds a name that is not in the table.
    pub(super) fn add(&mut self, key: &Key, value: T) -> u32 {
        let (short, id) = (key.hash as u32, self.entries.len() as u32);
        self.slots.insert_unique(widened(short), (short, id), |&(hash, _)| widened(hash));
        self.names.extend_from_slice(&key.bytes);
        self.entries.push((self.names.len(), value));
        id
    }

    #[inline]
    pub(super) fn intern(&mut self, key: &Key) -> u32
    where
        T: Default,
    {
        self.find(key).unwrap_or_else(|| self.add(key, T::default()))
    }

    #[inline]
    pub(super) fn name(&self, id: u32) -> &[u8] {
        let start = id.checked_sub(1).map_or(0, |previous| self.entries[previous as usize].0);
        &self.names[start..self.entries[id as usize].0]
    }

    pub(super) fn ids(&self) -> std::ops::Range<u32> {
        0..self.entries.len() as u32
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: u32) -> &T {
        &self.entries[id as usize].1
    }
}

impl<T> IndexMut<u32> for Table<T> {
    #[inline]
    fn index_mut(&mut self, id: u32) -> &mut T {
        &mut self.entries[id as usize].1
    }
}
