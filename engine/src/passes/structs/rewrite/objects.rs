//! The objects that take the place of a struct, and their lifetime markers.

use std::fmt::Write;

use irstream_grammar::Span;
use irstream_grammar::full::{Call, Operand, Variable};
use irstream_grammar::lex;

use super::Rewriter;
use super::code::Code;
use crate::passes::structs::program::to_chars;
use crate::passes::structs::shape::{Leaf, common_align};
use crate::passes::structs::trace::{RootId, Statement};

/// What the leaf had in an object aligned to `align`, and at least what its scalars need.
fn leaf_align(leaf: &Leaf, align: u64) -> u64 {
    common_align(align, leaf.offset).max(leaf.scalar.natural_align())
}

impl Code<'_, '_, '_> {
    pub(super) fn allocate_leaves(&mut self, root: RootId, count: Option<&Operand>) {
        let (plan, object) = (self.rewriter.plan, self.rewriter.graph.object(root));
        let count = count.map(|count| format!(", {}", self.copy(count.span))).unwrap_or_default();
        for &leaf in &plan.leaves[root] {
            let align = object.map(|object| leaf_align(&plan.leaf(root, leaf), object.align));
            self.allocate(self.rewriter.leaf_pointer(root, leaf), &count, align);
        }
    }
}

impl<'a> Rewriter<'a, '_> {
    pub(super) fn define_global(&mut self, root: RootId, variable: &Variable<'a>, align: u64) {
        let span = self.graph.roots[root].label.span;
        // The linkage, the thread-local mode, the address space and so on.
        let keywords =
            self.copy(Span::new(variable.symbol.name.span.end(), variable.ty.span.start()));
        let gap = if keywords.ends_with(char::is_whitespace) { "" } else { " " };
        let properties = self.shared_properties(variable, span);
        let mut lines = String::new();
        for &index in &self.plan.leaves[root] {
            let leaf = self.plan.leaf(root, index);
            let value = self.plan.constants[&root][index].spell(&leaf, 0, &|span| self.copy(span));
            let (ty, align) = (leaf.ty(0), leaf_align(&leaf, align));
            let debug = self.describe_global(variable, &leaf);
            let name = &self.leaf_names[&(root, index)];
            _ = writeln!(
                lines,
                "{name}{keywords}{gap}{ty} {value}{properties}, align {align}{debug}"
            );
        }
        self.replace_item(span, lines.trim_end());
    }

    /// The properties after the initialiser that hold for each field as for the whole.
    fn shared_properties(&self, variable: &Variable, definition: Span) -> String {
        let start = variable.initializer.map_or(definition.end(), |value| value.span.end());
        let mut tokens = lex::tokens(&self.program.text[start..definition.end()]);
        let mut properties = String::new();
        while let Some(token) = tokens.next() {
            if token.text.starts_with(b"no_sanitize_") || token.text.starts_with(b"sanitize_") {
                properties += &format!(", {}", to_chars(token.text));
            } else if let Some(model) = token.is_word("code_model").then(|| tokens.next()).flatten()
            {
                properties += &format!(", code_model {}", to_chars(model.text));
            }
        }
        properties
    }

    pub(super) fn mark_lifetime(&mut self, statement: Statement<'a>, root: RootId, call: &Call) {
        let (plan, callee) = (self.plan, self.copy(call.callee.span));
        let Some((pointer, size)) = call.arguments.split_last() else { return };
        let wanted = self.pointer(&pointer.operand);
        let mut code = self.code(statement);
        for &leaf in &plan.leaves[root] {
            // LLVM 22 dropped the size. Before, -1 stood for a size that is not known.
            let size = match size.first().map(|size| size.operand.value.integer()) {
                Some(Some(0..)) => format!("i64 {}, ", plan.leaf(root, leaf).size()),
                Some(_) => "i64 -1, ".to_owned(),
                None => String::new(),
            };
            let pointer = code.rewriter.leaf_pointer(root, leaf);
            let pointer = code.operand(pointer, &wanted.pointee, wanted.space);
            code.effect(format!("call void {callee}({size}{pointer})"));
        }
        code.replace();
    }
}
