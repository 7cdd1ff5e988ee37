//! Metadata: ids for nodes, and one list for each name.

mod content;
mod flag;
mod flags;
mod ids;

use bumpalo::Bump;
use foldhash::HashSet;
use irstream_grammar::outline::parts;
use irstream_grammar::{Span, name};

pub(super) use content::Reader;
pub(super) use ids::{NextId, NodeIds, Run};

use self::content::{Content, Contents};
use self::flags::Flags;
use super::canonical;
use super::index::Excerpt;
use super::table::Table;
use crate::input::Extent;
use crate::output::Writer;
use crate::report::{Context, Result};
use crate::text::key::Key;

const FLAGS: &[u8] = b"llvm.module.flags";

/// The named metadata of the output.
#[derive(Debug, Default)]
pub(super) struct Lists {
    lists: Table<List>,
    flags: Flags,
    contents: Contents,
    pub(super) merged: usize,
}

#[derive(Debug, Default)]
struct List {
    /// Its name as it was first spelled.
    token: Vec<u8>,
    operands: Vec<u8>,
    /// Its operands, but for those of which [`Contents`] says so.
    seen: HashSet<Content>,
}

impl List {
    fn push(&mut self, operand: &[u8]) {
        self.operands.extend_from_slice(if self.operands.is_empty() { b"" } else { b", " });
        self.operands.extend_from_slice(operand);
    }
}

impl Lists {
    /// Adds the named metadata of one module.
    pub(super) fn add(
        &mut self,
        lists: &[(&[u8], Excerpt)],
        reader: &mut Reader,
        context: &mut Context,
    ) -> Result<()> {
        let arena = Bump::new();
        let mut flags = None;
        for &(token, list) in lists {
            let name = name::unescape(&token[1..]);
            let is_flags = *name == *FLAGS;
            let id = self.lists.intern(&Key::new(name));
            if self.lists[id].token.is_empty() {
                self.lists[id].token = token.into();
            }
            let operands = operands(list, &arena);
            if is_flags {
                flags.get_or_insert_with(Vec::new).extend(operands);
                continue;
            }
            for operand in operands {
                let content = reader.content(operand.0, &mut self.contents)?;
                if self.is_new_in(id, content) {
                    self.lists[id].push(&reader.patched(operand)?);
                } else {
                    self.merged += 1;
                }
            }
        }
        if let Some(operands) = flags {
            let flags = flag::read_all(&operands, reader, &mut self.contents)?;
            self.flags.merge(flags, reader.module(), context)?;
        }
        Ok(())
    }

    /// Takes note that `list` has `content`, and says whether it had not.
    fn is_new_in(&mut self, list: u32, content: Content) -> bool {
        match content {
            Content::Shared(id) if self.contents[id].is_none_or(|first| first == list) => {
                self.contents[id].replace(list).is_none()
            }
            _ => self.lists[list].seen.insert(content),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lists.ids().is_empty()
    }

    pub(super) fn merged_flags(&self) -> usize {
        self.flags.merged
    }

    pub(super) fn finish(&mut self, next_id: &mut NextId, writer: &mut Writer) -> Result<()> {
        if let Some(id) = self.lists.find(&Key::new(FLAGS)) {
            for operand in self.flags.finish(next_id, writer)? {
                self.lists[id].push(&operand);
            }
        }
        writer.switch_to(0);
        self.lists.ids().try_for_each(|id| {
            let List { token, operands, .. } = &self.lists[id];
            writer.write(&[token, &b" = !{"[..], operands, b"}\n"].concat())
        })
    }
}

/// The operands of each of the module's lists that is called `wanted`.
fn lists_named<'a>(
    wanted: &[u8],
    lists: &[(&[u8], Excerpt<'a>)],
    arena: &'a Bump,
) -> Vec<Vec<Excerpt<'a>>> {
    let named = lists.iter().filter(|(token, _)| *name::unescape(&token[1..]) == *wanted);
    named.map(|&(_, list)| operands(list, arena).collect()).collect()
}

fn operands<'a>((text, extent): Excerpt<'a>, arena: &'a Bump) -> impl Iterator<Item = Excerpt<'a>> {
    parts::items(arena, text).iter().map(move |&item| (item, extent.part(Span::of(text, item))))
}

/// Whether the module's lists of flags give one key twice, as two pasted modules do.
pub(super) fn has_repeated_flags(lists: &[(&[u8], Excerpt)], reader: &mut Reader) -> Result<bool> {
    let (arena, mut keys) = (Bump::new(), HashSet::default());
    let lists = lists_named(FLAGS, lists, &arena);
    for operands in lists.iter().filter(|_| lists.len() > 1) {
        let flags = flag::read_all(operands, reader, &mut Contents::default())?;
        let own_keys: Vec<_> =
            flags.into_iter().filter_map(flag::Entry::into_written_key).collect();
        if own_keys.iter().any(|key| keys.contains(key)) {
            return Ok(true);
        }
        keys.extend(own_keys);
    }
    Ok(false)
}

/// What a module's `Debug Info Version` makes LLVM do with its debug info.
pub(super) enum DebugVersion {
    /// The version is today's, or there is no debug info.
    Sound,
    /// It has a compile unit here, and no version.
    Missing(Extent),
    /// The flag here gives another version.
    Foreign(Extent),
}

pub(super) fn debug_version(
    lists: &[(&[u8], Excerpt)],
    reader: &mut Reader,
) -> Result<DebugVersion> {
    let arena = Bump::new();
    let units = lists_named(b"llvm.dbg.cu", lists, &arena).concat();
    let Some(&(_, unit)) = units.first() else { return Ok(DebugVersion::Sound) };
    for operand in lists_named(FLAGS, lists, &arena).concat() {
        if let Some((text, extent)) = reader.tuple(operand)?
            && let &[_, key, value] = parts::items(&arena, &text)
            && flag::string(key).is_some_and(|key| key == b"Debug Info Version")
        {
            let version =
                parts::split_type(value).and_then(|(ty, number)| canonical::integer(ty, number));
            return Ok(if version == Some(3) {
                DebugVersion::Sound
            } else {
                DebugVersion::Foreign(extent)
            });
        }
    }
    Ok(DebugVersion::Missing(unit))
}
