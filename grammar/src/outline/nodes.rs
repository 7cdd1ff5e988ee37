//! What a linker must read in metadata nodes.

use nom::Parser;
use nom::combinator::opt;
use nom::sequence::preceded;

use super::atom::{self, Piece, group, of_kind, punct, word};
use super::{canonical, parts};
use crate::lex::{self, Kind};
use crate::{Span, name};

/// The number in `operand`, if it is `!N`.
pub fn id(operand: &[u8]) -> Option<u32> {
    whole(atom::id(Kind::MetadataId), operand)
}

/// The bytes in `operand`, if it is `!"..."`.
pub fn string(operand: &[u8]) -> Option<Vec<u8>> {
    let string = whole(preceded(punct(b'!'), of_kind(Kind::String, "a string")), operand)?;
    Some(name::unescape(string.contents()).into())
}

/// The braces of `node`, if it is `!{...}`.
pub fn tuple(node: &[u8]) -> Option<&[u8]> {
    whole(preceded((opt(word("distinct")), punct(b'!')), group(b'{')), node)
}

/// What `parser` makes of `text`, if it leaves no token over.
fn whole<'a, T>(mut parser: impl Piece<'a, T>, text: &'a [u8]) -> Option<T> {
    let (rest, found) = parser.parse(text).ok()?;
    lex::skip_trivia(rest).is_empty().then_some(found)
}

/// The node in `text`, which follows the id in `!N = node`.
#[inline]
pub fn after_equals(text: &[u8]) -> &[u8] {
    lex::skip_trivia(lex::skip_trivia(text).get(1..).unwrap_or(text))
}

/// Whether `node` is `distinct`.
#[inline]
pub fn is_distinct(node: &[u8]) -> bool {
    node.starts_with(b"distinct")
}

/// The id and the text of each `!DIAssignID` in `text`, which is the `run` of nodes.
pub fn assign_ids<'a>(
    text: &'a [u8],
    run: &super::Nodes,
) -> impl Iterator<Item = (u32, Span)> + use<'a> {
    // A run of several has one on each line.
    let has_lines = run.count > 1;
    let mut passed = 0;
    memchr::memmem::find_iter(text, "!DIAssignID").filter_map(move |at| {
        (at >= passed).then_some(())?;
        let start =
            memchr::memrchr(b'\n', &text[..at]).filter(|_| has_lines).map_or(0, |end| end + 1);
        passed = memchr::memchr(b'\n', &text[at..])
            .filter(|_| has_lines)
            .map_or(text.len(), |end| at + end + 1);
        let (_, (id, node)) = super::node(&text[start..passed]).ok()?;
        fields(node, "!DIAssignID").map(|_| (id, Span::new(start, passed)))
    })
}

/// The parentheses of `node`, if it is a `kind`, such as `!DIFile`.
#[inline]
pub fn fields<'a>(node: &'a [u8], kind: &str) -> Option<&'a [u8]> {
    let named = lex::skip_trivia(node.strip_prefix(b"distinct").unwrap_or(node));
    Some(lex::skip_trivia(named.strip_prefix(kind.as_bytes())?))
        .filter(|rest| rest.starts_with(b"("))
}

/// The value of each field in `parentheses`, after its label, such as `line:`.
pub fn labelled(parentheses: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = parentheses.get(1..parentheses.len().saturating_sub(1)).unwrap_or_default();
    let mut others = None;
    std::iter::from_fn(move || {
        if others.is_none()
            && let Some((label, value, after)) = plain_field(rest)
        {
            rest = after;
            return Some((label, value));
        }
        // The byte before a field is a bracket or a separator, and `items` skips it as a bracket.
        let start = parentheses.len().saturating_sub(rest.len() + 2);
        others.get_or_insert_with(|| parts::items(&parentheses[start..])).find_map(|field| {
            let (value, label) = of_kind(Kind::Label, "a field").parse(field).ok()?;
            Some((label.text, lex::skip_trivia(value)))
        })
    })
}

/// The label and the value of the field that starts `text` and what follows it, if that is written as
/// LLVM prints it and has no brackets. Nearly all are, and this is many times faster than lexing.
#[inline]
fn plain_field(text: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let length = text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let rest = text[length..].strip_prefix(b": ").filter(|_| length > 0)?;
    let is_plain = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_!|- ".contains(byte);
    let end = match rest {
        [b'"', string @ ..] => memchr::memchr(b'"', string)? + 2,
        _ => rest.iter().take_while(is_plain).count(),
    };
    let (value, after) = rest.split_at(end);
    let after = if after.is_empty() { after } else { after.strip_prefix(b", ")? };
    Some((&text[..=length], value.trim_ascii(), after))
}

/// A debug type that is the same in every module that has its identifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IdentifiedType<'a> {
    /// Such as `DW_TAG_class_type`.
    pub tag: &'a [u8],
    /// The string, as it is spelled.
    pub identifier: &'a [u8],
    /// Its size in bits, or 0 if it gives no number.
    pub size: u64,
    /// Whether it has `DIFlagFwdDecl`.
    pub is_declaration: bool,
}

