//! Finds what an entity refers to, and what each reference demands.

use irstream_grammar::outline::calls::Calls;
use irstream_grammar::outline::uses::{self, Surroundings};
use irstream_grammar::outline::{Global, GlobalKind};
use irstream_grammar::scan::{self, Locals, Site, SiteKind, Sites};
use irstream_grammar::{Span, lex};
use memchr::{memchr, memmem};

use super::builder::Builder;
use super::{Head, Trait, UnlocatedCall};
use crate::reference::{RefKind, Reference};

/// The intrinsics that look into the definitions of their operands.
const NEED_DEFINITIONS: [&str; 5] =
    ["localrecover", "eh.recoverfp", "coro.id", "coro.suspend.async", "coro.end.async"];

/// What the globals among the operands of a debug record or an intrinsic are to it.
#[derive(Clone, Copy)]
struct Operands {
    kind: RefKind,
    /// The offset of the record or of the intrinsic's name.
    start: usize,
}

impl Operands {
    fn of_intrinsic(name: &[u8], start: usize) -> Option<Self> {
        let name = name.strip_prefix(b"@llvm.")?;
        if name.starts_with(b"dbg.") {
            return Some(Self { kind: RefKind::Weak, start });
        }
        let needs_definitions = NEED_DEFINITIONS.iter().any(|it| name.starts_with(it.as_bytes()));
        needs_definitions.then_some(Self { kind: RefKind::Tie, start })
    }

    /// Whether the name at `offset` is among them.
    fn include(self, text: &[u8], offset: usize) -> bool {
        let between = &text[self.start..offset];
        // Nearly every name follows some debug record. One on a later line may as well be kept.
        if self.kind == RefKind::Weak && memchr(b'\n', between).is_some() {
            return false;
        }
        let open = memchr(b'(', between).map(|at| self.start + at);
        let rest = open.and_then(|open| scan::group(&text[open..]).ok()).map(|(rest, _)| rest);
        rest.is_some_and(|rest| offset < text.len() - rest.len())
    }
}

impl Builder<'_> {
    /// Lists what the `global` at `span` refers to, given its `marks`, and completes its `head`.
    pub(super) fn add_references_of_global(
        &mut self,
        global: &Global,
        span: Span,
        marks: &[u32],
        head: &mut Head,
    ) {
        let (text, first) = (self.text, self.lists.references.len());
        let mut around = Surroundings::new(&text[span]);
        let mut calls = Calls::new(&text[..span.end()]);
        // The latest groups, by the low bits of their ids. Missing a repeat does no harm.
        let mut groups = [u32::MAX; 32];
        let (mut operands, mut ties) = (None, None);
        for &offset in marks.iter().filter(|&&offset| offset as usize != global.name.start()) {
            let (at, inner) = (offset as usize, offset as usize - span.start());
            match &text[at..] {
                [b'"', ..] => {
                    if let Some((role, string)) = around.string(inner) {
                        self.lists.strings.push((role, Span::new(at, at + string.len())));
                    }
                }
                [b'#', b'd', b'b', b'g', b'_', kind @ ..] => {
                    head.debug_records |= record_bit(kind);
                    operands = Some(Operands { kind: RefKind::Weak, start: at });
                }
                _ => match Sites::at(&[offset], text, Locals::None).next() {
                    Some(Site { kind: SiteKind::Attributes(id), .. })
                        if std::mem::replace(&mut groups[id as usize % 32], id) != id =>
                    {
                        let number = self.lists.group_ids.len() as u32;
                        self.lists.group_ids.push(id);
                        self.lists
                            .references
                            .push((Reference::new(RefKind::Group, number), offset));
                    }
                    Some(Site { kind: SiteKind::Global, span: token }) => {
                        if text[..at].ends_with(b"* ") {
                            head.set(Trait::TypedPointers, true);
                        }
                        operands = operands.filter(|it: &Operands| it.include(text, at));
                        let is_constant = !global.has_body() || at < global.value.start();
                        let kind = if around.is_block_owner(inner) {
                            RefKind::Block
                        } else if let Some(operands) = operands {
                            operands.kind
                        } else if lex::skip_trivia(&text[token.end()..]).starts_with(b"(") {
                            operands = Operands::of_intrinsic(&text[token], at);
                            RefKind::Call
                        } else if is_constant
                            && *ties.get_or_insert_with(|| has_ties(text, global, span))
                            && around.constant_start(inner) == inner
                        {
                            RefKind::Tie
                        } else {
                            RefKind::Address
                        };
                        self.add_reference(token, kind, first);
                        if global.subprogram.is_some() && calls.missing_location(token).is_some() {
                            let call = UnlocatedCall { offset, callee: self.name(token) };
                            self.lists.unlocated_calls.push(call);
                        }
                    }
                    _ => {}
                },
            }
        }
    }

    /// The references of a node are told apart by their order, so this lists every one.
    pub(super) fn add_references_of_node(&mut self, span: Span, marks: &[u32]) {
        let mut around = Surroundings::new(&self.text[span]);
        let sites = Sites::at(marks, self.text, Locals::None);
        for site in sites.filter(|site| site.kind == SiteKind::Global) {
            let is_block = around.is_block_owner(site.span.start() - span.start());
            let kind = if is_block { RefKind::Block } else { RefKind::Address };
            self.add_reference(site.span, kind, usize::MAX);
        }
    }

    /// Adds a reference to `token`, unless one from `first` on can stand for both.
    #[inline]
    fn add_reference(&mut self, token: Span, kind: RefKind, first: usize) {
        use RefKind::{Address, Call, Weak};
        let name = self.name(token);
        let (latest, references) = (&mut self.lists.names[name], &mut self.lists.references);
        let new = (Reference::new(kind, name), token.start() as u32);
        if let Some(earlier) = references.get_mut(*latest as usize)
            && *latest as usize >= first
        {
            match (earlier.0.kind(), kind) {
                (Weak, Address | Call) | (Address, Call) => return *earlier = new,
                (Address | Call, Weak) | (Call, Address) => return,
                (earlier, kind) if earlier == kind => return,
                _ => {}
            }
        }
        *latest = references.len() as u32;
        references.push(new);
    }
}

/// Whether the constants of the `global` at `span` need the globals that they name in its object.
fn has_ties(text: &[u8], global: &Global, span: Span) -> bool {
    let end = if global.has_body() { global.value.start() } else { span.end() };
    let constants = &text[global.name.end()..end];
    let tail = if global.kind == GlobalKind::Function {
        constants
    } else {
        &text[global.value.end()..end]
    };
    uses::needs_one_object(constants)
        || memchr(b'{', tail).is_some() && memmem::find(tail, b"!associated !{").is_some()
}

/// The bit of [`Head::debug_records`] for the record whose name goes on with `rest`.
fn record_bit(rest: &[u8]) -> u8 {
    let is_named = |(kind, _): &(&str, _)| {
        rest.strip_prefix(kind.as_bytes()).is_some_and(|after| !after.starts_with(b"_"))
    };
    1 << Head::DEBUG_KINDS.iter().position(is_named).unwrap_or(Head::DEBUG_KINDS.len())
}
