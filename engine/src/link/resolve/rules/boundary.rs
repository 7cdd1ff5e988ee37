//! A cut that only a comment or a repeated id asks for may lie inside one module. If the two
//! readings could differ, the input is refused.

use std::sync::Arc;

use foldhash::HashMap;

use crate::input::GIVE_FILES;
use crate::link::plan::TypeNames;
use crate::link::resolve::settings::Resolved;
use crate::link::summary::{Location, MemberId, Summary};
use crate::report::{Finding, quoted};
use crate::text::key::{Key, spell};

/// What the next module could turn out to be a part of.
#[derive(Debug, Default)]
pub(crate) struct Previous {
    /// The latest module and its renamed types, unless it ended its input.
    module: Option<(Arc<Summary>, Vec<Vec<u8>>)>,
    /// Each `#N` since the latest certain cut: `None` if it is defined, or else a use of it.
    groups: HashMap<u32, Option<Location>>,
}

impl Previous {
    /// `types` are the new names of the module's types.
    pub(crate) fn check_cut(&mut self, summary: &Arc<Summary>, types: &TypeNames) -> Resolved {
        self.check_groups(summary)?;
        let is_renamed = |id: &u32| types.get(&summary.types.key(*id)).is_some();
        let renamed: Vec<_> = summary
            .types
            .ids()
            .filter(is_renamed)
            .map(|id| summary.types.name(id).into())
            .collect();
        let next = (!summary.facts.ends_input).then(|| (summary.clone(), renamed.clone()));
        let previous =
            std::mem::replace(&mut self.module, next).filter(|_| summary.facts.has_guessed_start);
        let Some((previous, renamed_before)) = previous else { return Ok(()) };
        // A global above the module's types may be the tail of the module before, and mean its types.
        let first = summary.members.indices().next().filter(|_| summary.header.module_id.is_none());
        if let Some((item, location)) =
            first.and_then(|id| Some((summary.members[id].item()?, summary.location(id))))
            && let Some(ty) = summary
                .types
                .ids()
                .find(|ty| is_renamed(ty) && summary.types[*ty].item > Some(item))
        {
            let name = quoted(&spell(b'%', summary.types.name(ty)));
            return Err(refusal(location, format!("this may mean the {name} of either side")));
        }
        for (one, other, renamed) in
            [(&previous, summary, &renamed), (summary, &previous, &renamed_before)]
        {
            let is_foreign = |&ty: &u32| one.types[ty].item.is_none();
            let is_renamed = |&ty: &u32| renamed.iter().any(|name| name == one.types.name(ty));
            if let Some(ty) = one.types.ids().filter(is_foreign).find(is_renamed) {
                let name = quoted(&spell(b'%', one.types.name(ty)));
                return Err(refusal(
                    one.types[ty].location,
                    format!("{name} is defined only across it"),
                ));
            }
            for id in one.members.indices().filter(|&id| one.members[id].item().is_none()) {
                let across = other
                    .find(&Key::new(one.name(id)))
                    .filter(|&it| other.members[it].item().is_some());
                let is_later = Arc::ptr_eq(other, summary);
                if across.is_some_and(|it| {
                    other.members[it].is_local()
                        || is_later && may_be_misread(it, other, one, renamed)
                }) {
                    return Err(refusal(
                        one.location(id),
                        format!("{} is declared only across it", one.quoted(id)),
                    ));
                }
            }
        }
        Ok(())
    }

    /// An undefined `#N` is an empty group. So a cut must not part a use from a definition.
    fn check_groups(&mut self, summary: &Summary) -> Resolved {
        if !summary.facts.has_guessed_start {
            self.groups = HashMap::default();
        }
        let defined = summary.groups.iter().map(|group| (group.id, None));
        for (id, used) in
            defined.chain(summary.undefined_groups.iter().map(|(&id, &at)| (id, Some(at))))
        {
            if let Some(location) =
                self.groups.insert(id, used).and_then(|earlier| earlier.xor(used))
            {
                return Err(refusal(location, format!("`#{id}` is defined only across it")));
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
        "if this is one module, remove the `; ModuleID` comment in it; if not, {GIVE_FILES} and a `source_filename`"
    );
    Finding::error("boundary", location, message).help(help).into()
}
