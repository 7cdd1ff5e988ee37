//! How a use of a global is spelled in the output. Patching, moved texts and late edits all come here.

use irstream_grammar::Span;
use irstream_grammar::outline::uses::Surroundings;

use super::plan::Plan;
use super::summary::{Part, Template};
use crate::reference::RefKind;
use crate::text::edit::gap_before;

/// The text around a name that gives it the type which its users expect.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cast {
    before: Vec<u8>,
    after: Vec<u8>,
}

/// The type of an address: its space, and what it points to where pointers are typed.
pub(crate) type PointerType<'a> = (u32, Option<&'a [u8]>);

impl Cast {
    pub(crate) fn new(from: PointerType, to: PointerType) -> Self {
        let spelled = |pointer: PointerType| match pointer {
            (0, Some(ty)) => [ty, b"*"].concat(),
            (space, Some(ty)) => [ty, format!(" addrspace({space})*").as_bytes()].concat(),
            (space, None) => format!("ptr addrspace({space})").into(),
        };
        let opcode: &[u8] = if from.0 == to.0 { b"bitcast (" } else { b"addrspacecast (" };
        Self {
            before: [opcode, &spelled(from), b" "].concat(),
            after: [&b" to "[..], &spelled(to), b")"].concat(),
        }
    }

    /// Puts `inner` between this cast and its name.
    pub(crate) fn nest(&mut self, inner: &Self) {
        self.before.extend(&inner.before);
        self.after.splice(..0, inner.after.iter().copied());
    }
}

/// What becomes of the uses of one name.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Respelling<'a> {
    pub(crate) token: Option<&'a [u8]>,
    /// The token of a local copy, for a use that needs the very body.
    pub(crate) copy: Option<&'a [u8]>,
    pub(crate) cast: Option<&'a Cast>,
}

impl<'a> Respelling<'a> {
    pub(crate) fn changes_nothing(&self) -> bool {
        self.token.is_none() && self.copy.is_none() && self.cast.is_none()
    }

    /// What of `text` gives way for the use at `name`, and the pieces that take its place. An alias
    /// or an ifunc `is_indirect`.
    #[inline]
    pub(crate) fn of_use(
        &self,
        (text, around): (&'a [u8], &mut Surroundings),
        name: Span,
        is_indirect: bool,
    ) -> (Span, [&'a [u8]; 4]) {
        let at = name.start();
        let token = self.token.unwrap_or(&text[name]);
        match (self.copy, self.cast) {
            (Some(copy), _) if is_indirect || around.is_block_owner(at) => {
                (name, [copy, b"", b"", b""])
            }
            (_, Some(cast)) if !around.is_block_owner(at) => {
                let start = around.constant_start(at);
                (Span::new(start, name.end()), [&cast.before, &text[start..at], token, &cast.after])
            }
            _ => (name, [token, b"", b"", b""]),
        }
    }
}

impl Plan {
    /// Appends the `part` of a `template` of this module to `out`, in the output's names and ids.
    pub(crate) fn spell(&self, template: &Template, part: &Part, out: &mut Vec<u8>) {
        let text = &template.text[..];
        let summary = &self.summary;
        let mut around = Surroundings::new(text);
        let mut copied = part.span.start();
        let mut digits = itoa::Buffer::new();
        for &(site, reference) in template.sites(part) {
            let (span, pieces): (_, [&[u8]; 4]) = match (reference.kind(), reference.member()) {
                (_, Some(id)) => self.names.respelling(id).of_use((text, &mut around), site, false),
                (RefKind::Node, _) => {
                    let old = summary.node_ids.get(reference.number());
                    let Some(new) = old.and_then(|old| self.nodes.get(old)) else { continue };
                    (site, [b"!", digits.format(new).as_bytes(), b"", b""])
                }
                _ => match self.types.get(&summary.types.key(reference.number())) {
                    Some(token) => (site, [token, b"", b"", b""]),
                    None => continue,
                },
            };
            out.extend_from_slice(&text[copied..span.start().max(copied)]);
            pieces.iter().for_each(|piece| out.extend_from_slice(piece));
            out.extend_from_slice(gap_before(&text[span.end()..part.span.end()]));
            copied = span.end();
        }
        out.extend_from_slice(&text[copied..part.span.end()]);
    }
}
