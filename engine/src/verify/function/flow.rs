//! Terminators, edges, and where a definition is available.

use std::cell::OnceCell;

use irstream_grammar::full::{Block, Body, Function};

use super::locals::Locals;
use crate::ir::cfg::Cfg;
use crate::ir::dominators::Dominators;
use crate::ir::rule::Rule;
use crate::verify::report::Report;

pub(super) struct Flow {
    pub(super) cfg: Cfg,
    /// Whether the graph has every edge that its author meant, and no other.
    pub(super) is_whole: bool,
    /// Built at the first use outside the block of its definition.
    dominators: OnceCell<Dominators>,
    /// For each block, how many edges reach it from blocks that it does not dominate.
    entrances: OnceCell<Vec<u32>>,
}

impl Flow {
    pub(super) fn new<'b>(
        report: &Report<'_>,
        head: &Function<'_>,
        body: Body<'b>,
        locals: &Locals<'b, '_>,
    ) -> Self {
        let mut is_whole = body.errors.is_empty() && locals.labels_are_unique;
        if body.blocks.is_empty() && is_whole {
            let finding =
                Rule::EmptyFunction.at(head.symbol.name.span, "a definition needs a block");
            report.add(finding.help("write `declare` for a function with no body"));
        }
        let mut edges = Vec::with_capacity(body.blocks.len());
        for (block, from) in body.blocks.iter().zip(0..) {
            let Some(terminator) = block.terminator() else {
                is_whole = false;
                if !ends_in_unread_text(body, from as usize) {
                    report_missing_terminator(report, block);
                }
                continue;
            };
            terminator.operation.for_each_successor(|&label| {
                match report.take(locals.block(label)) {
                    Some(0) => {
                        is_whole = false;
                        report.add(
                            Rule::EntryPredecessor
                                .at(label.span, "nothing may branch to the entry block"),
                        );
                    }
                    Some(to) => edges.push((from, to)),
                    None => is_whole = false,
                }
            });
        }
        let cfg = Cfg::from_edges(body.blocks.len(), &edges);
        Self { cfg, is_whole, dominators: OnceCell::new(), entrances: OnceCell::new() }
    }

    pub(super) fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.cfg))
    }

    /// Whether every path to `block` takes the edge from `from` to `to`.
    pub(super) fn edge_dominates(&self, from: u32, to: u32, block: u32) -> bool {
        let tree = self.dominators();
        let entrances = self.entrances.get_or_init(|| {
            let outside = |to| {
                self.cfg.predecessors(to).iter().filter(move |&&from| !tree.dominates(to, from))
            };
            (0..self.cfg.block_count() as u32).map(|to| outside(to).count() as u32).collect()
        });
        tree.dominates(to, block) && entrances[to as usize] == 1 && !tree.dominates(to, from)
    }
}

/// Whether a syntax error follows the last instruction of a block, and may be its terminator.
fn ends_in_unread_text(body: Body<'_>, block: usize) -> bool {
    let next = body.blocks.get(block + 1).map_or(usize::MAX, |next| next.span.start());
    let end = body.blocks[block].span.end();
    let after = body.errors.partition_point(|error| error.skipped.start() < end);
    body.errors.get(after).is_some_and(|error| error.skipped.start() < next)
}

fn report_missing_terminator(report: &Report<'_>, block: &Block<'_>) {
    let span = block.instructions.last().map_or(block.span, |last| last.span);
    let finding = Rule::MissingTerminator
        .at(span, format!("block `{}` does not end in a terminator", block.id));
    report
        .add(finding.help("end it with `br`, `ret` or `unreachable`: control never falls through"));
}
