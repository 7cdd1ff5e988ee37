//! Makes the outline of a text.

use std::sync::LazyLock;

use irstream_grammar::limits::MAX_TEXT_BYTES;
use irstream_grammar::outline::calls::Calls;
use irstream_grammar::outline::uses::{StringRole, Surroundings};
use irstream_grammar::outline::{
    self, Entity, EntityKind, Global, GlobalKind, Nodes, canonical, parts, signature,
};
use irstream_grammar::scan::{Locals, Marks, Site, SiteKind, Sites};
use irstream_grammar::{Span, lex};
use memchr::memmem;

use super::recovery::{Recovered, Recovery};
use super::{Ending, Head, Item, Kind, Outline, Tolerance, UnlocatedCall, Use, UseKind};
use crate::report::Finding;
use crate::text::key::Key;
use crate::text::position::Position;
use crate::text::table::Table;

static NOCALLBACK: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("nocallback"));

/// Makes one outline after another. Its lists grow once, and an outline gets copies that just fit.
#[derive(Debug, Default)]
pub(in crate::input) struct Outliner {
    items: Vec<Item>,
    /// Each with its latest use.
    names: Table<u32>,
    uses: Vec<Use>,
    strings: Vec<(StringRole, Span)>,
    value_types: Vec<(u32, u32)>,
    unlocated_calls: Vec<UnlocatedCall>,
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
            names: self.names.clone(),
            uses: self.uses.drain(..).collect(),
            strings: self.strings.drain(..).collect(),
            value_types: self.value_types.drain(..).collect(),
            unlocated_calls: self.unlocated_calls.drain(..).collect(),
            end,
        };
        self.names.clear();
        (outline, fault.map(|fault| *fault))
    }
}

