//! Types that keep their pointees, which the shared model drops.

use std::fmt;

use foldhash::HashMap;
use irstream_grammar::Name;
use irstream_grammar::full::{
    AddressSpace, Call, EntityKind, Op, Operand, Operation, Type, TypeKind, Value, ValueKind,
};

use crate::ir::Module;

/// A type. Equal types have equal numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Typed(usize);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Shape<'m> {
    Integer(u32),
    /// Any other type with no parts, as it is spelled.
    Word(&'static str),
    Named(Name<'m>),
    Pointer(Typed, u32),
    Array(u64, Typed),
    Vector(u32, bool, Typed),
    Struct(bool, Vec<Typed>),
    Function(Typed, Vec<Typed>, bool),
}

pub(super) struct Table<'m> {
    module: &'m Module<'m>,
    shapes: Vec<Shape<'m>>,
    numbers: HashMap<Shape<'m>, Typed>,
    /// What each name stands for that is not a struct.
    named: HashMap<Name<'m>, Typed>,
    bodies: HashMap<Typed, Typed>,
}

impl<'m> Table<'m> {
    pub(super) fn new(module: &'m Module<'m>) -> Self {
        let (shapes, numbers, named, bodies) = Default::default();
        let mut table = Self { module, shapes, numbers, named, bodies };
        for entity in &module.entities {
            let EntityKind::Type(name, Some(ty)) = entity.kind else { continue };
            let body = table.of(ty);
            if matches!(ty.kind, TypeKind::Struct { .. }) {
                let named = table.intern(Shape::Named(name.name));
                table.bodies.insert(named, body);
            } else {
                table.named.insert(name.name, body);
            }
        }
        table
    }

    pub(super) fn intern(&mut self, shape: Shape<'m>) -> Typed {
        *self.numbers.entry(shape).or_insert_with_key(|shape| {
            self.shapes.push(shape.clone());
            Typed(self.shapes.len() - 1)
        })
    }

    pub(super) fn shape(&self, ty: Typed) -> &Shape<'m> {
        &self.shapes[ty.0]
    }

    pub(super) fn of(&mut self, ty: &Type<'_>) -> Typed {
        let shape = match ty.kind {
            TypeKind::Integer(bits) => Shape::Integer(bits),
            TypeKind::Float(float) => Shape::Word(float.word()),
            TypeKind::Void => Shape::Word("void"),
            TypeKind::Label => Shape::Word("label"),
            TypeKind::Token => Shape::Word("token"),
            TypeKind::Metadata => Shape::Word("metadata"),
            TypeKind::X86Amx => Shape::Word("x86_amx"),
            TypeKind::X86Mmx => Shape::Word("x86_mmx"),
            TypeKind::Target(_) => Shape::Word("target(...)"),
            TypeKind::Pointer { pointee: None, .. } => Shape::Word("ptr"),
            TypeKind::Pointer { pointee: Some(pointee), address_space } => {
                let pointee = self.of(pointee);
                return self.pointer(pointee, address_space);
            }
            TypeKind::Named(_) => {
                // The syntax of a body does not outlive it, but the module's text does.
                let name = Name::after_sigil(&self.module.text[ty.span]);
                return self
                    .named
                    .get(&name)
                    .copied()
                    .unwrap_or_else(|| self.intern(Shape::Named(name)));
            }
            TypeKind::Array { length, element } => Shape::Array(length, self.of(element)),
            TypeKind::Vector { length, scalable, element } => {
                Shape::Vector(length, scalable, self.of(element))
            }
            TypeKind::Struct { packed, fields } => Shape::Struct(packed, self.each(fields)),
            TypeKind::Function(function) => {
                return self.function(&function.result, function.parameters, function.variadic);
            }
        };
        self.intern(shape)
    }

    fn each<'t>(&mut self, types: impl IntoIterator<Item = &'t Type<'t>>) -> Vec<Typed> {
        types.into_iter().map(|ty| self.of(ty)).collect()
    }

    pub(super) fn function<'t>(
        &mut self,
        result: &Type<'_>,
        parameters: impl IntoIterator<Item = &'t Type<'t>>,
        variadic: bool,
    ) -> Typed {
        let shape = Shape::Function(self.of(result), self.each(parameters), variadic);
        self.intern(shape)
    }

    pub(super) fn pointer(&mut self, pointee: Typed, space: AddressSpace) -> Typed {
        self.intern(Shape::Pointer(pointee, self.module.type_table.layout.address_space(space)))
    }

    /// What a pointer, or each pointer of a vector, points to, and in which address space.
    pub(super) fn pointee(&self, pointer: Typed) -> Option<(Typed, u32)> {
        match *self.shape(pointer) {
            Shape::Pointer(pointee, space) => Some((pointee, space)),
            Shape::Vector(.., element) => self.pointee(element),
            _ => None,
        }
    }

    /// The type of a field or of an element.
    pub(super) fn member(&self, aggregate: Typed, index: usize) -> Option<Typed> {
        match self.shape(*self.bodies.get(&aggregate).unwrap_or(&aggregate)) {
            Shape::Array(_, element) | Shape::Vector(.., element) => Some(*element),
            Shape::Struct(_, fields) => fields.get(index).copied(),
            _ => None,
        }
    }

    /// The type of the member that `path` leads to.
    pub(super) fn member_at(&mut self, aggregate: &Type<'_>, path: &[u32]) -> Option<Typed> {
        let outermost = self.of(aggregate);
        path.iter().try_fold(outermost, |ty, &index| self.member(ty, index as usize))
    }

    /// The function type of `call`, which may be written or follow from its arguments.
    pub(super) fn signature(&mut self, call: &Call<'_>) -> Typed {
        let written = self.of(&call.ty);
        if matches!(self.shape(written), Shape::Function(..)) {
            return written;
        }
        self.function(&call.ty, call.arguments.iter().map(|argument| &argument.operand.ty), false)
    }

    /// The type of the result, wherever a pointer can be a part of it.
    pub(super) fn result(&mut self, operation: &Operation<'_>) -> Option<Typed> {
        Some(match operation.op {
            Op::Cast { to: ty, .. }
            | Op::Phi { ty, .. }
            | Op::Load { ty, .. }
            | Op::VaArg { ty, .. }
            | Op::LandingPad { ty, .. } => self.of(ty),
            Op::Unary(like)
            | Op::Select([_, like, _])
            | Op::AtomicRmw { operands: [_, like], .. }
            | Op::InsertValue { aggregate: like, .. }
            | Op::InsertElement([like, ..]) => self.of(&like.ty),
            Op::Alloca(alloca) => {
                let pointee = self.of(&alloca.ty);
                self.pointer(pointee, alloca.address_space.unwrap_or(AddressSpace::Number(0)))
            }
            Op::Call(call) => {
                let signature = self.signature(call);
                let Shape::Function(result, ..) = self.shape(signature) else { return None };
                *result
            }
            Op::CmpXchg { operands: [_, old, _], .. } => {
                let fields = vec![self.of(&old.ty), self.intern(Shape::Integer(1))];
                self.intern(Shape::Struct(false, fields))
            }
            Op::ExtractValue { aggregate, indices } => self.member_at(&aggregate.ty, indices)?,
            Op::ExtractElement([vector, _]) => self.member_at(&vector.ty, &[0])?,
            Op::ShuffleVector([vector, _, mask]) => {
                let element = self.member_at(&vector.ty, &[0])?;
                self.widened(element, [mask])
            }
            Op::GetElementPtr { source, pointer, indices } => {
                let (source, base) = (self.of(source), self.of(&pointer.ty));
                let mut steps = indices.iter().skip(1).map(|index| field_index(&index.value));
                let pointee = steps.try_fold(source, |ty, index| self.member(ty, index))?;
                let address = self.intern(Shape::Pointer(pointee, self.pointee(base)?.1));
                self.widened(address, indices.iter().chain([pointer]))
            }
            _ => return None,
        })
    }

    /// `element`, in a vector as long as the first among `operands`, if there is one.
    fn widened<'t>(
        &mut self,
        element: Typed,
        operands: impl IntoIterator<Item = &'t Operand<'t>>,
    ) -> Typed {
        for ty in self.each(operands.into_iter().map(|operand| &operand.ty)) {
            if let Shape::Vector(length, scalable, _) = *self.shape(ty) {
                return self.intern(Shape::Vector(length, scalable, element));
            }
        }
        element
    }

    /// `ty` as it would be written.
    pub(super) fn spell(&self, ty: Typed) -> impl fmt::Display {
        Spelling { table: self, ty, depth: 0 }
    }
}

