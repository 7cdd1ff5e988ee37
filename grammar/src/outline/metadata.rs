//! Numbered and named metadata.

use memchr::{memchr, memchr2};
use nom::Parser;
use nom::combinator::opt;

use super::EntityKind;
use super::atom::{self, group, inline_node, punct, word};
use crate::lex::{self, Kind};
use crate::scan::{Backend, Marks, NodeKinds};
use crate::{Parsed, Span};

/// Definitions of `!first`, `!first + 1` and so on. If they are several, each is one whole line.
///
/// Nodes are most of a module with debug info, and a linker seldom looks at one. As runs they
/// take little memory and are patched in bulk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nodes {
    /// The first id.
    pub first: u32,
    /// How many there are: at least one.
    pub count: u32,
    /// Whether one of them is a `!DI...` node.
    pub has_debug_info: bool,
    /// Whether one of them is a `!DIAssignID`.
    pub has_assign_ids: bool,
}

/// Finding one node means reading its run again, so runs are kept short.
const LONGEST_RUN: u32 = 128;

/// `!N = node`: the id, and the node with any `distinct`.
#[inline]
pub fn node(input: &[u8]) -> Parsed<'_, (u32, &[u8])> {
    if let Some(parsed) = printed_node(lex::skip_trivia(input), Backend::best()) {
        return Ok(parsed);
    }
    let (value, (id, _)) = (atom::id(Kind::MetadataId), punct(b'=')).parse(input)?;
    let (rest, _) = (opt(word("distinct")), inline_node).parse(value)?;
    Ok((rest, (id, atom::consumed(value, rest))))
}

/// An id, and its node.
type Node<'a> = (u32, &'a [u8]);

pub(super) fn nodes<'a>(input: &'a [u8], marks: Option<&Marks>) -> Parsed<'a, EntityKind> {
    let (mut rest, (first, value)) = node(input)?;
    let most = if stands_alone(atom::consumed(input, rest)) { 1 } else { LONGEST_RUN };
    let (mut count, mut kinds, backend) = (1, NodeKinds::default(), Backend::best());
    kinds.add(after_exclamation(value));
    while count < most
        && let [b'\n', line @ ..] | [b'\r', b'\n', line @ ..] = rest
        && let Some((id, _)) = lex::short_metadata_id(line)
        && first.checked_add(count) == Some(id)
    {
        let ids = id..first + LONGEST_RUN;
        (rest, count) = match marks.map(|marks| marks.node_lines(line, ids, &mut kinds)) {
            Some((lines @ 1.., length)) => (&line[length - 1..], count + lines),
            _ => match printed_node(line, backend) {
                Some((after, (_, value))) if !stands_alone(value) => {
                    kinds.add(after_exclamation(value));
                    (after, count + 1)
                }
                _ => break,
            },
        };
    }
    let NodeKinds { has_debug_info, has_assign_ids } = kinds;
    Ok((rest, EntityKind::Nodes(Nodes { first, count, has_debug_info, has_assign_ids })))
}

fn after_exclamation(node: &[u8]) -> &[u8] {
    lex::skip_trivia(node.strip_prefix(b"distinct").unwrap_or(node)).get(1..).unwrap_or_default()
}

/// A linker may have to hold back a node that names a global. It must not take its neighbours
/// along, since where a run ends depends on how the text arrives. A node of several lines is alone
/// so that a run has as many lines as nodes.
fn stands_alone(node: &[u8]) -> bool {
    let names_global = || lex::all_tokens(node).any(|token| token.kind == Kind::Global);
    memchr2(b'@', b'\n', node).is_some() && (memchr(b'\n', node).is_some() || names_global())
}

/// A shortcut through [`node`], for the spacing that compilers print.
#[inline(always)]
fn printed_node(line: &[u8], backend: Backend) -> Option<(&[u8], Node<'_>)> {
    let (id, length) = lex::short_metadata_id(line)?;
    let value = line[length..].strip_prefix(b" = ")?;
    let name = value.strip_prefix(b"distinct ").unwrap_or(value).strip_prefix(b"!")?;
    let letters = if name.first()?.is_ascii_alphabetic() { lex::name_length(name) } else { 0 };
    let open = if letters == 0 { b'{' } else { b'(' };
    let fields = Some(&name[letters..]).filter(|fields| fields.first() == Some(&open))?;
    let (rest, _) = backend.group(fields).ok()?;
    Some((rest, (id, &value[..value.len() - rest.len()])))
}

pub(super) fn named<'a>(text: &'a [u8], name: Span, input: &'a [u8]) -> Parsed<'a, EntityKind> {
    (punct(b'='), punct(b'!'), group(b'{'))
        .map(|(_, _, list)| EntityKind::NamedMetadata { name, operands: Span::of(text, list) })
        .parse(input)
}
