//! Control-flow graphs for Graphviz: one cluster per function, with the faulty paths in red.

use std::collections::{HashMap, HashSet};
use std::io::{Result, Write};

use irstream_engine::barriers::Function;
use irstream_engine::printable;

const MARKED: &str = "color=red, penwidth=2";

pub(super) fn open(out: &mut impl Write) -> Result<()> {
    writeln!(out, "digraph barriers {{\n  node [shape=box];")
}

pub(super) fn close(out: &mut impl Write) -> Result<()> {
    writeln!(out, "}}")
}

/// `number` keeps its nodes apart from those of other functions.
pub(super) fn function(function: Function<'_>, number: usize, out: &mut impl Write) -> Result<()> {
    let (mut marked_blocks, mut marked_edges) = (HashSet::new(), HashSet::new());
    let mut captions: HashMap<u32, String> = HashMap::new();
    for write in function.writes() {
        let caption = format!("\\nwrite at line {}: {}", write.place().line, write.reason().name());
        captions.entry(write.block()).or_default().push_str(&caption);
        marked_blocks.extend(write.reason().needs_barrier().then_some(write.block()));
        marked_blocks.extend(write.path());
        marked_edges.extend(write.path().windows(2).map(|edge| (edge[0], edge[1])));
    }
    writeln!(out, "  subgraph cluster_{number} {{\n    label=\"@{}\";", escape(&function.name()))?;
    for block in 0..function.block_count() {
        let name = escape(&function.block_name(block));
        let caption = captions.get(&block).map_or("", String::as_str);
        write!(out, "    f{number}b{block} [label=\"{name}{caption}\"")?;
        if function.has_safepoint(block) {
            write!(out, ", style=filled, fillcolor=lightyellow")?;
        }
        if marked_blocks.contains(&block) {
            write!(out, ", {MARKED}")?;
        }
        writeln!(out, "];")?;
        for &next in function.successors(block) {
            write!(out, "    f{number}b{block} -> f{number}b{next}")?;
            if marked_edges.remove(&(block, next)) {
                write!(out, " [{MARKED}]")?;
            }
            writeln!(out, ";")?;
        }
    }
    writeln!(out, "  }}")
}

fn escape(name: &str) -> String {
    printable(name).replace('\\', "\\\\").replace('"', "\\\"")
}
