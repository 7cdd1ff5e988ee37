//! Makes the outline of a text.

use std::sync::LazyLock;

use irstream_grammar::limits::MAX_TEXT_BYTES;

use irstream_grammar::Span;
use irstream_grammar::outline::uses::StringRole;
use irstream_grammar::outline::{
    self, Entity, EntityKind, Global, GlobalKind, Nodes, canonical, parts, signature,
};
use irstream_grammar::scan::Marks;
use memchr::memmem;

use super::recovery::{Recovered, Recovery};
use super::{Ending, Head, Item, Kind, Outline, Tolerance, Trait, UnlocatedCall};
use crate::reference::Reference;
use crate::report::Finding;
use crate::text::key::Key;
use crate::text::position::Position;
use crate::text::table::Table;

static NOCALLBACK: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("nocallback"));

static ALWAYS_INLINE: LazyLock<memmem::Finder> =
    LazyLock::new(|| memmem::Finder::new("alwaysinline"));
static JUMPTABLE: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("jumptable"));

/// Makes one outline after another. Its lists grow once, and an outline gets copies that just fit.
#[derive(Debug, Default)]
pub(in crate::input) struct Outliner {
    items: Vec<Item>,
    /// Each with its latest reference.
    pub(super) names: Table<u32>,
    pub(super) references: Vec<(Reference, u32)>,
    pub(super) group_ids: Vec<u32>,
    pub(super) strings: Vec<(StringRole, Span)>,
    value_types: Vec<(u32, u32)>,
    pub(super) unlocated_calls: Vec<UnlocatedCall>,
}

impl Outliner {
    /// The entities of `text` that more text cannot change, and any fault that comes after them.
    pub(in crate::input) fn outline(
        &mut self,
        text: &[u8],
        ending: Ending,
        tolerance: Tolerance,
        wants_uses: bool,
    ) -> (Outline, Option<Finding>) {
        let is_too_long = text.len() > MAX_TEXT_BYTES;
        let (text, ending) =
            if is_too_long { (&text[..MAX_TEXT_BYTES], Ending::Unknown) } else { (text, ending) };
        let mut builder = Builder { text, lists: self, wants_uses, counted: (0, Position::START) };
        let fault = builder.run(ending, Recovery::new(tolerance)).err();
        let end = builder.count_lines_to(builder.end());
        let outline = Outline {
            items: self.items.drain(..).collect(),
            names: self.names.without_values(),
            references: self.references.drain(..).collect(),
            group_ids: self.group_ids.drain(..).collect(),
            strings: self.strings.drain(..).collect(),
            value_types: self.value_types.drain(..).collect(),
            unlocated_calls: self.unlocated_calls.drain(..).collect(),
            end,
        };
        self.names.clear();
        (outline, fault.map(|fault| *fault))
    }
}

pub(super) struct Builder<'a> {
    pub(super) text: &'a [u8],
    pub(super) lists: &'a mut Outliner,
    wants_uses: bool,
    /// The offset up to which lines have been counted, and its position.
    counted: (usize, Position),
}

