//! Reads the types and contents of the few members for which a rule depends on them.

use std::borrow::Cow;
use std::sync::LazyLock;

use irstream_grammar::Span;
use irstream_grammar::keyword::{Linkage, Selection};
use irstream_grammar::outline::{self, Global, canonical, parts, signature, type_names};
use irstream_grammar::scan::{self, Locals, SiteKind};
use memchr::memmem;
use xxhash_rust::xxh3::xxh3_128;

use super::build::Builder;
use super::model::{ComdatId, Detail, MemberId, Type};
use super::template::Template;
use crate::input::{GIVE_FILES, Item, ItemId, Kind};

use crate::report::{Diagnostic, Error, Finding, Result};
use crate::text::key::Key;
use crate::text::spill::Loaded;

static OPAQUE_POINTERS: LazyLock<[memmem::Finder; 2]> =
    LazyLock::new(|| [" ptr ", "(ptr"].map(memmem::Finder::new));

impl<'m> Builder<'m> {
    pub(super) fn add_details(&mut self) -> Result<()> {
        self.summary.facts.has_opaque_pointers =
            !self.summary.facts.has_typed_pointers && self.has_opaque_pointers()?;
        // Where pointers may be typed, a symbol that two modules give different types needs a cast.
        let wants_all = !self.summary.facts.has_opaque_pointers;
        self.summary.comdats.indices().try_for_each(|comdat| self.add_leader(comdat))?;
        for id in self.summary.members.indices() {
            let member = &self.summary.members[id];
            let Some(item) = member.item() else { continue };
            if member.head.linkage == Linkage::Appending {
                self.add_array(id, item)?;
            } else if member.head.linkage == Linkage::Common
                || self.summary.name(id).starts_with(b"llvm.")
                || !member.is_local() && wants_all
            {
                let detail = self.detail(id, item)?;
                self.summary.details.insert(id, detail);
            }
        }
        self.compare_repeated_intrinsics()
    }

    /// A later module may choose between its comdat and this one by size, or by contents.
    fn add_leader(&mut self, comdat: ComdatId) -> Result<()> {
        let Some(id) = self.summary.leader_of(comdat) else { return Ok(()) };
        let Some(item) = self.summary.members[id].item() else { return Ok(()) };
        if self.needs_contents(id) {
            let detail = self.detail(id, item)?;
            self.summary.details.insert(id, detail);
        }
        let key = self.value_type(item)?;
        let ty = self.summary.leader_types.find(&key).unwrap_or_else(|| {
            let template = self.template(&key.bytes);
            self.summary.leader_types.add(&key, template)
        });
        self.summary.comdats[comdat].leader_type = Some(ty);
        Ok(())
    }

    fn needs_contents(&self, id: MemberId) -> bool {
        let summary = &self.summary;
        let selection = summary.members[id].comdat.and_then(|id| summary.comdats[id].declaration);
        matches!(selection, Some((_, Selection::ExactMatch)))
            && summary.targets(id).next().is_none()
    }

    /// The text of the global at `item`, and its head.
    pub(super) fn read_global(&self, item: ItemId) -> Result<(Loaded<'m>, Global)> {
        let text = self.module.read(item)?;
        let changed = || Error::changed(&self.module.origin.name);
        let (global, _) = outline::head(&text).ok_or_else(changed)?;
        Ok((text, global))
    }

