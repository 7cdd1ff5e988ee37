//! The definitions of the selected program, as vertices of its graph.

use std::borrow::Cow;

use foldhash::HashMap;
use index_vec::{IndexVec, index_vec};
use irstream_grammar::keyword::Linkage;

use crate::input::Trait;
use crate::link::plan::{ComdatEdit, EntryId};
use crate::link::resolve::plans::Program;
use crate::link::resolve::plans::finish::{GlobalText, Globals};
use crate::link::resolve::rules::arrays::Joined;
use crate::link::resolve::selection::Selection;
use crate::link::resolve::tables::held::{Entry, Global};
use crate::link::resolve::tables::symbols::OutputComdatId;
use crate::reference::{RefKind, Reference};

/// The arrays whose elements each say something of one global, and go where that goes.
const LISTS: [&[u8]; 3] = [b"llvm.used", b"llvm.compiler.used", b"llvm.global.annotations"];

pub(super) struct Definitions {
    pub(super) globals: Globals,
    /// The place among the texts of each entry's own, and of the copy of one that has lost.
    own: IndexVec<EntryId, Option<u32>>,
    copies: HashMap<EntryId, u32>,
    /// In the order of the program: the texts that define, the arrays that stay whole, and last the
    /// [assembly](assembly) of all modules.
    pub(super) vertices: Vec<Reference>,
    /// The places among the program's arrays of those that are [`LISTS`].
    lists: Vec<usize>,
}

/// The vertex that stands for all module-level assembly. No text is written before the program is
/// cut, so nothing else has it.
pub(super) fn assembly() -> Reference {
    Global::Written.via(RefKind::Address)
}

impl Definitions {
    pub(super) fn new(globals: Globals, selection: &Selection, program: &Program) -> Self {
        let mut own = index_vec![None; program.held.entries.len()];
        let mut copies = HashMap::default();
        let mut vertices = Vec::new();
        for (text, place) in globals.texts.iter().zip(0..) {
            if text.is_copy {
                copies.insert(text.entry, place);
                vertices.push(Entry::copy_vertex(text.entry));
                continue;
            }
            own[text.entry] = Some(place);
            if program.held[text.entry].is_definition() {
                vertices.push(Entry::vertex(text.entry));
            }
        }
        let mut lists = Vec::new();
        for (place, array) in program.arrays.all.iter().enumerate() {
            let vertex = Global::Symbol(array.symbol).via(RefKind::Address);
            if LISTS.contains(&program.symbols.name(array.symbol)) {
                lists.push(place);
            } else if selection.search.has(vertex) {
                vertices.push(vertex);
            }
        }
        vertices.push(assembly());
        Self { globals, own, copies, vertices, lists }
    }

    pub(super) fn lists<'p>(&self, program: &'p Program) -> impl Iterator<Item = &'p Joined> {
        self.lists.iter().map(|&place| &program.arrays.all[place])
    }

    /// The text of `vertex`, if it is an entry's and the program has it.
    pub(super) fn text(&self, vertex: Reference) -> Option<&GlobalText> {
        let Global::Entry(id) = Global::of(vertex)? else { return None };
        let place = if is_copy_of_loser(vertex) { *self.copies.get(&id)? } else { self.own[id]? };
        Some(&self.globals.texts[place as usize])
    }

    /// The same, if that text is a definition, with its entry.
    pub(super) fn entry<'p>(
        &self,
        vertex: Reference,
        program: &'p Program,
    ) -> Option<(EntryId, &'p Entry)> {
        let text = self.text(vertex)?;
        let entry = &program.held[text.entry];
        (text.is_copy || entry.is_definition()).then_some((text.entry, entry))
    }

    /// Whether the text of `vertex` is a declaration in the whole program too.
    pub(super) fn is_declaration(&self, vertex: Reference, program: &Program) -> bool {
        self.text(vertex).is_some() && self.entry(vertex, program).is_none()
    }

    /// The comdat of the definition `vertex`, which `--weak-comdat` may have put it in.
    pub(super) fn comdat(&self, vertex: Reference, program: &Program) -> Option<OutputComdatId> {
        let (_, entry) = self.entry(vertex, program)?;
        if !self.gets_comdat(vertex, program) {
            return entry.comdat;
        }
        program.symbols[entry.symbol?].comdat.filter(|&comdat| self.globals.comdats[comdat])
    }

    /// Whether `--weak-comdat` gives `vertex` the comdat of its name.
    pub(super) fn gets_comdat(&self, vertex: Reference, program: &Program) -> bool {
        self.text(vertex).is_some_and(|text| {
            let is_placed =
                text.edit.as_ref().is_some_and(|it| it.comdat == Some(ComdatEdit::Place));
            is_placed && !program.held[text.entry].head.has(Trait::Comdat)
        })
    }
}

/// Whether `vertex` is the local copy that stays of an entry which has lost.
pub(super) fn is_copy_of_loser(vertex: Reference) -> bool {
    vertex.kind() == RefKind::Block
}

/// Whether no other object could name `entry`, were the program compiled whole.
pub(super) fn is_local(entry: &Entry) -> bool {
    entry.linkage().is_local()
        || entry.head.has(Trait::Unnamed) && entry.head.linkage != Linkage::AvailableExternally
}

/// Whether `entry` is in a comdat that has its name.
pub(super) fn is_key(entry: &Entry, program: &Program) -> bool {
    let Program { comdats, symbols, modules, .. } = program;
    entry.comdat.is_some_and(|id| symbols.name(comdats.all[id].name) == modules.own_name(entry))
}

/// What the definition `vertex` refers to.
pub(super) fn references(vertex: Reference, program: &Program) -> Cow<'_, [Reference]> {
    match Global::of(vertex) {
        Some(Global::Entry(id)) => program.held.references(id).into(),
        Some(Global::Symbol(id)) => {
            program.arrays.get(id).into_iter().flat_map(Joined::references).collect()
        }
        _ => program.held.named.iter().map(|&(reference, _)| reference).collect(),
    }
}

/// The vertices of the globals among `references`.
pub(super) fn targets(
    references: &[Reference],
    program: &Program,
) -> impl Iterator<Item = (RefKind, Reference)> {
    references.iter().filter_map(|&reference| Some((reference.kind(), program.vertex(reference)?)))
}
