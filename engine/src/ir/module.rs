//! Reading a module into its tables.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use irstream_grammar::full::{
    AddressSpace, Body, Bump, Entity, EntityKind, Function, Ident, LocalId, Symbol, SyntaxError,
    Text, ValueKind,
};
use irstream_grammar::{Name, Span};

use super::attributes::Groups;
use super::data_layout::DataLayout;
use super::fault::{Checked, Fault, Faults};
use super::metadata::{Graph, Lowering};
use super::part::Part;
use super::rule::Rule;
use super::symbol::{Global, Usage, check_name, is_reserved};
use super::types::{TypeTable, Types};
use crate::pool::Pool;
use crate::report::Finding;

/// What a module defines.
pub(crate) struct Module<'m> {
    pub(crate) text: &'m [u8],
    /// Everything but numbered metadata, in text order.
    pub(crate) entities: Vec<Entity<'m>>,
    /// The data layout and the named types. [`Types`] resolves any written type against them.
    pub(crate) type_table: TypeTable<'m>,
    pub(crate) metadata: Graph<'m>,
    pub(crate) groups: Groups<'m>,
    pub(crate) comdats: HashMap<Name<'m>, Span>,
    symbols: HashMap<LocalId<'m>, &'m Global<'m>>,
    /// What could not be read, outside function bodies.
    pub(crate) syntax_errors: Vec<SyntaxError>,
    /// What else is wrong with the definitions in these tables.
    pub(crate) faults: Faults,
}

impl<'m> Module<'m> {
    /// Reads every entity, and goes on after any fault.
    pub(crate) fn read(text: &'m [u8], arena: &'m Bump) -> Self {
        Self::new(text, Part::read(text, 0..text.len(), arena), arena)
    }

    /// Like [`read`](Self::read), but the threads of `pool` read one part into each of `parts`.
    pub(crate) fn read_on(
        pool: &Pool,
        text: &'m [u8],
        parts: &'m mut [Bump],
        arena: &'m Bump,
    ) -> Self {
        Self::new(text, Part::read_on(pool, text, parts, arena), arena)
    }

    fn new(text: &'m [u8], whole: Part<'m>, arena: &'m Bump) -> Self {
        let Part { entities, nodes, syntax_errors, mut faults, .. } = whole;
        let mut lowering = Lowering::new(text, arena);
        let metadata = Graph::new(nodes, &entities, &mut lowering);
        faults.extend(lowering.faults);
        let layout = faults.take(data_layout(&entities)).unwrap_or_default();
        let type_table = TypeTable::new(layout, &entities, arena, &mut faults);
        let (groups, comdats, symbols) = Default::default();
        let mut module = Self {
            text,
            entities,
            type_table,
            metadata,
            groups,
            comdats,
            symbols,
            syntax_errors,
            faults,
        };
        module.index(arena);
        module
    }

    fn index(&mut self, arena: &'m Bump) {
        let (types, faults) = (Types::new(&self.type_table, arena), &mut self.faults);
        let mut next_number = 0;
        self.symbols.reserve(self.entities.len());
        for entity in &self.entities {
            if let Some(symbol) = entity.symbol() {
                let global = describe(&types, entity.kind, symbol, faults);
                let Ident { span, name } = symbol.name;
                let id = match name.spelling() {
                    b"\"\"" => LocalId::Number(next_number),
                    _ => name.into(),
                };
                match self.symbols.entry(id) {
                    Entry::Occupied(first) => {
                        let (name, first) = (format_args!("@{name}"), first.get().symbol.name.span);
                        faults.add(Rule::DuplicateSymbol.repeated(name, span, first));
                    }
                    Entry::Vacant(vacant) => {
                        vacant.insert(arena.alloc(global));
                        faults.take(check_name(&mut next_number, id, '@', span));
                    }
                }
            } else if let EntityKind::Comdat(Ident { span, name }, _) = entity.kind {
                if let Some(first) = self.comdats.insert(name, span) {
                    faults.add(Rule::DuplicateComdat.repeated(
                        format_args!("${name}"),
                        span,
                        first,
                    ));
                }
            } else if let EntityKind::AttributeGroup(id, members) = entity.kind
                && let Some(first) = self.groups.define(id, entity.span, members)
            {
                let name = format_args!("#{id}");
                faults.add(Rule::AttributeGroup.repeated(name, entity.span, first));
            }
        }
        self.type_table.adopt(types.into_interned());
    }

    /// The head of each `define` and `declare`, in text order.
    pub(crate) fn functions(&self) -> impl Iterator<Item = &'m Function<'m>> {
        self.entities.iter().filter_map(|entity| match entity.kind {
            EntityKind::Function(head) => Some(head),
            _ => None,
        })
    }

    pub(crate) fn find(&self, name: Name<'_>) -> Option<&'m Global<'m>> {
        self.symbols.get(&name.into()).copied()
    }

    /// The global that the use of `name` at `span` means.
    pub(crate) fn global(&self, name: Name<'_>, span: Span) -> Checked<&'m Global<'m>> {
        let undefined = || Fault::undefined(Rule::UndefinedSymbol, span, format_args!("@{name}"));
        self.find(name).ok_or_else(undefined)
    }

    /// The text at `span`, cut short for a message.
    pub(crate) fn quote(&self, span: Span) -> String {
        const MOST: usize = 60;
        let shown = String::from_utf8_lossy(&self.text[span][..span.len().min(MOST)]);
        format!("`{shown}{}`", if span.len() > MOST { "..." } else { "" })
    }
}

/// For the passes and analyses, which refuse text that they cannot read.
impl<'m> Module<'m> {
    /// Reads every entity, or gives the first syntax error outside a function body.
    pub(crate) fn parse(text: &'m [u8], arena: &'m Bump) -> Result<Self, SyntaxError> {
        let module = Self::read(text, arena);
        module.syntax_errors.first().copied().map_or(Ok(module), Err)
    }

