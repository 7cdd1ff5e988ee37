//! Losers that surviving text needs after all.

use foldhash::HashMap;
use irstream_grammar::keyword::Linkage;

use super::Emitter;
use crate::link::head::Head;
use crate::link::held::Standing;
use crate::link::patch::{Job, Need};
use crate::link::symbols::{Fate, Handle, Verdict};
use crate::report::Result;

impl Emitter<'_, '_, '_, '_> {
    pub(in crate::link) fn revive_what_is_needed(&mut self) -> Result<()> {
        self.patcher.seen.anchors.clear();
        let mut revived = Vec::new();
        let mut challengers = None;
        while let Some(need) = self.patcher.seen.needs.pop() {
            if let Some(group) = self.patcher.scope.members[need.member as usize].comdat
                && let Some(members) =
                    challengers.get_or_insert_with(|| self.challengers()).remove(&group)
            {
                self.let_win(group, members);
            }
            let start = self.writer.buffer.len();
            self.revive(need)?;
            let anchors = std::mem::take(&mut self.patcher.seen.anchors);
            revived.push((need, self.writer.buffer.since(start).to_vec(), anchors));
            self.writer.buffer.truncate(start);
        }
        // LLVM reads a `blockaddress` of a numbered block only before that block's function.
        revived.sort_unstable();
        for (need, text, anchors) in revived {
            let start = self.writer.buffer.len();
            self.writer.buffer.push(&text);
            self.patcher.seen.anchors = anchors;
            self.place(start, (!need.is_copy).then_some(need.member), true)?;
        }
        Ok(())
    }

    fn revive(&mut self, Need { member: index, is_copy }: Need) -> Result<()> {
        let mut member = self.patcher.scope.members[index as usize];
        let mut text = self.patcher.module.read(member.extent)?.into_owned();
        if !is_copy && member.fate == Fate::DeclareIfUsed {
            text = Head::parse(&text).declaration();
            (member.is_definition, member.linkage, member.comdat) =
                (false, Linkage::External, None);
        }
        let global = Head::parse(&text).global;
        let start = self.writer.buffer.len();
        let job = Job { own: Some((index, global.name)), ..Job::plain((&text, member.extent)) };
        self.patcher.patch(job, &mut self.writer.buffer)?;
        self.writer.buffer.push(b"\n");
        let copy = self.patcher.copies.get(&index).filter(|_| is_copy).cloned();
        self.adjust(start, &member, &text, &global, copy.as_deref());
        if is_copy {
            self.use_comdat(Some(member), None);
        } else if let Handle::External(id) = member.handle
            && let Some(beaten) = self.patcher.program.symbols.adopt(id, &member)
        {
            self.patcher.program.held.entries[beaten as usize].standing = Standing::Lost;
        }
        Ok(())
    }

    /// The members of each comdat that wins as soon as one of them is needed.
    fn challengers(&self) -> HashMap<u32, Vec<u32>> {
        let mut groups = HashMap::<_, Vec<_>>::default();
        for (member, index) in self.patcher.scope.members.iter().zip(0..) {
            if let Some(group) = member.comdat.filter(|_| member.fate == Fate::HoldIfUsed)
                && self.index.comdats[group as usize].verdict == Verdict::Challenges
            {
                groups.entry(group).or_default().push(index);
            }
        }
        groups
    }

    fn let_win(&mut self, group: u32, members: Vec<u32>) {
        let group = &self.index.comdats[group as usize];
        self.patcher.program.replace_comdat(group.id, group);
        for member in members {
            if !std::mem::replace(
                &mut self.patcher.scope.members[member as usize].is_referenced,
                true,
            ) {
                self.patcher.seen.needs.push(Need { member, is_copy: false });
            }
        }
    }
}