impl Builder<'_> {
    fn run(&mut self, ending: Ending, mut recovery: Recovery) -> Result<(), Box<Finding>> {
        let (text, mut marks) = (self.text, Marks::default());
        while let start = self.end()
            && start < text.len()
        {
            let entity = match outline::entity_with_marks(text, start, &mut marks) {
                Ok(entity) => entity,
                Err(error) => match recovery.after(error, text, start, ending)? {
                    Recovered::NeedsMore => break,
                    Recovered::Item(kind, span) => {
                        let (uses, extent) =
                            (self.lists.references.len(), Span::new(start, span.end()));
                        self.push(kind, span, extent, span.start(), uses);
                        continue;
                    }
                },
            };
            let is_whole = match ending {
                Ending::Input => true,
                Ending::Entity => entity.kind != EntityKind::Blank,
                Ending::Unknown | Ending::Limit => !entity.may_continue(text),
            };
            if !is_whole {
                break;
            }
            self.add(&entity, marks.offsets());
        }
        Ok(())
    }

    fn add(&mut self, &Entity { span, extent, ref kind }: &Entity, marks: &[u32]) {
        let (text, first_use) = (self.text, self.lists.references.len());
        let inner = |part: Span| Span::of(&text[span], &text[part]);
        let mut anchor = span.start();
        let kind = match *kind {
            EntityKind::Global(ref global) => {
                anchor = global.name.start();
                self.global(global, span, marks)
            }
            EntityKind::Nodes(nodes) => {
                if self.wants_uses {
                    self.add_references_of_node(span, marks);
                }
                Kind::Nodes(nodes)
            }
            EntityKind::Comdat(name, selection) => {
                Kind::Comdat { name: self.name(name), selection }
            }
            EntityKind::Type { name, body } => Kind::Type { name: inner(name), body: inner(body) },
            EntityKind::Attributes { id, body } => Kind::Attributes { id, body: inner(body) },
            EntityKind::ModuleId(_) => Kind::ModuleId,
            EntityKind::Header(kind, _) => Kind::Header(kind),
            EntityKind::ModuleAsm(_) => Kind::ModuleAsm,
            EntityKind::NamedMetadata { .. } => Kind::NamedMetadata,
            EntityKind::Annotation => Kind::Annotation,
            EntityKind::Blank => Kind::Blank,
            EntityKind::Unknown => Kind::Unknown,
        };
        self.push(kind, span, extent, anchor, first_use);
    }

    fn push(&mut self, kind: Kind, span: Span, extent: Span, anchor: usize, first_use: usize) {
        let at = self.count_lines_to(anchor);
        let Outliner { items, references, .. } = self.lists;
        // The lines of a run of nodes need not be counted.
        if let Kind::Nodes(Nodes { count: count @ 2.., .. }) = kind
            && self.text[extent].ends_with(b"\n")
        {
            self.counted = (extent.end(), Position { line: at.line + u64::from(count), column: 1 });
        }
        let position = (at.line as u32, at.column as u32);
        let references = first_use as u32..references.len() as u32;
        items.push(Item { kind, span, extent, anchor: anchor as u32, position, references });
    }

    #[inline]
    fn count_lines_to(&mut self, offset: usize) -> Position {
        let (from, start) = self.counted;
        self.counted = (offset, start.after(&self.text[from..offset]));
        self.counted.1
    }

    /// Where the items so far end.
    fn end(&self) -> usize {
        self.lists.items.last().map_or(0, |item| item.extent.end())
    }

    pub(super) fn name(&mut self, token: Span) -> u32 {
        self.intern(&Key::of(&self.text[token]))
    }

    #[inline]
    fn intern(&mut self, key: &Key) -> u32 {
        self.lists.names.find(key).unwrap_or_else(|| self.lists.names.add(key, u32::MAX))
    }

    fn global(&mut self, global: &Global, span: Span, marks: &[u32]) -> Kind {
        let (text, name) = (self.text, self.name(global.name));
        let is_comdat_variable = global.kind.is_data() && !global.comdat.is_empty();
        if self.wants_uses
            && (is_comdat_variable || self.lists.names.name(name).starts_with(b"llvm."))
        {
            let ty = self.intern(&Key::new(signature::value_type(text, global)));
            self.lists.value_types.push((span.start() as u32, ty));
        }
        let comdat =
            if global.comdat_name.is_empty() { name } else { self.name(global.comdat_name) };
        let mut head = head(text, global, span);
        if self.wants_uses {
            if global.kind == GlobalKind::Function {
                head.set(Trait::NoCallback, NOCALLBACK.find(&text[span]).is_some());
            }
            self.add_references_of_global(global, span, marks, &mut head);
        }
        let declared = (global.comdat_place.start() - span.start()) as u32;
        Kind::Global { name, comdat, head, declared }
    }
}

fn head(text: &[u8], global: &Global, span: Span) -> Head {
    let mut head = Head::declaration(global.kind);
    head.linkage = global.linkage;
    head.visibility = global.visibility;
    head.dll_storage = global.dll_storage;
    head.unnamed_addr = global.unnamed_addr;
    head.is_definition = global.is_definition();
    let space = signature::address_space(text, global);
    if !space.is_empty()
        && let Some(space) = parts::address_space(space)
    {
        head.set_address_space(space);
    }
    let has_comdat = !global.comdat.is_empty();
    let types = [global.ty, global.parameters];
    head.set(Trait::Section, !global.section.is_empty());
    head.set(Trait::ExternallyInitialized, global.is_externally_initialized);
    head.set(Trait::DsoLocal, global.is_dso_local);
    let before_name = &text[span.start()..global.ty.start()];
    let is_described = !global.is_definition()
        && global.kind == GlobalKind::Function
        && before_name.contains(&b'!');
    head.set(Trait::Subprogram, global.subprogram.is_some() || is_described);
    let conventions: [&[u8]; 3] = [b"x86_stdcallcc", b"x86_fastcallcc", b"x86_vectorcallcc"];
    let is_decorated = conventions.iter().any(|word| text[global.ty].starts_with(word));
    head.set(Trait::DecoratedName, is_decorated);
    head.set(Trait::Comdat, has_comdat);
    head.set(Trait::BareComdat, has_comdat && global.comdat_name.is_empty());
    head.set(Trait::MisplacedComdat, global.has_misplaced_comdat());
    head.set(Trait::TypedPointers, types.iter().any(|&it| canonical::has_typed_pointer(&text[it])));
    // Most producers give a function only the number of a group, which is shorter than either word.
    if global.kind == GlobalKind::Function {
        let start = global.parameters.end().max(global.unnamed_addr_span.end());
        let attributes = &text[start..global.comdat_place.start().max(start)];
        if attributes.len() > "jumptable".len() {
            head.set(Trait::JumpTable, JUMPTABLE.find(attributes).is_some());
            head.set(Trait::AlwaysInline, ALWAYS_INLINE.find(attributes).is_some());
        }
    }
    head
}
