//! Gives each root its view: an object from its type, the others from what flows into them.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::Planner;
use super::view::View;
use crate::passes::structs::limits::{MAX_LEAVES, MAX_NARROWINGS, PATIENT_NARROWINGS};
use crate::passes::structs::reason::Reason;
use crate::passes::structs::shape::{Catalog, Hints, respell};
use crate::passes::structs::trace::{Address, Flow, FlowSource, RootId, Storage};

impl<'a> Planner<'a, '_> {
    pub(super) fn view_objects(&mut self, catalog: &mut Catalog<'a>) {
        let graph = self.graph;
        let mut hints: HashMap<usize, Hints> = HashMap::default();
        let declared = graph.objects().map(|(root, object)| (root, object.shape));
        for (root, shape) in graph.views.iter().copied().chain(declared) {
            if self.classes.is_open(root) {
                hints.entry(self.classes.of(root)).or_default().add(shape);
            }
        }
        for (root, object) in graph.objects() {
            let class = self.classes.of(root);
            self.views[root] = hints.get(&class).map(|hints| match object.storage {
                Storage::Global(_) => {
                    let shape = Some(respell(object.shape, hints, catalog));
                    let shape = shape.filter(|shape| shape.leaf_count <= MAX_LEAVES);
                    View::of_object(shape.unwrap_or(object.shape), false)
                }
                Storage::Stack(_, alloca) => View::of_object(object.shape, alloca.count.is_some()),
                Storage::ByValue(_) => View::of_object(object.shape, false),
            });
        }
    }

    /// Narrows the views of the other roots until every flow fits.
    pub(super) fn view_pointers(&mut self) {
        let count = self.graph.roots.len();
        let mut outgoing = vec![Vec::new(); count];
        for flow in &self.graph.flows {
            match flow.source {
                FlowSource::Traced(ref address) if self.classes.is_reached(address.root) => {
                    outgoing[address.root].push((flow, address));
                }
                FlowSource::Nowhere => {}
                _ => _ = self.sharing[flow.target].get_or_insert(flow.value.span),
            }
        }
        let mut pending: VecDeque<RootId> = self.graph.objects().map(|(root, _)| root).collect();
        let (mut is_pending, mut narrowings) = (vec![false; count], vec![0; count]);
        while let Some(root) = pending.pop_front() {
            is_pending[root] = false;
            for &(&Flow { target, value, .. }, address) in &outgoing[root] {
                match self.narrow(target, address, narrowings[target]) {
                    Ok(false) => {}
                    Ok(true) if narrowings[target] == MAX_NARROWINGS => {
                        self.keep(root, Reason::MeetsOtherLayout, value.span);
                    }
                    Ok(true) => {
                        narrowings[target] += 1;
                        if !std::mem::replace(&mut is_pending[target], true) {
                            pending.push_back(target);
                        }
                    }
                    Err(reason) => self.classes.keep(root, reason.at(value.span)),
                }
            }
        }
    }

    /// Makes the view of `target` hold for `address` too, and tells whether that changed it.
    fn narrow(
        &mut self,
        target: RootId,
        address: &Address<'a>,
        narrowings: u32,
    ) -> Result<bool, Reason> {
        let Some(source) = self.open_view(address.root) else { return Ok(false) };
        if address.counts_bytes {
            self.require_layout(source)?;
        }
        let (old, offered) = (self.views[target], source.offered(address)?);
        let mut view = old.unwrap_or(offered).meet(offered).ok_or(Reason::MeetsOtherLayout)?;
        if let Some(old) = old.filter(|_| narrowings >= PATIENT_NARROWINGS) {
            view = view.exhausted(&old);
        }
        self.sharing[target] = self.sharing[target].or(self.sharing[address.root]);
        if self.sharing[target].is_some() {
            view = view.shared().ok_or(Reason::MeetsOtherMemory)?;
        }
        self.views[target] = Some(view);
        Ok(old.is_none_or(|old| !old.is_same(&view)))
    }
}