/// The field that an index selects, if it steps into a struct. In a vector all are equal.
fn field_index(index: &Value<'_>) -> usize {
    match index.kind {
        ValueKind::Aggregate(_, [first, ..]) | ValueKind::Splat(first) => field_index(&first.value),
        _ => index.integer().unwrap_or(0) as u32 as usize,
    }
}

struct Spelling<'t, 'm> {
    table: &'t Table<'m>,
    ty: Typed,
    depth: usize,
}

impl fmt::Display for Spelling<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Through names, a type may be far deeper and larger than its text.
        const DEEPEST: usize = 6;
        const LONGEST: usize = 6;
        let inner = |&ty: &Typed| Spelling { ty, depth: self.depth + 1, ..*self };
        let list = |types: &[Typed], goes_on: bool| {
            let dots = (goes_on || types.len() > LONGEST).then(|| "...".to_owned());
            let shown = types.iter().take(LONGEST).map(|ty| inner(ty).to_string());
            shown.chain(dots).collect::<Vec<_>>().join(", ")
        };
        match self.table.shape(self.ty) {
            Shape::Integer(bits) => write!(f, "i{bits}"),
            Shape::Word(word) => f.write_str(word),
            Shape::Named(name) => write!(f, "%{name}"),
            _ if self.depth > DEEPEST => f.write_str("..."),
            Shape::Pointer(pointee, 0) => write!(f, "{}*", inner(pointee)),
            Shape::Pointer(pointee, space) => write!(f, "{} addrspace({space})*", inner(pointee)),
            Shape::Array(length, element) => write!(f, "[{length} x {}]", inner(element)),
            Shape::Vector(length, false, element) => write!(f, "<{length} x {}>", inner(element)),
            Shape::Vector(length, true, element) => {
                write!(f, "<vscale x {length} x {}>", inner(element))
            }
            Shape::Struct(false, fields) => write!(f, "{{ {} }}", list(fields, false)),
            Shape::Struct(true, fields) => write!(f, "<{{ {} }}>", list(fields, false)),
            Shape::Function(result, parameters, variadic) => {
                write!(f, "{} ({})", inner(result), list(parameters, *variadic))
            }
        }
    }
}
