//! Reads single nodes, and tells which of them LLVM would take for the same node.

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::lex::{self, Kind, Token};
use irstream_grammar::outline::{self, Nodes};

use crate::input::{Extent, Module};
use crate::link::canonical;
use crate::link::index::Excerpt;
use crate::link::patch::{Job, Patcher};
use crate::link::symbols::Handle;
use crate::link::table::Table;
use crate::report::Result;
use crate::text::key::Key;

/// Equal for operands that say the same, in whichever modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Content {
    Shared(u32),
    /// A `distinct` node, or one on a cycle: its module and its id there.
    Unique(u32, u32),
}

/// The canonical text of each shared content, and the first list that has it as an operand.
pub(super) type Contents = Table<Option<u32>>;

/// The content of some of a module's nodes. Neighbours share an entry, since a long list names them
/// one after another, and each entry of a large table is a wait for memory.
#[derive(Default)]
struct Known(HashMap<u32, [Option<Content>; 8]>);

impl Known {
    fn get(&self, id: u32) -> Option<Content> {
        self.0.get(&(id / 8))?[id as usize % 8]
    }

    fn insert(&mut self, id: u32, content: Content) {
        self.0.entry(id / 8).or_default()[id as usize % 8] = Some(content);
    }
}

pub(in crate::link) struct Reader<'r, 'p, 'a> {
    patcher: &'r mut Patcher<'p, 'a>,
    /// In the order of their ids.
    runs: &'r [(Nodes, Extent)],
    /// The run that was read last: its index, its text, and its nodes so far.
    latest: Option<(usize, Vec<u8>, Vec<Span>)>,
    contents: Known,
}

impl<'r, 'p, 'a> Reader<'r, 'p, 'a> {
    pub(in crate::link) fn new(
        patcher: &'r mut Patcher<'p, 'a>,
        runs: &'r mut [(Nodes, Extent)],
    ) -> Self {
        runs.sort_unstable_by_key(|(nodes, _)| nodes.first);
        Self { patcher, runs, latest: None, contents: Known::default() }
    }

    pub(super) fn module(&self) -> &Module {
        self.patcher.module
    }

    pub(super) fn number(&self) -> u32 {
        self.patcher.scope.number
    }

    pub(super) fn is_metadata_only(&self) -> bool {
        self.patcher.is_metadata_only
    }

    pub(super) fn patched(&mut self, excerpt: Excerpt) -> Result<Vec<u8>> {
        self.patcher.patched(Job::plain(excerpt))
    }

