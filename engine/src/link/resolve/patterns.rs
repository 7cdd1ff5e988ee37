//! The names and globs by which a user selects globals.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashMap;
use glob::Pattern;

use crate::demangle;
use crate::report::Error;
use crate::text::key::Key;
use crate::text::table::Table;

/// A list may be long, so matching takes time for each pattern and each name, and not for each pair.
#[derive(Debug, Default)]
pub(crate) struct Patterns {
    /// Every pattern as a plain name, since a mangled one may hold `?` or `[`, and whether it must match.
    names: Table<bool>,
    /// The globs that hold each word of `finder`. A name without the word cannot match them.
    by_word: Vec<Vec<(u32, Pattern)>>,
    finder: Option<AhoCorasick>,
    /// The globs that have no plain text.
    wordless: Vec<(u32, Pattern)>,
}

/// A global that a pattern may name.
pub(crate) struct Candidate<'a> {
    pub(crate) name: &'a [u8],
    /// If the option cannot select it: what it is instead, such as "only declared".
    pub(crate) objection: Option<&'static str>,
}

/// The option that gave some patterns, and what it selects.
pub(crate) type Purpose = (&'static str, &'static str);

impl Patterns {
    /// It is an error if one of the `required` patterns matches nothing.
    pub(crate) fn new(required: &[String], optional: &[String]) -> Result<Self, Error> {
        let mut all = Self::default();
        let mut globs = Vec::new();
        for (index, pattern) in required.iter().chain(optional).enumerate() {
            let key = Key::new(pattern.as_bytes());
            if all.names.find(&key).is_some() {
                continue;
            }
            let id = all.names.add(&key, index < required.len());
            match Pattern::new(pattern) {
                Ok(glob) if pattern.contains(['*', '?', '[']) => globs.push((id, glob)),
                // A C++ name with its parameters may hold `**`.
                Err(error) if pattern.contains('*') && !pattern.contains('(') => {
                    return Err(Error::Usage(format!("`{pattern}` is not a glob: {}", error.msg)));
                }
                _ => {}
            }
        }
        all.index(&globs)?;
        Ok(all)
    }

    /// Files each glob under the one of its words that the fewest others have.
    fn index(&mut self, globs: &[(u32, Pattern)]) -> Result<(), Error> {
        let mut counts = HashMap::<&str, usize>::default();
        for word in globs.iter().flat_map(|(_, glob)| words(glob)) {
            *counts.entry(word).or_default() += 1;
        }
        let mut places = HashMap::default();
        let mut chosen = Vec::new();
        for (id, glob) in globs {
            let rarest = words(glob).min_by_key(|word| (counts[word], usize::MAX - word.len()));
            let Some(word) = rarest else {
                self.wordless.push((*id, glob.clone()));
                continue;
            };
            let place = *places.entry(word).or_insert(chosen.len());
            if place == chosen.len() {
                chosen.push(word);
                self.by_word.push(Vec::new());
            }
            self.by_word[place].push((*id, glob.clone()));
        }
        if !chosen.is_empty() {
            let mut builder = AhoCorasick::builder();
            let finder = builder.kind(Some(AhoCorasickKind::ContiguousNFA)).build(chosen);
            let too_many = |error| Error::Usage(format!("there are too many globs: {error}"));
            self.finder = Some(finder.map_err(too_many)?);
        }
        Ok(())
    }

    /// The number of each glob that matches `name`.
    fn globs_matching(&self, name: &[u8]) -> Vec<u32> {
        let found = self.finder.iter().flat_map(|finder| finder.find_overlapping_iter(name));
        let mut words: Vec<_> = found.map(|found| found.pattern().as_usize()).collect();
        words.sort_unstable();
        words.dedup();
        let globs = words.into_iter().flat_map(|word| &self.by_word[word]).chain(&self.wordless);
        let matching = globs.filter(|(_, glob)| glob.matches(&String::from_utf8_lossy(name)));
        matching.map(|(id, _)| *id).collect()
    }

    /// The number of each pattern that matches `name` as the IR spells it.
    fn matching(&self, name: &[u8]) -> impl Iterator<Item = u32> {
        // A leading `\01` only keeps the back end from adding a prefix.
        let name = name.strip_prefix(b"\x01").unwrap_or(name);
        self.names.find(&Key::new(name)).into_iter().chain(self.globs_matching(name))
    }

