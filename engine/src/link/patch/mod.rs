//! Copies text and changes its references. Every byte of the output passes through here.

mod bulk;
mod global;
mod renumber;

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::outline::type_names;
use irstream_grammar::scan::{self, Backend, Locals, Site, SiteKind, Sites};

pub(super) use self::bulk::Bulk;
use self::renumber::Shift;
use super::Program;
use super::debug_form::Form;
use super::index::Index;
use super::metadata::NodeIds;
use super::symbols::Scope;
use super::types::Renames;
use crate::diagnostic::{Diagnostic, quoted};
use crate::edit::gap_before;
use crate::error::Result;
use crate::input::{Extent, GIVE_FILES, Module};
use crate::output::Buffer;

/// A text to patch.
#[derive(Clone, Copy)]
pub(super) struct Job<'t> {
    pub(super) text: &'t [u8],
    /// The text and any that follows it, which lets its last bytes be read many at a time.
    pub(super) onward: &'t [u8],
    pub(super) extent: Extent,
    /// If the text is a global: which member, and the offset of its name, which is not a use.
    pub(super) own: Option<(u32, usize)>,
    /// Its sigils for [`Locals::Named`], if they are known.
    pub(super) sigils: Option<&'t [u32]>,
}

impl<'t> Job<'t> {
    pub(super) fn plain((text, extent): (&'t [u8], Extent)) -> Self {
        Self { text, onward: text, extent, own: None, sigils: None }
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
    undefined_group: Option<(u32, Extent)>,
}

pub(super) struct Patcher<'p, 'a> {
    pub(super) program: &'p mut Program,
    pub(super) module: &'p Module,
    pub(super) scope: Scope,
    pub(super) nodes: NodeIds,
    pub(super) groups: HashMap<u32, u32>,
    pub(super) types: Renames<'a>,
    /// Whether to change only the `!N` that the module defines.
    pub(super) is_metadata_only: bool,
    /// The token of each member's internal copy.
    pub(super) copies: HashMap<u32, Vec<u8>>,
    pub(super) seen: Seen,
    /// The longest run of `nodes`.
    pub(super) shift: Shift,
}

/// How far a job has come.
struct Cursor<'t, 'o> {
    job: Job<'t>,
    out: &'o mut Buffer,
    copied: usize,
    /// The offsets of the job's types, if its neighbours ever leave a name in doubt.
    type_offsets: Option<Vec<usize>>,
}

impl Cursor<'_, '_> {
    fn replace(&mut self, span: Span, text: &[u8]) {
        self.out.push(&self.job.text[self.copied..span.start()]);
        self.out.push(text);
        self.out.push(gap_before(&self.job.text[span.end()..]));
        self.copied = span.end();
    }

    /// Takes the next `sites`, for as long as they are ids that `shift` covers.
    #[inline]
    fn shift_ids(&mut self, shift: Shift, sites: &mut Sites) {
        /// What one call may write. A longer text just takes another.
        const ROOM: usize = 16 << 10;
        if !sites.may_be_at_id() {
            return;
        }
        self.out.fill(ROOM, |room| {
            let written;
            (self.copied, written) = shift.apply(sites, self.copied, room);
            written
        });
    }

    fn renumber(&mut self, span: Span, old: u32, new: u32) {
        if new != old {
            self.out.push(&self.job.text[self.copied..=span.start()]);
            self.out.push(itoa::Buffer::new().format(new).as_bytes());
            self.copied = span.end();
        }
    }

    fn is_type(&mut self, name: Span) -> bool {
        let text = self.job.text;
        type_names::is_plainly_type(text, name) || {
            let offsets = self.type_offsets.get_or_insert_with(|| type_names::offsets(text));
            offsets.binary_search(&name.start()).is_ok()
        }
    }
}

impl<'p> Patcher<'p, '_> {
    /// Gives the module's nodes their ids, and takes its scope. All else stays as it is for now.
    pub(super) fn new(
        program: &'p mut Program,
        module: &'p Module,
        index: &mut Index,
        is_metadata_only: bool,
    ) -> Result<Self> {
        let is_first = index.scope.number == 1;
        let nodes = NodeIds::assign(&index.nodes, is_first, &mut program.next_node, module)?;
        Ok(Self {
            shift: Shift::of(nodes.longest),
            nodes,
            program,
            module,
            scope: std::mem::take(&mut index.scope),
            groups: index.attributes.iter().map(|&(id, _)| (id, id)).collect(),
            types: Renames::default(),
            is_metadata_only,
            copies: HashMap::default(),
            seen: Seen::default(),
        })
    }

    pub(super) fn undefined_group_warning(&self) -> Option<Diagnostic> {
        let (id, extent) = self.seen.undefined_group?;
        let message = format!("`#{id}` is used, and its module does not define it, so it is empty");
        let warning =
            Diagnostic::warning("undefined-attributes", self.module.place(extent), message);
        Some(warning.help("check whether the input is cut off"))
    }

    pub(super) fn patch(&mut self, job: Job, out: &mut Buffer) -> Result<()> {
        let mut scratch = std::mem::take(&mut self.program.scratch);
        let mut cursor = Cursor { job, out, copied: 0, type_offsets: None };
        let locals = self.types.locals;
        let sigils = match (job.sigils, locals) {
            (Some(sigils), Locals::Named) => sigils,
            (Some(sigils), Locals::None) => scan::without_locals(job.text, sigils, &mut scratch),
            _ => Backend::best().sigils(job.text, locals, &mut scratch),
        };
        let mut sites = Sites::at(sigils, job.onward, locals);
        loop {
            cursor.shift_ids(self.shift, &mut sites);
            let Some(site) = sites.next() else { break };
            self.site(site, &mut cursor)?;
        }
        cursor.out.push(&job.text[cursor.copied..]);
        self.program.scratch = scratch;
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

    fn site(&mut self, Site { kind, span }: Site, cursor: &mut Cursor) -> Result<()> {
        let Job { text, extent, .. } = cursor.job;
        if let SiteKind::Metadata(old) = kind
            && let Some(new) = self.nodes.get(old)
        {
            cursor.renumber(span, old, new);
            return Ok(());
        }
        match kind {
            _ if self.is_metadata_only => {}
            SiteKind::Global => self.global(span, cursor)?,
            SiteKind::Local => {
                if let Some(token) = self.types.get(&text[span]).filter(|_| cursor.is_type(span)) {
                    cursor.replace(span, token);
                }
            }
            SiteKind::DebugRecord => self.seen.debug_form = Some(Form::Records),
            SiteKind::Attributes(id) => match self.groups.get(&id) {
                Some(&new) => cursor.renumber(span, id, new),
                // LLVM reads it as an empty group, which no other module's group may replace.
                None => {
                    self.seen.undefined_group.get_or_insert((id, extent.part(span)));
                    cursor.replace(span, b"");
                }
            },
            SiteKind::Metadata(_) => {
                return Err(self.undefined_node(&text[span], extent.part(span)).into());
            }
            SiteKind::OversizedId => {
                let message = format!("{} does not fit 32 bits", quoted(&text[span]));
                return Err(Diagnostic::error(
                    "limit",
                    self.module.place(extent.part(span)),
                    message,
                )
                .into());
            }
        }
        Ok(())
    }

    fn undefined_node(&self, token: &[u8], extent: Extent) -> Diagnostic {
        let message = format!("{} is used, and its module does not define it", quoted(token));
        let help =
            format!("check whether the input is cut off; if modules were pasted, {GIVE_FILES}");
        Diagnostic::error("undefined-metadata", self.module.place(extent), message).help(help)
    }
}
