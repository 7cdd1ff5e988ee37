//! Copies text and changes its references. Every byte of a module's output passes through here.

use std::ops::Range;

use irstream_grammar::Span;
use irstream_grammar::outline::type_names::TypeFinder;
use irstream_grammar::outline::uses::Surroundings;
use irstream_grammar::scan::{Locals, Sigils, Site, SiteKind, Sites};

use super::renumber::{Renumbering, Rewrite};
use crate::link::plan::{Plan, Style, TypeNames};
use crate::link::summary::MemberId;
use crate::text::buffer::Buffer;
use crate::text::key::Key;

/// A text to patch.
#[derive(Clone, Copy)]
pub(super) struct Job<'t> {
    /// The text is the first `length` bytes. The others let its end be read many bytes at a time.
    pub(super) onward: &'t [u8],
    pub(super) length: usize,
    /// If the text is a global: which member, and the offset of its name, which is not a use.
    pub(super) own: Option<(MemberId, usize)>,
}

impl<'t> Job<'t> {
    pub(super) fn plain(text: &'t [u8]) -> Self {
        Self { onward: text, length: text.len(), own: None }
    }
}

pub(super) struct Patcher<'p> {
    plan: &'p Plan,
    renumbering: Renumbering<'p>,
    sigils: Sigils,
    changes: Changes,
}

/// What must change in one text, but for its nodes.
#[derive(Debug, Default)]
pub(super) struct Changes {
    /// Each span of the text, with its new text in `replacements`.
    edits: Vec<(Span, Range<usize>)>,
    replacements: Vec<u8>,
}

impl Changes {
    pub(super) fn clear(&mut self) {
        self.edits.clear();
        self.replacements.clear();
    }

    /// These changes and those of `ids`, to the first `length` bytes of `onward`.
    #[inline]
    pub(super) fn rewrite<'a>(
        &'a self,
        onward: &'a [u8],
        length: usize,
        ids: &'a [u32],
    ) -> Rewrite<'a> {
        Rewrite { onward, length, ids, edits: &self.edits, replacements: &self.replacements }
    }

    #[inline]
    pub(super) fn replace(&mut self, span: Span, parts: &[&[u8]]) {
        let start = self.replacements.len();
        parts.iter().for_each(|part| self.replacements.extend_from_slice(part));
        self.edits.push((span, start..self.replacements.len()));
    }
}

impl<'p> Patcher<'p> {
    pub(super) fn new(plan: &'p Plan) -> Self {
        let renumbering = Renumbering::new(&plan.nodes, plan.style == Style::Fragment);
        Self { plan, renumbering, sigils: Sigils::default(), changes: Changes::default() }
    }

    /// Appends the patched text to `out`, or returns the first id that leads nowhere.
    pub(super) fn patch(&mut self, job: Job, out: &mut Buffer) -> Result<(), Site> {
        let Self { plan, renumbering, sigils, changes } = self;
        let text = &job.onward[..job.length];
        let found = sigils.of(job.onward, job.length, plan.types.locals);
        changes.clear();
        if plan.style != Style::Fragment && !found.others.is_empty() {
            change_names_and_groups(plan, &job, found.others, changes)?;
        }
        if !found.locals.is_empty() {
            change_types(&plan.types, text, found.locals, changes);
        }
        let rewrite = changes.rewrite(job.onward, job.length, found.ids);
        out.fill(renumbering.room_for(&rewrite), |room| renumbering.write(rewrite, room)).map(drop)
    }
}

fn change_names_and_groups(
    plan: &Plan,
    job: &Job,
    sigils: &[u32],
    changes: &mut Changes,
) -> Result<(), Site> {
    let summary = &*plan.summary;
    let names = &plan.names;
    let text = &job.onward[..job.length];
    let own = job.own.map(|(member, _)| member);
    // Most globals use no name that changes, and then none needs to be looked up. In the others,
    // the length of a name nearly always shows that it stays.
    let length_bit = |length: usize| 1u64 << (length % 64);
    let changed_lengths = match own {
        _ if names.is_empty() => 0,
        None => u64::MAX,
        Some(own) => (summary.targets(own).filter(|&target| names.changes(target)))
            .fold(0, |bits, target| bits | length_bit(summary.name(target).len())),
    };
    let is_indirect = own.is_some_and(|own| summary.members[own].head.kind.is_indirect());
    let mut around = Surroundings::new(text);
    for sigil in sigils {
        let at = *sigil as usize;
        let own_token =
            job.own.filter(|&(_, name)| name == at).map(|(member, _)| names.token(member));
        let is_due = match text[at..] {
            [b'@', ..] => own_token.map_or(changed_lengths != 0, |token| token.is_some()),
            [b'#', b'd', ..] => false,
            _ => true,
        };
        let Some(site) = is_due
            .then(|| Sites::at(std::slice::from_ref(sigil), job.onward, Locals::None).next())
            .flatten()
        else {
            continue;
        };
        match (site.kind, own_token) {
            (SiteKind::Global, Some(token)) => {
                changes.replace(site.span, &[token.unwrap_or_default()])
            }
            (SiteKind::Global, None)
                if !matches!(text[at + 1], b'"' | b'0'..=b'9')
                    && changed_lengths & length_bit(site.span.len() - 1) == 0 => {}
            (SiteKind::Global, None) => {
                let Some(member) =
                    summary.find(&Key::of(&text[site.span])).filter(|&it| names.changes(it))
                else {
                    continue;
                };
                // Only a debug record names what is dropped. In a node it gives way to `null` later.
                if own.is_some() && names.dead.contains(&member) {
                    changes.replace(site.span, &[b"poison"]);
                    continue;
                }
                let (span, pieces) =
                    names.respelling(member).of_use((text, &mut around), site.span, is_indirect);
                changes.replace(span, &pieces);
            }
            (SiteKind::Attributes(id), _) => {
                let Some(groups) = &plan.groups else { continue };
                let ids = groups.get(&id).copied().unwrap_or_default();
                let is_intrinsic = || own.is_some_and(|own| summary.is_intrinsic(own));
                match if ids.for_intrinsics != ids.for_others && is_intrinsic() {
                    ids.for_intrinsics
                } else {
                    ids.for_others
                } {
                    Some(new) if new == id => {}
                    Some(new) => changes
                        .replace(site.span, &[b"#", itoa::Buffer::new().format(new).as_bytes()]),
                    None => changes.replace(
                        Span::new(at - usize::from(text[..at].ends_with(b" ")), site.span.end()),
                        &[],
                    ),
                }
            }
            (SiteKind::OversizedId, _) => return Err(site),
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn change_types(types: &TypeNames, text: &[u8], sigils: &[u32], changes: &mut Changes) {
    let mut finder = TypeFinder::of(text);
    let known = changes.edits.len();
    let likely = sigils.chunks(1).filter(|at| types.may_start(&text[at[0] as usize..]));
    for Site { span, .. } in likely.flat_map(|at| Sites::at(at, text, types.locals)) {
        if let Some(token) = types.get(&Key::of(&text[span])).filter(|_| finder.is_type(span)) {
            changes.replace(span, &[token]);
        }
    }
    if known > 0 && known < changes.edits.len() {
        changes.edits.sort_by_key(|(span, _)| span.start());
    }
}
