//! A cut that only a comment or a repeated id asks for may lie inside one module. If the two
//! readings could differ, the input is refused.

use std::sync::Arc;

use crate::input::GIVE_FILES;
use crate::link::plan::TypeNames;
use crate::link::resolve::settings::Resolved;
use crate::link::summary::{Location, MemberId, Summary};
use crate::report::{Finding, quoted};
use crate::text::key::{Key, spell};

/// The latest module, while the next may turn out to follow it in the same input.
#[derive(Debug, Default)]
pub(crate) struct Previous(Option<(Arc<Summary>, Vec<Vec<u8>>)>);

impl Previous {
    /// `types` are the new names of the module's types.
    pub(crate) fn check_cut(&mut self, summary: &Arc<Summary>, types: &TypeNames) -> Resolved {
        let is_renamed = |id: &u32| types.get(&summary.types.key(*id)).is_some();
        let renamed: Vec<_> = summary
            .types
            .ids()
            .filter(is_renamed)
            .map(|id| summary.types.name(id).into())
            .collect();
        let next = (!summary.facts.ends_input).then(|| (summary.clone(), renamed.clone()));
        let previous =
            std::mem::replace(&mut self.0, next).filter(|_| summary.facts.has_guessed_start);
        let Some((previous, renamed_before)) = previous else { return Ok(()) };
        for (one, other, renamed) in
            [(&previous, summary, &renamed), (summary, &previous, &renamed_before)]
        {
            if let Some((id, location)) = one.undefined_group {
                return Err(refusal(
                    location,
                    format!("`#{id}` is not defined on this side of it"),
                ));
            }
            if let Some((name, location)) =
                one.foreign_types.iter().find(|(name, _)| renamed.contains(name))
            {
                return Err(refusal(
                    *location,
                    format!("{} is defined only across it", quoted(&spell(b'%', name))),
                ));
            }
            for (id, member) in
                one.members.iter_enumerated().filter(|(_, member)| member.item.is_none())
            {
                let across = other
                    .find(&Key::new(one.name(id)))
                    .filter(|&it| other.members[it].item.is_some());
                let is_later = Arc::ptr_eq(other, summary);
                if across.is_some_and(|it| {
                    other.members[it].is_local()
                        || is_later && may_be_misread(it, other, one, renamed)
                }) {
                    return Err(refusal(
                        member.location,
                        format!("{} is declared only across it", one.quoted(id)),
                    ));
                }
            }
        }
        Ok(())
    }
}

/// Whether `member` could mean something else if it were the tail of `previous`.
fn may_be_misread(
    member: MemberId,
    summary: &Summary,
    previous: &Summary,
    renamed: &[Vec<u8>],
) -> bool {
    let is_shadowed = |target: MemberId| {
        summary.members[target].is_local()
            && previous.find(&Key::new(summary.name(target))).is_some()
    };
    !renamed.is_empty()
        || summary.targets(member).any(is_shadowed)
        || !previous.groups.is_empty() && summary.members[member].is_function()
}

fn refusal(location: Location, reason: String) -> Box<Finding<Location>> {
    let message = format!("a module boundary is in doubt, as {reason}");
    let help = format!(
        "{}, and a `source_filename`; within one module, remove any such comment",
        GIVE_FILES
    );
    Finding::error("boundary", location, message).help(help).into()
}
