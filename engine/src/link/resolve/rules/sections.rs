//! The variables that have a section. A program may walk a section without naming any of them.

use foldhash::HashMap;

use crate::link::plan::EntryId;
use crate::link::resolve::tables::held::Global;
use crate::link::resolve::tables::symbols::Symbols;
use crate::text::key::Key;
use crate::text::table::Table;

#[derive(Debug, Default)]
pub(crate) struct Sections {
    /// The variables of each section. It is filled only where some of the program is selected.
    pub(crate) variables: Table<Vec<EntryId>>,
    /// The place of each local one among all variables. That of any other is its symbol's.
    pub(crate) ranks: HashMap<EntryId, u32>,
    /// The variables that the system's linker puts in the order of what they are `!associated` with.
    pub(crate) associated: Vec<EntryId>,
}

/// What the system's loader walks, on ELF, COFF and Mach-O.
const WALKED_AT_STARTUP: [&str; 10] = [
    ".init_array",
    ".fini_array",
    ".preinit_array",
    ".ctors",
    ".dtors",
    ".note",
    ".CRT",
    "__DATA,__mod_init_func",
    "__DATA,__mod_term_func",
    "__DATA,__interpose",
];

impl Sections {
    pub(crate) fn add(&mut self, section: &[u8], entry: EntryId) {
        let id = self.variables.intern(&Key::new(whole_name(section)));
        self.variables[id].push(entry);
    }

    pub(crate) fn is_walked_at_startup(&self, id: u32) -> bool {
        WALKED_AT_STARTUP.iter().any(|name| self.variables.name(id).starts_with(name.as_bytes()))
    }

    /// The globals that mark the bounds of the section `id`. A program that uses one walks it.
    pub(crate) fn bounds(&self, id: u32, symbols: &Symbols) -> Vec<Global> {
        let name = self.variables.name(id);
        // On COFF the markers are variables of the program, in the first and the last subsection.
        if name.ends_with(b"$") && !name.starts_with(b".") {
            return self.variables[id].iter().copied().map(Global::Entry).collect();
        }
        let on_mach_o: Vec<u8> =
            name.iter().map(|&byte| if byte == b',' { b'$' } else { byte }).collect();
        let markers: [(&[u8], &[u8]); 4] = [
            (b"__start_", name),
            (b"__stop_", name),
            (b"section$start$", &on_mach_o),
            (b"section$end$", &on_mach_o),
        ];
        let spellings = |(start, rest): (&[u8], &[u8])| {
            [[start, rest].concat(), [b"\x01", start, rest].concat()]
        };
        let names = markers.into_iter().flat_map(spellings);
        names.filter_map(|name| symbols.find(&Key::new(name))).map(Global::Symbol).collect()
    }
}

/// The name of the section that the system's linker makes of `section`. On COFF that ends at a `$`,
/// and on Mach-O a type and attributes may follow the segment and the section.
fn whole_name(section: &[u8]) -> Vec<u8> {
    if let Some(at) = memchr::memchr(b'$', section) {
        return section[..=at].into();
    }
    let parts: Vec<_> =
        section.split(|&byte| byte == b',').take(2).map(<[u8]>::trim_ascii).collect();
    parts.join(&b',')
}
