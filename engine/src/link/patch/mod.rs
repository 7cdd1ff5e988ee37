//! Copies text and changes its references. Every byte of the output passes through here.

mod bulk;
mod global;
mod renumber;

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::outline::type_names;
use irstream_grammar::scan::{Locals, Sigils, Site, SiteKind, Sites};

pub(super) use self::bulk::Bulk;
use self::renumber::{Renumbering, Rewrite};
use super::Program;
use super::debug_form::Form;
use super::index::Index;
use super::metadata::NodeIds;
use super::symbols::Scope;
use super::types::Renames;
use crate::chores::Chores;
use crate::input::{Extent, GIVE_FILES, Module, References, Use};
use crate::output::Buffer;
use crate::report::{Diagnostic, Place, Result, quoted};

/// A text to patch.
#[derive(Clone, Copy)]
pub(super) struct Job<'t> {
    pub(super) text: &'t [u8],
    /// The text and any that follows it, which lets its last bytes be read many at a time.
    pub(super) onward: &'t [u8],
    pub(super) extent: Extent,
    /// If the text is a global: which member, and its name, which is not a use.
    pub(super) own: Option<(u32, Span)>,
    /// Its references for [`Locals::Named`], if they are known.
    pub(super) references: Option<References<'t>>,
}

impl<'t> Job<'t> {
    pub(super) fn plain((text, extent): (&'t [u8], Extent)) -> Self {
        Self { text, onward: text, extent, own: None, references: None }
    }
}

/// A member that lost, and that surviving text needs after all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Need {
    pub(super) member: u32,
    /// Whether its very body is needed, as an internal copy, and not just its name.
    pub(super) is_copy: bool,
}

/// What patching has come across.
#[derive(Debug, Default)]
pub(super) struct Seen {
    pub(super) needs: Vec<Need>,
    /// The members that a `blockaddress` names.
    pub(super) anchors: Vec<u32>,
    pub(super) debug_form: Option<Form>,
    undefined_group: Option<(u32, Place)>,
}

pub(super) struct Patcher<'p, 'a> {
    pub(super) program: &'p mut Program,
    pub(super) module: &'p mut Module,
    pub(super) chores: &'p Chores,
    pub(super) scope: Scope,
    pub(super) renumbering: Arc<Renumbering>,
    pub(super) groups: HashMap<u32, u32>,
    pub(super) types: Renames<'a>,
    /// Whether to change only the `!N` that the module defines.
    pub(super) is_metadata_only: bool,
    /// The token of each member's internal copy.
    pub(super) copies: HashMap<u32, Vec<u8>>,
    pub(super) seen: Seen,
}

/// Working memory that all modules share.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    sigils: Sigils,
    changes: Changes,
}

/// What must change in one text, but for its nodes.
#[derive(Debug, Default)]
struct Changes {
    /// Each span of the text, with its new text in `replacements`.
    edits: Vec<(Span, Range<usize>)>,
    replacements: Vec<u8>,
    /// Where the text names the function of a `blockaddress`, if that had to be worked out.
    block_owners: Option<Vec<usize>>,
}

impl Changes {
    fn replace(&mut self, span: Span, text: &[u8]) {
        self.replace_in_parts(span, &[text]);
    }

    #[inline]
    fn replace_in_parts(&mut self, span: Span, parts: &[&[u8]]) {
        let start = self.replacements.len();
        parts.iter().for_each(|part| self.replacements.extend_from_slice(part));
        self.edits.push((span, start..self.replacements.len()));
    }
}

