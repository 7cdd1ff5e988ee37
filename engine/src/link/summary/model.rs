//! The parts of a summary.

use std::ops::Range;

use irstream_grammar::keyword::Selection;
use irstream_grammar::outline::{GlobalKind, HeaderKind};

use super::template::Template;
use crate::input::{Head, ItemId, Trait};
use crate::link::id::Id;
use crate::reference::{RefKind, Reference};
use crate::text::position::Position;

/// A global of one module.
pub(crate) type MemberId = Id<'m'>;

/// A comdat of one module.
pub(crate) type ComdatId = Id<'c'>;

/// A place in a module that may have streamed past. It is small enough to keep for every symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Location {
    /// The module's number, from 1.
    pub(crate) module: u32,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl Location {
    pub(crate) fn new(module: u32, position: Position) -> Self {
        let narrow = |wide| u32::try_from(wide).unwrap_or(u32::MAX);
        Self { module, line: narrow(position.line), column: narrow(position.column) }
    }

    pub(crate) fn position(self) -> Position {
        Position { line: self.line.into(), column: self.column.into() }
    }
}

/// What holds of a module as a whole.
#[derive(Debug, Default)]
pub(crate) struct Facts {
    /// Its place among the modules, from 1.
    pub(crate) number: u32,
    /// The name of its file, or the one in its header.
    pub(crate) name: String,
    pub(crate) start: Location,
    pub(crate) items: usize,
    pub(crate) bytes: usize,
    /// Its size before any pass.
    pub(crate) input_bytes: usize,
    /// The first module of its archive, or else itself. llvm-link takes an archive as one module.
    pub(crate) unit: u32,
    /// Whether llvm-link would take its unit first, or first of those that override, and so link
    /// it whole whatever the options say.
    pub(crate) is_in_first_unit: bool,
    pub(crate) is_last: bool,
    pub(crate) ends_input: bool,
    /// Whether a pass has changed its text.
    pub(crate) is_edited: bool,
    /// Whether its definitions replace earlier ones.
    pub(crate) is_overriding: bool,
    /// Whether only a comment or a repeated id parts it from the module before it.
    pub(crate) has_guessed_start: bool,
    /// Whether it repeats a declaration, a type, a comdat or a flag, which LLVM would refuse.
    pub(crate) has_repeats: bool,
    pub(crate) has_typed_pointers: bool,
    pub(crate) has_opaque_pointers: bool,
    pub(crate) has_debug_info: bool,
    /// Whether each compile unit comes from a producer that verifies what it writes.
    pub(crate) has_verified_debug_info: bool,
    /// Whether a string attribute with a value stands outside the attribute groups.
    pub(crate) has_inline_attribute_values: bool,
    /// Whether a flag gives the name of a local symbol to the code of the whole output.
    pub(crate) has_flag_that_names_a_local: bool,
    /// Its items that are header lines, or the comment before them.
    pub(crate) header_items: Vec<ItemId>,
    /// Its `; ModuleID` comments that are no boundary, as an id is used across them. They could
    /// become one if text is dropped.
    pub(crate) inner_module_ids: Vec<ItemId>,
    /// Its last item that is an entity.
    pub(crate) last_entity: Option<ItemId>,
    /// The comments and blanks at its end.
    pub(crate) closing_blank: Option<ItemId>,
}

#[derive(Debug, Default)]
pub(crate) struct Header {
    /// The whole `; ModuleID` comment.
    pub(crate) module_id: Option<Vec<u8>>,
    /// What the string of each [`HeaderKind`] says.
    pub(crate) lines: [Option<(Vec<u8>, Location)>; 3],
}

impl Header {
    pub(crate) fn value(&self, kind: HeaderKind) -> &[u8] {
        self.lines[kind as usize].as_ref().map_or(&[], |(value, _)| value)
    }
}

/// What has a name. A comdat nearly always shares its name with a member.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Named {
    pub(crate) member: Option<MemberId>,
    pub(crate) comdat: Option<ComdatId>,
}

/// A function, variable, alias or ifunc.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    item: Option<Id<'i'>>,
    /// Its place among the names of the summary.
    pub(crate) name: u32,
    pub(crate) head: Head,
    /// An alias is in the comdat of its base.
    pub(crate) comdat: Option<ComdatId>,
    line: u32,
    column: u32,
    pub(super) references: Range<u32>,
}

const _: () = assert!(size_of::<Member>() == 40);

