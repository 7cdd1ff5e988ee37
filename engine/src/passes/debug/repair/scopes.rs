//! Which subprogram a location, variable or label belongs to.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{Node, NodeKind};

use crate::passes::debug::module::Module;

pub(super) struct Scopes<'m, 'a> {
    module: &'m Module<'a>,
    /// The answer for each lexical block that was passed, so that none is passed twice.
    known: HashMap<Span, Option<&'a Node<'a>>>,
}

impl<'m, 'a> Scopes<'m, 'a> {
    pub(super) fn new(module: &'m Module<'a>) -> Self {
        Self { module, known: HashMap::default() }
    }

    /// The subprogram around `node`, which has a `scope:`.
    pub(super) fn subprogram_of(&mut self, node: &Node<'a>) -> Option<&'a Node<'a>> {
        let mut passed = Vec::new();
        let mut scope = self.module.follow(node, "scope");
        while let Some(block) = scope.filter(|scope| is_block(scope)) {
            if let Some(&known) = self.known.get(&block.span) {
                scope = known;
                break;
            }
            // Until the walk ends there is no answer, and that is the answer for a cycle.
            self.known.insert(block.span, None);
            passed.push(block.span);
            scope = self.module.follow(block, "scope");
        }
        let subprogram = scope.filter(|scope| scope.kind == Some(NodeKind::Subprogram));
        self.known.extend(passed.into_iter().map(|block| (block, subprogram)));
        subprogram
    }

    pub(super) fn is_in(&mut self, node: &Node<'a>, subprogram: &Node) -> bool {
        self.subprogram_of(node).is_some_and(|own| own.span == subprogram.span)
    }
}

fn is_block(scope: &Node) -> bool {
    matches!(scope.kind, Some(NodeKind::LexicalBlock | NodeKind::LexicalBlockFile))
}
