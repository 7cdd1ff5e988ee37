//! The second look at a module: each entity is written, held or dropped.

mod revive;
mod use_list_order;

use foldhash::{HashMap, HashSet};
use irstream_grammar::keyword::Linkage;
use irstream_grammar::outline::{EntityKind, Global};
use irstream_grammar::{Name, Span, scan};

use super::head::Head;
use super::index::Index;
use super::patch::{Bulk, Job, Patcher};
use super::symbols::{Fate, Handle, Member, Verdict};
use crate::input::{Cursor, Part, View};
use crate::output::Writer;
use crate::report::Result;
use crate::text::key::spell;

pub(super) struct Emitter<'e, 'p, 'a, 'w> {
    patcher: &'e mut Patcher<'p, 'a>,
    index: &'e Index<'a>,
    writer: &'e mut Writer<'w>,
    /// The entry of each local member that is held.
    entries: HashMap<u32, u32>,
    /// Each held entry that has a `blockaddress`, with the member that it names.
    anchors: Vec<(u32, u32)>,
    /// Members that must be held, to stay after a `blockaddress` of theirs that is.
    anchored: HashSet<u32>,
}

impl<'e, 'p, 'a, 'w> Emitter<'e, 'p, 'a, 'w> {
    pub(super) fn new(
        patcher: &'e mut Patcher<'p, 'a>,
        index: &'e Index<'a>,
        writer: &'e mut Writer<'w>,
    ) -> Self {
        let (entries, anchors, anchored) = Default::default();
        Self { patcher, index, writer, entries, anchors, anchored }
    }

    /// Goes through the text. `attributes` takes the place of the module's attribute groups.
    pub(super) fn walk(&mut self, mut attributes: &[u8], mut bulk: Bulk) -> Result<()> {
        self.write_local_comdats();
        let mut next_member = 0;
        let mut cursor = Cursor::over(0..u64::MAX);
        while let Some(view) = self.patcher.module.next_view(&mut cursor, self.patcher.chores) {
            let (view, first_member) = (view?, next_member);
            for part in view.parts() {
                match &part.item.entity.kind {
                    EntityKind::Global(global) => {
                        self.global(&part, global, next_member)?;
                        next_member += 1;
                    }
                    EntityKind::Nodes(_) => match bulk.take(&part) {
                        Some(text) => self.writer.write(text)?,
                        None => self.unowned(&part)?,
                    },
                    EntityKind::ModuleAsm(_) => self.unowned(&part)?,
                    EntityKind::Attributes { .. } if !attributes.is_empty() => {
                        self.writer.buffer.push(b"\n");
                        self.writer.buffer.push(std::mem::take(&mut attributes));
                    }
                    _ => continue,
                }
                self.patcher.program.header.release_if_due(self.writer);
                self.writer.flush_if_full()?;
            }
            self.retire(view, first_member);
        }
        Ok(())
    }

    /// Lets the memory of a large module serve again before all of it is written.
    fn retire(&mut self, view: View, first_member: u32) {
        let Patcher { module, scope, chores, .. } = &mut *self.patcher;
        let mut members = scope.members[first_member as usize..].iter();
        let is_needed = |part: &Part| {
            matches!(part.item.entity.kind, EntityKind::Global(_))
                && members.next().is_some_and(Member::may_be_revived)
        };
        if module.retire(view, is_needed) {
            chores.wake_helper();
        }
    }

    fn write_local_comdats(&mut self) {
        for group in self.index.comdats.iter().filter(|group| group.verdict == Verdict::Local) {
            let own_name = || spell(b'$', self.patcher.program.comdat_name(group.id)).split_off(1);
            let name = group.spelling.clone().unwrap_or_else(own_name);
            let selection = group.selection.map_or("any", |selection| selection.word());
            self.writer
                .buffer
                .push(&[b"$", &name[..], b" = comdat ", selection.as_bytes(), b"\n"].concat());
        }
    }

