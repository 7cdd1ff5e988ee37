//! Attribute groups: renumbered, and shared when they are equal.

use foldhash::HashMap;

use super::canonical;
use super::table::Table;
use super::types::Renames;
use crate::text::key::Key;

/// The groups of the output.
#[derive(Debug, Default)]
pub(super) struct Groups {
    /// The id for each body, both as it was spelled and in its canonical form.
    ids: Table<u32>,
    count: u32,
    pub(super) merged: usize,
}

/// The ids that one module's groups get.
#[derive(Debug, Default)]
pub(super) struct GroupIds {
    pub(super) ids: HashMap<u32, u32>,
    /// The lines of the groups that no earlier module had.
    pub(super) new_lines: Vec<u8>,
}

impl Groups {
    pub(super) fn add(&mut self, groups: &[(u32, &[u8])], types: &Renames) -> GroupIds {
        let mut module = GroupIds::default();
        for &(old_id, body) in groups {
            let body = types.applied_to(body);
            let spelled = Key::new(&*body);
            let known = self.count;
            let id = self.ids.get(&spelled).copied().unwrap_or_else(|| {
                let canonical = Key::new(canonical::of(&body));
                let id = self.ids.get(&canonical).copied().unwrap_or(self.count);
                if id == self.count {
                    self.count += 1;
                    self.ids.add(&canonical, id);
                    module
                        .new_lines
                        .extend([format!("attributes #{id} = ").as_bytes(), &body, b"\n"].concat());
                }
                self.ids.add(&spelled, id);
                id
            });
            self.merged += usize::from(id < known);
            module.ids.insert(old_id, id);
        }
        module
    }
}
