//! Roots that pointers flow between form one class, which is split or kept as a whole.

use super::sets::Sets;
use crate::passes::structs::reason::Obstacle;
use crate::passes::structs::trace::{Graph, RootId, Storage};

pub(super) struct Classes {
    sets: Sets,
    /// Whether each root may point into an object. The others are in no class.
    is_reached: Vec<bool>,
    /// The class of each root by flows alone.
    origins: Vec<usize>,
    /// What keeps each class, at the place of its least root.
    obstacles: Vec<Option<Obstacle>>,
}

impl Classes {
    pub(super) fn new(graph: &Graph) -> Self {
        let count = graph.roots.len();
        let mut successors = vec![Vec::new(); count];
        for flow in &graph.flows {
            flow.address().inspect(|source| successors[source.root].push(flow.target));
        }
        let mut pending = Vec::new();
        for (root, object) in graph.objects() {
            match object.storage {
                Storage::ByValue(parameter) => successors[parameter].push(root),
                _ => pending.push(root),
            }
        }
        let (mut sets, mut is_reached) = (Sets::new(count), vec![false; count]);
        while let Some(root) = pending.pop() {
            if !std::mem::replace(&mut is_reached[root], true) {
                successors[root].iter().for_each(|&next| sets.join(root, next));
                pending.extend(&successors[root]);
            }
        }
        let origins = (0..count).map(|root| sets.find(root)).collect();
        let mut classes = Self { sets, is_reached, origins, obstacles: vec![None; count] };
        for (root, obstacle) in graph.obstacles.iter().enumerate() {
            obstacle.inspect(|&obstacle| classes.keep(root, obstacle));
        }
        classes
    }

    pub(super) fn of(&mut self, root: RootId) -> usize {
        self.sets.find(root)
    }

    pub(super) fn may_share_object(&self, one: RootId, other: RootId) -> bool {
        self.origins[one] == self.origins[other]
    }

    pub(super) fn is_reached(&self, root: RootId) -> bool {
        self.is_reached[root]
    }

    /// Whether nothing so far stands in the way of splitting `root`.
    pub(super) fn is_open(&mut self, root: RootId) -> bool {
        self.is_reached[root] && self.obstacle(root).is_none()
    }

    pub(super) fn obstacle(&mut self, root: RootId) -> Option<Obstacle> {
        self.obstacles[self.sets.find(root)]
    }

    pub(super) fn keep(&mut self, root: RootId, obstacle: Obstacle) {
        self.obstacles[self.sets.find(root)].get_or_insert(obstacle);
    }

    /// Makes one class of two that are open.
    pub(super) fn join(&mut self, one: RootId, other: RootId) {
        self.sets.join(one, other);
    }
}
