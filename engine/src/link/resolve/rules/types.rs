//! Named and numbered types: one name and one structure make one type, and all else is renamed.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use irstream_grammar::Name;
use irstream_grammar::full::{Bump, Type};
use irstream_grammar::outline::{canonical, parts, type_names};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::ir::data_layout::DataLayout;
use crate::ir::layout::Layouts;
use crate::link::plan::{Line, TypeNames};
use crate::link::summary::{Summary, Template};
use crate::text::key::{Key, is_numbered, spell, suffixed};
use crate::text::table::Table;

/// The types of the output.
#[derive(Debug, Default)]
pub(crate) struct Types {
    table: Table<OutputType>,
    /// The names that were given to types that could not keep theirs, by what those types say.
    variants: HashMap<Vec<u8>, Vec<u32>>,
    pub(crate) merged: usize,
    pub(crate) renamed: usize,
}

#[derive(Debug, Default)]
struct OutputType {
    /// In the output's names. An opaque type has none, and waits for one.
    body: Option<Vec<u8>>,
    /// The types that its body names.
    parts: Vec<u32>,
    /// Whether another type's body names it.
    is_part: bool,
    is_needed: bool,
    is_written: bool,
}

/// What one module's types are in the output.
#[derive(Debug, Default)]
pub(crate) struct TypeMap {
    pub(crate) names: TypeNames,
    /// The output's number for each.
    pub(crate) ids: Vec<u32>,
    /// The output's types that got their text from this module, in the order of that text.
    pub(crate) defined: Vec<u32>,
}

/// `text`, which names only types, with their new names.
pub(crate) fn renamed<'t>(
    text: &'t Template,
    summary: &Summary,
    names: &TypeNames,
) -> Cow<'t, [u8]> {
    text.with_types(|ty| names.get(&summary.types.key(ty)))
}

fn parts_of(summary: &Summary, ty: u32) -> impl Iterator<Item = u32> {
    summary.types[ty].body.iter().flat_map(Template::types)
}

impl Types {
    pub(crate) fn len(&self) -> usize {
        self.table.len()
    }

    fn body(&self, key: &Key) -> Option<&[u8]> {
        self.table.get(key)?.body.as_deref()
    }

    /// The body of `ty` if that is the name of a type, and else `ty`.
    pub(crate) fn structure<'t>(&'t self, ty: &'t [u8]) -> &'t [u8] {
        ty.starts_with(b"%").then(|| self.body(&Key::of(ty))).flatten().unwrap_or(ty)
    }

    /// The size of a type that is spelled as in the output.
    pub(crate) fn size_of(&self, ty: &[u8], layout: DataLayout) -> Option<u64> {
        let arena = Bump::new();
        let parse = |text| Type::parse(text, &arena).ok().map(|ty| &*arena.alloc(ty));
        let mut layouts = Layouts::new(layout, |name: Name| parse(self.body(&Key::named(name))?));
        layouts.of(parse(ty)?).map(|layout| layout.size)
    }

    pub(crate) fn bodies(&self) -> Table<Vec<u8>> {
        let mut bodies = Table::default();
        for id in self.table.ids() {
            self.table[id]
                .body
                .iter()
                .for_each(|body| _ = bodies.add(&self.table.key(id), body.clone()));
        }
        bodies
    }

    /// Matches the types of a module with those of the output, and adds those that are new.
    pub(crate) fn add(&mut self, summary: &Summary) -> TypeMap {
        let lines = &summary.types;
        let mut map = TypeMap { ids: vec![0; lines.len()], ..TypeMap::default() };
        // What is spelled exactly as in the output stays the same type, unless a part of it does not.
        let mut is_repeat = vec![false; lines.len()];
        for line in lines.ids().filter(|&line| !is_numbered(lines.name(line))) {
            let known = self.table.find(&lines.key(line));
            if lines[line].item.is_none() {
                map.ids[line as usize] = known.unwrap_or_else(|| self.undefined());
                is_repeat[line as usize] = true;
            } else if let Some(id) = known {
                let own = lines[line].body.as_ref().map(|body| &body.text);
                map.ids[line as usize] = id;
                is_repeat[line as usize] = own == self.table[id].body.as_ref();
            }
        }
        let mut defined = Vec::new();
        if summary.facts.number == 1 {
            // The first module's numbers are still free, and are in order.
            self.take(&lines.ids().collect::<Vec<_>>(), summary, &mut map, &mut defined);
        } else if is_repeat.contains(&false) {
            self.unify(summary, &is_repeat, &mut map, &mut defined);
        } else {
            self.merged += lines.len();
        }
        self.merged -= lines.ids().filter(|&line| lines[line].item.is_none()).count();
        // An alias of a type must come before its uses, as it did in the module.
        defined.sort_unstable_by_key(|&line| lines[line].item);
        map.defined = defined.into_iter().map(|line| map.ids[line as usize]).collect();
        map
    }

