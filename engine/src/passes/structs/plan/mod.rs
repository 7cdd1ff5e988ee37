//! Decides which objects are split, and what each use of them becomes.

mod actions;
mod classes;
mod copies;
mod demand;
mod pieces;
mod sets;
mod values;
mod view;
mod views;

use foldhash::HashMap;
use irstream_grammar::Span;

pub(crate) use self::actions::Action;
use self::classes::Classes;
pub(crate) use self::copies::Move;
pub(crate) use self::pieces::Piece;
pub(crate) use self::values::{Form, Member, Part};
pub(crate) use self::view::{Index, Site, View};
use super::program::Program;
use super::reason::{Obstacle, Reason};
use super::shape::{Catalog, Constant, Initializer, Leaf};
use super::trace::{Graph, Label, RootId, Storage, Use, UseKind};

pub(crate) struct Plan<'a, 'g> {
    /// The view of each root that is split.
    pub(crate) views: Vec<Option<View<'a>>>,
    /// The leaves that each root splits into.
    pub(crate) leaves: Vec<Vec<usize>>,
    /// For each flow from a root that is split, the part that it hands on.
    pub(crate) sites: Vec<Option<Site<'a>>>,
    pub(crate) actions: Vec<(&'g Use<'a>, Action<'a>)>,
    /// The constant for every leaf of each global that is split.
    pub(crate) constants: HashMap<RootId, Vec<Constant>>,
    pub(crate) kept: Vec<(Label<'a>, Obstacle)>,
}

struct Planner<'a, 'g> {
    graph: &'g Graph<'a>,
    has_data_layout: bool,
    classes: Classes,
    views: Vec<Option<View<'a>>>,
    /// For each root, a pointer to memory that is not split which narrowed its view.
    sharing: Vec<Option<Span>>,
}

pub(super) fn plan<'a, 'g>(
    program: &Program<'a>,
    graph: &'g Graph<'a>,
    catalog: &mut Catalog<'a>,
) -> Plan<'a, 'g> {
    let count = graph.roots.len();
    let (views, sharing) = (vec![None; count], vec![None; count]);
    let (classes, has_data_layout) = (Classes::new(graph), program.has_data_layout());
    let mut planner = Planner { graph, has_data_layout, classes, views, sharing };
    planner.view_objects(catalog);
    let constants = planner.cut_initializers(program.data.big_endian);
    planner.view_pointers();
    let mut sites = planner.place_flows();
    // What a copy becomes depends on whether its other end is split, so copies are tried last,
    // and every action is made again once all verdicts are in.
    let (copies, others): (Vec<_>, Vec<_>) =
        graph.uses.iter().partition(|one| matches!(one.kind, UseKind::Copy(_)));
    others.into_iter().chain(copies).for_each(|one| _ = planner.action(one, catalog));
    let actions = graph.uses.iter().filter_map(|one| Some((one, planner.action(one, catalog)?)));
    let actions = actions.collect();
    let views: Vec<_> = (0..count).map(|root| planner.open_view(root)).collect();
    for (flow, site) in graph.flows.iter().zip(&mut sites) {
        site.take_if(|_| views[flow.target].is_none());
    }
    let kept = planner.kept();
    let mut plan = Plan { views, leaves: Vec::new(), sites, actions, constants, kept };
    plan.leaves = demand::leaves(graph, &plan);
    plan
}

impl<'a> Plan<'a, '_> {
    pub(crate) fn is_split(&self, root: RootId) -> bool {
        self.views[root].is_some()
    }

    /// A leaf of a root that is split.
    pub(crate) fn leaf(&self, root: RootId, index: usize) -> Leaf<'a> {
        self.views[root].expect("only a root that is split has leaves").shape.leaf(index)
    }

    /// False for a piece of padding that nothing reads.
    pub(crate) fn is_live(&self, piece: &Piece) -> bool {
        self.leaves[piece.root].binary_search(&piece.leaf).is_ok()
    }

    pub(crate) fn is_live_move(&self, one: &Move) -> bool {
        one.ends.iter().flatten().all(|piece| self.is_live(piece))
    }
}

impl<'a> Planner<'a, '_> {
    fn open_view(&mut self, root: RootId) -> Option<View<'a>> {
        self.views[root].filter(|_| self.classes.is_open(root))
    }

    fn keep(&mut self, root: RootId, reason: Reason, span: Span) {
        let obstacle = match (reason, self.sharing[root]) {
            // The step would have been fine in the view that the root had before.
            (Reason::Steps, Some(shared)) => Reason::MeetsOtherMemory.at(shared),
            _ => reason.at(span),
        };
        self.classes.keep(root, obstacle);
    }

    /// With no data layout, a count of bytes was made for a target that is not known. Targets
    /// differ on pointers and on the alignment of wide scalars.
    fn require_layout(&self, view: View<'a>) -> Result<(), Reason> {
        let is_known =
            self.has_data_layout || view.shape.leaves().all(|leaf| leaf.scalar.size <= 4);
        if is_known { Ok(()) } else { Err(Reason::NoDataLayout) }
    }

    fn cut_initializers(&mut self, big_endian: bool) -> HashMap<RootId, Vec<Constant>> {
        let mut constants = HashMap::default();
        for (root, object) in self.graph.objects() {
            let Storage::Global(variable) = object.storage else { continue };
            let Some((view, value)) = self.open_view(root).zip(variable.initializer) else {
                continue;
            };
            let cut = Initializer::read(&value, object.shape, big_endian)
                .and_then(|mut whole| view.shape.leaves().map(|leaf| whole.of(&leaf)).collect());
            match cut {
                Some(cut) => _ = constants.insert(root, cut),
                None => self.keep(root, Reason::Initializer, variable.symbol.name.span),
            }
        }
        constants
    }

    fn place_flows(&mut self) -> Vec<Option<Site<'a>>> {
        let flows = self.graph.flows.iter();
        let sites = flows.map(|flow| {
            let address = flow.address()?;
            let site = self.open_view(address.root)?.find(address, &self.views[flow.target]?);
            site.map_err(|reason| self.keep(address.root, reason, flow.value.span)).ok()
        });
        sites.collect()
    }

    /// The struct objects that stay, in text order.
    fn kept(&mut self) -> Vec<(Label<'a>, Obstacle)> {
        let mut kept = self.graph.refused.clone();
        for (root, object) in self.graph.objects() {
            if !matches!(object.storage, Storage::ByValue(_)) {
                let label = self.graph.roots[root].label;
                kept.extend(self.classes.obstacle(root).map(|obstacle| (label, obstacle)));
            }
        }
        kept.sort_by_key(|(label, _)| label.span);
        kept
    }
}