    /// What follows `!id =`, if the module defines it.
    fn node(&mut self, id: u32) -> Result<Option<Excerpt<'_>>> {
        let index = self.runs.partition_point(|(nodes, _)| nodes.first <= id).checked_sub(1);
        let Some(index) =
            index.filter(|&index| id - self.runs[index].0.first < self.runs[index].0.count)
        else {
            return Ok(None);
        };
        let (nodes, extent) = self.runs[index];
        let (_, text, spans) = match self.latest.take().filter(|latest| latest.0 == index) {
            Some(latest) => self.latest.insert(latest),
            None => self.latest.insert((
                index,
                self.patcher.module.read(extent)?.into_owned(),
                Vec::new(),
            )),
        };
        let wanted = (id - nodes.first) as usize;
        while spans.len() <= wanted {
            let rest = &text[spans.last().map_or(0, |span| span.end())..];
            let Ok((_, (_, node))) = outline::node(rest) else { return Ok(None) };
            spans.push(Span::of(text, node));
        }
        Ok(Some((&text[spans[wanted].range()], extent.part(spans[wanted]))))
    }

    /// The braces of the tuple that `operand` is or refers to.
    pub(super) fn tuple(&mut self, operand: Excerpt) -> Result<Option<(Vec<u8>, Extent)>> {
        let id = lex::tokens(operand.0).next().filter(|token| token.kind == Kind::MetadataId);
        let node = match id.and_then(|token| token.id()) {
            Some(id) => self.node(id)?,
            None => Some(operand),
        };
        Ok(node.and_then(|(text, extent)| {
            let mut atoms = outline::parts::atoms(text).skip_while(|atom| atom.is_word("distinct"));
            let (bang, braces) = (atoms.next()?, atoms.next()?);
            (bang.is(b'!') && braces.is(b'{'))
                .then(|| (braces.text.to_vec(), extent.part(Span::of(text, braces.text))))
        }))
    }

    pub(super) fn content(&mut self, operand: &[u8], contents: &mut Contents) -> Result<Content> {
        // Chains of nodes are as long as the input makes them, so this keeps its own stack.
        // A node is unique until it is finished, which is what a cycle then finds.
        let mut stack: Vec<(u32, Option<Vec<u8>>)> =
            references(operand).map(|id| (id, None)).collect();
        while let Some((id, text)) = stack.pop() {
            if let Some(text) = text {
                let content = self.reduce(&text, contents);
                self.contents.insert(id, content);
            } else if self.contents.get(id).is_none() {
                let number = self.number();
                let text = self.node(id)?.map(|(text, _)| text);
                // A reference that is left as it is means one thing in all modules.
                let unique = Content::Unique(if text.is_some() { number } else { 0 }, id);
                if let Some(text) = text.filter(|text| !text.starts_with(b"distinct")) {
                    stack.push((id, Some(text.to_vec())));
                    stack.extend(references(text).map(|id| (id, None)));
                }
                self.contents.insert(id, unique);
            }
        }
        Ok(self.reduce(operand, contents))
    }

    /// The content of `text`, once that of each node that it refers to is known.
    fn reduce(&self, text: &[u8], contents: &mut Contents) -> Content {
        let mut out = Vec::new();
        let mut latest = None;
        // For each open bracket that belongs to a node, where in `out` that node starts.
        let mut open: Vec<Option<usize>> = Vec::new();
        let mut node_start = None;
        for token in lex::all_tokens(text) {
            let start = out.len();
            latest = token
                .id()
                .filter(|_| token.kind == Kind::MetadataId)
                .and_then(|id| self.contents.get(id));
            self.push_token(&mut out, token);
            match token.kind {
                Kind::Punct(b'{' | b'(') => open.push(node_start),
                // A node written in place equals one that is referred to.
                Kind::Punct(b'}' | b')') => {
                    if let Some(start) = open.pop().flatten() {
                        latest = Some(Content::Shared(contents.intern(&Key::new(&out[start..]))));
                        out.truncate(start);
                    }
                }
                _ => {}
            }
            if let Some(content) = latest {
                out.truncate(start.min(out.len()));
                let (module, id) = match content {
                    Content::Shared(id) => (u32::MAX, id),
                    Content::Unique(module, id) => (module, id),
                };
                out.push(0);
                out.extend([module, id].into_iter().flat_map(u32::to_le_bytes));
            }
            node_start =
                matches!(token.kind, Kind::Punct(b'!') | Kind::MetadataName).then_some(start);
        }
        latest.unwrap_or_else(|| Content::Shared(contents.intern(&Key::new(out))))
    }

    fn push_token<'t>(&'t self, out: &mut Vec<u8>, mut token: Token<'t>) {
        let Patcher { scope, program, types, .. } = &*self.patcher;
        let is_local =
            |index: u32| matches!(scope.members[index as usize].handle, Handle::Local(_));
        match token.kind {
            Kind::Global
                if scope.find(&Key::of(token.text), &program.symbols).is_ok_and(is_local) =>
            {
                out.extend_from_slice(format!("{}:", scope.number).as_bytes());
            }
            Kind::Local => token.text = types.get(token.text).unwrap_or(token.text),
            _ => {}
        }
        canonical::push_token(out, token);
    }
}

fn references(text: &[u8]) -> impl Iterator<Item = u32> {
    lex::all_tokens(text)
        .filter(|token| token.kind == Kind::MetadataId)
        .filter_map(|token| token.id())
}