    /// Writes an entity that is no symbol's text.
    fn unowned(&mut self, part: &Part) -> Result<()> {
        let start = self.patch_entity(part, None)?;
        self.place(start, None, false)
    }

    fn global(&mut self, part: &Part, global: &Global, index: u32) -> Result<()> {
        let member = self.patcher.scope.members[index as usize];
        match member.fate {
            Fate::Write | Fate::Hold => {
                let start = self.patch_entity(part, Some((index, global.name)))?;
                self.adjust(start, &member, part.text, global, None);
                self.place(
                    start,
                    Some(index),
                    member.fate == Fate::Hold || self.anchored.contains(&index),
                )
            }
            Fate::Append => {
                self.use_comdat(Some(member), None);
                self.patcher.append(part, global, index)
            }
            Fate::Clone => {
                self.patcher.copy_of(index);
                Ok(())
            }
            Fate::Drop | Fate::HoldIfUsed | Fate::DeclareIfUsed => Ok(()),
        }
    }

    /// Patches an entity, with its comments, into the buffer. Returns where it starts there.
    fn patch_entity(&mut self, part: &Part, own: Option<(u32, Span)>) -> Result<usize> {
        let entity = &part.item.entity;
        // Text has often left the cache by now, so as much is asked for further on as is used here.
        let ahead = entity.extent.end()..entity.extent.end() + entity.extent.len().min(4096);
        ahead.step_by(64).for_each(|offset| scan::prefetch(part.text, offset + 2048));
        // In a pipe, a comment after a module's last entity may be the start of the next file.
        let is_last = part.extent_of(Span::at(entity.span.end())).offset == self.index.end;
        let ends_line = !is_last && part.text[entity.extent].ends_with(b"\n");
        let span = entity.extent.to(if ends_line { entity.extent } else { entity.span });
        let own = own.map(|(member, name)| (member, Span::of(&part.text[span], &part.text[name])));
        let start = self.writer.buffer.len();
        let job = Job {
            text: &part.text[span],
            onward: &part.text[span.start()..],
            extent: part.extent_of(span),
            own,
            references: part.references(),
        };
        self.patcher.patch(job, &mut self.writer.buffer)?;
        if !ends_line {
            self.writer.buffer.push(b"\n");
        }
        Ok(start)
    }

    /// Makes the rare changes to the global at `start` in the buffer, which was `global` in `text`.
    fn adjust(
        &mut self,
        start: usize,
        member: &Member,
        text: &[u8],
        global: &Global,
        copy: Option<&[u8]>,
    ) {
        let (program, buffer) = (&mut *self.patcher.program, &mut self.writer.buffer);
        if let Some(form) = self.patcher.seen.debug_form.take().filter(|_| global.has_body())
            && let Some(converted) = program.debug_form.conform(form, buffer.since(start))
        {
            buffer.replace_since(start, &converted);
        }
        if global.has_body() && use_list_order::may_be_in(&text[global.value]) {
            buffer.replace_since(start, &use_list_order::removed_from(buffer.since(start)));
        }
        let hints = match member.handle {
            Handle::External(id) if member.fate == Fate::Write => program.symbols.table[id].hints,
            _ => member.hints,
        };
        let group = member
            .comdat
            .filter(|_| !global.comdat.is_empty())
            .map(|group| &self.index.comdats[group as usize]);
        let is_bare = global.comdat_name.is_empty();
        let comdat = match group {
            Some(group) if group.verdict == Verdict::Local => {
                group.spelling.as_deref().filter(|_| !is_bare)
            }
            // A bare `comdat` would follow the symbol to its new name.
            Some(_) if is_bare && (copy.is_some() || member.linkage.is_local()) => {
                Some(Name::after_sigil(&text[global.name]).spelling())
            }
            _ => None,
        };
        let changes_linkage = copy.is_some() || member.is_demoted;
        if hints == member.hints
            && comdat.is_none()
            && !changes_linkage
            && !global.has_misplaced_comdat()
        {
            return;
        }
        let mut head = Head::parse(buffer.since(start));
        head.apply(hints);
        if member.is_demoted && copy.is_none() {
            head.make_available_externally();
        } else if comdat.is_some() || global.has_misplaced_comdat() {
            head.set_comdat(comdat.or(head.written_comdat()));
            program.counts.moved_comdats += usize::from(global.has_misplaced_comdat());
        }
        if let Some(token) = copy {
            head.make_local(
                if member.fate == Fate::Clone { Linkage::Private } else { Linkage::Internal },
                token,
            );
        }
        let text = head.finish();
        buffer.replace_since(start, &text);
    }

