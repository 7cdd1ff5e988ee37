//! Names become small numbers, once.

use std::ops::{Index, IndexMut};

use hashbrown::HashTable;

use crate::text::key::Key;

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
    /// Reserves addresses for `count` long names. Growing would copy them to fresh pages.
    pub(super) fn reserve(&mut self, count: usize) {
        self.names.reserve(count * 128);
        self.entries.reserve(count);
    }

    #[inline]
    pub(super) fn find(&self, key: &Key) -> Option<u32> {
        let short = key.short_hash();
        let matches = |&(hash, id): &(u32, u32)| hash == short && self.name(id) == &*key.bytes;
        self.slots.find(widened(short), matches).map(|&(_, id)| id)
    }

    #[inline]
    pub(super) fn get(&self, key: &Key) -> Option<&T> {
        self.find(key).map(|id| &self[id])
    }

    /// Adds a name that is not in the table.
    pub(super) fn add(&mut self, key: &Key, value: T) -> u32 {
        let (short, id) = (key.short_hash(), self.entries.len() as u32);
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
