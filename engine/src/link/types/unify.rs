//! Matches the types of a later module with those of the output.

use irstream_grammar::lex;
use irstream_grammar::scan::{self, Locals, Sigils, SiteKind};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Renames, Types};
use crate::link::canonical;
use crate::text::key::{Key, is_numbered, spell, suffixed};

impl Types {
    /// Fills in `renames`. Returns each line that must be written, with its type in the output.
    pub(super) fn unify(&mut self, renames: &mut Renames, module: u32) -> Vec<(u32, u32)> {
        let lines = &renames.lines;
        // What is spelled exactly as in the output stays the same type, unless a part of it does not.
        let is_repeat: Vec<bool> = (lines.ids())
            .map(|line| {
                let key = Key::new(lines.name(line));
                !is_numbered(&key.bytes)
                    && lines[line].body.is_some_and(|body| self.body(&key) == Some(body))
            })
            .collect();
        let mut new_types = Vec::new();
        if !is_repeat.contains(&false) {
            self.merged += is_repeat.len();
            return new_types;
        }
        let graph = uses(renames);
        // Parts come before the types that hold them, and types that refer to each other together.
        for component in kosaraju_scc(&graph) {
            let is_untouched = |node: &NodeIndex| {
                is_repeat[node.index()]
                    && !graph.neighbors(*node).any(|part| renames.is_renamed(part.index() as u32))
            };
            if component.iter().all(is_untouched) {
                self.merged += component.len();
                continue;
            }
            let mut lines: Vec<u32> = component.iter().map(|node| node.index() as u32).collect();
            lines.sort_unstable_by_key(|&line| renames.lines.name(line));
            if !self.keep_names(&lines, renames, &mut new_types) {
                self.rename(&lines, renames, module, &mut new_types);
            }
        }
        new_types
    }

    /// Gives `lines` the output's types of their own names, if all of them fit.
    fn keep_names(
        &mut self,
        lines: &[u32],
        renames: &Renames,
        new_types: &mut Vec<(u32, u32)>,
    ) -> bool {
        let mut unwritten = Vec::new();
        for &line in lines {
            let key = Key::new(renames.lines.name(line));
            let body = renames.lines[line].body.map(|body| renames.applied_to(body));
            let is_known = self.table.find(&key).is_some();
            let (fits, is_new) = match (self.body(&key), &body) {
                _ if is_numbered(&key.bytes) => (false, false),
                _ if !is_known => (true, true),
                (Some(old), Some(new)) => (canonical::are_equal(old, new), false),
                (None, Some(new)) => {
                    (is_struct(new) && !self.would_contain_itself(&key.bytes, new), true)
                }
                (old, None) => (old.is_none_or(is_struct), false),
            };
            if !fits {
                return false;
            }
            if is_new {
                unwritten.push((line, key, body));
            }
        }
        self.merged += lines.len() - unwritten.len();
        new_types.extend(
            unwritten.iter().map(|(line, key, body)| (*line, self.define(key, body.as_deref()))),
        );
        true
    }

    /// Gives `lines` other names: the same ones as any earlier module that had just these types.
    fn rename(
        &mut self,
        lines: &[u32],
        renames: &mut Renames,
        module: u32,
        new_types: &mut Vec<(u32, u32)>,
    ) {
        let mut contents = Vec::new();
        for &line in lines {
            let line = renames.lines[line];
            let body = renames.applied_to(line.body.unwrap_or(b"opaque"));
            let tokens = lex::all_tokens(line.token).chain(lex::all_tokens(&body));
            tokens.for_each(|token| canonical::push_token(&mut contents, token));
        }
        let is_new = !self.variants.contains_key(&contents);
        let ids = self.variants.entry(contents).or_insert_with(|| {
            let fresh = |&line: &u32| {
                let is_free =
                    |key: &Key| self.table.find(key).is_none() && renames.lines.find(key).is_none();
                let key = suffixed(renames.lines.name(line), module, is_free);
                self.table.add(&key, None)
            };
            lines.iter().map(fresh).collect()
        });
        let pairs: Vec<(u32, u32)> = lines.iter().copied().zip(ids.iter().copied()).collect();
        for &(line, id) in &pairs {
            renames.set(line, spell(b'%', self.table.name(id)));
        }
        *(if is_new { &mut self.renamed } else { &mut self.merged }) += pairs.len();
        for &(line, id) in pairs.iter().filter(|_| is_new) {
            let body = renames.lines[line].body.map(|body| renames.applied_to(body));
            self.define(&Key::new(self.table.name(id).to_vec()), body.as_deref());
            new_types.push((line, id));
        }
    }
}

/// An edge from each line to each line that it names.
fn uses(renames: &Renames) -> DiGraph<(), ()> {
    let lines = &renames.lines;
    let mut graph = DiGraph::with_capacity(lines.ids().len(), lines.ids().len());
    let nodes: Vec<NodeIndex> = lines.ids().map(|_| graph.add_node(())).collect();
    let mut scratch = Sigils::default();
    for (line, &node) in lines.ids().zip(&nodes) {
        let body = lines[line].body.unwrap_or_default();
        for site in
            scan::sites(body, Locals::All, &mut scratch).filter(|site| site.kind == SiteKind::Local)
        {
            if let Some(part) = lines.find(&Key::of(&body[site.span])) {
                graph.add_edge(node, nodes[part as usize], ());
            }
        }
    }
    graph
}

/// Any other body only makes the name an alias, which cannot be used before it is defined.
fn is_struct(body: &[u8]) -> bool {
    lex::tokens(body).find(|token| !token.is(b'<')).is_some_and(|first| first.is(b'{'))
        && matches!(body.last(), Some(b'}' | b'>'))
}
