//! Debug info: each field's object is described as a fragment of the source variable.
//!
//! A field of an array of structs is no one fragment, and a split pointer has no one value. A
//! debugger shows those as optimised out.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{EntityKind, Metadata, MetadataKind, Node, Variable};
use irstream_grammar::name::decimal;

use super::Rewriter;
use super::code::{NEXT_LINE, Pointer};
use crate::passes::structs::limits::MAX_HEIGHT;
use crate::passes::structs::program::Program;
use crate::passes::structs::shape::Leaf;
use crate::passes::structs::trace::{Address, Declaration, Mention, RootKind};

pub(super) struct DebugInfo<'a> {
    nodes: HashMap<u32, &'a Node<'a>>,
    /// Where the search for an unused id goes on.
    next_id: u32,
}

impl<'a> DebugInfo<'a> {
    pub(super) fn new(program: &Program<'a>) -> Self {
        let nodes = program.syntax.entities.iter().filter_map(|entity| match entity.kind {
            EntityKind::Metadata(id, node) => Some((id, node)),
            _ => None,
        });
        let nodes: HashMap<_, _> = nodes.collect();
        Self { next_id: nodes.len() as u32, nodes }
    }

    fn new_id(&mut self) -> u32 {
        while self.nodes.contains_key(&self.next_id) {
            self.next_id += 1;
        }
        self.next_id += 1;
        self.next_id - 1
    }

    fn node(&self, reference: &Metadata<'a>) -> Option<&'a Node<'a>> {
        match reference.kind {
            MetadataKind::Id(id) => self.nodes.get(&id).copied(),
            MetadataKind::Node(node) => Some(node),
            _ => None,
        }
    }

    /// The size of a variable's type, through typedefs and qualifiers.
    fn bits_of(&self, variable: &Metadata<'a>) -> Option<u64> {
        let follow = |node: &Node<'a>, field| self.node(&node.field(field)?.value);
        let ty = follow(self.node(variable)?, "type");
        let chain = std::iter::successors(ty, |ty| follow(ty, "baseType"));
        match chain.take(MAX_HEIGHT).find_map(|ty| ty.field("size"))?.value.kind {
            MetadataKind::Literal(digits) => decimal(digits),
            _ => None,
        }
    }

    /// The expression that places `leaf` in `variable`, where `whole` placed the object.
    fn fragment(
        &self,
        variable: &Metadata<'a>,
        whole: &Metadata<'a>,
        leaf: &Leaf,
    ) -> Option<String> {
        let (start, bits, all) = (leaf.offset * 8, leaf.size() * 8, self.bits_of(variable)?);
        if !self.node(whole)?.operands.is_empty() || !leaf.is_contiguous() || start + bits > all {
            None
        } else if bits == all {
            Some("!DIExpression()".to_owned())
        } else {
            Some(format!("!DIExpression(DW_OP_LLVM_fragment, {start}, {bits})"))
        }
    }
}

impl<'a> Rewriter<'a, '_> {
    /// The attachments for one leaf of `variable`, each with its comma.
    pub(super) fn describe_global(&mut self, variable: &Variable<'a>, leaf: &Leaf) -> String {
        let describe = |whole: &Metadata<'a>| {
            let whole = self.debug.node(whole)?;
            let (source, expression) = (&whole.field("var")?.value, &whole.field("expr")?.value);
            let fragment = self.debug.fragment(source, expression, leaf)?;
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
                let fragment =
                    self.debug.fragment(variable, expression, &view?.shape.leaf(leaf))?;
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
