//! Makes a summary from the outlines of a module's blocks.

use foldhash::HashMap;
use irstream_grammar::full::{self, Bump};
use irstream_grammar::keyword::Selection;
use irstream_grammar::outline::{self, EntityKind, GlobalKind, canonical, parts, uses};
use irstream_grammar::scan::{self, Locals, Sigils};
use irstream_grammar::{Span, lex, name};

use super::model::*;
use super::template::Template;
use super::{Request, Role, Summary};
use crate::input::Trait;
use crate::input::{GIVE_FILES, Head, Item, ItemId, Kind, Module, Slice};
use crate::link::node_ids::Run;
use crate::report::{Diagnostic, Finding, Result, quoted};
use crate::text::edit::Edits;
use crate::text::key::{Key, is_numbered, spell};
use crate::text::position::Position;

pub(super) struct Builder<'m> {
    pub(super) module: &'m Module,
    pub(super) summary: Summary,
    /// Whether only metadata and heads matter.
    pub(super) is_fragment: bool,
    /// Whether the words of assembly that are none of its names matter.
    pub(super) wants_words: bool,
    pub(super) scratch: Sigils,
    /// The items that are lists.
    pub(super) lists: Vec<ItemId>,
    /// Each item that declares a member again, and that member.
    pub(super) repeats: Vec<(ItemId, MemberId)>,
    /// The locals that have a suffix, by the name before it, once a mention has asked.
    pub(super) renamed: Option<HashMap<Vec<u8>, Vec<MemberId>>>,
    next_unnamed: u64,
    is_past_header: bool,
}

/// The summary's number for each name of one block, as far as it has been asked for.
/// It is empty for a module that is a small part of its block.
pub(super) struct BlockNames(Vec<u32>);

impl BlockNames {
    #[inline]
    pub(super) fn get(&mut self, name: u32, slice: &Slice, summary: &mut Summary) -> u32 {
        let mut uncached = u32::MAX;
        let known = self.0.get_mut(name as usize).unwrap_or(&mut uncached);
        if *known == u32::MAX {
            *known = summary.names.intern(&slice.outline().names.key(name));
        }
        *known
    }
}

/// The summary of `module`.
pub(super) fn summarise(module: &Module, request: &Request, is_fragment: bool) -> Result<Summary> {
    let Role { number, unit, is_in_first_unit } = request.role;
    let facts = Facts {
        number,
        unit,
        is_in_first_unit,

        name: module.naming.name.clone(),
        start: Location::new(number, module.start()),
        items: module.len(),
        bytes: module.size(),
        input_bytes: module.input_size,
        is_last: module.is_last,
        ends_input: module.ends_input,
        is_edited: module.naming.is_edited(),
        is_overriding: module.origin.overriding,
        ..Facts::default()
    };
    let summary = Summary { facts, ..Summary::default() };
    let (scratch, lists, repeats) = Default::default();
    let mut builder = Builder {
        module,
        summary,
        is_fragment,
        wants_words: request.graph.is_some(),
        scratch,
        lists,
        repeats,
        renamed: None,
        next_unnamed: 0,
        is_past_header: false,
    };
    let mut names = builder.add_entities()?;
    builder.summary.node_ids = builder.summary.node_indexes.inverse();
    if !is_fragment {
        builder.refuse_cut_keyword()?;
        builder.find_foreign_types()?;
        builder.find_parts_of_types();
        let mentions = builder.add_mentions()?;
        builder.add_references(&mut names, &mentions)?;
        builder.confirm_mentions_of_used();
        builder.follow_aliases();
        builder.list_members_of_comdats();
        builder.add_details()?;
    }
    // Of what a fragment repeats, only a flag matters.
    builder.summary.facts.has_repeats &= !is_fragment;
    builder.add_lists()?;
    if !is_fragment {
        builder.add_mentions_of_flags();
    }
    Ok(builder.summary)
}