    /// Whether each of `candidates` is selected. A required pattern that selects none is an error,
    /// since an empty result would look like a success.
    pub(crate) fn select(
        &self,
        candidates: &[Candidate],
        purpose: Purpose,
    ) -> Result<Vec<bool>, Error> {
        let mut chosen = vec![false; candidates.len()];
        let mut has_matched = vec![false; self.names.len()];
        let fit = || candidates.iter().enumerate().filter(|(_, it)| it.objection.is_none());
        for (index, candidate) in fit().filter(|_| self.names.len() > 0) {
            for pattern in self.matching(candidate.name) {
                has_matched[pattern as usize] = true;
                chosen[index] = true;
            }
        }
        // Demangling is slow, so only a pattern that matches no mangled name is tried on the others.
        // There a name comes before a glob, since `f(char*)` must not also select `f(char const*)`.
        if self.names.ids().any(|id| !has_matched[id as usize] && self.may_be_demangled(id)) {
            let demangled: Vec<_> =
                fit().map(|(index, it)| (index, demangle::forms(it.name))).collect();
            for is_glob in [false, true] {
                let was_missed: Vec<bool> = has_matched.iter().map(|has| !has).collect();
                for (index, name) in demangled
                    .iter()
                    .flat_map(|(index, forms)| forms.iter().map(move |it| (*index, it.as_bytes())))
                {
                    let patterns = if is_glob {
                        self.globs_matching(name)
                    } else {
                        Vec::from_iter(self.names.find(&Key::new(name)))
                    };
                    for pattern in patterns {
                        if was_missed[pattern as usize] && self.may_be_demangled(pattern) {
                            has_matched[pattern as usize] = true;
                            chosen[index] = true;
                        }
                    }
                }
            }
        }
        match self.names.ids().find(|&id| self.names[id] && !has_matched[id as usize]) {
            Some(missed) => Err(self.miss(missed, candidates, purpose)),
            None => Ok(chosen),
        }
    }

    /// A list of names that may be missing comes from a native object, where a plain one is a symbol.
    fn may_be_demangled(&self, id: u32) -> bool {
        self.names[id] || self.names.name(id).iter().any(|byte| b":(<".contains(byte))
    }

    fn miss(&self, missed: u32, candidates: &[Candidate], (option, noun): Purpose) -> Error {
        let pattern = String::from_utf8_lossy(self.names.name(missed));
        let is_meant = |name: &[u8]| {
            self.matching(name).any(|found| found == missed)
                || demangle::forms(name).iter().any(|form| *form == pattern)
        };
        let mut unfit = candidates.iter().filter_map(|it| Some((it.name, it.objection?)));
        let hint = match unfit.find(|(name, _)| is_meant(name)) {
            Some((name, objection)) => format!("; {} is {objection}", demangle::quoted(name)),
            None => {
                let fit = candidates.iter().filter(|it| it.objection.is_none());
                near_names(&pattern, fit.map(|it| it.name))
            }
        };
        Error::Usage(format!("`{option} {pattern}` matches no {noun}{hint}"))
    }
}

/// The stretches of plain text that every match of `glob` has.
fn words(glob: &Pattern) -> impl Iterator<Item = &str> {
    // What follows a bracket takes parsing to tell from a class of characters.
    let text = glob.as_str().split('[').next().unwrap_or_default();
    text.split(['*', '?', '/']).filter(|word| !word.is_empty())
}

/// A suggestion of the names that are spelled most like `pattern`, or that hold it as a mangled name does.
fn near_names<'a>(pattern: &str, names: impl Iterator<Item = &'a [u8]>) -> String {
    let wanted = pattern.replace(['*', '?'], "");
    let most_edits = (wanted.len() / 3).clamp(1, 3);
    let distance = |name: &str| {
        if wanted.len() > 2 && name.contains(&wanted) {
            return Some(3 + name.len());
        }
        let is_close = name.len().abs_diff(wanted.len()) <= most_edits;
        is_close.then(|| strsim::osa_distance(name, &wanted)).filter(|&edits| edits <= most_edits)
    };
    let mut near = Vec::new();
    for name in names {
        let mangled = String::from_utf8_lossy(name).into_owned();
        let demangled = demangle::generic(name);
        let least = [&mangled, &demangled].into_iter().filter_map(|form| distance(form)).min();
        near.extend(least.map(|least| (least, mangled, demangled)));
    }
    near.sort_unstable();
    let show = |(_, mangled, demangled): &(usize, String, String)| {
        if mangled.contains(demangled) && !mangled.starts_with("_Z") {
            format!("`{mangled}`")
        } else {
            format!("`{mangled}` (`{demangled}`)")
        }
    };
    let shown: Vec<_> = near.iter().take(3).map(show).collect();
    if shown.is_empty() { String::new() } else { format!("; did you mean {}?", shown.join(" or ")) }
}
