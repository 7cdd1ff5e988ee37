//! The first look at a module: everything that must be known before any of it is written.

use bumpalo::Bump;
use irstream_grammar::Span;
use irstream_grammar::keyword::Linkage;
use irstream_grammar::outline::{EntityKind, Nodes};
use irstream_grammar::scan::{self, Locals, Sigils};
use memchr::memchr3;

use super::roster::Roster;
use super::symbols::{Group, Scope, assembly, defined_twice};
use super::table::Table;
use super::types::TypeLine;
use super::{canonical, header};
use crate::chores::Chores;
use crate::input::{Extent, Module, Part};
use crate::report::{Diagnostic, Result};
use crate::text::key::Key;

/// Text of the module, copied to the arena since the module may be in a file.
pub(super) type Excerpt<'a> = (&'a [u8], Extent);

#[derive(Debug, Default)]
pub(super) struct Index<'a> {
    pub(super) header: header::Lines<'a>,
    /// The strings of module-level and inline assembly.
    pub(super) assembly: Vec<Excerpt<'a>>,
    pub(super) has_module_assembly: bool,
    pub(super) types: Table<TypeLine<'a>>,
    pub(super) comdats: Vec<Group>,
    pub(super) scope: Scope,
    /// The id and the body of each attribute group.
    pub(super) attributes: Vec<(u32, &'a [u8])>,
    pub(super) nodes: Vec<(Nodes, Extent)>,
    /// The name and the operands of each named metadata.
    pub(super) lists: Vec<(&'a [u8], Excerpt<'a>)>,
    pub(super) has_typed_pointers: bool,
    /// Whether it repeats a declaration, a type or a comdat, which LLVM would refuse.
    pub(super) has_repeats: bool,
    /// Where its last entity ends.
    pub(super) end: u64,
}

struct Indexer<'i, 'a> {
    index: Index<'a>,
    arena: &'a Bump,
    module: &'i Module,
}

impl<'a> Index<'a> {
    /// Adds the rest of `module` to its `roster`. If `is_metadata_only`, all else is left out.
    pub(super) fn build(
        module: &Module,
        roster: Roster,
        is_metadata_only: bool,
        chores: &Chores,
        arena: &'a Bump,
    ) -> Result<Self> {
        let Roster { scope, comdats, has_typed_pointers, has_repeats, .. } = roster;
        let index = Self { scope, comdats, has_typed_pointers, has_repeats, ..Self::default() };
        let mut indexer = Indexer { index, arena, module };
        for view in module.views(chores) {
            for part in view?.parts() {
                let kind = &part.item.entity.kind;
                if !is_metadata_only
                    || matches!(
                        kind,
                        EntityKind::Nodes(_)
                            | EntityKind::NamedMetadata { .. }
                            | EntityKind::Header(..)
                    )
                {
                    indexer.add(&part)?;
                }
            }
        }
        Ok(indexer.index)
    }
}

impl<'a> Indexer<'_, 'a> {
    fn copy(&self, part: &Part, span: Span) -> Excerpt<'a> {
        (self.arena.alloc_slice_copy(&part.text[span]), part.extent_of(span))
    }

    fn add(&mut self, part: &Part) -> Result<()> {
        let entity = &part.item.entity;
        match entity.kind {
            EntityKind::ModuleId(_) if self.index.end == 0 => {
                self.index.header.module_id = Some(self.copy(part, entity.span).0);
            }
            EntityKind::Header(kind, string) => {
                self.index.header.values[kind as usize] = Some(self.copy(part, string))
            }
            EntityKind::ModuleAsm(string) => {
                self.index.has_module_assembly = true;
                self.index.assembly.push(self.copy(part, string));
            }
            EntityKind::Type { name, body } => {
                self.refuse_references(part, body)?;
                self.add_type(part, name, body)?;
            }
            EntityKind::Comdat(..) => {}
            EntityKind::Global(ref global) => {
                if global.linkage == Linkage::Appending {
                    self.refuse_references(part, Span::new(global.name.end(), global.ty.end()))?;
                }
                if part.item.may_hold_assembly {
                    for string in assembly::inline(&part.text[global.value]) {
                        self.index.assembly.push(self.copy(part, Span::of(part.text, string)));
                    }
                }
            }
            EntityKind::Attributes { id, body } => {
                self.refuse_references(part, body)?;
                self.index.attributes.push((id, self.copy(part, body).0));
            }
            EntityKind::Nodes(nodes) => self.index.nodes.push((nodes, part.extent_of(entity.span))),
            EntityKind::NamedMetadata { name, operands } => {
                self.index.lists.push((self.copy(part, name).0, self.copy(part, operands)));
            }
            EntityKind::ModuleId(_)
            | EntityKind::Annotation
            | EntityKind::Blank
            | EntityKind::Unknown => {
                return Ok(());
            }
        }
        self.index.end = part.extent_of(Span::at(entity.span.end())).offset;
        Ok(())
    }

    /// Types and attribute groups are not patched, as nothing in them can be a reference.
    fn refuse_references(&self, part: &Part, span: Span) -> Result<()> {
        let text = &part.text[span];
        let first = memchr3(b'!', b'@', b'#', text)
            .and_then(|_| scan::sites(text, Locals::None, &mut Sigils::default()).next());
        let Some(site) = first else { return Ok(()) };
        let place = self.module.place(part.extent_of(span).part(site.span));
        let error = Diagnostic::error(
            "syntax",
            place,
            "a reference cannot stand in a type or an attribute group",
        );
        Err(error.help("check for a bracket that is not closed").into())
    }

    fn add_type(&mut self, part: &Part, name: Span, body: Span) -> Result<()> {
        let ((token, extent), (body, _)) = (self.copy(part, name), self.copy(part, body));
        self.index.has_typed_pointers =
            self.index.has_typed_pointers || canonical::has_typed_pointer(body);
        let line = TypeLine { token, extent, body: Some(body).filter(|body| body != b"opaque") };
        let key = Key::of(token);
        let Some(id) = self.index.types.find(&key) else {
            self.index.types.add(&key, line);
            return Ok(());
        };
        self.index.has_repeats = true;
        let earlier = &mut self.index.types[id];
        match (earlier.body, line.body) {
            (Some(one), Some(other)) if !canonical::are_equal(one, other) => {
                let [first, second] = [earlier.extent, extent].map(|at| self.module.place(at));
                return Err(defined_twice(token, first, second).into());
            }
            (None, _) => *earlier = line,
            _ => {}
        }
        Ok(())
    }
}