struct Builder<'a> {
    text: &'a [u8],
    lists: &'a mut Outliner,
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
                        let (uses, extent) = (self.lists.uses.len(), Span::new(start, span.end()));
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
        let (text, first_use) = (self.text, self.lists.uses.len());
        let inner = |part: Span| Span::of(&text[span], &text[part]);
        let mut anchor = span.start();
        let kind = match *kind {
            EntityKind::Global(ref global) => {
                anchor = global.name.start();
                let mut head = self.head(global, span);
                self.add_uses(span, marks, anchor, Some(&mut head), global.subprogram);
                Kind::Global(head)
            }
            EntityKind::Nodes(nodes) => {
                self.add_uses(span, marks, usize::MAX, None, None);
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
        let Outliner { items, uses, .. } = self.lists;
        // The lines of a run of nodes need not be counted.
        if let Kind::Nodes(Nodes { count: count @ 2.., .. }) = kind
            && self.text[extent].ends_with(b"\n")
        {
            self.counted = (extent.end(), Position { line: at.line + u64::from(count), column: 1 });
        }
        let (position, uses) =
            ((at.line as u32, at.column as u32), first_use as u32..uses.len() as u32);
        items.push(Item { kind, span, extent, anchor: anchor as u32, position, uses });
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

    fn name(&mut self, token: Span) -> u32 {
        self.intern(&Key::of(&self.text[token]))
    }

    #[inline]
    fn intern(&mut self, key: &Key) -> u32 {
        self.lists.names.find(key).unwrap_or_else(|| self.lists.names.add(key, u32::MAX))
    }

    fn head(&mut self, global: &Global, span: Span) -> Head {
        let (text, name) = (self.text, self.name(global.name));
        let is_comdat_variable = global.kind.is_data() && !global.comdat.is_empty();
        let has_bare_comdat = !global.comdat.is_empty() && global.comdat_name.is_empty();
        let space = Some(signature::address_space(text, global)).filter(|space| !space.is_empty());
        if self.wants_uses
            && (is_comdat_variable || self.lists.names.name(name).starts_with(b"llvm."))
        {
            let ty = self.intern(&Key::new(signature::value_type(text, global)));
            self.lists.value_types.push((span.start() as u32, ty));
        }
        Head {
            name,
            comdat: global
                .comdat_key()
                .map(|key| if has_bare_comdat { name } else { self.name(key) }),
            address_space: space.and_then(parts::address_space),
            kind: global.kind,
            linkage: global.linkage,
            visibility: global.visibility,
            dll_storage: global.dll_storage,
            unnamed_addr: global.unnamed_addr,
            is_definition: global.is_definition(),
            has_section: !global.section.is_empty(),
            is_externally_initialized: global.is_externally_initialized,
            has_bare_comdat,
            has_misplaced_comdat: global.has_misplaced_comdat(),
            has_typed_pointers: [global.ty, global.parameters]
                .iter()
                .any(|&types| canonical::has_typed_pointer(&text[types])),
            may_say_nocallback: self.wants_uses
                && global.kind == GlobalKind::Function
                && NOCALLBACK.find(&text[span]).is_some(),
            debug_records: 0,
        }
    }

    /// Lists what the entity at `span` refers to. Its own name, at `own_name`, is no reference.
    fn add_uses(
        &mut self,
        span: Span,
        marks: &[u32],
        own_name: usize,
        mut head: Option<&mut Head>,
        subprogram: Option<u32>,
    ) {
        if !self.wants_uses {
            return;
        }
        let (text, first_use) = (self.text, self.lists.uses.len());
        let mut around = Surroundings::new(&text[span]);
        let mut calls = Calls::new(&text[..span.end()]);
        // The latest groups, by the low bits of their ids. Missing a repeat does no harm.
        let mut groups = [u32::MAX; 32];
        for &offset in marks.iter().filter(|&&offset| offset as usize != own_name) {
            let (at, inner) = (offset as usize, offset as usize - span.start());
            match &text[at..] {
                [b'"', ..] => self.lists.strings.extend(
                    around
                        .string(inner)
                        .map(|(role, string)| (role, Span::new(at, at + string.len()))),
                ),
                [b'#', b'd', b'b', b'g', b'_', kind @ ..] => {
                    head.iter_mut().for_each(|head| head.debug_records |= record_bit(kind));
                }
                _ => match Sites::at(&[offset], text, Locals::None).next() {
                    Some(Site { kind: SiteKind::Attributes(id), .. })
                        if std::mem::replace(&mut groups[id as usize % 32], id) != id =>
                    {
                        self.lists.uses.push(Use { target: id, offset, kind: UseKind::Group });
                    }
                    Some(Site { kind: SiteKind::Global, span: token }) => {
                        let is_typed = text[..at].ends_with(b"* ");
                        head.iter_mut().for_each(|head| head.has_typed_pointers |= is_typed);
                        let kind = match lex::skip_trivia(&text[token.end()..]) {
                            _ if around.is_block_owner(inner) => UseKind::BlockOwner,
                            [b'(', ..] => UseKind::Call,
                            _ => UseKind::Address,
                        };
                        // A node's references are told apart by their order, so it lists them all.
                        let first_use = if head.is_some() { first_use } else { usize::MAX };
                        self.add_use(token, kind, first_use);
                        if let Some(subprogram) = subprogram
                            && let Some(end) = calls.missing_location(token)
                        {
                            let call = UnlocatedCall { end: end as u32, subprogram };
                            self.lists.unlocated_calls.push(call);
                        }
                    }
                    _ => {}
                },
            }
        }
    }

    fn add_use(&mut self, token: Span, kind: UseKind, first_use: usize) {
        let target = self.name(token);
        let Outliner { names, uses, .. } = self.lists;
        let latest =
            uses.get_mut(names[target] as usize).filter(|_| names[target] as usize >= first_use);
        match latest {
            Some(earlier)
                if (earlier.kind == UseKind::BlockOwner) == (kind == UseKind::BlockOwner) =>
            {
                earlier.kind = if kind == UseKind::Call { kind } else { earlier.kind };
            }
            _ => {
                names[target] = uses.len() as u32;
                uses.push(Use { target, offset: token.start() as u32, kind });
            }
        }
    }
}

/// The bit of [`Head::debug_records`] for the record whose name goes on with `rest`.
fn record_bit(rest: &[u8]) -> u8 {
    let is_named = |(kind, _): &(&str, _)| {
        rest.strip_prefix(kind.as_bytes()).is_some_and(|after| !after.starts_with(b"_"))
    };
    1 << Head::DEBUG_KINDS.iter().position(is_named).unwrap_or(Head::DEBUG_KINDS.len())
}
