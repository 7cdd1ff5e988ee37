//! Named and numbered types: one name and one structure make one type, and all else is renamed.

mod renames;
mod unify;

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use irstream_grammar::lex::{self, Kind};

pub(super) use renames::Renames;

use super::table::Table;
use crate::input::Extent;
use crate::output::{Buffer, Writer};
use crate::report::Result;
use crate::text::key::{Key, is_numbered, spell};

/// `%name = type body`, as one module has it.
#[derive(Clone, Copy, Debug)]
pub(super) struct TypeLine<'a> {
    pub(super) token: &'a [u8],
    pub(super) extent: Extent,
    /// `None` if it is opaque.
    pub(super) body: Option<&'a [u8]>,
}

/// The types of the output.
#[derive(Debug, Default)]
pub(super) struct Types {
    /// Where each body is in `bodies`. An opaque type has none, and waits for one.
    table: Table<Option<Range<usize>>>,
    bodies: Vec<u8>,
    /// The names that were given to types that could not keep theirs, by what those types say.
    variants: HashMap<Vec<u8>, Vec<u32>>,
    /// The hashes of the names in `bodies`, as far as `searched`.
    mentioned: HashSet<u64>,
    searched: usize,
    pub(super) merged: usize,
    pub(super) renamed: usize,
}

impl Types {
    /// The body of the type `key`, in the output's names.
    pub(super) fn body(&self, key: &Key) -> Option<&[u8]> {
        self.table.get(key)?.clone().map(|body| &self.bodies[body])
    }

    /// The body of `ty` if that is the name of a type, and else `ty`.
    pub(super) fn structure<'t>(&'t self, ty: &'t [u8]) -> &'t [u8] {
        ty.starts_with(b"%").then(|| self.body(&Key::of(ty))).flatten().unwrap_or(ty)
    }

    /// Writes the new types of a module, and returns how its text must name all of them.
    pub(super) fn add<'a>(
        &mut self,
        lines: Table<TypeLine<'a>>,
        module: u32,
        out: &mut Buffer,
    ) -> Renames<'a> {
        let mut renames = Renames::new(lines);
        // The first module's numbers are still free, and are in order.
        let mut new_types =
            if module == 1 { self.take_all(&renames) } else { self.unify(&mut renames, module) };
        // An alias of a type must come before its uses, as it did in the module.
        new_types.sort_unstable();
        for (_, id) in new_types {
            let name = self.table.name(id);
            match self.table[id].clone() {
                Some(body) => write_line(out, name, &self.bodies[body]),
                None if is_numbered(name) => write_line(out, name, b"opaque"),
                None => {}
            }
        }
        renames
    }

    fn take_all(&mut self, renames: &Renames) -> Vec<(u32, u32)> {
        let lines = &renames.lines;
        lines
            .ids()
            .map(|line| (line, self.define(&Key::new(lines.name(line)), lines[line].body)))
            .collect()
    }

    fn define(&mut self, key: &Key, body: Option<&[u8]>) -> u32 {
        let id = self.table.intern(key);
        let start = self.bodies.len();
        self.bodies.extend_from_slice(body.unwrap_or_default());
        self.bodies.push(b'\n');
        self.table[id] = body.map(|body| start..start + body.len());
        id
    }

    /// Whether the opaque type `name` would contain itself if it took `body`.
    fn would_contain_itself(&mut self, name: &[u8], body: &[u8]) -> bool {
        // A search from every body would be quadratic, and most opaque types are in no other.
        let names = lex::all_tokens(&self.bodies[self.searched..])
            .filter(|token| token.kind == Kind::Local);
        self.mentioned.extend(names.map(|token| Key::of(token.text).hash));
        self.searched = self.bodies.len();
        if !self.mentioned.contains(&Key::new(name).hash) {
            return false;
        }
        let mut seen = HashSet::default();
        let mut bodies = vec![body];
        while let Some(body) = bodies.pop() {
            let mut tokens = lex::all_tokens(body).peekable();
            while let Some(token) = tokens.next() {
                let is_pointee =
                    tokens.peek().is_some_and(|next| next.is(b'*') || next.is_word("addrspace"));
                if token.kind == Kind::Local && !is_pointee {
                    let key = Key::of(token.text);
                    if *key.bytes == *name {
                        return true;
                    }
                    bodies.extend(self.body(&key).filter(|_| seen.insert(key.bytes)));
                }
            }
        }
        false
    }

    /// Writes the types that never got a body.
    pub(super) fn finish(&self, writer: &mut Writer) -> Result<()> {
        for id in self.table.ids().filter(|&id| self.table[id].is_none()) {
            if !is_numbered(self.table.name(id)) {
                write_line(&mut writer.buffer, self.table.name(id), b"opaque");
                writer.flush_if_full()?;
            }
        }
        Ok(())
    }
}

fn write_line(out: &mut Buffer, name: &[u8], body: &[u8]) {
    [&spell(b'%', name), &b" = type "[..], body, b"\n"].into_iter().for_each(|text| out.push(text));
}