    fn value_type(&self, item: ItemId) -> Result<Key<'m>> {
        let (slice, outlined) = self.module.item(item);
        let read = |(text, global): (Loaded, _)| {
            Key::new(signature::value_type(&text, &global).into_owned())
        };
        slice.outline().value_type(outlined).map_or_else(|| self.read_global(item).map(read), Ok)
    }

    fn detail(&mut self, id: MemberId, item: ItemId) -> Result<Detail> {
        let ty = self.without_aliases(id, &self.value_type(item)?.bytes)?;
        if self.summary.members[id].head.linkage != Linkage::Common && !self.needs_contents(id) {
            return Ok(Detail { ty, ..Detail::default() });
        }
        let (text, global) = self.read_global(item)?;
        let contents =
            self.needs_contents(id).then(|| canonical::constant(&text[global.ty.to(global.value)]));
        Ok(Detail {
            contents: contents.map(|contents| xxh3_128(&contents)),
            ty,
            align: parts::unsigned(&text[global.align]),
        })
    }

    /// `ty`, with the body in the place of each name that stands for anything but a struct. LLVM wants
    /// such a name to be defined before it is used.
    fn without_aliases(&mut self, id: MemberId, ty: &[u8]) -> Result<Template> {
        const LONGEST: usize = 1 << 20;
        let mut template = self.template(ty);
        // An alias cannot lead back to itself, so each round reaches a type that is new.
        for _ in 0..self.summary.types.len() {
            let expanded = template.with_types(|ty| {
                let body = self.summary.types[ty].body.as_ref()?;
                (!parts::is_struct(&body.text)).then_some(&body.text)
            });
            let Cow::Owned(expanded) = expanded else { break };
            if expanded.len() > LONGEST {
                let place = self.module.place_at(self.summary.location(id).position());
                let message =
                    format!("spelled out, this type is over the limit of {LONGEST} bytes");
                return Err(Diagnostic::error("limit", place, message).into());
            }
            template = self.template(&expanded);
        }
        Ok(template)
    }

    /// Whether some global shows that the module is for LLVM 15 or later. One nearly always does.
    fn has_opaque_pointers(&self) -> Result<bool> {
        let is_global = |item: &&Item| matches!(item.kind, Kind::Global { .. });
        for slice in self.module.slices() {
            let mut globals = slice.items().iter().filter(is_global).peekable();
            let Some(text) = globals.peek().map(|_| slice.read(slice.span())).transpose()? else {
                continue;
            };
            let start = slice.span().start();
            let mut texts = globals.map(|it| &text[it.span.start() - start..it.span.end() - start]);
            if texts.any(|text| OPAQUE_POINTERS.iter().any(|word| word.find(text).is_some())) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Two signatures for one intrinsic show that this is two modules, of two versions of LLVM.
    fn compare_repeated_intrinsics(&mut self) -> Result<()> {
        for (item, id) in std::mem::take(&mut self.repeats) {
            if !self.summary.name(id).starts_with(b"llvm.") {
                continue;
            }
            let (text, global) = self.read_global(item)?;
            let own = self.without_aliases(id, &signature::value_type(&text, &global))?;
            let own = canonical::with_opaque_pointers(&own.text);
            let first = self.summary.details.get(&id).map(|detail| &detail.ty.text);
            if first.is_some_and(|first| canonical::with_opaque_pointers(first) != own) {
                let name = self.summary.quoted(id);
                let message = format!(
                    "{name} is declared with two signatures, and no module boundary lies between"
                );
                let location = self.location(self.module.position_in(item, global.name.start())?);
                let error = Finding::error("duplicate-symbol", location, message)
                    .note(self.summary.location(id), "it was first declared here");
                self.summary.conflict.get_or_insert(error.help(GIVE_FILES));
            }
        }
        Ok(())
    }

    /// A compiler's module has a header and defines its types, so only others are searched.
    pub(super) fn find_foreign_types(&mut self) -> Result<()> {
        if self.summary.facts.number == 1 || self.summary.header.lines.iter().any(Option::is_some) {
            return Ok(());
        }
        for slice in self.module.slices() {
            let text = slice.read(slice.span())?;
            let sites = scan::sites(&text, Locals::Named, &mut self.scratch);
            let names: Vec<Span> =
                sites.filter(|it| it.kind == SiteKind::Local).map(|it| it.span).collect();
            for name in names.into_iter().filter(|&name| type_names::is_plainly_type(&text, name)) {
                let key = Key::of(&text[name]);
                if self.summary.types.find(&key).is_none() {
                    let position = self
                        .module
                        .naming
                        .position_at(slice, slice.span().start() + name.start())?;
                    let ty = Type { item: None, location: self.location(position), body: None };
                    self.summary.types.add(&key, ty);
                }
            }
        }
        Ok(())
    }
}
