//! Attribute groups are renumbered, and shared when they are equal.
//!
//! `nocallback` promises that a function does not call back into its caller's module. Merging makes
//! that module larger, so the promise goes from everything but intrinsics.

use foldhash::HashMap;
use irstream_grammar::outline::canonical;

use super::types::{TypeMap, renamed};
use crate::link::plan::{GroupIds, Line};
use crate::link::summary::{Summary, Template};
use crate::text::key::Key;
use crate::text::table::Table;

/// The groups of the output.
#[derive(Debug, Default)]
pub(crate) struct Groups {
    /// The id for each body, both as it was spelled and in its canonical form.
    ids: Table<u32>,
    /// By id: the body, and the types in it.
    bodies: Vec<(Vec<u8>, Vec<u32>)>,
    pub(crate) merged: usize,
}

impl Groups {
    pub(crate) fn len(&self) -> u32 {
        self.bodies.len() as u32
    }

    /// What each `#N` of a module becomes.
    pub(crate) fn add(&mut self, summary: &Summary, types: &TypeMap) -> HashMap<u32, GroupIds> {
        let mut ids = HashMap::default();
        for group in &summary.groups {
            let mut id_of = |body| self.id_of(body, summary, types);
            let (for_intrinsics, for_others) = match &group.nocallback {
                None => Some(id_of(&group.body)).map(|id| (Some(id), Some(id))).unwrap_or_default(),
                Some(uses) => {
                    let whole = uses.is_used_by_intrinsics.then(|| id_of(&group.body));
                    (whole, uses.rest.as_ref().filter(|_| uses.is_used_otherwise).map(id_of))
                }
            };
            ids.insert(group.id, GroupIds { for_intrinsics, for_others });
        }
        ids
    }

    /// The same for a module on its own, each of whose groups stays as it is.
    pub(crate) fn add_unmerged(
        &mut self,
        summary: &Summary,
        types: &TypeMap,
    ) -> HashMap<u32, GroupIds> {
        let mut ids = HashMap::default();
        for group in &summary.groups {
            let id = Some(self.len());
            let parts = group.body.types().map(|ty| types.ids[ty as usize]);
            self.bodies.push((Vec::new(), parts.collect()));
            ids.insert(group.id, GroupIds { for_intrinsics: id, for_others: id });
        }
        ids
    }

    fn id_of(&mut self, template: &Template, summary: &Summary, types: &TypeMap) -> u32 {
        let body = renamed(template, summary, &types.names);
        let known = self.len();
        let spelled = Key::new(&*body);
        let id = self.ids.get(&spelled).copied().unwrap_or_else(|| {
            let canonical = Key::new(canonical::of(&body));
            let id = self.ids.get(&canonical).copied().unwrap_or(known);
            if id == known {
                let parts = template.types().map(|ty| types.ids[ty as usize]);
                self.bodies.push((body.to_vec(), parts.collect()));
                self.ids.add(&canonical, id);
            }
            self.ids.add(&spelled, id);
            id
        });
        self.merged += usize::from(id < known);
        id
    }

    pub(crate) fn types(&self, id: u32) -> &[u32] {
        &self.bodies[id as usize].1
    }

    pub(crate) fn body(&self, id: u32) -> &[u8] {
        &self.bodies[id as usize].0
    }

    pub(crate) fn line(&self, id: u32) -> Line {
        Line::Group { id, body: self.bodies[id as usize].0.clone() }
    }
}
