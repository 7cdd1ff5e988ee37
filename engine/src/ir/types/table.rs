//! The types that a module defines.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use irstream_grammar::full::{Bump, Entity, EntityKind, Ident, Type, TypeKind};
use irstream_grammar::{Name, Span};

use super::resolve::Types;
use super::ty::{Form, Ty};
use crate::ir::data_layout::DataLayout;
use crate::ir::fault::Faults;
use crate::ir::layout::Layouts;
use crate::ir::rule::Rule;

/// Literal types by their form and parts, so that each exists once.
pub(in crate::ir) type Interned<'m> = HashMap<(Form<'m>, &'m [Ty<'m>]), Ty<'m>>;

/// Layouts of the types in a [`TypeTable`].
pub(crate) type TableLayouts<'m> =
    Layouts<'m, Box<dyn FnMut(Name<'m>) -> Option<&'m Type<'m>> + 'm>>;

/// The data layout, the named types, and the literal types in the module's definitions.
pub(crate) struct TypeTable<'m> {
    pub(crate) layout: DataLayout,
    pub(super) named: HashMap<Name<'m>, Named<'m>>,
    pub(super) interned: Interned<'m>,
}

pub(super) struct Named<'m> {
    ident: Ident<'m>,
    /// `None` for an opaque type.
    body: Option<&'m Type<'m>>,
    /// `None` for a definition with a fault.
    pub(super) ty: Option<Ty<'m>>,
}

impl<'m> TypeTable<'m> {
    pub(in crate::ir) fn new(
        layout: DataLayout,
        entities: &[Entity<'m>],
        arena: &'m Bump,
        faults: &mut Faults,
    ) -> Self {
        let (mut named, mut order) = (HashMap::<_, Named<'m>>::default(), Vec::new());
        for entity in entities {
            let EntityKind::Type(ident, body) = entity.kind else { continue };
            match named.entry(ident.name) {
                Entry::Vacant(vacant) => {
                    vacant.insert(Named { ident, body, ty: None });
                    order.push(ident.name);
                }
                Entry::Occupied(first) => {
                    let (name, first) = (format_args!("%{}", ident.name), first.get().ident.span);
                    faults.add(Rule::DuplicateType.repeated(name, ident.span, first));
                }
            }
        }
        let mut table = Self { layout, named, interned: Interned::default() };
        table.define_all(&order, arena, faults);
        table
    }

    /// Defines each type after those that it holds. Chains of names are as long as the input makes
    /// them, so this keeps its own stack.
    fn define_all(&mut self, order: &[Name<'m>], arena: &'m Bump, faults: &mut Faults) {
        enum Step<'m> {
            Enter(Name<'m>, Span),
            Define(Ident<'m>, Option<&'m Type<'m>>),
        }
        fn enter_held<'m>(ty: &Type<'m>, stack: &mut Vec<Step<'m>>) {
            match ty.kind {
                TypeKind::Named(name) => stack.push(Step::Enter(name, ty.span)),
                TypeKind::Pointer { .. } => {}
                _ => ty.for_each_child(|child| enter_held(child, stack)),
            }
        }
        let (mut entered, mut open) = (HashSet::default(), HashSet::default());
        let mut stack: Vec<_> = order.iter().rev().map(|&n| Step::Enter(n, Span::at(0))).collect();
        while let Some(step) = stack.pop() {
            match step {
                Step::Enter(name, span) => {
                    let Some(&Named { ident, body, .. }) = self.named.get(&name) else { continue };
                    if entered.insert(ident.span) {
                        open.insert(ident.span);
                        stack.push(Step::Define(ident, body));
                        body.into_iter().for_each(|body| enter_held(body, &mut stack));
                    } else if open.contains(&ident.span) {
                        faults
                            .add(Rule::InvalidType.at(span, format!("`%{name}` contains itself")));
                    }
                }
                Step::Define(ident, body) => {
                    open.remove(&ident.span);
                    let types = Types::new(self, arena);
                    let ty = faults.take(types.define(ident, body));
                    self.adopt(types.into_interned());
                    self.named.insert(ident.name, Named { ident, body, ty });
                }
            }
        }
    }

    /// The body of the named type `name`, as it is written.
    pub(crate) fn body(&self, name: Name<'_>) -> Option<&'m Type<'m>> {
        self.named.get(&name)?.body
    }

    /// A calculator of sizes and offsets, with a cache of its own.
    pub(crate) fn layouts(&'m self) -> TableLayouts<'m> {
        Layouts::new(self.layout.clone(), Box::new(|name| self.body(name)))
    }

    /// Takes over the types of a resolver, so that every later resolver shares them.
    pub(in crate::ir) fn adopt(&mut self, interned: Interned<'m>) {
        self.interned.extend(interned);
    }
}