    /// Leaves the text at `start` in the buffer, or moves it to the held text.
    fn place(&mut self, start: usize, owner: Option<u32>, must_hold: bool) -> Result<()> {
        let members = &self.patcher.scope.members;
        let targets = std::mem::take(&mut self.patcher.seen.anchors);
        let is_held = |&target: &u32| {
            members[target as usize].fate != Fate::Write || self.anchored.contains(&target)
        };
        let is_unnamed = owner.is_some_and(|owner| {
            matches!(self.patcher.scope.spelling(owner), [b'@', b'0'..=b'9', ..])
        });
        if is_unnamed || !(must_hold || targets.iter().any(is_held)) {
            self.use_comdat(owner.map(|owner| members[owner as usize]), None);
            return Ok(());
        }
        let entry = self
            .patcher
            .program
            .held
            .add(self.writer.buffer.since(start), self.patcher.scope.number)?;
        self.writer.buffer.truncate(start);
        self.anchors.extend(targets.iter().map(|&target| (entry, target)));
        self.anchored.extend(targets);
        if let Some(owner) = owner {
            self.give(entry, owner);
        }
        Ok(())
    }

    /// Makes a held entry the text of the member at `index`.
    fn give(&mut self, entry: u32, index: u32) {
        let (program, member) =
            (&mut *self.patcher.program, self.patcher.scope.members[index as usize]);
        let held = &mut program.held.entries[entry as usize];
        (held.owner, held.hints) = (Some(member.handle), Some(member.hints));
        match member.handle {
            Handle::External(id) => program.symbols.table[id].held = Some(entry),
            Handle::Local(_) => drop(self.entries.insert(index, entry)),
        }
        self.use_comdat(
            Some(member).filter(|member| member.fate != Fate::DeclareIfUsed),
            Some(entry),
        );
    }

    fn use_comdat(&mut self, member: Option<Member>, entry: Option<u32>) {
        let group = member
            .and_then(|member| member.comdat)
            .map(|group| &self.index.comdats[group as usize]);
        let Some(group) = group.filter(|group| group.verdict != Verdict::Local) else { return };
        let program = &mut *self.patcher.program;
        let comdat = &mut program.comdats[group.id];
        comdat.is_used = true;
        if let Some(entry) = entry {
            let held = &mut program.held.entries[entry as usize];
            (held.is_in_comdat, held.previous_in_comdat) =
                (true, comdat.last_member.replace(entry));
        }
    }

    /// Tells the program what the module refers to. Nothing is patched after this.
    pub(super) fn finish(self) {
        let (program, members) = (&mut *self.patcher.program, &self.patcher.scope.members);
        for member in members.iter().filter(|member| member.is_referenced) {
            if let Handle::External(id) = member.handle {
                program.symbols.table[id].is_referenced = true;
            }
        }
        for (index, entry) in self.entries {
            let is_needed = members[index as usize].is_referenced_outside_comdat;
            program.held.entries[entry as usize].is_needed_outside_comdat = is_needed;
        }
        for (holder, target) in self.anchors {
            if let Handle::External(id) = members[target as usize].handle {
                program
                    .held
                    .anchors
                    .extend(program.symbols.table[id].held.map(|entry| (holder, entry)));
            }
        }
    }
}
