//! From types as they are written to types by meaning.

use std::cell::RefCell;

use irstream_grammar::full::{AddressSpace, Bump, Call, Ident, Type, TypeKind};
use irstream_grammar::{Name, Span};

use super::table::{Interned, TypeTable};
use super::target::{VECTOR_ELEMENT, arity};
use super::ty::{Compound, Form, Lanes, Signature, Ty};
use crate::ir::data_layout::DataLayout;
use crate::ir::fault::{Checked, Fault, require};
use crate::ir::rule::Rule;

/// Resolves types against a module's table, which it does not change.
///
/// It keeps the types that the table lacks, so each thread has its own. A type from one resolver
/// can be compared with the module's types, but not with those of another resolver.
pub(crate) struct Types<'t, 'm> {
    table: &'t TypeTable<'m>,
    arena: &'m Bump,
    own: RefCell<Interned<'m>>,
}

impl<'t, 'm> Types<'t, 'm> {
    pub(crate) fn new(table: &'t TypeTable<'m>, arena: &'m Bump) -> Self {
        Self { table, arena, own: RefCell::default() }
    }

    pub(in crate::ir) fn into_interned(self) -> Interned<'m> {
        self.own.into_inner()
    }

    pub(crate) fn layout(&self) -> &'t DataLayout {
        &self.table.layout
    }

    /// The type that `%name = type ...` defines.
    pub(super) fn define(&self, ident: Ident<'m>, body: Option<&Type<'m>>) -> Checked<Ty<'m>> {
        let (form, parts) = match body {
            None => (Form::Opaque(ident.name), Vec::new()),
            Some(&Type { kind: TypeKind::Struct { packed, fields }, .. }) => {
                (Form::Struct { name: Some(ident.name), packed }, self.fields(fields)?)
            }
            Some(alias) => return self.resolve(alias),
        };
        let parts = self.arena.alloc_slice_copy(&parts);
        Ok(Ty::Compound(self.arena.alloc(Compound::new(
            form,
            parts,
            ident.span.start(),
            self.layout(),
        ))))
    }

    #[inline]
    pub(crate) fn resolve(&self, ty: &Type<'_>) -> Checked<Ty<'m>> {
        match ty.kind {
            TypeKind::Void => Ok(Ty::Void),
            TypeKind::Integer(bits) => Ok(Ty::Int(bits)),
            TypeKind::Pointer { address_space, pointee: None } => Ok(self.pointer(address_space)),
            _ => self.resolve_any(ty),
        }
    }

    fn resolve_any(&self, ty: &Type<'_>) -> Checked<Ty<'m>> {
        Ok(match ty.kind {
            TypeKind::Void => Ty::Void,
            TypeKind::Label => Ty::Label,
            TypeKind::Token => Ty::Token,
            TypeKind::Metadata => Ty::Metadata,
            TypeKind::X86Amx => Ty::Amx,
            TypeKind::X86Mmx => self.vector(Some(Lanes { count: 1, scalable: false }), Ty::Int(64)),
            TypeKind::Integer(bits) => Ty::Int(bits),
            TypeKind::Float(kind) => Ty::Float(kind),
            TypeKind::Pointer { address_space, .. } => {
                self.check_pointees(ty)?;
                self.pointer(address_space)
            }
            TypeKind::Named(name) => self.lookup(name, ty.span)?.ok_or(Fault::Known)?,
            TypeKind::Array { length, element: written } => {
                let element = self.member(written, "an array")?;
                require!(
                    element != Ty::Amx,
                    InvalidType,
                    written.span,
                    "an array cannot hold {element}"
                );
                self.intern(Form::Array(length), &[element])
            }
            TypeKind::Vector { length: count, scalable, element } => {
                let element = self.resolve(element)?;
                let is_scalar = element.is_int() || element.is_float() || element.is_pointer();
                require!(
                    is_scalar || element.target_name() == Some(VECTOR_ELEMENT),
                    InvalidType,
                    ty.span,
                    "a vector cannot hold {element}"
                );
                require!(count > 0, InvalidType, ty.span, "a vector cannot be empty");
                self.vector(Some(Lanes { count, scalable }), element)
            }
            TypeKind::Struct { packed, fields } => {
                self.intern(Form::Struct { name: None, packed }, &self.fields(fields)?)
            }
            TypeKind::Function(ty) => self.function(&ty.result, ty.parameters, ty.variadic)?,
            TypeKind::Target(target) => {
                let name = self.arena.alloc_slice_copy(&target.name.bytes());
                let given = (target.types.len(), target.integers.len());
                let (types, numbers) = arity(name).unwrap_or(given);
                require!(
                    given == (types, numbers),
                    InvalidType,
                    ty.span,
                    "`{}` takes {types} types and {numbers} numbers",
                    name.escape_ascii()
                );
                let integers = self.arena.alloc_slice_copy(target.integers);
                let parts: Checked<Vec<_>> = target.types.iter().map(|t| self.resolve(t)).collect();
                self.intern(Form::Target { name, integers }, &parts?)
            }
        })
    }

    fn lookup(&self, name: Name<'_>, span: Span) -> Checked<Option<Ty<'m>>> {
        let undefined = || Fault::undefined(Rule::UndefinedType, span, format_args!("%{name}"));
        self.table.named.get(&name).map(|named| named.ty).ok_or_else(undefined)
    }

    /// A pointee has no meaning, and may be the type that is being defined. It must still exist.
    fn check_pointees(&self, ty: &Type<'_>) -> Checked {
        match ty.kind {
            TypeKind::Named(name) => return self.lookup(name, ty.span).map(drop),
            TypeKind::Pointer { pointee: Some(pointee), .. } => {
                use TypeKind::*;
                let is_valid = !matches!(pointee.kind, Void | Label | Metadata | Token | X86Amx);
                require!(
                    is_valid,
                    InvalidType,
                    ty.span,
                    "nothing can point to {}: write `ptr` or `i8*`",
                    self.resolve(pointee)?
                );
            }
            _ => {}
        }
        let mut checked = Ok(());
        ty.for_each_child(|child| {
            if checked.is_ok() {
                checked = self.check_pointees(child);
            }
        });
        checked
    }

    fn member(&self, written: &Type<'_>, of: &str) -> Checked<Ty<'m>> {
        let ty = self.resolve(written)?;
        let is_data = !matches!(ty, Ty::Void | Ty::Label | Ty::Metadata | Ty::Token);
        require!(
            is_data && ty.signature().is_none(),
            InvalidType,
            written.span,
            "{of} cannot hold {ty}"
        );
        Ok(ty)
    }

    fn fields(&self, fields: &[Type<'_>]) -> Checked<Vec<Ty<'m>>> {
        fields.iter().map(|field| self.member(field, "a struct")).collect()
    }

    /// The type that a function gives.
    pub(crate) fn result(&self, written: &Type<'_>) -> Checked<Ty<'m>> {
        check_result(self.resolve(written)?, written.span)
    }

    /// The type of a parameter or an argument.
    #[inline]
    pub(crate) fn parameter(&self, written: &Type<'_>) -> Checked<Ty<'m>> {
        let ty = self.resolve(written)?;
        require!(
            ty.is_first_class() && ty != Ty::Label,
            InvalidType,
            written.span,
            "a function cannot take {ty}"
        );
        ty.check_defined(written.span).map(|()| ty)
    }

    fn function<'w>(
        &self,
        result: &Type<'_>,
        parameters: impl IntoIterator<Item = &'w Type<'w>>,
        variadic: bool,
    ) -> Checked<Ty<'m>> {
        let parameters = parameters.into_iter().map(|parameter| self.parameter(parameter));
        let parts: Checked<Vec<_>> = [self.result(result)].into_iter().chain(parameters).collect();
        Ok(self.intern(Form::Function { variadic }, &parts?))
    }

    pub(crate) fn signature<'w>(
        &self,
        result: &Type<'_>,
        parameters: impl IntoIterator<Item = &'w Type<'w>>,
        variadic: bool,
    ) -> Checked<Signature<'m>> {
        self.function(result, parameters, variadic)?.signature().ok_or(Fault::Known)
    }

    /// The type that `call` takes its callee to have.
    pub(crate) fn call_signature(&self, call: &Call<'_>) -> Checked<Signature<'m>> {
        let arguments = call.arguments.iter().map(|argument| &argument.operand.ty);
        self.resolve(&call.ty)?
            .signature()
            .map_or_else(|| self.signature(&call.ty, arguments, false), Ok)
    }

    #[inline]
    pub(crate) fn pointer(&self, space: AddressSpace) -> Ty<'m> {
        Ty::Ptr(self.layout().address_space(space))
    }

    /// A vector of `element`, or with no lanes `element` itself.
    pub(super) fn vector(&self, lanes: Option<Lanes>, element: Ty<'m>) -> Ty<'m> {
        lanes.map_or(element, |lanes| self.intern(Form::Vector(lanes), &[element]))
    }

    pub(super) fn intern(&self, form: Form<'m>, parts: &[Ty<'m>]) -> Ty<'m> {
        let own = || self.own.borrow().get(&(form, parts)).copied();
        if let Some(known) = self.table.interned.get(&(form, parts)).copied().or_else(own) {
            return known;
        }
        let parts = &*self.arena.alloc_slice_copy(parts);
        let ty = Ty::Compound(self.arena.alloc(Compound::new(form, parts, 0, self.layout())));
        self.own.borrow_mut().insert((form, parts), ty);
        ty
    }
}

#[inline]
pub(super) fn check_result(ty: Ty<'_>, span: Span) -> Checked<Ty<'_>> {
    let is_valid = !matches!(ty, Ty::Label | Ty::Metadata) && ty.signature().is_none();
    require!(is_valid, InvalidType, span, "a function cannot return {ty}");
    Ok(ty)
}
