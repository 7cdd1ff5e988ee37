//! What a run merged, renamed, dropped and mended.

use crate::report::Place;

/// What a run did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// The counts, in the order in which they were first made.
    pub counters: Vec<Counter>,
    /// The struct objects that could not be split.
    pub kept_objects: Vec<KeptObject>,
    /// The modules that [`split`](crate::split()) could not cut safely.
    pub uncut_modules: Vec<UncutModule>,
}

/// One count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counter {
    /// A stable name, such as `modules`.
    pub key: &'static str,
    /// What it counts, for people.
    pub label: &'static str,
    /// The count.
    pub value: u64,
}

/// A struct object that `split_structs` left whole.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeptObject {
    /// Its name, with its sigil.
    pub name: String,
    /// The function that it is in, without `@`.
    pub function: Option<String>,
    /// Why it was kept.
    pub reason: String,
    /// The text that gives the reason.
    pub place: Place,
}

/// A module that stays in one part.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UncutModule {
    /// Where it starts.
    pub place: Place,
    /// Why it was not cut.
    pub reason: String,
}

impl Stats {
    /// The count called `key`, or 0.
    pub fn get(&self, key: &str) -> u64 {
        self.counters.iter().find(|counter| counter.key == key).map_or(0, |counter| counter.value)
    }

    /// Adds all that `other` has counted.
    pub(crate) fn absorb(&mut self, other: Self) {
        for Counter { key, label, value } in other.counters {
            self.add(key, label, value as usize);
        }
        self.kept_objects.extend(other.kept_objects);
        self.uncut_modules.extend(other.uncut_modules);
    }

    /// Adds to a count. Adding 0 lists it.
    pub(crate) fn add(&mut self, key: &'static str, label: &'static str, amount: usize) {
        match self.counters.iter_mut().find(|counter| counter.key == key) {
            Some(counter) => counter.value += amount as u64,
            None => self.counters.push(Counter { key, label, value: amount as u64 }),
        }
    }
}
