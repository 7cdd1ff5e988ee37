//! The names that a function defines: parameters, blocks and results.

use std::cell::Cell;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use irstream_grammar::full::{
    Body, Flags, Function, Ident, Instruction, LocalId, Value, ValueKind,
};
use irstream_grammar::lex::{Kind, tokens};
use irstream_grammar::{Name, Span};

use crate::ir::fault::{Checked, Fault};
use crate::ir::rule::Rule;
use crate::ir::symbol::check_name;
use crate::ir::types::Ty;
use crate::verify::context::Context;
use crate::verify::report::Report;

pub(super) struct Locals<'b, 'm> {
    report: &'b Report<'m>,
    /// The offset of the function, which scopes what is said only once.
    pub(super) scope: usize,
    indices: HashMap<LocalId<'b>, u32>,
    definitions: Vec<Local<'b, 'm>>,
    /// Whether no two blocks share a label.
    pub(super) labels_are_unique: bool,
}

pub(super) struct Local<'b, 'm> {
    pub(super) span: Span,
    pub(super) origin: Origin<'b>,
    /// `None` if the definition has a fault.
    pub(super) ty: Cell<Option<Ty<'m>>>,
    pub(super) is_swift_error: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Origin<'b> {
    Parameter,
    Block(u32),
    /// An instruction, and its block.
    Result(&'b Instruction<'b>, u32),
    /// It is defined twice, or in text that could not be read. No use of it is judged.
    Unknown,
}

impl<'b, 'm> Locals<'b, 'm> {
    /// `types` has the type of each instruction.
    pub(super) fn new(
        cx: &'b Context<'m>,
        head: &Function<'b>,
        body: Body<'b>,
        types: &[Option<Ty<'m>>],
    ) -> Self {
        let (report, most) = (&cx.report, head.parameters.len() + body.blocks.len() + types.len());
        let mut locals = Self {
            report,
            scope: head.head.start(),
            indices: HashMap::with_capacity_and_hasher(most, Default::default()),
            definitions: Vec::with_capacity(most),
            labels_are_unique: true,
        };
        let mut next = 0;
        let mut define = |id, span, origin, ty, is_swift_error| {
            let numbered = check_name(&mut next, id, '%', span);
            let added = locals.add(id, Local { span, origin, ty: Cell::new(ty), is_swift_error });
            // An instruction that could not be read may have taken a number.
            report.take(if body.errors.is_empty() { added.and(numbered) } else { added });
        };
        for parameter in head.parameters {
            let span = parameter.name.map_or(parameter.span, |name| name.span);
            let is_swift_error = parameter.attributes.iter().any(|one| one.is("swifterror"));
            let ty = report.take(cx.types.parameter(&parameter.ty));
            define(parameter.id, span, Origin::Parameter, ty, is_swift_error);
        }
        let mut types = types.iter();
        for (block, index) in body.blocks.iter().zip(0..) {
            let span = block.label.map_or(block.span, |label| label.span);
            define(block.id, span, Origin::Block(index), Some(Ty::Label), false);
            for (instruction, &ty) in block.instructions.iter().zip(&mut types) {
                let Some(id) = instruction.id else { continue };
                let span = instruction.result.unwrap_or(instruction.span);
                let is_swift_error = instruction.operation.flags.contains(Flags::SWIFTERROR);
                let ty = ty.filter(|&ty| ty != Ty::Void);
                define(id, span, Origin::Result(instruction, index), ty, is_swift_error);
            }
        }
        body.errors.iter().for_each(|error| locals.add_unread(cx.text, error.skipped));
        locals
    }

    fn add(&mut self, id: LocalId<'b>, local: Local<'b, 'm>) -> Checked {
        match self.indices.entry(id) {
            Entry::Vacant(vacant) => {
                vacant.insert(self.definitions.len() as u32);
                self.definitions.push(local);
                Ok(())
            }
            Entry::Occupied(index) => {
                let first = &mut self.definitions[*index.get() as usize];
                let is_label =
                    [first.origin, local.origin].map(|one| matches!(one, Origin::Block(_)));
                self.labels_are_unique &= is_label == [false; 2];
                let rule = if is_label[1] { Rule::DuplicateLabel } else { Rule::DuplicateValue };
                (first.origin, first.ty) = (Origin::Unknown, Cell::new(None));
                Err(rule.repeated(id, local.span, first.span).into())
            }
        }
    }

    fn add_unread(&mut self, text: &'b [u8], skipped: Span) {
        let all = tokens(&text[skipped]);
        for (name, next) in all.clone().zip(all.skip(1)) {
            let id = name.kind == Kind::Label || (name.kind == Kind::Local && next.is(b'='));
            if id && !self.indices.contains_key(&name.name().into()) {
                let (origin, ty) = (Origin::Unknown, Cell::new(None));
                _ = self.add(
                    name.name().into(),
                    Local { span: skipped, origin, ty, is_swift_error: false },
                );
            }
        }
    }

    #[inline]
    pub(super) fn find(&self, id: impl Into<LocalId<'b>>) -> Option<&Local<'b, 'm>> {
        self.indices.get(&id.into()).map(|&index| &self.definitions[index as usize])
    }

    /// What the use of `name` at `span` means.
    #[inline]
    pub(super) fn value(&self, name: Name<'b>, span: Span) -> Checked<&Local<'b, 'm>> {
        self.find(name).ok_or_else(|| self.undefined(Rule::UndefinedValue, name, span))
    }

    /// The index of the block that `label` names.
    pub(super) fn block(&self, Ident { name, span }: Ident<'b>) -> Checked<u32> {
        let local =
            self.find(name).ok_or_else(|| self.undefined(Rule::UndefinedLabel, name, span))?;
        match local.origin {
            Origin::Block(index) => Ok(index),
            Origin::Unknown => Err(Fault::Known),
            _ => {
                let finding =
                    Rule::UndefinedLabel.at(span, format!("`%{name}` is a value, not a block"));
                Err(finding.note(local.span, "defined here").into())
            }
        }
    }

    /// The instruction whose result `value` is.
    pub(super) fn instruction(&self, value: &Value<'b>) -> Checked<Option<&'b Instruction<'b>>> {
        let ValueKind::Local(name) = value.kind else { return Ok(None) };
        match self.find(name).map(|local| local.origin) {
            Some(Origin::Result(instruction, _)) => Ok(Some(instruction)),
            Some(Origin::Unknown) | None => Err(Fault::Known),
            Some(_) => Ok(None),
        }
    }

    pub(super) fn forget_type(&self, instruction: &Instruction<'b>) {
        if let Some(local) = instruction.id.and_then(|id| self.find(id)) {
            local.ty.set(None);
        }
    }

    #[cold]
    fn undefined(&self, rule: Rule, name: Name<'_>, span: Span) -> Fault {
        let what = if rule == Rule::UndefinedLabel { "the label " } else { "" };
        let new = |()| rule.at(span, format!("{what}`%{name}` is not defined")).into();
        self.report.once(Rule::UndefinedValue, self.scope, name).map_or(Fault::Known, new)
    }
}
