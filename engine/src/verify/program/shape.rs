//! What a user of a symbol relies on, in a form that can be compared across modules.

use std::fmt::Write;

use irstream_grammar::full::{
    AttributeKind, AttributeValue, Bump, EntityKind, Function, Type, ValueKind, Variable,
};

use crate::ir::rule::Rule;
use crate::ir::symbol::{Global, without_casts};
use crate::ir::types::{Signature, TableLayouts, Ty, Types};
use crate::ir::{Module, convention};

/// Aliases may run in a circle, and real ones are never chained this far.
const MOST_ALIASES: usize = 16;

/// Types are spelled by their structure, so neither their names nor any pointee matter.
pub(super) enum Shape {
    Function(Code),
    Variable(Data),
    /// It has a fault of its own, or is an alias of something other than a whole global.
    Unknown,
}

pub(super) struct Code {
    /// `None` for an ifunc, which does not state one.
    convention: Option<Box<str>>,
    result: String,
    /// With their parentheses.
    parameters: String,
    promise: Promise,
}

/// How much of its type a function is held to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Promise {
    Everything,
    /// C's `int f();`, which leaves the parameters open.
    Result,
    /// An uncalled `void ()`, which compilers declare where they need only an address.
    Nothing,
}

pub(super) struct Data {
    ty: String,
    /// `None` for an opaque struct.
    size: Option<u64>,
    is_thread_local: bool,
}

impl Shape {
    pub(super) fn size(&self) -> Option<u64> {
        match self {
            Self::Variable(data) => data.size,
            Self::Function(_) | Self::Unknown => None,
        }
    }
}

/// The rule that `used` breaks, with what to say after the name of the symbol.
pub(super) fn mismatch(used: &Shape, defined: &Shape) -> Option<(Rule, String)> {
    let (rule, here, there) = match (used, defined) {
        (Shape::Function(used), Shape::Function(defined)) => code_mismatch(used, defined)?,
        (Shape::Variable(used), Shape::Variable(defined)) => data_mismatch(used, defined)?,
        (Shape::Function(_), Shape::Variable(_)) => {
            (Rule::ProgramKind, "is a function".into(), "is a variable".into())
        }
        (Shape::Variable(_), Shape::Function(_)) => {
            (Rule::ProgramKind, "is a variable".into(), "is a function".into())
        }
        (Shape::Unknown, _) | (_, Shape::Unknown) => return None,
    };
    Some((rule, format!("{here} here, but its definition {there}")))
}

/// A rule, and what is true of the user's symbol and of the definition.
type Difference = (Rule, String, String);

fn code_mismatch(used: &Code, defined: &Code) -> Option<Difference> {
    let is_same_type = match used.promise {
        Promise::Everything => {
            used.result == defined.result && used.parameters == defined.parameters
        }
        Promise::Result => used.result == defined.result,
        Promise::Nothing => return None,
    };
    if !is_same_type {
        let describe = |code: &Code| format!("has type `{} {}`", code.result, code.parameters);
        return Some((Rule::ProgramSignature, describe(used), describe(defined)));
    }
    let (here, there) = used.convention.as_deref().zip(defined.convention.as_deref())?;
    let describe = |word: &str| match word {
        "" => "has a numbered calling convention".into(),
        word => format!("has the calling convention `{word}`"),
    };
    convention::differ(here, there)
        .then(|| (Rule::ProgramConvention, describe(here), describe(there)))
}

fn data_mismatch(used: &Data, defined: &Data) -> Option<Difference> {
    if used.is_thread_local != defined.is_thread_local {
        let describe = |data: &Data| {
            if data.is_thread_local { "is thread-local" } else { "is not thread-local" }.into()
        };
        return Some((Rule::ProgramThreadLocal, describe(used), describe(defined)));
    }
    // One type has two sizes if only one of the modules gives its data layout.
    let (here, there) = used.size.zip(defined.size).filter(|_| used.ty != defined.ty)?;
    let describe = |size| format!("has {size} byte{}", if size == 1 { "" } else { "s" });
    (here > there).then(|| (Rule::ProgramSize, describe(here), describe(there)))
}