impl Member {
    pub(super) fn new(item: Option<ItemId>, name: u32, head: Head, location: Location) -> Self {
        let Location { module: _, line, column } = location;
        let item = item.map(Id::from_raw);
        Self { item, name, head, comdat: None, line, column, references: 0..0 }
    }

    /// `None` if the module uses the name without declaring it.
    #[inline]
    pub(crate) fn item(&self) -> Option<ItemId> {
        self.item.map(Id::raw)
    }

    pub(super) fn location(&self, module: u32) -> Location {
        Location { module, line: self.line, column: self.column }
    }

    pub(crate) fn is_unnamed(&self) -> bool {
        self.head.has(Trait::Unnamed)
    }

    /// Whether other modules cannot refer to it. An unnamed global is so whatever its linkage.
    pub(crate) fn is_local(&self) -> bool {
        self.head.linkage.is_local() || self.is_unnamed()
    }

    pub(crate) fn is_function(&self) -> bool {
        self.head.kind == GlobalKind::Function
    }
}

impl Reference {
    /// The member that a reference of a summary leads to, if it leads to one.
    #[inline]
    pub(crate) fn member(self) -> Option<MemberId> {
        self.kind().is_global().then(|| MemberId::from_raw(self.number()))
    }
}

impl MemberId {
    #[inline]
    pub(crate) fn via(self, kind: RefKind) -> Reference {
        Reference::new(kind, self.raw())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Comdat {
    pub(crate) name: u32,
    /// Its item and its kind, unless the module uses it without declaring it.
    pub(crate) declaration: Option<(ItemId, Selection)>,
    pub(crate) location: Location,
    /// The place among the summary's `leader_types` of the variable that it is named for.
    pub(crate) leader_type: Option<u32>,
    pub(super) members: Range<u32>,
}

/// What some rules must know of a member's type and contents.
#[derive(Clone, Debug, Default)]
pub(crate) struct Detail {
    /// The type of its value, which for a function is a function type. Of the named types it has only
    /// structs, since a cast may put it before their definitions.
    pub(crate) ty: Template,
    pub(crate) align: Option<u64>,
    /// A hash of its initialiser, if an `exactmatch` comdat needs one and it refers to no symbol.
    pub(crate) contents: Option<u128>,
}

#[derive(Debug)]
pub(crate) struct Type {
    /// `None` if a module with no header uses it without defining it. It is then an earlier one's.
    pub(crate) item: Option<ItemId>,
    pub(crate) location: Location,
    /// `None` if it is opaque.
    pub(crate) body: Option<Template>,
}

/// `attributes #id = body`
#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) item: ItemId,
    /// What its attributes name.
    pub(super) mentions: Vec<Reference>,
    /// What it makes of a function that has it.
    pub(super) traits: Vec<Trait>,
    pub(crate) id: u32,
    pub(crate) body: Template,
    pub(crate) nocallback: Option<NoCallback>,
}

/// What is known of a group that says `nocallback`.
#[derive(Debug)]
pub(crate) struct NoCallback {
    /// The body without that word, unless nothing is left.
    pub(crate) rest: Option<Template>,
    pub(crate) is_used_by_intrinsics: bool,
    pub(crate) is_used_otherwise: bool,
}

/// The nodes of one item.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeRun {
    pub(crate) item: ItemId,
    pub(crate) first: u32,
    pub(crate) count: u32,
}

#[derive(Debug)]
pub(crate) struct GlobalNode {
    pub(crate) item: ItemId,
    pub(crate) references: Range<u32>,
}

/// `!name = !{operands}`
#[derive(Debug)]
pub(crate) struct List {
    pub(crate) item: ItemId,
    /// Its name as it is spelled, and what that means.
    pub(crate) token: Vec<u8>,
    pub(crate) name: Vec<u8>,
    pub(crate) operands: Vec<Operand>,
}

impl List {
    pub(crate) const FLAGS: &[u8] = b"llvm.module.flags";
    pub(crate) const COMPILE_UNITS: &[u8] = b"llvm.dbg.cu";
}

/// An operand of metadata.
#[derive(Clone, Debug, Default)]
pub(crate) struct Operand {
    pub(crate) text: Template,
    /// It is equal for operands that say the same, in whichever modules.
    pub(crate) content: u128,
    /// Its width and its bits, if it is an integer.
    pub(crate) integer: Option<(u32, u64)>,
    pub(crate) location: Location,
}