    /// The blocks of the definition `head`, or their first syntax error.
    pub(crate) fn body<'b>(
        &self,
        head: &Function<'b>,
        arena: &'b Bump,
    ) -> Result<Body<'b>, SyntaxError>
    where
        'm: 'b,
    {
        let body = Body::parse(self.text, head, arena);
        body.errors.first().copied().map_or(Ok(body), Err)
    }

    /// Each `define` with its blocks, in text order.
    pub(crate) fn definitions(
        &self,
        arena: &'m Bump,
    ) -> Result<Vec<(&'m Function<'m>, Body<'m>)>, SyntaxError> {
        let heads = self.functions().filter(|head| head.body.is_some());
        heads.map(|head| Ok((head, self.body(head, arena)?))).collect()
    }

    /// The data layout, or the fault in its string, after which the type table has the default.
    pub(crate) fn checked_layout(&self) -> Result<&DataLayout, Box<Finding>> {
        match data_layout(&self.entities) {
            Err(Fault::New(finding)) => Err(finding),
            _ => Ok(&self.type_table.layout),
        }
    }

    /// Whether the module gives its data layout. If not, the back end will choose one.
    pub(crate) fn has_data_layout(&self) -> bool {
        written_layout(&self.entities).is_some_and(|text| !text.escaped.is_empty())
    }
}

fn describe<'m>(
    types: &Types<'_, 'm>,
    kind: EntityKind<'m>,
    symbol: &'m Symbol<'m>,
    faults: &mut Faults,
) -> Global<'m> {
    let in_space = |default| Ok(types.pointer(symbol.address_space.unwrap_or(default)));
    let (pointer, signature) = match kind {
        EntityKind::Function(head) => {
            let parameters = head.parameters.iter().map(|parameter| &parameter.ty);
            let signature = types.signature(&head.result, parameters, head.variadic);
            (in_space(AddressSpace::Program), faults.take(signature))
        }
        EntityKind::Alias(alias) => match (&alias.target_type, alias.target.kind) {
            (Some(ty), _) => (types.resolve(ty), None),
            (_, ValueKind::Expression(inner)) => (types.result_of(inner, alias.target.span), None),
            _ => (Err(Fault::Known), None),
        },
        _ => (in_space(AddressSpace::Number(0)), None),
    };
    let (pointer, is_reserved) = (faults.take(pointer), is_reserved(symbol.name.name));
    Global { kind, symbol, pointer, signature, is_reserved, usage: Usage::default() }
}

/// The last data layout counts.
fn written_layout<'m>(entities: &[Entity<'m>]) -> Option<Text<'m>> {
    entities.iter().rev().find_map(|entity| match entity.kind {
        EntityKind::DataLayout(text) => Some(text),
        _ => None,
    })
}

fn data_layout(entities: &[Entity<'_>]) -> Checked<DataLayout> {
    let Some(text) = written_layout(entities) else { return Ok(DataLayout::default()) };
    let invalid = |error| Rule::Header.at(text.span, format!("{error}")).into();
    DataLayout::parse(&text.bytes()).map_err(invalid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_share_a_module_and_resolve_to_its_types() {
        let (arena, text) = (Bump::new(), b"%t = type { [2 x i8] } declare void @f([2 x i8], %t)");
        let module = Module::read(text, &arena);
        let resolve = || {
            let (arena, global) = (Bump::new(), module.find(Name::new(b"f")).unwrap());
            let types = Types::new(&module.type_table, &arena);
            let array = types.resolve(&global.function().unwrap().parameters[0].ty).unwrap();
            let parameters = global.signature.unwrap().parameters;
            assert!(array == parameters[0] && [array] == parameters[1].structure().unwrap().0);
        };
        std::thread::scope(|scope| _ = scope.spawn(resolve));
    }

    #[test]
    fn the_short_cut_for_locations_reads_what_the_grammar_does() {
        let describe = |text: &str| {
            let (text, arena) = (format!("{text}\n!1 = !{{}} !2 = !{{}}"), Bump::new());
            let module = Module::read(text.as_bytes(), &arena);
            let node = module.metadata.get(0).unwrap();
            let field = |name| (name, node.number(name), node.follow(name).map(|it| it.id()));
            let fields: Vec<_> = node.fields().map(|(rule, _)| field(rule.name)).collect();
            (fields, node.span(), node.is_distinct(), node.is_sound(), node.location_links())
        };
        for fields in [
            "line: 7, column: 65535, scope: !1, inlinedAt: !2",
            "inlinedAt: !1, column: 3, scope: !2",
            "scope: !1",
            "line: 12345678, scope: !1",
            "line: 1, scope: !1, isImplicitCode: true",
            "column: 65536, scope: !1",
            "line: 1, scope: !1, line: 2",
            "line: 1",
        ] {
            for start in ["!0 = ", "!0 = distinct "] {
                let text = format!("{start}!DILocation({fields})");
                assert_eq!(describe(&text), describe(&text.replace(" = ", "\t=\t")), "{text}");
            }
        }
    }

    #[test]
    fn a_node_with_a_fault_keeps_its_edges() {
        let text = b"!0 = !DINamespace(vendor: !1, scope: !2, name: \"n\") !1 = !{} !2 = !{}";
        let arena = Bump::new();
        let module = Module::read(text, &arena);
        let node = module.metadata.get(0).unwrap();
        assert!(!node.is_sound());
        assert_eq!(node.get("name").text(), Some(&b"n"[..]));
        assert_eq!(node.children().map(|child| child.id()).collect::<Vec<_>>(), [Some(2), Some(1)]);
    }
}