/// Describes the globals of one module.
pub(super) struct Shaper<'m> {
    module: &'m Module<'m>,
    types: Types<'m, 'm>,
    layouts: TableLayouts<'m>,
}

impl<'m> Shaper<'m> {
    pub(super) fn new(module: &'m Module<'m>, arena: &'m Bump) -> Self {
        let types = Types::new(&module.type_table, arena);
        Self { module, types, layouts: module.type_table.layouts() }
    }

    pub(super) fn of(&mut self, global: &'m Global<'m>) -> Shape {
        let Some(base) = self.behind_aliases(global) else { return Shape::Unknown };
        let shape = match base.kind {
            EntityKind::Variable(variable) => self.data(variable).map(Shape::Variable),
            EntityKind::Function(head) => base.signature.map(|signature| {
                Shape::Function(self.code(signature, Some(head), global.usage.is_called()))
            }),
            EntityKind::Alias(ifunc) => {
                let signature = self.types.resolve(&ifunc.ty).ok().and_then(Ty::signature);
                signature.map(|it| Shape::Function(self.code(it, None, global.usage.is_called())))
            }
            _ => None,
        };
        shape.unwrap_or(Shape::Unknown)
    }

    fn behind_aliases(&self, mut global: &'m Global<'m>) -> Option<&'m Global<'m>> {
        for _ in 0..MOST_ALIASES {
            let alias = match global.kind {
                EntityKind::Alias(alias) if !alias.is_ifunc => alias,
                _ => return Some(global),
            };
            let ValueKind::Global(name) = without_casts(&alias.target).kind else { return None };
            global = self.module.find(name)?;
        }
        None
    }

    fn data(&mut self, variable: &'m Variable<'m>) -> Option<Data> {
        let mut ty = String::new();
        self.types.resolve(&variable.ty).ok()?.spell_structure(&mut ty);
        let is_thread_local = variable.symbol.thread_local.is_some();
        Some(Data { ty, size: self.size(&variable.ty), is_thread_local })
    }

    fn size(&mut self, ty: &Type<'m>) -> Option<u64> {
        self.layouts.of(ty).map(|layout| layout.size)
    }

    fn code(
        &mut self,
        signature: Signature<'m>,
        head: Option<&'m Function<'m>>,
        is_called: bool,
    ) -> Code {
        let written = head.map_or(&[][..], |head| head.parameters);
        let mut result = String::new();
        signature.result.spell_structure(&mut result);
        let mut parameters = String::from("(");
        let mut hidden = 0;
        for (index, ty) in signature.parameters.iter().enumerate() {
            parameters += if index == 0 { "" } else { ", " };
            ty.spell_structure(&mut parameters);
            // These make a pointer stand for a struct that is passed or returned by value.
            for attribute in written.get(index).map_or(&[][..], |parameter| parameter.attributes) {
                match attribute.kind {
                    AttributeKind::Keyword(b"sret", _) => {
                        parameters += " sret";
                        hidden += 1;
                    }
                    AttributeKind::Keyword(b"byval", AttributeValue::Type(ty)) => {
                        _ = write!(parameters, " byval({} bytes)", self.size(ty).unwrap_or(0));
                    }
                    _ => {}
                }
            }
        }
        parameters += match (signature.variadic, signature.parameters) {
            (false, _) => ")",
            (true, []) => "...)",
            (true, _) => ", ...)",
        };
        let promise = if signature.variadic && signature.parameters.len() == hidden {
            Promise::Result
        } else if !is_called && signature.result == Ty::Void && signature.parameters.is_empty() {
            Promise::Nothing
        } else {
            Promise::Everything
        };
        let convention =
            head.map(|head| convention::word(self.module.text, head.convention).into());
        Code { convention, result, parameters, promise }
    }
}
