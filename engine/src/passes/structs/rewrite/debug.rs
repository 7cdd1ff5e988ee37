//! Debug info: each field's object is described as a fragment of the source variable.
//!
//! A field of an array of structs is no one fragment, and a split pointer has no one value. A
//! debugger shows those as optimised out.

use irstream_grammar::Span;
use irstream_grammar::full::{Metadata, Variable};

use super::Rewriter;
use super::code::{NEXT_LINE, Pointer};
use crate::ir::WholeModule;
use crate::ir::metadata::{Item, Node};
use crate::passes::structs::limits::MAX_HEIGHT;
use crate::passes::structs::shape::Leaf;
use crate::passes::structs::trace::{Address, Declaration, Mention, RootKind};

pub(super) struct DebugInfo<'a> {
    module: &'a WholeModule<'a>,
    /// Where the search for an unused id goes on.
    next_id: u32,
}

impl<'a> DebugInfo<'a> {
    pub(super) fn new(module: &'a WholeModule<'a>) -> Self {
        Self { module, next_id: module.metadata.nodes().len() as u32 }
    }

    fn new_id(&mut self) -> u32 {
        while self.module.metadata.get(self.next_id).is_some() {
            self.next_id += 1;
        }
        self.next_id += 1;
        self.next_id - 1
    }
}

/// The size of a variable's type, through typedefs and qualifiers.
fn bits_of(variable: Node) -> Option<u64> {
    let chain = std::iter::successors(variable.follow("type"), |ty| ty.follow("baseType"));
    match chain.take(MAX_HEIGHT).map(|ty| ty.get("size")).find(|size| !size.is_null())? {
        Item::Number(bits) => Some(bits),
        _ => None,
    }
}

/// The expression that places `leaf` in `variable`, where `whole` placed the object.
fn fragment(variable: Node, whole: Node, leaf: &Leaf) -> Option<String> {
    let (start, bits, all) = (leaf.offset * 8, leaf.size() * 8, bits_of(variable)?);
    if whole.operands().len() > 0 || !leaf.is_contiguous() || start + bits > all {
        None
    } else if bits == all {
        Some("!DIExpression()".to_owned())
    } else {
        Some(format!("!DIExpression(DW_OP_LLVM_fragment, {start}, {bits})"))
    }
}

impl<'a> Rewriter<'a, '_> {
    /// The attachments for one leaf of `variable`, each with its comma.
    pub(super) fn describe_global(&mut self, variable: &Variable<'a>, leaf: &Leaf) -> String {
        let describe = |whole: &Metadata<'a>| {
            let whole = self.debug.module.node(whole)?;
            let source = whole.follow("var")?;
            let fragment = fragment(source, whole.follow("expr")?, leaf)?;
            let (id, source) = (self.debug.new_id(), source.id()?);
            let node = format!("!DIGlobalVariableExpression(var: !{source}, expr: {fragment})");
            self.additions += &format!("!{id} = {node}\n");
            Some(format!(", !dbg !{id}"))
        };
        variable.symbol.attachments.iter().map(|one| &one.node).filter_map(describe).collect()
    }

    pub(super) fn mend_debug_info(&mut self) {
        let (graph, plan) = (self.graph, self.plan);
        for mention in graph.mentions.iter().filter(|one| plan.is_split(one.address.root)) {
            let declarations =
                mention.declaration.map(|one| (one.span, self.declare(mention, one)));
            match declarations.filter(|(_, declarations)| !declarations.is_empty()) {
                Some((span, declarations)) => {
                    // LLVM indents a record further than an instruction.
                    let indent = if self.program.text[span.start()] == b'#' { "  " } else { "" };
                    self.replace(span, &declarations.join(&format!("{NEXT_LINE}{indent}")));
                }
                None => {
                    let ty = self.pointer_type("i8", self.pointer(mention.operand).space);
                    self.replace(mention.operand.span, &format!("{ty} undef"));
                }
            }
        }
    }

    /// A copy of `declaration` for each leaf that it can describe.
    fn declare(&self, mention: &Mention<'a>, declaration: Declaration<'a>) -> Vec<String> {
        let Declaration { span, variable, expression } = declaration;
        let Address { root, .. } = mention.address;
        let view =
            self.plan.views[root].filter(|view| view.offset == 0 && mention.address.is_root());
        let describe = |&leaf: &usize| match self.graph.roots[root].kind {
            // A pointer to a scalar is the same pointer as before.
            RootKind::Slot(..) => {
                view?.shape.scalar()?;
                Some((self.slot_pointer(root, leaf), self.copy(expression.span)))
            }
            _ => {
                let [variable, whole] = [variable, expression].map(|one| self.program.node(one));
                let fragment = fragment(variable?, whole?, &view?.shape.leaf(leaf))?;
                Some((self.leaf_pointer(root, leaf), fragment))
            }
        };
        let between = |start, end| self.copy(Span::new(start, end));
        let head = between(span.start(), mention.operand.span.start());
        let middle = between(mention.operand.span.end(), expression.span.start());
        let tail = between(expression.span.end(), span.end());
        let spell = |(Pointer { value, pointee, space }, expression)| {
            format!(
                "{head}{} {value}{middle}{expression}{tail}",
                self.pointer_type(&pointee, space)
            )
        };
        self.plan.leaves[root].iter().filter_map(describe).map(spell).collect()
    }
}