/// `node`, if it is a `!DICompositeType` with an `identifier:`.
pub fn identified_type(node: &[u8]) -> Option<IdentifiedType<'_>> {
    const FORWARD_DECLARATION: u64 = 4;
    let (mut tag, mut identifier, mut is_declaration) = (None, None, false);
    let mut size = 0;
    for (label, value) in labelled(fields(node, "!DICompositeType")?) {
        match label {
            b"size:" => size = parts::unsigned(value).unwrap_or(0),
            b"tag:" => tag = Some(value),
            b"identifier:" => identifier = Some(value).filter(|string| string.len() > 2),
            b"flags:" => {
                is_declaration = lex::tokens(value).any(|flag| {
                    let bits = parts::unsigned(flag.text).unwrap_or(0);
                    flag.is_word("DIFlagFwdDecl") || bits & FORWARD_DECLARATION != 0
                });
            }
            _ => {}
        }
    }
    Some(IdentifiedType { tag: tag?, identifier: identifier?, size, is_declaration })
}

/// For each `@name` in `node`, in order: the operand that it is a part of, with that operand's type.
/// If that is no constant, it is only the name, so replacing it keeps the rest of the node.
pub fn constant_operands(node: &[u8]) -> Vec<Span> {
    let (mut operands, mut finished) = (Vec::new(), 0);
    let (mut operand, mut depth) = (None::<Span>, 0usize);
    let mut is_after_exclamation = false;
    for token in lex::all_tokens(node) {
        let ends_operand = match token.kind {
            Kind::Punct(b'{' | b'(') if is_after_exclamation => true,
            Kind::Punct(b'{' | b'(' | b'[' | b'<') => {
                depth += 1;
                false
            }
            Kind::Punct(b'}' | b')' | b']' | b'>') if depth > 0 => {
                depth -= 1;
                false
            }
            Kind::Punct(b'}' | b')' | b',') | Kind::Label => depth == 0,
            _ => false,
        };
        if ends_operand {
            let names = &mut operands[finished..];
            if let Some(whole) =
                operand.take().filter(|&it| !names.is_empty() && is_constant(&node[it]))
            {
                names.fill(whole);
            }
            finished = operands.len();
        } else {
            let span = Span::of(node, token.text);
            operand = Some(operand.unwrap_or(span).to(span));
            operands.extend((token.kind == Kind::Global).then_some(span));
        }
        is_after_exclamation = matches!(token.kind, Kind::Punct(b'!') | Kind::MetadataName);
    }
    operands
}

/// Whether `text` has matching brackets, and refers to no node.
fn is_constant(text: &[u8]) -> bool {
    lex::all_tokens(text).all(|token| token.kind != Kind::MetadataId)
        && [*b"()", *b"{}"].into_iter().all(|[open, close]| {
            let step = |depth: usize, token: lex::Token| {
                (depth + usize::from(token.is(open))).checked_sub(token.is(close).into())
            };
            lex::all_tokens(text).try_fold(0, step) == Some(0)
        })
}

/// A reference in an operand.
#[derive(Clone, Copy, Debug)]
pub enum Reference<'a> {
    /// `!N`
    Node(u32),
    /// `@name`
    Global(&'a [u8]),
    /// `%name`
    Type(&'a [u8]),
}

/// Folds `operand` into one value, which is equal for operands that LLVM takes for the same.
///
/// `resolve` gives the value of each reference, and `digest` that of some canonical text. A node
/// that is written in place gets the same value as one that is referred to.
pub fn fold(
    operand: &[u8],
    mut resolve: impl FnMut(Reference<'_>) -> u128,
    digest: impl Fn(&[u8]) -> u128,
) -> u128 {
    let (mut out, mut latest) = (Vec::with_capacity(2 * operand.len() + 32), None);
    // For each open bracket that belongs to a node, where in `out` that node starts.
    let mut open: Vec<Option<usize>> = Vec::new();
    let mut node_start = None;
    for token in lex::all_tokens(operand) {
        let mut start = out.len();
        canonical::push_token(&mut out, token);
        latest = match token.kind {
            Kind::MetadataId => token.id().map(|id| resolve(Reference::Node(id))),
            Kind::Global => Some(resolve(Reference::Global(token.text))),
            Kind::Local => Some(resolve(Reference::Type(token.text))),
            Kind::Punct(b'{' | b'(') => {
                open.push(node_start);
                None
            }
            Kind::Punct(b'}' | b')') => open.pop().flatten().map(|node| {
                start = node;
                digest(&out[node..])
            }),
            _ => None,
        };
        if let Some(value) = latest {
            out.splice(start.., [0].into_iter().chain(value.to_le_bytes()));
        }
        node_start = matches!(token.kind, Kind::Punct(b'!') | Kind::MetadataName).then_some(start);
    }
    latest.filter(|_| out.len() == 1 + size_of::<u128>()).unwrap_or_else(|| digest(&out))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_global_is_found_with_its_whole_operand() {
        let node =
            b"!1 = !{ptr @a, !DIFoo(value: i64 sub (i64 ptrtoint (ptr @b to i64), i64 @c)), i8 0}";
        let found: Vec<_> =
            constant_operands(node).into_iter().map(|span| &node[..][span]).collect();
        let difference = b"i64 sub (i64 ptrtoint (ptr @b to i64), i64 @c)";
        assert_eq!(found, [&b"ptr @a"[..], difference, difference]);
    }

    #[test]
    fn a_broken_operand_is_only_its_names() {
        let node = &b"!1 = !{ptr ( @a }, !{ @b {) }), @c !2}"[..];
        let found: Vec<_> = constant_operands(node).into_iter().map(|span| &node[span]).collect();
        assert_eq!(found, [b"@a", b"@b", b"@c"]);
    }
}
