//! Reads single nodes, and tells which operands LLVM would take for the same.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::outline::nodes::{self, Reference};
use irstream_grammar::outline::{self, canonical};
use irstream_grammar::scan::{self, Locals, Sigils, SiteKind};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::Summary;
use super::model::NodeRun;
use crate::input::{ItemId, Module};
use crate::report::Result;
use crate::text::key::Key;
use crate::text::spill::Loaded;

/// The nodes of one list may lie all over a module, and a run is at most a block long.
const MOST_LOADED_RUNS: usize = 32;

/// A node, or an operand that is written in place.
#[derive(Clone)]
pub(super) struct Excerpt {
    pub(super) text: Vec<u8>,
    pub(super) item: ItemId,
    /// Where it starts in the item.
    pub(super) offset: usize,
}

impl Excerpt {
    /// `part` must lie within its text.
    pub(super) fn part(&self, part: &[u8]) -> Self {
        let offset = self.offset + Span::of(&self.text, part).start();
        Self { text: part.into(), item: self.item, offset }
    }
}

pub(super) struct NodeReader<'m> {
    module: &'m Module,
    /// In the order of their ids.
    runs: Vec<NodeRun>,
    /// The runs that were read last, by item: the text, and where each node but the first starts.
    loaded: HashMap<ItemId, (Loaded<'m>, Vec<u32>)>,
    contents: HashMap<u32, u128>,
    scratch: Sigils,
}

impl<'m> NodeReader<'m> {
    pub(super) fn new(module: &'m Module, summary: &Summary) -> Self {
        let mut runs = summary.nodes.clone();
        runs.sort_unstable_by_key(|run| run.first);
        Self {
            module,
            runs,
            loaded: HashMap::default(),
            contents: HashMap::default(),
            scratch: Sigils::default(),
        }
    }

    /// What follows `!id =`, if the module defines it.
    pub(super) fn node(&mut self, id: u32) -> Result<Option<Excerpt>> {
        let run = self.runs[..self.runs.partition_point(|run| run.first <= id)].last();
        let Some(&run) = run.filter(|run| id - run.first < run.count) else { return Ok(None) };
        if !self.loaded.contains_key(&run.item) {
            if self.loaded.len() == MOST_LOADED_RUNS {
                self.loaded.clear();
            }
            self.loaded.insert(run.item, (self.module.read(run.item)?, Vec::new()));
        }
        let (text, starts) = self.loaded.get_mut(&run.item).expect("it has just been loaded");
        // A run of several has one on each line.
        let wanted = (id - run.first) as usize;
        let known = starts.last().map_or(0, |&start| start as usize);
        let line_ends = memchr::memchr_iter(b'\n', &text[known..]);
        let missing = wanted.saturating_sub(starts.len());
        starts.extend(line_ends.take(missing).map(|end| (known + end + 1) as u32));
        let start = wanted.checked_sub(1).map_or(0, |previous| starts[previous] as usize);
        let Ok((_, (_, node))) = outline::node(&text[start..]) else { return Ok(None) };
        Ok(Some(Excerpt {
            text: node.into(),
            item: run.item,
            offset: Span::of(text, node).start(),
        }))
    }

    /// The node that `operand` is or refers to.
    pub(super) fn follow(&mut self, operand: &Excerpt) -> Result<Option<Excerpt>> {
        nodes::id(&operand.text).map_or_else(|| Ok(Some(operand.clone())), |id| self.node(id))
    }

    /// The operands of the tuple that `operand` is or refers to, after its braces.
    pub(super) fn tuple(&mut self, operand: &Excerpt) -> Result<Option<(Excerpt, Vec<Excerpt>)>> {
        Ok(self.follow(operand)?.and_then(|node| {
            let braces = nodes::tuple(&node.text)?;
            Some((
                node.part(braces),
                outline::parts::items(braces).map(|item| node.part(item)).collect(),
            ))
        }))
    }

    /// A hash that is equal for operands that say the same, in whichever modules.
    pub(super) fn content(&mut self, operand: &[u8], summary: &Summary) -> Result<u128> {
        let module = u64::from(summary.facts.number);
        // Chains of nodes are as long as the input makes them, so this keeps its own stack. A node
        // is unique until it is finished, which is what a cycle then finds.
        let mut stack: Vec<(u32, Option<Vec<u8>>)> = self.unvisited(operand);
        while let Some((id, text)) = stack.pop() {
            if let Some(text) = text {
                self.contents.insert(id, self.fold(&text, summary));
            } else if !self.contents.contains_key(&id) {
                let text = self.node(id)?.map(|node| node.text);
                // A reference that is left as it is means one thing in all modules.
                let owner = if text.is_some() { module } else { 0 };
                self.contents.insert(id, u128::from(owner << 32 | u64::from(id)));
                if let Some(text) = text.filter(|text| !nodes::is_distinct(text)) {
                    let parts = self.unvisited(&text);
                    stack.push((id, Some(text)));
                    stack.extend(parts);
                }
            }
        }
        Ok(self.fold(operand, summary))
    }

    fn unvisited(&mut self, text: &[u8]) -> Vec<(u32, Option<Vec<u8>>)> {
        let sites = scan::sites(text, Locals::None, &mut self.scratch);
        sites
            .filter_map(|site| {
                if let SiteKind::Metadata(id) = site.kind { Some((id, None)) } else { None }
            })
            .collect()
    }

    /// The content of `text`, once that of each node that it refers to is known.
    fn fold(&self, text: &[u8], summary: &Summary) -> u128 {
        let resolve = |reference: Reference| match reference {
            Reference::Node(id) => self.contents.get(&id).copied().unwrap_or_default(),
            Reference::Global(token) => {
                let key = Key::of(token);
                let is_local = summary.find(&key).is_some_and(|id| summary.members[id].is_local());
                xxh3_128_with_seed(
                    &key.bytes,
                    if is_local { summary.facts.number.into() } else { 0 },
                )
            }
            Reference::Type(token) => {
                let body = summary.types.get(&Key::of(token)).and_then(|ty| ty.body.as_ref());
                xxh3_128(&canonical::of(
                    &[token, b" ", body.map_or(&[][..], |body| &body.text)].concat(),
                ))
            }
        };
        nodes::fold(text, resolve, xxh3_128)
    }
}
