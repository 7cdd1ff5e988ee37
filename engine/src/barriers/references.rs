//! Which types hold references.

use foldhash::{HashMap, HashSet};
use irstream_grammar::Name;
use irstream_grammar::full::{EntityKind, Ident, Type, TypeKind};

use crate::ir::Module;
use crate::ir::types::TypeTable;

const REFERENCE_SPACE: u32 = 1;

pub(super) struct References<'a> {
    pub(super) table: &'a TypeTable<'a>,
    /// The named types that hold a reference, however deep.
    holders: HashSet<Name<'a>>,
}

impl<'a> References<'a> {
    pub(super) fn new(module: &'a Module<'a>) -> Self {
        let mut types = Self { table: &module.type_table, holders: HashSet::default() };
        let mut containers: HashMap<Name<'a>, Vec<Name<'a>>> = HashMap::default();
        let mut found = Vec::new();
        for entity in &module.entities {
            let EntityKind::Type(Ident { name, .. }, Some(body)) = entity.kind else { continue };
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

    pub(super) fn is_reference(&self, ty: &Type<'_>) -> bool {
        matches!(ty.kind, TypeKind::Pointer { address_space, .. }
            if self.table.layout.address_space(address_space) == REFERENCE_SPACE)
    }

    pub(super) fn are_in(&self, ty: &Type<'a>) -> bool {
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
