//! Follows every pointer that may lead into a struct object.

mod address;
mod calls;
mod function;
mod graph;
mod range;
mod slots;
mod symbols;

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use irstream_grammar::Name;
use irstream_grammar::full::{Body, Bump, Function, LocalId, Type, Value, ValueKind};
use irstream_grammar::keyword::UnnamedAddr;

pub(crate) use self::address::{Address, Term};
pub(crate) use self::calls::attribute_align;
pub(crate) use self::graph::*;
pub(crate) use self::range::Range;
use self::range::Ranges;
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
    /// Whether an optimiser has been over the module. Its work shows in functions with no slots.
    is_optimized: bool,
    /// The function in hand.
    body: Option<Body<'a>>,
    /// Its pointers.
    locals: HashMap<LocalId<'a>, Address<'a>>,
    /// Its slots that hold pointers, by each of their names.
    slots: HashMap<LocalId<'a>, RootId>,
    /// Each name of a slot of any kind, with that of its `alloca`.
    slot_names: HashMap<LocalId<'a>, LocalId<'a>>,
    ranges: OnceCell<Ranges<'a>>,
}

pub(super) fn trace<'a>(
    program: &Program<'a>,
    catalog: &mut Catalog<'a>,
    arena: &'a Bump,
) -> Graph<'a> {
    let names = program.definitions.iter().map(|(function, _)| function.symbol.name.name);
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
        is_optimized: is_optimized(program),
        body: None,
        locals: HashMap::default(),
        slots: HashMap::default(),
        slot_names: HashMap::default(),
        ranges: OnceCell::new(),
    };
    tracer.define_globals();
    tracer.define_parameters();
    tracer.trace_top_level();
    (0..program.definitions.len()).for_each(|function| tracer.trace_function(function));
    tracer.pin_assembly_names();
    tracer.pin_leftovers();
    tracer.graph
}

/// Front ends leave these properties for the optimiser to infer, and describe types for aliasing
/// only when it is to run. There are several, as a linker may drop `local_unnamed_addr`.
fn is_optimized(program: &Program) -> bool {
    let mut symbols = program.entities.iter().filter_map(|entity| entity.symbol());
    let is_inferred = |head: &Function| {
        ["nofree", "nosync"].iter().any(|word| program.groups.find(head.attributes, word).is_some())
    };
    symbols.any(|symbol| symbol.unnamed_addr == Some(UnnamedAddr::Local))
        || program.definitions.iter().any(|(head, _)| is_inferred(head))
        || memchr::memmem::find(program.text, b"!tbaa").is_some()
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
