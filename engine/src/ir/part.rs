//! Reading the entities of a module, in parts that threads can share out.

use std::ops::Range;

use irstream_grammar::full::{Bump, Entity, Reader, SyntaxError};
use memchr::memchr_iter;

use super::fault::Faults;
use super::metadata::{Lowering, Record};
use crate::pool::Pool;

/// The entities that start in one stretch of the text.
#[derive(Default)]
pub(super) struct Part<'m> {
    /// Everything but numbered metadata.
    pub(super) entities: Vec<Entity<'m>>,
    pub(super) nodes: Vec<&'m Record<'m>>,
    pub(super) syntax_errors: Vec<SyntaxError>,
    pub(super) faults: Faults,
    /// Where the next entity starts.
    end: usize,
}

impl<'m> Part<'m> {
    pub(super) fn read(text: &'m [u8], stretch: Range<usize>, arena: &'m Bump) -> Self {
        let (mut reader, mut scratch) = (Reader::new(text).at(stretch.start), Bump::new());
        let (mut part, mut lowering) = (Self::default(), Lowering::new(text, arena));
        loop {
            let rest = reader.rest();
            part.end = text.len() - rest.len();
            let read = match rest {
                _ if part.end >= stretch.end => None,
                // Numbered metadata is most of a module, so its syntax is dropped as it is read.
                [b'!', b'0'..=b'9', ..] => {
                    if let Some(location) = reader.read_location() {
                        part.nodes.push(lowering.location(&location));
                        continue;
                    }
                    scratch.reset();
                    let read = reader.read(&scratch);
                    read.map(|read| read.map(|one| part.nodes.extend(lowering.definition(&one))))
                }
                _ => reader.read(arena).map(|read| {
                    read.map(|entity| match lowering.definition(&entity) {
                        Some(node) => part.nodes.push(node),
                        None => part.entities.push(entity),
                    })
                }),
            };
            match read {
                Some(read) => part.syntax_errors.extend(read.err()),
                None => return Self { faults: lowering.faults, ..part },
            }
        }
    }

    /// Reads all of `text`, with one part in each of `arenas`.
    ///
    /// Where a part starts is a guess, as a line that looks like an entity may lie in a string. A
    /// part that does not start where the one before it ended is read again, into `spare`.
    pub(super) fn read_on(
        pool: &Pool,
        text: &'m [u8],
        arenas: &'m mut [Bump],
        spare: &'m Bump,
    ) -> Self {
        let (share, count) = (text.len() / arenas.len(), arenas.len());
        let mut end = 0;
        let stretches = Vec::from_iter((1..=count).map(|number| {
            let start = end;
            end = if number == count {
                text.len()
            } else {
                next_entity(text, end.max(share * number))
            };
            start..end
        }));
        let jobs = stretches.iter().cloned().zip(arenas).collect();
        let parts = pool.map(jobs, text.len(), |(stretch, arena)| Self::read(text, stretch, arena));
        let mut whole = Self::default();
        whole.nodes.reserve(parts.iter().map(|part| part.nodes.len()).sum());
        for (part, stretch) in parts.into_iter().zip(stretches) {
            let part = Some(part).filter(|_| stretch.start == whole.end);
            let part = part.unwrap_or_else(|| Self::read(text, whole.end..stretch.end, spare));
            whole.entities.extend(part.entities);
            whole.nodes.extend(part.nodes);
            whole.syntax_errors.extend(part.syntax_errors);
            whole.faults.extend(part.faults);
            whole.end = part.end;
        }
        whole
    }
}

/// The first line after `offset` that seems to start an entity.
fn next_entity(text: &[u8], offset: usize) -> usize {
    let starts_entity = |&line: &usize| {
        matches!(text[line..], [b'!' | b'@', ..]) || text[line..].starts_with(b"define ")
    };
    let mut lines = memchr_iter(b'\n', &text[offset..]).map(|newline| offset + newline + 1);
    lines.find(starts_entity).unwrap_or(text.len())
}