impl Builder<'_> {
    pub(super) fn location(&self, position: Position) -> Location {
        Location::new(self.summary.facts.number, position)
    }

    pub(super) fn template(&mut self, text: &[u8]) -> Template {
        Template::new(text, &mut self.scratch, &self.summary)
    }

    /// Records that one name means two things in what reads as one module.
    pub(super) fn defined_twice(&mut self, token: &[u8], first: Location, second: Location) {
        let message =
            format!("{} is defined twice, and no module boundary lies between", quoted(token));
        let error = Finding::error("duplicate-symbol", second, message);
        self.summary
            .conflict
            .get_or_insert(error.note(first, "it was first defined here").help(GIVE_FILES));
    }

    fn add_entities(&mut self) -> Result<Vec<BlockNames>> {
        let slices = self.module.slices();
        let own = |slice: &&Slice| slice.items().len() * 2 > slice.outline().items.len();
        let tables = || slices.iter().filter(own).map(|slice| &slice.outline().names);
        let count = tables().map(|names| names.len()).sum::<usize>().min(1 << 16);
        self.summary.names.reserve(count, tables().map(|names| names.bytes()).sum());
        self.summary.members.reserve(count);
        let mut all_names = Vec::new();
        for slice in slices {
            let count = if own(&slice) { slice.outline().names.len() } else { 0 };
            let mut names = BlockNames(vec![u32::MAX; count]);
            slice
                .numbered()
                .try_for_each(|(id, item)| self.add_entity(slice, id, item, &mut names))?;
            all_names.push(names);
        }
        let Summary { facts, header, members, owners, nodes, node_indexes, groups, .. } =
            &mut self.summary;
        owners.resize(facts.items, None);
        for (id, member) in members.iter_enumerated() {
            member.item().iter().for_each(|&item| owners[item as usize] = Some(id));
        }
        facts.has_guessed_start =
            !self.module.starts_input && header.lines.iter().all(Option::is_none);
        let mut next = 0;
        let run = |nodes: &NodeRun| {
            next += nodes.count;
            Run { old: nodes.first, count: nodes.count, new: next - nodes.count }
        };
        *node_indexes = nodes.iter().map(run).collect();
        let last: HashMap<u32, ItemId> =
            groups.iter().map(|group| (group.id, group.item)).collect();
        groups.retain(|group| last[&group.id] == group.item);
        Ok(all_names)
    }

    fn add_entity(
        &mut self,
        slice: &Slice,
        id: ItemId,
        item: &Item,
        names: &mut BlockNames,
    ) -> Result<()> {
        let location =
            |builder: &Self| builder.location(builder.module.naming.position(slice, item));
        match item.kind {
            Kind::Global { name, comdat, head, declared: _ } => {
                let name = names.get(name, slice, &mut self.summary);
                let comdat =
                    head.has(Trait::Comdat).then(|| names.get(comdat, slice, &mut self.summary));
                self.add_member(id, (name, comdat), head, location(self));
            }
            Kind::Comdat { name, selection } => {
                let name = names.get(name, slice, &mut self.summary);
                self.declare_comdat(name, id, selection, location(self));
            }
            Kind::Nodes(nodes) => {
                self.summary.facts.has_debug_info |= nodes.has_debug_info;
                self.summary.nodes.push(NodeRun {
                    item: id,
                    first: nodes.first,
                    count: nodes.count,
                });
            }
            Kind::Type { .. } | Kind::Attributes { .. } if self.is_fragment => {}
            Kind::Type { name, body } => {
                let text = slice.read(item.span)?;
                self.refuse_references(id, &text, body)?;
                self.add_type(id, &text[name], &text[body], location(self));
            }
            Kind::Attributes { id: group, body } => {
                let text = slice.read(item.span)?;
                self.refuse_references(id, &text, body)?;
                let body = Template::plain(&text[body]);
                let words =
                    [("jumptable", Trait::JumpTable), ("alwaysinline", Trait::AlwaysInline)];
                let said = words
                    .into_iter()
                    .filter(|(word, _)| parts::words(&body.text, word).next().is_some());
                let traits = said.map(|(_, said)| said).collect();
                self.summary.groups.push(Group {
                    item: id,
                    mentions: Vec::new(),
                    traits,
                    id: group,
                    body,
                    nocallback: None,
                });
            }
            Kind::ModuleId if self.is_past_header => self.summary.facts.inner_module_ids.push(id),
            Kind::ModuleId | Kind::Header(_) => {
                self.add_header_line(id, &slice.read(item.span)?, location(self));
            }
            Kind::NamedMetadata => self.lists.push(id),
            Kind::ModuleAsm => self.summary.assembly.push(id),
            Kind::Annotation => {}
            Kind::Blank => {
                self.summary.facts.closing_blank = Some(id);
                return Ok(());
            }
            Kind::ByteOrderMark | Kind::Unknown => return Ok(()),
        }
        self.is_past_header |= !matches!(item.kind, Kind::ModuleId | Kind::Header(_));
        if !matches!(item.kind, Kind::ModuleId | Kind::Annotation) {
            self.summary.facts.last_entity = Some(id);
        }
        Ok(())
    }

    fn add_header_line(&mut self, id: ItemId, text: &[u8], location: Location) {
        let Summary { facts, header, .. } = &mut self.summary;
        facts.header_items.push(id);
        match outline::entity(text, 0).map(|entity| entity.kind) {
            Ok(EntityKind::Header(kind, string)) => {
                let position = location.position().after(&text[..string.start()]);
                let value = name::unescape(&text[string.start() + 1..string.end() - 1]).into();
                header.lines[kind as usize] = Some((value, Location::new(facts.number, position)));
            }
            _ if facts.last_entity.is_none() => header.module_id = Some(text.into()),
            _ => {}
        }
    }

    fn add_member(
        &mut self,
        item: ItemId,
        (mut name, comdat): (u32, Option<u32>),
        mut head: Head,
        location: Location,
    ) {
        let summary = &mut self.summary;
        summary.facts.has_typed_pointers |= head.has(Trait::TypedPointers);
        // `@""` is an unnamed global, and takes the number after the last one.
        if summary.names.name(name).is_empty() {
            name = summary.names.intern(&Key::of(format!("@{}", self.next_unnamed).as_bytes()));
        }
        if is_numbered(summary.names.name(name)) {
            head.set(Trait::Unnamed, true);
            let number = name::decimal(&summary.names.name(name)[1..]);
            self.next_unnamed = number.unwrap_or(0).saturating_add(1);
        }
        let mut member = Member::new(Some(item), name, head, location);
        member.comdat = comdat.map(|comdat| self.comdat(comdat, location));
        let summary = &mut self.summary;
        let Some(id) = summary.names[name].member else {
            summary.names[name].member = Some(summary.members.push(member));
            return;
        };
        summary.facts.has_repeats = true;
        let earlier = &mut summary.members[id];
        let are_definitions = earlier.head.is_definition && head.is_definition;
        if earlier.is_local() || member.is_local() || are_definitions {
            let token = spell(b'@', summary.name(id));
            let first = summary.location(id);
            return self.defined_twice(&token, first, location);
        }
        let repeat = if head.is_definition { std::mem::replace(earlier, member) } else { member };
        self.repeats.extend(repeat.item().map(|item| (item, id)));
    }

    /// The comdat `name`, which is mentioned at `location`.
    fn comdat(&mut self, name: u32, location: Location) -> ComdatId {
        let Summary { names, comdats, .. } = &mut self.summary;
        let comdat = || {
            comdats.push(Comdat {
                name,
                declaration: None,
                location,
                leader_type: None,
                members: 0..0,
            })
        };
        *names[name].comdat.get_or_insert_with(comdat)
    }

    fn declare_comdat(
        &mut self,
        name: u32,
        item: ItemId,
        selection: Selection,
        location: Location,
    ) {
        let id = self.comdat(name, location);
        let comdat = &mut self.summary.comdats[id];
        let first = std::mem::replace(&mut comdat.location, location);
        if let Some((_, earlier)) = comdat.declaration.replace((item, selection)) {
            self.summary.facts.has_repeats = true;
            if earlier != selection {
                self.defined_twice(&spell(b'$', self.summary.names.name(name)), first, location);
            }
        }
    }

    fn add_type(&mut self, item: ItemId, token: &[u8], body: &[u8], location: Location) {
        let Summary { facts, types, .. } = &mut self.summary;
        let item = Some(item);
        facts.has_typed_pointers = facts.has_typed_pointers || canonical::has_typed_pointer(body);
        let key = Key::of(token);
        let body = (body != b"opaque").then(|| Template::plain(body));
        let Some(id) = types.find(&key) else {
            types.add(&key, Type { item, location, body });
            return;
        };
        facts.has_repeats = true;
        match (&types[id].body, &body) {
            (None, _) => types[id] = Type { item, location, body },
            (Some(one), Some(other)) if !canonical::are_equal(&one.text, &other.text) => {
                let first = types[id].location;
                self.defined_twice(token, first, location);
            }
            _ => {}
        }
    }

    /// A type may name one that is defined later, so this waits until all are known.
    fn find_parts_of_types(&mut self) {
        for id in self.summary.types.ids() {
            if let Some(body) =
                self.summary.types[id].body.take_if(|body| body.text.contains(&b'%'))
            {
                self.summary.types[id].body = Some(self.template(&body.text));
            }
        }
        for mut group in std::mem::take(&mut self.summary.groups) {
            let text = group.body.text;
            let mut edits = Edits::default();
            parts::words(&text, "nocallback").for_each(|word| edits.delete_word(&text, word));
            group.nocallback = (!edits.is_empty()).then(|| {
                let rest = edits.apply(&text);
                let rest = outline::attributes::list(&rest).next().map(|_| self.template(&rest));
                NoCallback { rest, is_used_by_intrinsics: false, is_used_otherwise: false }
            });
            group.body = self.template(&text);
            self.summary.groups.push(group);
        }
    }

    /// Nothing in a type or an attribute group can be a reference, so none there would be changed.
    pub(super) fn refuse_references(
        &mut self,
        item: ItemId,
        text: &[u8],
        span: Span,
    ) -> Result<()> {
        let searched = &text[span];
        let Some(site) = scan::sites(searched, Locals::None, &mut self.scratch).next() else {
            return Ok(());
        };
        let place = self.module.place_in(item, Span::of(text, &searched[site.span]));
        let message = "a reference cannot stand in a type or an attribute group";
        Err(Diagnostic::error("syntax", place, message)
            .help("check for a bracket that is not closed")
            .into())
    }

    /// The outline takes any word for an attribute, since a later LLVM may have it. But a word that
    /// ends the module may be what is left of another, and only the full grammar can tell.
    fn refuse_cut_keyword(&self) -> Result<()> {
        let Some(id) = self.summary.facts.last_entity else { return Ok(()) };
        let (slice, item) = self.module.item(id);
        // Linking may move such an entity to the end of its output, which must link again. A cut
        // leaves no line end, unless other modules were pasted after it.
        let is_alone = self.summary.facts.number == 1 && self.module.is_last;
        let is_followed =
            item.extent.end() > item.span.end() || id as usize + 1 < self.module.len();
        let text = match item.kind {
            _ if is_alone && is_followed => return Ok(()),
            Kind::Global { head, .. }
                if head.kind == GlobalKind::Function && head.is_definition =>
            {
                return Ok(());
            }
            Kind::Global { .. } | Kind::Type { .. } => slice.read(item.span)?,
            _ => return Ok(()),
        };
        if !uses::ends_in_word(&text) {
            return Ok(());
        }
        let end = match full::Entity::parse_at(&text, 0, &Bump::new()) {
            Ok(entity) => entity.span.end(),
            Err(error) => error.offset(&text),
        };
        let mut rest = lex::all_tokens(&text[end..]);
        let (Some(word), None) = (rest.next(), rest.next()) else { return Ok(()) };
        let place = self.module.place_in(id, Span::of(&text, word.text));
        let message = format!("the module ends in {}, which is no keyword here", quoted(word.text));
        let help = "the input may be cut off: check that what wrote it ran to its end";
        Err(Diagnostic::error("syntax", place, message).help(help).into())
    }
}