    /// Stands for each type that is used and not defined so far. It has no line.
    fn undefined(&mut self) -> u32 {
        // No name may hold this byte.
        let id = self.table.intern(&Key::new(&b"\0"[..]));
        self.table[id].is_written = true;
        id
    }

    fn unify(
        &mut self,
        summary: &Summary,
        is_repeat: &[bool],
        map: &mut TypeMap,
        defined: &mut Vec<u32>,
    ) {
        let lines = &summary.types;
        let mut graph = DiGraph::<(), ()>::with_capacity(lines.len(), lines.len());
        lines.ids().for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(
            lines.ids().flat_map(|line| parts_of(summary, line).map(move |part| (line, part))),
        );
        let mut is_renamed = vec![false; lines.len()];
        // Parts come before the types that hold them, and types that refer to each other together.
        for component in kosaraju_scc(&graph) {
            let is_untouched = |node: &NodeIndex| {
                is_repeat[node.index()]
                    && !graph.neighbors(*node).any(|part| is_renamed[part.index()])
            };
            if component.iter().all(is_untouched) {
                self.merged += component.len();
                continue;
            }
            let mut members: Vec<u32> = component.iter().map(|node| node.index() as u32).collect();
            members.sort_unstable_by_key(|&line| lines.name(line));
            if members.iter().all(|&line| self.fits(line, summary, &map.names)) {
                self.take(&members, summary, map, defined);
            } else {
                self.rename(&members, summary, map, defined);
                members.iter().for_each(|&line| is_renamed[line as usize] = true);
            }
        }
    }

    /// Whether `line` can be the output's type of its own name.
    fn fits(&self, line: u32, summary: &Summary, names: &TypeNames) -> bool {
        let key = summary.types.key(line);
        let Some(known) = self.table.get(&key) else { return !is_numbered(&key.bytes) };
        let body = summary.types[line].body.as_ref().map(|body| renamed(body, summary, names));
        !is_numbered(&key.bytes)
            && match (&known.body, &body) {
                (Some(old), Some(new)) => canonical::are_equal(old, new),
                (None, Some(new)) => {
                    parts::is_struct(new) && !(known.is_part && self.holds(new, &key.bytes))
                }
                (old, None) => old.as_deref().is_none_or(parts::is_struct),
            }
    }

    /// Whether `body` holds the type `name` by value, however deep.
    fn holds(&self, body: &[u8], name: &[u8]) -> bool {
        let mut seen = HashSet::default();
        let mut bodies = vec![body];
        while let Some(body) = bodies.pop() {
            for key in type_names::held_by_value(body).map(Key::of) {
                if *key.bytes == *name {
                    return true;
                }
                bodies.extend(self.body(&key).filter(|_| seen.insert(key.bytes)));
            }
        }
        false
    }

    /// Makes `lines` the output's types of their own names.
    fn take(
        &mut self,
        lines: &[u32],
        summary: &Summary,
        map: &mut TypeMap,
        defined: &mut Vec<u32>,
    ) {
        let first_new = self.table.len() as u32;
        lines
            .iter()
            .for_each(|&line| map.ids[line as usize] = self.table.intern(&summary.types.key(line)));
        for &line in lines {
            let id = map.ids[line as usize];
            if id >= first_new
                || self.table[id].body.is_none() && summary.types[line].body.is_some()
            {
                self.define(line, summary, map, defined);
            } else {
                self.merged += 1;
            }
        }
    }

