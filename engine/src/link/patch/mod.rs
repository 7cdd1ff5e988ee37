//! Copies text and changes its references. Every byte of the output passes through here.

mod renumber;

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::outline::type_names;
use irstream_grammar::scan::{self, Site, SiteKind};

pub(super) use self::renumber::Decade;
use super::Program;
use super::debug_form::Form;
use super::metadata::NodeIds;
use super::spot::Spot;
use super::symbols::{Fate, Scope, State, undeclared};
use super::table::{Key, is_numbered};
use super::types::Renames;
use crate::diagnostic::{Diagnostic, quoted};
use crate::error::Result;
use crate::input::{Extent, GIVE_FILES, Module};
use crate::output::Buffer;

/// A text to patch.
#[derive(Clone, Copy)]
pub(super) struct Job<'t> {
    pub(super) text: &'t [u8],
    pub(super) extent: Extent,
    /// If the text is a global: which member, and the offset of its name, which is not a use.
    pub(super) own: Option<(u32, usize)>,
}

impl<'t> Job<'t> {
    pub(super) fn plain((text, extent): (&'t [u8], Extent)) -> Self {
        Self { text, extent, own: None }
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
    pub(super) undefined_group: Option<(u32, Extent)>,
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
    pub(super) decade: Decade,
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
        self.copied = span.end();
    }

    fn renumber(&mut self, span: Span, old: u32, new: u32) {
        if new != old {
            self.replace(
                Span::new(span.start() + 1, span.end()),
                itoa::Buffer::new().format(new).as_bytes(),
            );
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

impl Patcher<'_, '_> {
    pub(super) fn patch(&mut self, job: Job, out: &mut Buffer) -> Result<()> {
        let mut scratch = std::mem::take(&mut self.program.scratch);
        let mut cursor = Cursor { job, out, copied: 0, type_offsets: None };
        let mut sites = scan::sites(job.text, self.types.locals, &mut scratch);
        loop {
            let (ids, decade) = (self.nodes.longest, self.decade);
            cursor.copied =
                renumber::while_plain(job.text, cursor.copied, &mut sites, ids, decade, cursor.out);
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
            self.decade = Decade::of(new);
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

    pub(super) fn undefined_node(&self, token: &[u8], extent: Extent) -> Diagnostic {
        let message = format!("{} is used, and its module does not define it", quoted(token));
        let help =
            format!("check whether the input is cut off; if modules were pasted, {GIVE_FILES}");
        Diagnostic::error("undefined-metadata", self.module.place(extent), message).help(help)
    }

    fn global(&mut self, span: Span, cursor: &mut Cursor) -> Result<()> {
        let Job { text, own, .. } = cursor.job;
        if let Some((member, _)) = own.filter(|&(_, name)| name == span.start()) {
            // Only a loser's uses can be a cast, and a loser's own name is dealt with elsewhere.
            if let token @ [b'@', ..] = self.scope.spelling(member) {
                cursor.replace(span, token);
            }
            return Ok(());
        }
        let key = Key::of(&text[span]);
        if key.bytes.starts_with(b"llvm.dbg.") {
            self.seen.debug_form = Some(Form::Calls);
        }
        let index = match self.scope.find(&key, &self.program.symbols) {
            Ok(index) => index,
            Err(symbol) => return self.undeclared_use(&key, symbol, cursor.job.extent.part(span)),
        };
        let user = own.map(|(user, _)| &self.scope.members[user as usize]);
        let (user_comdat, user_is_indirect) =
            user.map_or((None, false), |u| (u.comdat, u.hints.kind.is_indirect()));
        let is_anchor = follows_blockaddress(&text[..span.start()]);
        let member = &mut self.scope.members[index as usize];
        let has_lost = matches!(member.fate, Fate::Drop | Fate::DeclareIfUsed | Fate::Clone);
        if has_lost && member.is_definition && (is_anchor || user_is_indirect) {
            cursor.replace(span, self.copy_of(index));
            return Ok(());
        }
        member.is_referenced_outside_comdat |= member.comdat != user_comdat;
        if !std::mem::replace(&mut member.is_referenced, true)
            && matches!(member.fate, Fate::HoldIfUsed | Fate::DeclareIfUsed)
        {
            self.seen.needs.push(Need { member: index, is_copy: false });
        }
        if !member.spelling.is_empty() {
            cursor.replace(span, self.scope.spelling(index));
        }
        self.seen.anchors.extend(is_anchor.then_some(index));
        Ok(())
    }

    /// The token of an internal copy of `member`, which is made if it is asked for.
    pub(super) fn copy_of(&mut self, index: u32) -> &[u8] {
        self.copies.entry(index).or_insert_with(|| {
            self.seen.needs.push(Need { member: index, is_copy: true });
            let member = &self.scope.members[index as usize];
            let name = self.scope.name(member, &self.program.symbols).to_vec();
            self.program.new_local_name(&name, member.spot, false)
        })
    }

    /// A name that the module does not declare binds to an external symbol of another module.
    #[cold]
    fn undeclared_use(&mut self, key: &Key, symbol: Option<u32>, extent: Extent) -> Result<()> {
        let symbols = &mut self.program.symbols;
        let is_declared = symbol
            .is_some_and(|id| matches!(symbols.table[id].state, State::Declared | State::Defined));
        if !is_declared && key.bytes.starts_with(b"llvm.") {
            return Ok(());
        }
        if !is_declared && (self.module.is_last || is_numbered(&key.bytes)) {
            return Err(undeclared(&key.bytes, self.module.place(extent)).into());
        }
        let id = symbol.unwrap_or_else(|| symbols.table.intern(key));
        symbols.claim(id, || self.module.place(extent))?;
        let symbol = &mut symbols.table[id];
        symbol.is_referenced = true;
        if !is_declared && symbol.state != State::Used {
            symbol.state = State::Used;
            symbol.spot = Spot::new(self.scope.number, self.module.position_at(extent.offset)?);
        }
        Ok(())
    }
}

#[inline]
fn follows_blockaddress(before: &[u8]) -> bool {
    let before = before.trim_ascii_end().strip_suffix(b"(");
    before.is_some_and(|before| before.trim_ascii_end().ends_with(b"blockaddress"))
}
