//! Which types hold references.

use foldhash::{HashMap, HashSet};
use irstream_grammar::Name;
use irstream_grammar::full::{Type, TypeKind};

use crate::ir::data_layout::DataLayout;

const REFERENCE_SPACE: u32 = 1;

/// The types of one module.
pub(super) struct Types<'a> {
    pub(super) data: DataLayout,
    bodies: HashMap<Name<'a>, &'a Type<'a>>,
    /// The named types that hold a reference, however deep.
    holders: HashSet<Name<'a>>,
}

impl<'a> Types<'a> {
    pub(super) fn new(data: DataLayout, bodies: HashMap<Name<'a>, &'a Type<'a>>) -> Self {
        let mut types = Self { data, bodies, holders: HashSet::default() };
        let mut containers: HashMap<Name<'a>, Vec<Name<'a>>> = HashMap::default();
        let mut found = Vec::new();
        for (&name, body) in &types.bodies {
            for_each_leaf(body, &mut |leaf| match leaf.kind {
                TypeKind::Named(inner) => containers.entry(inner).or_default().push(name),
                _ if types.is_reference(leaf) => found.push(name),
                _ => {}
            });
        }
        while let Some(name) = found.pop() {
            if types.holders.insert(name) {
                found.extend(containers.remove(&name).unwrap_or_default());
            }
        }
        types
    }

    pub(super) fn body(&self, name: Name<'a>) -> Option<&'a Type<'a>> {
        self.bodies.get(&name).copied()
    }

    pub(super) fn is_reference(&self, ty: &Type<'_>) -> bool {
        matches!(ty.kind, TypeKind::Pointer { address_space, .. }
            if self.data.address_space(address_space) == REFERENCE_SPACE)
    }

    pub(super) fn holds_reference(&self, ty: &Type<'a>) -> bool {
        let mut holds = false;
        for_each_leaf(ty, &mut |leaf| {
            holds |= match leaf.kind {
                TypeKind::Named(name) => self.holders.contains(&name),
                _ => self.is_reference(leaf),
            };
        });
        holds
    }
}

/// Visits the scalars and the named types that take up bytes of `ty`.
fn for_each_leaf<'a>(ty: &Type<'a>, visit: &mut impl FnMut(&Type<'a>)) {
    match ty.kind {
        TypeKind::Array { length: 0, .. } => {}
        TypeKind::Array { .. } | TypeKind::Vector { .. } | TypeKind::Struct { .. } => {
            ty.for_each_child(|child| for_each_leaf(child, visit));
        }
        _ => visit(ty),
    }
}
