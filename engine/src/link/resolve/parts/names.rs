//! The names of locals and types in a part, which must not depend on what came before it.
//!
//! Compilers and the link keep names apart by numbers, as in `.str.12` and `helper.m3`, so one more
//! string would rename every later one. A part drops those numbers, and counts for itself.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use irstream_grammar::keyword::Linkage;
use irstream_grammar::outline::HeaderKind;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::definitions::{Definitions, is_key, is_local, references, targets};
use super::groups::Groups;
use crate::link::plan::EntryId;
use crate::link::resolve::plans::Program;
use crate::link::resolve::rules::library;
use crate::link::resolve::tables::held::Entry;
use crate::link::resolve::tables::symbols::{OutputComdatId, Owner};
use crate::text::key::{Key, is_numbered};
use crate::text::table::Table;

/// `name` without the numbers at its end.
pub(super) fn stem(mut name: &[u8]) -> &[u8] {
    if is_numbered(name) {
        return b"anon";
    }
    while let Some(dot) = memchr::memrchr(b'.', name).filter(|&dot| dot > 0) {
        let suffix = &name[dot + 1..];
        let digits = suffix.strip_prefix(b"m").unwrap_or(suffix);
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
            break;
        }
        name = &name[..dot];
    }
    name
}

/// Gives out names that are unique in one part: the first of `stem`, `stem.1` and so on that is free.
#[derive(Default)]
pub(super) struct Counter<'a>(HashMap<&'a [u8], u32>);

impl<'a> Counter<'a> {
    pub(super) fn name(
        &mut self,
        old: &'a [u8],
        is_taken: impl Fn(&[u8]) -> bool,
    ) -> Cow<'a, [u8]> {
        let stem = stem(old);
        let count = self.0.entry(stem).or_default();
        loop {
            let name = match *count {
                0 => Cow::Borrowed(stem),
                count => [stem, b".", itoa::Buffer::new().format(count).as_bytes()].concat().into(),
            };
            *count += 1;
            if !is_taken(&name) {
                return name;
            }
        }
    }
}

/// What becomes of the name of a local.
pub(super) enum Naming {
    /// Each part that has it counts for itself.
    Counted,
    /// The system's linker sees it, so it gets this name, which nothing else has.
    Unique(Box<[u8]>),
}

pub(super) struct Names {
    /// The locals that get new names, by the names that they have in the whole program.
    pub(super) locals: Table<Naming>,
    pub(super) by_entry: HashMap<EntryId, u32>,
    /// The new names of the comdats that have only local members.
    pub(super) comdats: HashMap<OutputComdatId, Box<[u8]>>,
    /// The names that locals must keep.
    pinned: HashSet<Vec<u8>>,
}

impl Names {
    /// The definitions that are `shared` are declared in other parts than their own.
    pub(super) fn new(
        definitions: &Definitions,
        groups: &Groups,
        shared: &HashSet<EntryId>,
        program: &Program,
    ) -> Self {
        let Program { held, modules, late, symbols, comdats, .. } = program;
        let mut names = Self {
            locals: Table::default(),
            by_entry: HashMap::default(),
            comdats: HashMap::default(),
            pinned: HashSet::default(),
        };
        let mut is_private = definitions.globals.comdats.clone();
        for &vertex in &definitions.vertices {
            if let Some((_, entry)) = definitions.entry(vertex, program)
                && let Some(comdat) = definitions.comdat(vertex, program)
            {
                let keeps_its_name = is_key(entry, program) && groups.is_anchored(vertex);
                is_private[comdat] &= is_local(entry) && !keeps_its_name;
            }
        }
        let mut maker = Maker::new(definitions, program);
        for &vertex in &definitions.vertices {
            let Some((id, entry)) = definitions.entry(vertex, program) else { continue };
            if !is_local(entry) {
                continue;
            }
            let name = Key::new(modules.name(entry, &late.edits));
            if groups.is_anchored(vertex) {
                names.pinned.insert(name.bytes.into());
                continue;
            }
            // The system's linker keeps only one of the comdats that have a name, local or not.
            let keyed = entry.comdat.filter(|&comdat| is_private[comdat] && is_key(entry, program));
            let naming = if shared.contains(&id) || keyed.is_some() {
                let unique = maker.name(id);
                names.comdats.extend(keyed.map(|comdat| (comdat, unique.clone())));
                Naming::Unique(unique)
            } else if entry.symbol.is_some() && symbols.find(&name) == entry.symbol {
                // It was external, so its name is the only one of its kind already.
                continue;
            } else {
                Naming::Counted
            };
            names.by_entry.insert(id, names.locals.add(&name, naming));
        }
        for (id, comdat) in comdats.all.iter_enumerated() {
            if let Some(member) = held.members(comdat.last_member).last()
                && comdat.own_token.is_some()
                && is_private[id]
            {
                names.comdats.entry(id).or_insert_with(|| maker.name(member));
            }
        }
        names
    }