impl<'p> Patcher<'p, '_> {
    /// Gives the module's nodes their ids, and takes its scope. All else stays as it is for now.
    pub(super) fn new(
        program: &'p mut Program,
        module: &'p mut Module,
        chores: &'p Chores,
        index: &mut Index,
        is_metadata_only: bool,
    ) -> Result<Self> {
        let is_first = index.scope.number == 1;
        let nodes = NodeIds::assign(&index.nodes, is_first, &mut program.next_node, module)?;
        Ok(Self {
            renumbering: Arc::new(Renumbering::new(nodes, is_metadata_only)),
            program,
            module,
            chores,
            scope: std::mem::take(&mut index.scope),
            groups: index.attributes.iter().map(|&(id, _)| (id, id)).collect(),
            types: Renames::default(),
            is_metadata_only,
            copies: HashMap::default(),
            seen: Seen::default(),
        })
    }

    pub(super) fn undefined_group_warning(&self) -> Option<Diagnostic> {
        let (id, place) = self.seen.undefined_group.clone()?;
        let message = format!("`#{id}` is used, and its module does not define it, so it is empty");
        let warning = Diagnostic::warning("undefined-attributes", place, message);
        Some(warning.help("check whether the input is cut off"))
    }

    pub(super) fn patch(&mut self, job: Job, out: &mut Buffer) -> Result<()> {
        let mut scratch = self.program.scratch.take().unwrap_or_default();
        let Scratch { sigils, changes } = &mut *scratch;
        let references =
            job.references.filter(|_| self.types.locals <= Locals::Named).unwrap_or_else(|| {
                References { sigils: sigils.of(job.text, self.types.locals), uses: None }
            });
        changes.edits.clear();
        changes.replacements.clear();
        changes.block_owners = None;
        if !self.is_metadata_only {
            self.decide(&job, references, changes)?;
        }
        let rewrite = Rewrite {
            onward: job.onward,
            length: job.text.len(),
            ids: references.sigils.ids,
            edits: &changes.edits,
            replacements: &changes.replacements,
        };
        out.fill(self.renumbering.room_for(&rewrite), |room| self.renumbering.write(rewrite, room))
            .map_err(|site| self.bad_id(site, &job))?;
        self.program.scratch = Some(scratch);
        Ok(())
    }

    pub(super) fn patched(&mut self, job: Job) -> Result<Vec<u8>> {
        let mut out = std::mem::take(&mut self.program.spare_buffer);
        out.truncate(0);
        self.patch(job, &mut out)?;
        let text = out.since(0).to_vec();
        self.program.spare_buffer = out;
        Ok(text)
    }

    /// Settles what becomes of each name and attribute group.
    fn decide(&mut self, job: &Job, references: References, changes: &mut Changes) -> Result<()> {
        for (index, &sigil) in references.sigils.others.iter().enumerate() {
            if let Some((member, name)) = job.own.filter(|(_, name)| name.start() == sigil as usize)
            {
                // Only a loser's uses can be a cast, and a loser's own name is dealt with elsewhere.
                if let token @ [b'@', ..] = self.scope.spelling(member) {
                    changes.replace(name, token);
                }
                continue;
            }
            let span = |length| Span::new(sigil as usize, (sigil + length) as usize);
            match references.uses.map_or_else(|| Use::at(job.text, sigil), |uses| uses[index]) {
                Use::Global { length, short_hash } => {
                    self.global(span(length), short_hash, job, changes)?
                }
                Use::Group { length, id } => self.group(span(length), id, job, changes),
                Use::OversizedId { length } => {
                    return Err(self
                        .bad_id(Site { kind: SiteKind::OversizedId, span: span(length) }, job)
                        .into());
                }
                Use::DebugRecord => self.seen.debug_form = Some(Form::Records),
                Use::Nothing => {}
            }
        }
        if self.types.locals != Locals::None {
            self.rename_types(job.text, references.sigils.locals, changes);
        }
        Ok(())
    }

    fn group(&mut self, span: Span, id: u32, job: &Job, changes: &mut Changes) {
        match self.groups.get(&id) {
            Some(&new) if new == id => {}
            Some(&new) => {
                changes.replace_in_parts(span, &[b"#", itoa::Buffer::new().format(new).as_bytes()])
            }
            // LLVM reads it as an empty group, which no other module's group may replace.
            None => {
                let place = || self.module.place(job.extent.part(span));
                self.seen.undefined_group.get_or_insert_with(|| (id, place()));
                changes.replace(span, b"");
            }
        }
    }

    fn rename_types(&self, text: &[u8], sigils: &[u32], changes: &mut Changes) {
        // The offsets of all types, if its neighbours ever leave a name in doubt.
        let mut offsets = None;
        let mut is_type = |name: Span| {
            type_names::is_plainly_type(text, name)
                || offsets
                    .get_or_insert_with(|| type_names::offsets(text))
                    .binary_search(&name.start())
                    .is_ok()
        };
        for Site { span, .. } in Sites::at(sigils, text, self.types.locals) {
            if let Some(token) = self.types.get(&text[span]).filter(|_| is_type(span)) {
                changes.replace(span, token);
            }
        }
        changes.edits.sort_by_key(|(span, _)| span.start());
    }

    #[cold]
    fn bad_id(&self, Site { kind, span }: Site, job: &Job) -> Diagnostic {
        let (token, place) = (quoted(&job.text[span]), self.module.place(job.extent.part(span)));
        if kind == SiteKind::OversizedId {
            return Diagnostic::error("limit", place, format!("{token} does not fit 32 bits"));
        }
        let message = format!("{token} is used, and its module does not define it");
        let help =
            format!("check whether the input is cut off; if modules were pasted, {GIVE_FILES}");
        Diagnostic::error("undefined-metadata", place, message).help(help)
    }
}
