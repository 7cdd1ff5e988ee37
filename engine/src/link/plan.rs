//! What resolving decides, and emitting carries out.

use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use irstream_grammar::Span;
use irstream_grammar::keyword::{Linkage, Selection, UnnamedAddr, Visibility};
use irstream_grammar::lex::is_name_byte;
use irstream_grammar::scan::Locals;

use super::id::Id;
use super::node_ids::NodeIds;
use super::spelling::{Cast, Respelling};
use super::summary::{Location, MemberId, Places, Summary};
use crate::input::ItemId;
use crate::ir::data_layout::DataLayout;
use crate::text::key::{Key, is_numbered, locals_for};
use crate::text::table::Table;

/// An entity whose text waits for the end of the input.
pub(crate) type EntryId = Id<'e'>;

/// What becomes of one module.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) summary: Arc<Summary>,
    pub(crate) style: Style,
    /// The header of the output, if this is the first module to be merged.
    pub(crate) header: Option<OutputHeader>,
    /// What is written before the module's own text.
    pub(crate) preamble: Vec<Line>,
    /// By item.
    pub(crate) fates: Vec<Fate>,
    pub(crate) edits: HashMap<ItemId, Edit>,
    /// The items that are also written a second time, as local copies.
    pub(crate) copies: HashMap<ItemId, (Fate, HeadEdit)>,
    pub(crate) names: Spellings,
    pub(crate) types: TypeNames,
    /// What each `#N` becomes, unless they all stay. One that is not here is deleted.
    pub(crate) groups: Option<HashMap<u32, GroupIds>>,
    pub(crate) nodes: NodePlan,
    /// The form that its debug calls or records must be converted to.
    pub(crate) debug_form: Option<DebugForm>,
    /// Its own data layout, if the output has another. What that implies must be spelled out.
    pub(crate) layout: Option<OwnLayout>,
}

impl Plan {
    /// A plan that gives every item the same fate, and changes nothing.
    pub(crate) fn new(summary: Arc<Summary>, style: Style, fate: Fate) -> Self {
        Self {
            fates: vec![fate; summary.facts.items],
            summary,
            style,
            header: None,
            preamble: Vec::new(),
            edits: HashMap::default(),
            copies: HashMap::default(),
            names: Spellings::default(),
            types: TypeNames::default(),
            groups: None,
            nodes: NodePlan::default(),
            debug_form: None,
            layout: None,
        }
    }

    /// The entry that holds the own text of `member`, if one does.
    pub(crate) fn entry_of(&self, member: MemberId) -> Option<EntryId> {
        match self.fates[self.summary.members[member].item()? as usize] {
            Fate::Hold(entry) => Some(entry),
            Fate::Drop | Fate::Write => None,
        }
    }

    /// The edit of the head of `item`, which is made if it has none yet.
    pub(crate) fn head(&mut self, item: ItemId) -> &mut HeadEdit {
        match self.edits.entry(item).or_insert_with(|| Edit::Head(HeadEdit::default())) {
            Edit::Head(edit) => edit,
            Edit::Replace(_) => unreachable!("no global is replaced by lines"),
        }
    }
}

/// How much of a module's text may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// It joins other modules.
    Merged,
    /// It is alone, and loses what is not wanted.
    Selected,
    /// It is alone, and stays byte for byte.
    Verbatim,
    /// Only its metadata changes, and an `!N` that it does not define is left as it is.
    Fragment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Drop,
    Write,
    Hold(EntryId),
}

#[derive(Debug)]
pub(crate) enum Edit {
    Head(HeadEdit),
    /// The item gives its place to these lines.
    Replace(Vec<Line>),
}

/// Changes to a global. Each field that is unset leaves its part as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct HeadEdit {
    /// Whether it loses its body or its value.
    pub(crate) becomes_declaration: bool,
    /// Which metadata a variable keeps if it does.
    pub(crate) attachments: Attachments,
    /// Its new token.
    pub(crate) name: Option<Vec<u8>>,
    pub(crate) linkage: Option<Linkage>,
    pub(crate) visibility: Option<Visibility>,
    pub(crate) unnamed_addr: Option<Option<UnnamedAddr>>,
    pub(crate) loses_dso_local: bool,
    /// Whether `constant` becomes `global`.
    pub(crate) becomes_mutable: bool,
    pub(crate) align: Option<u64>,
    pub(crate) comdat: Option<ComdatEdit>,
    /// Whether each `blockaddress` in it becomes the address of a deleted block.
    pub(crate) loses_blocks: bool,
    /// Whether each call in it that has no debug location gets one.
    pub(crate) adds_locations: bool,
}

