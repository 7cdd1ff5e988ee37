//! LLVM refuses a mix of `llvm.dbg.*` calls and `#dbg_*` records, so the first form seen wins.

use crate::input::Head;
use crate::link::plan::{DebugForm, Line};
use crate::link::resolve::liveness::Liveness;
use crate::link::summary::Summary;

#[derive(Debug, Default)]
pub(crate) struct Form {
    form: Option<DebugForm>,
    /// The kinds of records that have become calls, as in [`Head::debug_records`].
    called: u8,
    has_converted_calls: bool,
}

pub(crate) fn is_debug_intrinsic(name: &[u8]) -> bool {
    name.starts_with(b"llvm.dbg.")
}

impl Form {
    /// The form that some functions of a module must be converted to, if any must.
    pub(crate) fn add(&mut self, summary: &Summary, live: &Liveness) -> Option<DebugForm> {
        let stays = |&(id, _): &_| live.is_defined(id) || live.members[id].is_copied;
        let kept = || summary.members.iter_enumerated().filter(stays);
        let records = kept().fold(0, |kinds, (_, member)| kinds | member.head.debug_records);
        let has_intrinsics = summary
            .members
            .indices()
            .any(|id| summary.is_intrinsic(id) && is_debug_intrinsic(summary.name(id)));
        let has_calls = has_intrinsics
            && kept()
                .any(|(id, _)| summary.targets(id).any(|it| is_debug_intrinsic(summary.name(it))));
        self.form = self
            .form
            .or((records != 0).then_some(DebugForm::Records))
            .or(has_calls.then_some(DebugForm::Calls));
        match self.form? {
            DebugForm::Calls if records != 0 => self.called |= records,
            DebugForm::Records if has_calls => self.has_converted_calls = true,
            _ => return None,
        }
        self.form
    }

    /// Whether the output has no use for a declaration of `name`.
    pub(crate) fn makes_needless(&self, name: &[u8]) -> bool {
        self.has_converted_calls && is_debug_intrinsic(name)
    }

    /// Declares the intrinsics that converted records call, but for those that `is_declared`.
    pub(crate) fn declarations(
        &self,
        is_declared: impl Fn(&[u8]) -> bool,
    ) -> impl Iterator<Item = Line> {
        let called = Head::DEBUG_KINDS
            .into_iter()
            .enumerate()
            .filter(|(bit, _)| self.called >> bit & 1 == 1);
        let missing = called
            .filter(move |(_, (kind, _))| !is_declared(format!("llvm.dbg.{kind}").as_bytes()));
        missing.map(|(_, (kind, parameters))| Line::DebugIntrinsic { kind, parameters })
    }
}
