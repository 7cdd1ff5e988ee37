//! What tracing finds: where pointers start, where they flow, and what uses them.

use std::fmt;

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{
    Access, Alloca, Call, Instruction, LocalId, Metadata, Operand, Type, Value, Variable,
};

use super::Address;
use crate::passes::structs::program::FunctionId;
use crate::passes::structs::reason::Obstacle;
use crate::passes::structs::shape::Shape;

/// The place of a root among [`Graph::roots`].
pub(crate) type RootId = usize;

#[derive(Default)]
pub(crate) struct Graph<'a> {
    pub(crate) roots: Vec<Root<'a>>,
    pub(crate) flows: Vec<Flow<'a>>,
    pub(crate) uses: Vec<Use<'a>>,
    /// The first use of each root that forbids splitting.
    pub(crate) obstacles: Vec<Option<Obstacle>>,
    /// Struct objects that are kept whatever their uses, and so have no root.
    pub(crate) refused: Vec<(Label<'a>, Obstacle)>,
    /// Address arithmetic, which goes when its root is split.
    pub(crate) derived: Vec<(RootId, Statement<'a>)>,
    /// The types that `getelementptr` views each root through.
    pub(crate) views: Vec<(RootId, &'a Shape<'a>)>,
    /// The direct calls of functions that have a parameter root.
    pub(crate) calls: Vec<(FunctionId, Statement<'a>, &'a Call<'a>)>,
    /// The root of each parameter of each function.
    pub(crate) parameters: Vec<Vec<Option<RootId>>>,
    pub(crate) mentions: Vec<Mention<'a>>,
    /// Each flow, by the span of its value.
    pub(crate) flow_at: HashMap<Span, usize>,
}

/// An instruction, and the function that it is in.
#[derive(Clone, Copy)]
pub(crate) struct Statement<'a> {
    pub(crate) function: FunctionId,
    pub(crate) instruction: &'a Instruction<'a>,
}

/// What a value is called, and where it is defined.
#[derive(Clone, Copy)]
pub(crate) struct Label<'a> {
    pub(crate) id: LocalId<'a>,
    /// None for a global.
    pub(crate) function: Option<FunctionId>,
    pub(crate) span: Span,
}

/// A pointer that is not computed from one other pointer. It splits into one pointer per leaf.
pub(crate) struct Root<'a> {
    pub(crate) label: Label<'a>,
    pub(crate) kind: RootKind<'a>,
    /// The address space that it points to.
    pub(crate) space: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum RootKind<'a> {
    Object(Object<'a>),
    Parameter,
    /// The contents of an `alloca` that only holds a pointer.
    Slot(Statement<'a>, &'a Alloca<'a>),
    /// A load from a slot.
    Reload(Statement<'a>, RootId),
    /// A `phi`, a `select` or a call of `llvm.threadlocal.address`.
    Join(Statement<'a>),
}

#[derive(Clone, Copy)]
pub(crate) struct Object<'a> {
    pub(crate) storage: Storage<'a>,
    /// Of the type that it is declared with.
    pub(crate) shape: &'a Shape<'a>,
    pub(crate) align: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Storage<'a> {
    Global(&'a Variable<'a>),
    Stack(Statement<'a>, &'a Alloca<'a>),
    /// The copy that a `byval` parameter, which is the given root, stands for.
    ByValue(RootId),
}

/// A pointer that is given to a root which is no object.
pub(crate) struct Flow<'a> {
    pub(crate) target: RootId,
    pub(crate) source: FlowSource<'a>,
    pub(crate) value: &'a Value<'a>,
    pub(crate) ty: &'a Type<'a>,
    /// The instruction before which the pointer is needed.
    pub(crate) before: Statement<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum FlowSource<'a> {
    Traced(Address<'a>),
    /// `null`, `undef` or `poison`, which stands for any number of pointers.
    Nowhere,
    Unknown,
}

pub(crate) struct Use<'a> {
    pub(crate) statement: Statement<'a>,
    pub(crate) kind: UseKind<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum UseKind<'a> {
    /// A load, a store, or an atomic change.
    Access {
        address: Address<'a>,
        pointer: &'a Operand<'a>,
        ty: &'a Type<'a>,
        access: &'a Access<'a>,
    },
    Fill {
        address: Address<'a>,
        length: u64,
        call: &'a Call<'a>,
    },
    Copy(Transfer<'a>),
    /// A lifetime marker, and the size that it gives.
    Lifetime {
        address: Address<'a>,
        size: Option<u64>,
        call: &'a Call<'a>,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Transfer<'a> {
    /// The target, then the source. At least one is traced.
    pub(crate) ends: [Option<Address<'a>>; 2],
    pub(crate) length: u64,
    pub(crate) may_overlap: bool,
    /// None for the copy that `byval` implies.
    pub(crate) call: Option<&'a Call<'a>>,
}

/// A pointer in debug info.
pub(crate) struct Mention<'a> {
    pub(crate) address: Address<'a>,
    pub(crate) operand: &'a Operand<'a>,
    pub(crate) declaration: Option<Declaration<'a>>,
}

/// A record or call that gives the address of a source variable.
#[derive(Clone, Copy)]
pub(crate) struct Declaration<'a> {
    pub(crate) span: Span,
    pub(crate) variable: &'a Metadata<'a>,
    pub(crate) expression: &'a Metadata<'a>,
}

impl<'a> Graph<'a> {
    pub(super) fn add_root(&mut self, label: Label<'a>, kind: RootKind<'a>, space: u32) -> RootId {
        self.roots.push(Root { label, kind, space });
        self.obstacles.push(None);
        self.roots.len() - 1
    }

    pub(super) fn add_flow(&mut self, flow: Flow<'a>) {
        self.flow_at.insert(flow.value.span, self.flows.len());
        self.flows.push(flow);
    }

    pub(super) fn obstruct(&mut self, root: RootId, obstacle: Obstacle) {
        self.obstacles[root].get_or_insert(obstacle);
    }

    pub(crate) fn object(&self, root: RootId) -> Option<Object<'a>> {
        match self.roots[root].kind {
            RootKind::Object(object) => Some(object),
            _ => None,
        }
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = (RootId, Object<'a>)> {
        (0..self.roots.len()).filter_map(|root| Some((root, self.object(root)?)))
    }
}

impl<'a> Flow<'a> {
    pub(crate) fn address(&self) -> Option<&Address<'a>> {
        match &self.source {
            FlowSource::Traced(address) => Some(address),
            _ => None,
        }
    }
}

/// Shows its name with its sigil.
impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sigil = if self.function.is_some() { '%' } else { '@' };
        match self.id {
            LocalId::Number(number) => write!(f, "{sigil}{number}"),
            LocalId::Name(name) => write!(f, "{sigil}{name}"),
        }
    }
}
