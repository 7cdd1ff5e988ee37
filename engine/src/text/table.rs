//! Names become small numbers, once.

use std::ops::{Deref, Index, IndexMut};

use hashbrown::HashTable;

use crate::text::key::Key;

/// A value for each name, numbered in the order of their coming.
#[derive(Debug)]
pub(crate) struct Table<T> {
    /// Each name's hash, and its number. Growing and most misses then touch no name.
    slots: HashTable<(u32, u32)>,
    list: List<T>,
}

/// The same, where a name can be found only by its number.
#[derive(Clone, Debug)]
pub(crate) struct List<T> {
    names: Vec<u8>,
    entries: Vec<Entry<T>>,
}

#[derive(Clone, Debug)]
struct Entry<T> {
    /// Where its name ends in `names`.
    end: u32,
    hash: u32,
    value: T,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { slots: HashTable::new(), list: List { names: Vec::new(), entries: Vec::new() } }
    }
}

/// The table takes its index from the low bits and its tag from the high ones.
#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Table<T> {
    /// Makes room for `count` more names of `bytes` in all, since growing copies to fresh pages.
    pub(crate) fn reserve(&mut self, count: usize, bytes: usize) {
        self.slots.reserve(count, |&(hash, _)| widened(hash));
        self.list.names.reserve(bytes);
        self.list.entries.reserve(count);
    }

    /// Removes every name, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.slots.clear();
        self.list.names.clear();
        self.list.entries.clear();
    }

    #[inline]
    pub(crate) fn find(&self, key: &Key) -> Option<u32> {
        let short = key.hash;
        let matches = |&(hash, id): &(u32, u32)| hash == short && self.name(id) == &*key.bytes;
        self.slots.find(widened(short), matches).map(|&(_, id)| id)
    }

    #[inline]
    pub(crate) fn get(&self, key: &Key) -> Option<&T> {
        self.find(key).map(|id| &self[id])
    }

    /// Adds a name that is not in the table.
    pub(crate) fn add(&mut self, key: &Key, value: T) -> u32 {
        let List { names, entries } = &mut self.list;
        let (short, id) = (key.hash, entries.len() as u32);
        self.slots.insert_unique(widened(short), (short, id), |&(hash, _)| widened(hash));
        names.extend_from_slice(&key.bytes);
        let end = u32::try_from(names.len()).expect("memory runs out before names fill 4 GiB");
        entries.push(Entry { end, hash: key.hash, value });
        id
    }

    /// Gives the name `id` a new number with this `value`. The old number keeps its own value, and
    /// can still tell its name, but no search finds it any more.
    pub(crate) fn replace(&mut self, id: u32, value: T) -> u32 {
        let key = self.key(id);
        let key = Key { bytes: key.bytes.into_owned().into(), hash: key.hash };
        if let Ok(slot) = self.slots.find_entry(widened(key.hash), |&(_, other)| other == id) {
            slot.remove();
        }
        self.add(&key, value)
    }

    #[inline]
    pub(crate) fn intern(&mut self, key: &Key) -> u32
    where
        T: Default,
    {
        self.find(key).unwrap_or_else(|| self.add(key, T::default()))
    }
}

impl<T> List<T> {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn without_values(&self) -> List<()> {
        let entries = self.entries.iter().map(|it| Entry { end: it.end, hash: it.hash, value: () });
        List { names: self.names.clone(), entries: entries.collect() }
    }

    /// The length of all names together.
    pub(crate) fn bytes(&self) -> usize {
        self.names.len()
    }

    /// The name `id`, ready to be looked up in another table.
    #[inline]
    pub(crate) fn key(&self, id: u32) -> Key<'_> {
        Key { bytes: self.name(id).into(), hash: self.entries[id as usize].hash }
    }

    #[inline]
    pub(crate) fn name(&self, id: u32) -> &[u8] {
        let start = id.checked_sub(1).map_or(0, |previous| self.entries[previous as usize].end);
        &self.names[start as usize..self.entries[id as usize].end as usize]
    }

    pub(crate) fn ids(&self) -> std::ops::Range<u32> {
        0..self.entries.len() as u32
    }
}

impl<T> Deref for Table<T> {
    type Target = List<T>;

    #[inline]
    fn deref(&self) -> &List<T> {
        &self.list
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: u32) -> &T {
        &self.list.entries[id as usize].value
    }
}

impl<T> IndexMut<u32> for Table<T> {
    #[inline]
    fn index_mut(&mut self, id: u32) -> &mut T {
        &mut self.list.entries[id as usize].value
    }
}
