//! Functions that take one pointer per leaf, and the calls of them.

use irstream_grammar::Span;
use irstream_grammar::full::{Attribute, AttributeKind, Call, Parameter, Tail, TypeKind};
use irstream_grammar::lex;

use super::Rewriter;
use crate::passes::structs::program::FunctionId;
use crate::passes::structs::trace::{RootId, Statement};

/// Reading a `byval` parameter does not count as reading memory, but copying from a pointer does.
const DENY_READING: [&str; 5] =
    ["memory", "readnone", "writeonly", "inaccessiblememonly", "speculatable"];

impl<'a> Rewriter<'a, '_> {
    pub(super) fn change_signatures(&mut self) {
        let graph = self.graph;
        let mut is_changed = vec![false; graph.parameters.len()];
        for (function, roots) in graph.parameters.iter().enumerate() {
            is_changed[function] = roots.iter().flatten().any(|&root| self.plan.is_split(root));
            if is_changed[function] {
                self.change_definition(function);
            }
        }
        for &(callee, statement, call) in graph.calls.iter().filter(|call| is_changed[call.0]) {
            self.change_call(callee, statement, call);
        }
    }

    /// Each parameter of `function`, with its root if that is split.
    fn parameters(&self, function: FunctionId) -> Vec<(&'a Parameter<'a>, Option<RootId>)> {
        let roots = self.graph.parameters[function].iter();
        let split = roots.map(|root| root.filter(|&root| self.plan.is_split(root)));
        self.program.definitions[function].0.parameters.iter().zip(split).collect()
    }

    fn copies_on_entry(&self, function: FunctionId) -> bool {
        let is_by_value = |one: &Parameter| one.attributes.iter().any(|one| one.is("byval"));
        self.parameters(function).iter().any(|(one, root)| root.is_some() && is_by_value(one))
    }

    /// A split parameter loses its attributes, which spoke of the whole struct.
    fn change_definition(&mut self, function: FunctionId) {
        let mut list = Vec::new();
        for (parameter, root) in self.parameters(function) {
            match root {
                Some(root) => list.extend(self.plan.leaves[root].iter().map(|&leaf| {
                    let name = &self.leaf_names[&(root, leaf)];
                    format!("{} {name}", self.leaf_pointer_type(root, leaf))
                })),
                None => list.push(self.copy(parameter.span)),
            }
        }
        let (head, _) = self.program.definitions[function];
        self.replace(head.parameter_list, &format!("({})", list.join(", ")));
        if self.copies_on_entry(function) {
            self.allow_reading(head.attributes);
        }
    }

    fn change_call(&mut self, callee: FunctionId, statement: Statement<'a>, call: &'a Call<'a>) {
        let (plan, parameters) = (self.plan, self.parameters(callee));
        let (mut code, mut list) = (self.code(statement), Vec::new());
        for (argument, (_, root)) in call.arguments.iter().zip(parameters) {
            let Some(root) = root else {
                list.push(code.copy(argument.span));
                continue;
            };
            let values = code.flowing(&argument.operand.value, root);
            for (value, &leaf) in values.iter().zip(&plan.leaves[root]) {
                list.push(format!("{} {value}", code.rewriter.leaf_pointer_type(root, leaf)));
            }
        }
        code.insert_before();
        self.replace(call.argument_list, &format!("({})", list.join(", ")));
        if let TypeKind::Function(ty) = call.ty.kind {
            self.replace(Span::new(ty.result.span.end(), call.ty.span.end()), "");
        }
        if self.copies_on_entry(callee) {
            self.allow_reading(call.attributes);
            if call.tail == Some(Tail::May) {
                self.drop_tail(statement);
            }
        }
    }

    /// `tail` promises that the callee does not look at the caller's stack, except by `byval`.
    fn drop_tail(&mut self, statement: Statement<'a>) {
        let text = self.program.text;
        let mut tokens = lex::tokens(&text[statement.instruction.span]);
        if let Some((tail, call)) = tokens.find(|token| token.is_word("tail")).zip(tokens.next()) {
            let [start, end] = [tail, call].map(|token| Span::of(text, token.text).start());
            self.replace(Span::new(start, end), "");
        }
    }

    fn allow_reading(&mut self, attributes: &'a [Attribute<'a>]) {
        for attribute in attributes {
            let replacement = match attribute.kind {
                AttributeKind::Group(id) => self.reading_group(id).map(|id| format!("#{id}")),
                _ => (!denies_reading(attribute)).then(|| self.copy(attribute.span)),
            };
            self.replace(attribute.span, &replacement.unwrap_or_default());
        }
    }

    /// A group like `id` that allows reading. None if it would be empty.
    fn reading_group(&mut self, id: u32) -> Option<u64> {
        let attributes = self.program.groups.get(id).map_or(&[][..], |group| group.members);
        if !attributes.iter().any(denies_reading) {
            return Some(id.into());
        } else if let Some(&made) = self.groups.get(&id) {
            return made;
        }
        let staying = attributes.iter().filter(|attribute| !denies_reading(attribute));
        let staying: Vec<_> = staying.map(|attribute| self.copy(attribute.span)).collect();
        let new = self.first_new_group + self.groups.len() as u64;
        let made = (!staying.is_empty()).then_some(new);
        if made.is_some() {
            self.additions += &format!("attributes #{new} = {{ {} }}\n", staying.join(" "));
        }
        self.groups.insert(id, made);
        made
    }
}

fn denies_reading(attribute: &Attribute) -> bool {
    DENY_READING.iter().any(|word| attribute.is(word))
}