impl HeadEdit {
    /// Adds the changes of a `later` edit, which win where both make one.
    pub(crate) fn then(&mut self, later: Self) {
        let Self {
            becomes_declaration,
            attachments,
            name,
            linkage,
            visibility,
            unnamed_addr,
            loses_dso_local,
            becomes_mutable,
            align,
            comdat,
            loses_blocks,
            adds_locations,
        } = later;
        self.becomes_declaration |= becomes_declaration;
        self.attachments = attachments.max(self.attachments);
        self.name = name.or(self.name.take());
        self.linkage = linkage.or(self.linkage);
        self.visibility = visibility.or(self.visibility);
        self.unnamed_addr = unnamed_addr.or(self.unnamed_addr);
        self.loses_dso_local |= loses_dso_local;
        self.becomes_mutable |= becomes_mutable;
        self.align = align.or(self.align);
        self.comdat = comdat.or(self.comdat.take());
        self.loses_blocks |= loses_blocks;
        self.adds_locations |= adds_locations;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Attachments {
    #[default]
    All,
    OnlyDebug,
    None,
}

impl Attachments {
    pub(crate) fn include(self, kind: &[u8]) -> bool {
        self == Self::All || self == Self::OnlyDebug && kind == b"!dbg"
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ComdatEdit {
    Remove,
    /// It keeps its comdat, or gets the one that is named like it, in the place where LLVM wants it.
    Place,
    /// It keeps its comdat, whose name is written out so that it does not follow the global's.
    SpellOut,
    /// The token of its comdat changes to this.
    Rename(Vec<u8>),
}

/// What the names of a module's members become.
#[derive(Debug, Default)]
pub(crate) struct Spellings {
    text: Vec<u8>,
    /// By member: its new token in `text`, or nothing.
    tokens: Vec<Span>,
    pub(crate) casts: HashMap<MemberId, Cast>,
    /// The tokens of local copies. An alias or a `blockaddress` refers to the copy.
    pub(crate) copies: HashMap<MemberId, Vec<u8>>,
    /// The members that are dropped, though debug records name them.
    pub(crate) dead: HashSet<MemberId>,
}

impl Spellings {
    pub(crate) fn set(&mut self, member: MemberId, token: &[u8]) {
        self.tokens.resize(self.tokens.len().max(member.index() + 1), Span::default());
        self.tokens[member.index()] = Span::new(self.text.len(), self.text.len() + token.len());
        self.text.extend_from_slice(token);
    }

    #[inline]
    pub(crate) fn token(&self, member: MemberId) -> Option<&[u8]> {
        self.tokens
            .get(member.index())
            .filter(|span| !span.is_empty())
            .map(|span| &self.text[span.range()])
    }

    #[inline]
    pub(crate) fn respelling(&self, member: MemberId) -> Respelling<'_> {
        Respelling {
            token: self.token(member),
            copy: self.copies.get(&member).map(Vec::as_slice),
            cast: self.casts.get(&member),
        }
    }

    /// Whether some use of `member` may change.
    #[inline]
    pub(crate) fn changes(&self, member: MemberId) -> bool {
        !self.respelling(member).changes_nothing() || self.dead.contains(&member)
    }

    pub(crate) fn is_empty(&self) -> bool {
        let Self { text, tokens: _, casts, copies, dead } = self;
        text.is_empty() && casts.is_empty() && copies.is_empty() && dead.is_empty()
    }
}

/// The new tokens of the types that cannot keep their names. Few have one.
#[derive(Debug, Default)]
pub(crate) struct TypeNames {
    tokens: Table<Vec<u8>>,
    /// Which `%` names must be looked at.
    pub(crate) locals: Locals,
    /// The [bit](start_bit) of how each old name starts.
    starts: u64,
}

/// A bit for the first two bytes of a bare name, of which the second may lie past its end.
#[inline]
fn start_bit(first: u8, second: u8) -> u64 {
    let goes_on =
        if first.is_ascii_digit() { second.is_ascii_digit() } else { is_name_byte(second) };
    1 << (first.wrapping_mul(5).wrapping_add(second * u8::from(goes_on)) % 64)
}

impl TypeNames {
    pub(crate) fn set(&mut self, old: &Key, token: Vec<u8>) {
        let id = self.tokens.intern(old);
        self.tokens[id] = token;
        self.locals = self.locals.max(locals_for(&old.bytes));
        let mut start = old.bytes.iter().copied().skip(is_numbered(&old.bytes).into());
        self.starts |= start_bit(start.next().unwrap_or(0), start.next().unwrap_or(0));
    }

    /// Whether the `%` name that starts `text` may be one of them. Most are values, and are not.
    #[inline]
    pub(crate) fn may_start(&self, text: &[u8]) -> bool {
        match *text {
            [_, b'"', ..] | [_, b'0', b'0'..=b'9', ..] => true,
            [_, first, second, ..] => self.starts & start_bit(first, second) != 0,
            _ => true,
        }
    }

    #[inline]
    pub(crate) fn get(&self, old: &Key) -> Option<&[u8]> {
        self.tokens.get(old).map(Vec::as_slice)
    }
}

/// What one attribute group becomes. `None` deletes the reference.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GroupIds {
    pub(crate) for_intrinsics: Option<u32>,
    pub(crate) for_others: Option<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct NodePlan {
    /// What each `!N` becomes, or with a `table`, its index in that.
    pub(crate) ids: NodeIds,
    pub(crate) table: Option<NodeTable>,
    /// By new id.
    pub(crate) edits: Arc<HashMap<u32, NodeEdit>>,
    pub(crate) held: HeldNodes,
}

impl NodePlan {
    /// What `!id` becomes, if the module defines it.
    #[inline]
    pub(crate) fn get(&self, id: u32) -> Option<u32> {
        let index = self.ids.get(id)?;
        Some(self.table.as_ref().map_or(index, |table| table.ids[index as usize]))
    }
}

/// By index.
#[derive(Debug, Default)]
pub(crate) struct NodeTable {
    pub(crate) ids: Vec<u32>,
    /// Whether the node's own text stays. Of equal nodes, only one's does.
    pub(crate) is_kept: Vec<bool>,
}

/// Which nodes are written at the very end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum HeldNodes {
    #[default]
    None,
    /// These must follow every function. LLVM's parser binds a `!DIAssignID` attachment only if its
    /// node comes later, and may bind it again, by chance, to one that a later function uses.
    AssignIds,
    All,
}

#[derive(Clone, Debug)]
pub(crate) enum NodeEdit {
    /// The operands that hold these of its `@` names, counted from 0, become `null`.
    Null(Vec<usize>),
    /// It is a compile unit, and the list at each of these labels has just these nodes.
    Lists(Vec<(&'static str, Vec<u32>)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DebugForm {
    Calls,
    Records,
}

#[derive(Debug)]
pub(crate) struct OwnLayout {
    pub(crate) layout: DataLayout,
    /// Whether the output's layout puts functions in another address space.
    pub(crate) moves_functions: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct OutputHeader {
    pub(crate) module_id: Option<Vec<u8>>,
    /// By `HeaderKind`.
    pub(crate) values: [Option<Vec<u8>>; 3],
}

/// Text in the output's names, which late edits to its module still apply to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fragment {
    pub(crate) module: u32,
    pub(crate) text: Vec<u8>,
}

/// What one module adds to an appending array.
#[derive(Clone, Debug)]
pub(crate) struct Elements {
    /// They stand end to end, with no types.
    pub(crate) values: Fragment,
    pub(crate) ends: Vec<usize>,
}

/// An entity that no module wrote as it stands. Names have their sigils.
#[derive(Clone, Debug)]
pub(crate) enum Line {
    Blank,
    Type {
        name: Vec<u8>,
        body: Option<Vec<u8>>,
    },
    Group {
        id: u32,
        body: Vec<u8>,
    },
    Comdat {
        name: Fragment,
        selection: Selection,
    },
    /// Comdats that no late edit renames. C++ has very many, so their names, which have no sigils,
    /// stand end to end.
    Comdats {
        names: Vec<u8>,
        ends: Vec<(usize, Selection)>,
    },
    Assembly(&'static str),
    /// A function that does nothing, and has what this attribute group says of the processor.
    TargetFunction(Vec<u8>),
    DebugIntrinsic {
        kind: &'static str,
        parameters: usize,
    },
    Array {
        head: Fragment,
        is_internal: bool,
        element_type: Vec<u8>,
        elements: Vec<Elements>,
        tail: Fragment,
    },
    Tuple {
        id: u32,
        is_distinct: bool,
        operands: Vec<Fragment>,
    },
    List {
        name: Vec<u8>,
        operands: Vec<Fragment>,
    },
}

/// What is written after the last module.
#[derive(Debug, Default)]
pub(crate) struct Ending {
    pub(crate) steps: Vec<Step>,
    /// By id: whether a held node stays. If this is empty, all do.
    pub(crate) live_nodes: Vec<bool>,
    /// For an id that several modules gave a text, the module whose text stays.
    pub(crate) node_owners: HashMap<u32, u32>,
    pub(crate) node_edits: HashMap<u32, NodeEdit>,
    pub(crate) late: Arc<LateEdits>,
}

#[derive(Debug)]
pub(crate) enum Step {
    Line(Box<Line>),
    Entry(EntryId, Option<Box<HeadEdit>>),
    HeldNodes,
}

impl Step {
    pub(crate) fn entry(&self) -> Option<EntryId> {
        if let Self::Entry(entry, _) = self { Some(*entry) } else { None }
    }

    pub(crate) fn line(&self) -> Option<&Line> {
        if let Self::Line(line) = self { Some(line) } else { None }
    }
}

/// One part of a program whose text has all been held.
#[derive(Debug)]
pub(crate) struct PartPlan {
    pub(crate) header: OutputHeader,
    /// Whether it has the module-level assembly of the program.
    pub(crate) has_assembly: bool,
    /// They are in the names and ids of the whole program, which the fields below then change.
    pub(crate) steps: Vec<Step>,
    /// The new tokens of globals.
    pub(crate) names: Table<Vec<u8>>,
    pub(crate) types: TypeNames,
    pub(crate) groups: HashMap<u32, u32>,
    /// Its edits are in the ids of the whole program.
    pub(crate) nodes: NodePlan,
    /// How many held nodes it has.
    pub(crate) node_count: usize,
    pub(crate) late: Arc<LateEdits>,
}

/// What later modules change in text that was already emitted: held, or written to a draft.
#[derive(Debug, Default)]
pub(crate) struct LateEdits {
    /// The changes to each name, in the order in which they were decided.
    pub(crate) names: Table<Vec<NameEdit>>,
    pub(crate) header: Option<OutputHeader>,
    pub(crate) layout: Option<LateLayout>,
    /// The nodes that have come to equal others, and those others. Only held text can name them.
    pub(crate) nodes: HashMap<u32, u32>,
    /// By module: whether any change may apply to it.
    pub(crate) modules: Vec<bool>,
    /// Whether any change to a name applies to text that was not held.
    pub(crate) touches_draft: bool,
}

impl LateEdits {
    pub(crate) fn may_change(&self, module: u32) -> bool {
        self.modules.get(module as usize) == Some(&true)
    }

    /// The changes to `name` that apply to the text of `module`, in their order. After a local has
    /// given the name up, they are meant for another symbol.
    pub(crate) fn of<'e>(
        &'e self,
        name: &Key,
        module: u32,
    ) -> impl Iterator<Item = &'e Change> + use<'e> {
        let edits = self.names.get(name).into_iter().flatten();
        let changes =
            edits.filter(move |edit| edit.modules.contains(&module)).map(|edit| &edit.change);
        changes.scan(false, |is_renamed, change| {
            (!std::mem::replace(is_renamed, matches!(change, Change::Rename { .. })))
                .then_some(change)
        })
    }

    /// The new token of the local that `module` knows as `name`, if it has given that up.
    pub(crate) fn new_token(&self, name: &Key, module: u32) -> Option<&[u8]> {
        match self.of(name, module).last()? {
            Change::Rename { token, .. } => Some(token),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct NameEdit {
    pub(crate) modules: RangeInclusive<u32>,
    pub(crate) change: Change,
}

#[derive(Debug)]
pub(crate) enum Change {
    /// A local symbol gives up its name, and perhaps that of its comdat too.
    Rename {
        token: Vec<u8>,
        has_comdat: bool,
    },
    Cast(Cast),
    Head(HeadEdit),
    /// A `blockaddress` of it names this token, as it has lost and stays as a copy.
    BlockOwner(Vec<u8>),
}

/// The output got its first data layout after modules with none were emitted.
#[derive(Debug)]
pub(crate) struct LateLayout {
    /// The first module that was emitted under it.
    pub(crate) module: u32,
    /// What their text was written for.
    pub(crate) own: OwnLayout,
    /// The body of each type of the output.
    pub(crate) types: Table<Vec<u8>>,
    /// Where their functions are, by the fingerprints of their names in the output.
    /// Only an error needs this and the places.
    pub(crate) functions: Vec<(u64, Location)>,
    pub(crate) places: Places,
}
