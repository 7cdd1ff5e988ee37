//! One function's names, edges and safepoints.

use std::cell::OnceCell;

use foldhash::{HashMap, HashMapExt};
use irstream_grammar::Span;
use irstream_grammar::full::{Body, Function, Ident, Instruction, LocalId, Op, ValueKind};

use super::runtime::{Runtime, is_copy};
use crate::ir::cfg::Cfg;
use crate::ir::dominators::Dominators;
use crate::ir::safepoint::{Safepoints, Site};
use crate::report::Finding;

#[derive(Clone, Copy, Debug)]
pub(super) enum Local {
    Parameter(Span),
    Block(u32),
    Result(Site),
}

/// A function in which every block ends and every name that is used is defined once.
#[derive(Debug)]
pub(super) struct Flow<'a> {
    pub(super) head: &'a Function<'a>,
    pub(super) body: Body<'a>,
    pub(super) cfg: Cfg,
    pub(super) safepoints: Safepoints,
    locals: Locals<'a>,
    dominators: OnceCell<Dominators>,
}

impl<'a> Flow<'a> {
    /// Refuses what would lose an edge or an origin, and so pass for safe.
    pub(super) fn new(
        head: &'a Function<'a>,
        body: Body<'a>,
        runtime: &Runtime<'_>,
    ) -> Result<Self, Box<Finding>> {
        if body.blocks.is_empty() {
            return Err(malformed(head.symbol.name.span, "a function needs a block".into()));
        }
        let locals = Locals::of(head, body)?;
        let mut edges = Vec::new();
        for (block, from) in body.blocks.iter().zip(0..) {
            let Some(terminator) = block.terminator() else {
                return Err(malformed(block.span, format!("`{}` has no terminator", block.id)));
            };
            block.instructions.iter().try_for_each(|one| locals.check_operands(one))?;
            let mut all_found = Ok(());
            terminator.operation.for_each_successor(|target| match locals.block(target) {
                Ok(to) => edges.push((from, to)),
                Err(fault) => all_found = Err(fault),
            });
            all_found?;
        }
        let cfg = Cfg::from_edges(body.blocks.len(), &edges);
        let safepoints = Safepoints::new(body.blocks.iter().map(|block| {
            block.instructions.iter().zip(0..).filter_map(|(one, index)| match one.operation.op {
                Op::Call(call) if runtime.is_safepoint(call) => Some(index),
                _ => None,
            })
        }));
        Ok(Self { head, body, cfg, safepoints, locals, dominators: OnceCell::new() })
    }

    pub(super) fn instructions(&self) -> impl Iterator<Item = (Site, &'a Instruction<'a>)> {
        sites(self.body)
    }

    pub(super) fn at(&self, site: Site) -> &'a Instruction<'a> {
        &self.body.blocks[site.block as usize].instructions[site.index as usize]
    }

    pub(super) fn definition(&self, id: LocalId<'a>) -> Option<Local> {
        self.locals.0.get(&id).copied()
    }

    pub(super) fn block(&self, label: &Ident<'a>) -> Option<u32> {
        self.locals.block(label).ok()
    }

    pub(super) fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.cfg))
    }
}

#[derive(Debug)]
struct Locals<'a>(HashMap<LocalId<'a>, Local>);

impl<'a> Locals<'a> {
    fn of(head: &Function<'a>, body: Body<'a>) -> Result<Self, Box<Finding>> {
        let parameters =
            head.parameters.iter().map(|one| (one.id, one.span, Local::Parameter(one.span)));
        let blocks =
            body.blocks.iter().zip(0..).map(|(one, n)| (one.id, one.span, Local::Block(n)));
        let results =
            sites(body).filter_map(|(at, one)| Some((one.id?, one.span, Local::Result(at))));
        let mut locals = HashMap::with_capacity(body.blocks.len());
        for (id, span, local) in parameters.chain(blocks).chain(results) {
            if locals.insert(id, local).is_some() {
                return Err(malformed(span, format!("`{id}` is defined twice")));
            }
        }
        Ok(Self(locals))
    }

    fn block(&self, label: &Ident<'a>) -> Result<u32, Box<Finding>> {
        match self.0.get(&label.name.into()) {
            Some(&Local::Block(number)) => Ok(number),
            _ => Err(malformed(label.span, format!("there is no block `%{}`", label.name))),
        }
    }

    fn check_operands(&self, instruction: &Instruction<'a>) -> Result<(), Box<Finding>> {
        match instruction.operation.op {
            Op::Phi { incoming, .. } => {
                incoming.iter().try_for_each(|one| self.block(&one.block).map(drop))?;
            }
            Op::Call(call) if call.arguments.len() < 3 && is_copy(call) => {
                let message = "a copy needs a destination, a source and a length";
                return Err(malformed(call.argument_list, message.into()));
            }
            _ => {}
        }
        let mut all_found = Ok(());
        instruction.operation.for_each_value(|value, _| {
            if let ValueKind::Local(name) = value.kind
                && !self.0.contains_key(&name.into())
            {
                all_found = Err(malformed(value.span, format!("`%{name}` is not defined")));
            }
        });
        all_found
    }
}

fn sites<'a>(body: Body<'a>) -> impl Iterator<Item = (Site, &'a Instruction<'a>)> {
    body.blocks.iter().zip(0..).flat_map(|(one, block)| {
        (0..).map(move |index| Site { block, index }).zip(one.instructions)
    })
}

fn malformed(span: Span, message: String) -> Box<Finding> {
    Finding::error("malformed-function", span, message).into()
}
