//! Which compile units a selection has, and what each of them lists.

use foldhash::HashMap;

use crate::link::plan::NodeEdit;
use crate::link::resolve::search::{Graph, Search};
use crate::link::summary::{Listed, Unit, UnitList};
use crate::reference::Reference;

/// What one unit is to a selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::link::resolve) enum Role {
    /// It stays if the selection has some of its code or variables, and lists only those.
    Guest,
    /// The same, but it also lists what belongs to no code and no variable.
    Host,
    /// It is a host that stays in any case.
    Resident,
}

impl Role {
    fn lists(self, (node, listed): (u32, Listed), search: &Search) -> bool {
        match listed {
            Listed::WithVariable => search.has(Reference::node(node)),
            Listed::WithScope(scope) => search.has(Reference::node(scope)),
            Listed::Once => self != Self::Guest,
            Listed::Everywhere => true,
        }
    }

    fn kept(self, list: &UnitList, search: &Search) -> Vec<u32> {
        let kept = list.elements.iter().filter(|&&element| self.lists(element, search));
        kept.map(|&(node, _)| node).collect()
    }
}

/// Adds to `search` the `units` that it has something of, and what they list.
pub(in crate::link::resolve) fn complete(
    search: &mut Search,
    graph: &impl Graph,
    units: &[(&Unit, Role)],
) {
    // What one unit lists may lead to another, which is rare enough to go round again for.
    loop {
        let known = search.order().len();
        for &(unit, role) in units {
            let mut elements = unit.lists.iter().flat_map(|list| &list.elements);
            let stays = role == Role::Resident
                || search.has(Reference::node(unit.node))
                || elements.any(|&(node, listed)| {
                    listed == Listed::WithVariable && search.has(Reference::node(node))
                });
            if stays {
                let listed = unit.lists.iter().flat_map(|list| role.kept(list, search));
                let roots: Vec<_> =
                    [unit.node].into_iter().chain(listed).map(Reference::node).collect();
                search.run(graph, roots);
            }
        }
        if search.order().len() == known {
            return;
        }
    }
}

/// The edits to the `units` that `search` has. A list that `may_stay` as it is, and loses nothing, is
/// added to `search`. Any other is written in place, since the node that holds it may have other users.
pub(in crate::link::resolve) fn edits(
    search: &mut Search,
    graph: &impl Graph,
    units: &[(&Unit, Role)],
    may_stay: bool,
) -> HashMap<u32, NodeEdit> {
    let mut edits = HashMap::default();
    for &(unit, role) in units {
        if !search.has(Reference::node(unit.node)) {
            continue;
        }
        let mut lists = Vec::new();
        for list in &unit.lists {
            let kept = role.kept(list, search);
            if may_stay && kept.len() == list.elements.len() {
                search.run(graph, list.tuple.map(Reference::node));
            } else {
                lists.push((list.label, kept));
            }
        }
        if !lists.is_empty() {
            edits.insert(unit.node, NodeEdit::Lists(lists));
        }
    }
    edits
}
