//! Follows every pointer that may lead into a struct object.

mod address;
mod calls;
mod function;
mod graph;
mod slots;
mod symbols;

use foldhash::{HashMap, HashSet};
use irstream_grammar::Name;
use irstream_grammar::full::{Bump, LocalId, Type, Value, ValueKind};

pub(crate) use self::address::{Address, Bounds};
pub(crate) use self::calls::attribute_align;
pub(crate) use self::graph::*;
use super::limits::MAX_LEAVES;
use super::program::{FunctionId, Program};
use super::reason::{Obstacle, Reason};
use super::shape::{Catalog, Shape};

struct Tracer<'a, 'p> {
    program: &'p Program<'a>,
    catalog: &'p mut Catalog<'a>,
    arena: &'a Bump,
    graph: Graph<'a>,
    globals: HashMap<Name<'a>, RootId>,
    /// The globals that some instruction has been seen to use.
    used: HashSet<RootId>,
    functions: HashMap<Name<'a>, FunctionId>,
    /// The words of all assembly so far.
    assembly_words: HashSet<Vec<u8>>,
    /// Whether any function may treat `null` as the address of memory.
    null_is_valid: bool,
    /// The pointers of the function in hand.
    locals: HashMap<LocalId<'a>, Address<'a>>,
    /// Its slots that hold pointers, by each of their names.
    slots: HashMap<LocalId<'a>, RootId>,
    /// Whether it has no slot of any kind, as no optimiser leaves one.
    may_be_optimized: bool,
}

pub(super) fn trace<'a>(
    program: &Program<'a>,
    catalog: &mut Catalog<'a>,
    arena: &'a Bump,
) -> Graph<'a> {
    let names = program.functions.iter().map(|(function, _)| function.symbol.name.name);
    let mut tracer = Tracer {
        program,
        catalog,
        arena,
        graph: Graph::default(),
        globals: HashMap::default(),
        used: HashSet::default(),
        functions: names.zip(0..).collect(),
        assembly_words: HashSet::default(),
        null_is_valid: memchr::memmem::find(program.text, b"null_pointer_is_valid").is_some(),
        locals: HashMap::default(),
        slots: HashMap::default(),
        may_be_optimized: true,
    };
    tracer.define_globals();
    tracer.define_parameters();
    tracer.trace_top_level();
    (0..program.functions.len()).for_each(|function| tracer.trace_function(function));
    tracer.pin_assembly_names();
    tracer.pin_leftovers();
    tracer.graph
}

impl<'a> Tracer<'a, '_> {
    /// The shape of an object of type `ty`, if it is within the limits.
    fn object_shape(&mut self, ty: &Type<'a>) -> Result<&'a Shape<'a>, Obstacle> {
        let shape = self.catalog.of(ty).filter(|shape| shape.leaf_count <= MAX_LEAVES);
        shape.ok_or(Reason::Type.at(ty.span))
    }

    /// Where `value` points, if it is traced.
    fn address(&mut self, value: &Value<'a>) -> Option<Address<'a>> {
        match value.kind {
            ValueKind::Local(name) => self.locals.get(&name.into()).copied(),
            ValueKind::Global(name) => {
                let root = *self.globals.get(&name)?;
                self.used.insert(root);
                Some(Address::of(root))
            }
            ValueKind::Expression(operation) => {
                let base = self.address(&address::base_of(operation)?.value)?;
                self.derive(base, operation)
            }
            _ => None,
        }
    }

    /// Like [`Self::address`], for a use that will be rewritten. What it cannot follow escapes.
    fn follow(&mut self, value: &'a Value<'a>) -> Option<Address<'a>> {
        let address = self.address(value);
        let obstacle = Reason::OtherUse.at(value.span);
        match (address, value.kind) {
            (None, _) => self.escape(value, obstacle),
            (Some(address), ValueKind::Expression(_)) => {
                address.terms.iter().for_each(|term| self.escape(&term.index.value, obstacle));
            }
            _ => {}
        }
        address
    }

    /// Keeps all that `value` refers to as it is.
    fn escape(&mut self, value: &'a Value<'a>, obstacle: Obstacle) {
        value.walk(&mut |inner| match inner.kind {
            ValueKind::Local(name) => {
                if let Some(address) = self.locals.get(&name.into()) {
                    self.graph.obstruct(address.root, obstacle);
                }
            }
            ValueKind::Global(name) => self.pin(name, obstacle),
            ValueKind::BlockAddress(function, _)
            | ValueKind::DsoLocalEquivalent(function)
            | ValueKind::NoCfi(function) => self.pin(function.name, obstacle),
            ValueKind::InlineAsm(asm) => self.read_assembly(&asm.assembly.bytes()),
            ValueKind::Metadata(metadata) => self.trace_metadata(metadata, None),
            _ => {}
        });
    }
}