    /// Whether a local that took `name` could catch a use that is meant for something else.
    pub(super) fn is_taken(&self, name: &[u8], program: &Program) -> bool {
        let owner = program.symbols.find(&Key::new(name)).map(|id| program.symbols[id].owner);
        matches!(owner, Some(Owner::External | Owner::Reserved))
            || self.pinned.contains(name)
            || library::may_be_used_in_its_own_object(name)
    }
}

/// Makes the names that are unique, from what an edit elsewhere leaves as it is.
struct Maker<'a> {
    program: &'a Program,
    /// It tells this program from others that are linked with it.
    seed: u64,
    /// The first definition that refers to each local.
    first_users: HashMap<EntryId, EntryId>,
    /// How many names have been made of each hash.
    counts: HashMap<u64, u64>,
}

impl<'a> Maker<'a> {
    fn new(definitions: &Definitions, program: &'a Program) -> Self {
        let mut first_users = HashMap::default();
        for &vertex in &definitions.vertices {
            let Some((user, _)) = definitions.entry(vertex, program) else { continue };
            for (_, target) in targets(&references(vertex, program), program) {
                if let Some(id) =
                    program.entry(target).filter(|&id| program.held[id].symbol.is_none())
                {
                    first_users.entry(id).or_insert(user);
                }
            }
        }
        let seed = seed(definitions, program);
        Self { program, seed, first_users, counts: HashMap::default() }
    }

    fn name(&mut self, id: EntryId) -> Box<[u8]> {
        let Program { held, modules, target, .. } = self.program;
        let entry = &held[id];
        let own = modules.own_name(entry);
        let mut hash = Xxh3::with_seed(self.seed);
        let stem = if entry.symbol.is_some() { own } else { stem(own) };
        hash.update(stem);
        if entry.symbol.is_none() {
            hash.update(modules.source(entry).0.header.value(HeaderKind::SourceFilename));
            if let Some(&user) = self.first_users.get(&id).filter(|_| stem != own) {
                hash.update(self::stem(modules.own_name(&held[user])));
            }
        }
        let count = self.counts.entry(hash.digest()).or_default();
        hash.update(&count.to_le_bytes());
        *count += 1;
        visible_name(stem, hash.digest(), target.triple().0.starts_with(b"nvptx")).into()
    }
}

/// A number that differs between two programs that are linked together, and that few edits change.
fn seed(definitions: &Definitions, program: &Program) -> u64 {
    let entries = definitions.vertices.iter().filter_map(|&it| definitions.entry(it, program));
    let name = |entry| program.modules.own_name(entry);
    // They cannot both have one strong definition.
    let is_strong = |entry: &&Entry| {
        entry.is_visible() && entry.linkage() == Linkage::External && entry.comdat.is_none()
    };
    let strong = entries.clone().map(|(_, entry)| entry).filter(is_strong).map(name);
    if let Some((_, least)) = strong.map(|name| (name != b"main", xxh3_64(name))).min() {
        return least;
    }
    let mut hash = Xxh3::new();
    hash.update(
        program.target.header().values[HeaderKind::SourceFilename as usize]
            .as_deref()
            .unwrap_or_default(),
    );
    let has_visible = entries.clone().any(|(_, entry)| entry.is_visible());
    for (id, entry) in entries.filter(|(_, entry)| entry.is_visible() || !has_visible) {
        hash.update(name(entry));
        if !has_visible {
            hash.update(&program.sizes[id.index()].to_le_bytes());
        }
    }
    hash.digest()
}

/// LLVM promotes a local under this form, so demanglers and profilers know to look past it.
fn visible_name(stem: &[u8], hash: u64, is_for_ptx: bool) -> Vec<u8> {
    // An assembler keeps no symbol that has a private prefix. After a `\01` that may be a bare `L`.
    let prefix: &[u8] = match stem {
        [1, ..] | [b'.', b'L', ..] | [b'$', ..] | [b'L', b'.', b'.', ..] => b"_",
        _ if stem.starts_with(b"llvm.") => b"_",
        _ => b"",
    };
    let stem = stem.strip_prefix(b"\x01").unwrap_or(stem);
    let mut name = [prefix, stem, b".llvm.", itoa::Buffer::new().format(hash).as_bytes()].concat();
    for byte in &mut name {
        // PTX allows no dots in names, and an `@` starts a version on ELF.
        if *byte == b'@' || is_for_ptx && !byte.is_ascii_alphanumeric() {
            *byte = b'_';
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stem_has_no_numbers() {
        let names =
            [(".str.12.m3.1", ".str"), ("f.m", "f.m"), ("v2", "v2"), (".1.2", ".1"), ("a.", "a.")];
        for (name, wanted) in names {
            assert_eq!(stem(name.as_bytes()), wanted.as_bytes(), "{name}");
        }
    }

    #[test]
    fn a_visible_name_is_one_that_the_assembler_keeps() {
        assert_eq!(visible_name(b"\x01L_OBJC", 7, false), b"_L_OBJC.llvm.7");
        assert_eq!(visible_name(b".Lx", 7, false), b"_.Lx.llvm.7");
        assert_eq!(visible_name(b".str", 7, true), b"_str_llvm_7");
    }
}