    /// Gives `lines` other names: the same ones as any earlier module that had just these types.
    fn rename(
        &mut self,
        lines: &[u32],
        summary: &Summary,
        map: &mut TypeMap,
        defined: &mut Vec<u32>,
    ) {
        let mut contents = Vec::new();
        for &line in lines {
            let body =
                summary.types[line].body.as_ref().map(|body| renamed(body, summary, &map.names));
            contents.extend(spell(b'%', summary.types.name(line)));
            contents.extend(canonical::of(&[b"=", body.as_deref().unwrap_or(b"opaque")].concat()));
        }
        let is_new = !self.variants.contains_key(&contents);
        let ids = self.variants.entry(contents).or_insert_with(|| {
            let fresh = |&line: &u32| {
                let is_free =
                    |key: &Key| self.table.find(key).is_none() && summary.types.find(key).is_none();
                let key = suffixed(summary.types.name(line), summary.facts.number, is_free);
                self.table.add(&key, OutputType::default())
            };
            lines.iter().map(fresh).collect()
        });
        for (&line, &id) in lines.iter().zip(&*ids) {
            map.names.set(&summary.types.key(line), spell(b'%', self.table.name(id)));
            map.ids[line as usize] = id;
        }
        *(if is_new { &mut self.renamed } else { &mut self.merged }) += lines.len();
        lines.iter().filter(|_| is_new).for_each(|&line| self.define(line, summary, map, defined));
    }

    fn define(&mut self, line: u32, summary: &Summary, map: &TypeMap, defined: &mut Vec<u32>) {
        let parts: Vec<u32> = parts_of(summary, line).map(|part| map.ids[part as usize]).collect();
        parts.iter().for_each(|&part| self.table[part].is_part = true);
        let ty = &mut self.table[map.ids[line as usize]];
        ty.body =
            summary.types[line].body.as_ref().map(|body| renamed(body, summary, &map.names).into());
        ty.parts = parts;
        defined.push(line);
    }

    /// Whether text that has been written needs the type `id`, which was opaque then.
    pub(crate) fn is_awaited(&self, id: u32) -> bool {
        self.table[id].is_needed && !self.table[id].is_written
    }

    /// The line of the type `id`, unless it is written already or may still get a body.
    pub(crate) fn line(&mut self, id: u32, is_last_chance: bool) -> Option<Line> {
        let is_numbered = is_numbered(self.table.name(id));
        let ty = &mut self.table[id];
        ty.is_needed = true;
        let is_final = ty.body.is_some() || is_numbered || is_last_chance;
        (is_final && !std::mem::replace(&mut ty.is_written, true)).then(|| self.definition(id))
    }

    /// The lines of `roots` and of their parts that are not written yet.
    pub(crate) fn lines_for(
        &mut self,
        roots: impl IntoIterator<Item = u32>,
        is_last_chance: bool,
    ) -> Vec<Line> {
        let ids = self.with_parts(roots);
        ids.into_iter().filter_map(|id| self.line(id, is_last_chance)).collect()
    }

    /// `roots` and their parts, as far as they are not written yet. Parts come first, since LLVM wants
    /// a name that stands for anything but a struct to be defined before it is used.
    pub(crate) fn with_parts(&self, roots: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let mut ids = Vec::new();
        let mut entered = HashSet::default();
        let mut stack = Vec::new();
        for root in roots {
            stack.push((root, false));
            while let Some((id, has_parts)) = stack.pop() {
                if has_parts {
                    ids.push(id);
                } else if !self.table[id].is_written && entered.insert(id) {
                    stack.push((id, true));
                    stack.extend(self.table[id].parts.iter().rev().map(|&part| (part, false)));
                }
            }
        }
        ids
    }

    pub(crate) fn name(&self, id: u32) -> Key<'_> {
        self.table.key(id)
    }

    /// The line of the type `id`, which may be written any number of times.
    pub(crate) fn definition(&self, id: u32) -> Line {
        Line::Type { name: spell(b'%', self.table.name(id)), body: self.table[id].body.clone() }
    }

    pub(crate) fn unwritten(&self) -> usize {
        self.table.ids().filter(|&id| !self.table[id].is_written).count()
    }
}
