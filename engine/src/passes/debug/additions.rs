//! New metadata for a module: nodes, list entries, flags and attachments.

use std::fmt::Display;

use foldhash::HashSet;
use irstream_grammar::full::{EntityKind, Function, Instruction};
use irstream_grammar::name::write_string;
use irstream_grammar::scan::{self, Locals, SiteKind};

use crate::ir::WholeModule;
use crate::ir::flags::FLAGS;
use crate::ir::metadata::{Item, UNITS};
use crate::text::edit::Edits;

/// A module flag, with the merge behaviour that clang gives it.
#[derive(Clone, Copy)]
pub(super) struct Flag {
    pub(super) key: &'static str,
    behavior: u8,
    value: u8,
}

const WARNING: u8 = 2;
const MAX: u8 = 7;

impl Flag {
    pub(super) const VERSION: Self =
        Self { key: "Debug Info Version", behavior: WARNING, value: 3 };
    pub(super) const CODE_VIEW: Self = Self { key: "CodeView", behavior: WARNING, value: 1 };
    pub(super) const DWARF: Self = Self { key: "Dwarf Version", behavior: MAX, value: 4 };
}

/// Edits that add to a module. New nodes go at its end, so no line before them moves.
pub(super) struct Additions<'a> {
    pub(super) edits: Edits,
    module: &'a WholeModule<'a>,
    line_break: &'static str,
    ids: Option<FreshIds>,
    nodes: Vec<u8>,
    /// What each named metadata gains.
    entries: Vec<(&'static str, Vec<u32>)>,
    untyped_signature: Option<u32>,
}

impl<'a> Additions<'a> {
    pub(super) fn to(module: &'a WholeModule<'a>) -> Self {
        let first_line = memchr::memchr(b'\n', module.text).map(|end| &module.text[..end]);
        Self {
            edits: Edits::default(),
            module,
            line_break: if matches!(first_line, Some([.., b'\r'])) { "\r\n" } else { "\n" },
            ids: None,
            nodes: Vec::new(),
            entries: Vec::new(),
            untyped_signature: None,
        }
    }

    /// Defines a node, and gives its id.
    pub(super) fn node(&mut self, body: impl Display) -> u32 {
        self.copied_node(body.to_string().as_bytes())
    }

    /// Like [`node`](Self::node), for a `body` with text from the input, which need not be UTF-8.
    pub(super) fn copied_node(&mut self, body: &[u8]) -> u32 {
        let id = self.ids.get_or_insert_with(|| FreshIds::for_text(self.module.text)).take();
        for part in [format!("!{id} = ").as_bytes(), body, self.line_break.as_bytes()] {
            self.nodes.extend_from_slice(part);
        }
        id
    }

    pub(super) fn file(&mut self, name: &[u8], directory: &[u8]) -> u32 {
        let (name, directory) = (quoted(name), quoted(directory));
        self.node(format_args!("!DIFile(filename: {name}, directory: {directory})"))
    }

    /// Defines and lists a compile unit. DWARF has no language code for LLVM IR, and C is the
    /// one that every debugger reads.
    pub(super) fn unit(&mut self, file: impl Display, producer: &str) -> u32 {
        let unit = self.node(format_args!(
            "distinct !DICompileUnit(language: DW_LANG_C, file: {file}, producer: \"{producer}\", \
             emissionKind: FullDebug, nameTableKind: None)"
        ));
        self.list(UNITS, unit);
        unit
    }

    /// A `DISubroutineType` that says nothing of the parameters or the result.
    pub(super) fn untyped_signature(&mut self) -> u32 {
        let known = self.untyped_signature;
        let id = known.unwrap_or_else(|| self.node("!DISubroutineType(types: !{})"));
        *self.untyped_signature.insert(id)
    }

    /// Adds a node to the named metadata `name`.
    pub(super) fn list(&mut self, name: &'static str, id: u32) {
        match self.entries.iter_mut().find(|(own, _)| *own == name) {
            Some((_, ids)) => ids.push(id),
            None => self.entries.push((name, vec![id])),
        }
    }

    /// Adds `flag`, unless the module has a value of its own for it.
    pub(super) fn default_flag(&mut self, Flag { key, behavior, value }: Flag) {
        if self.module.flag(key).is_none() {
            let id = self.node(format_args!("!{{i32 {behavior}, !\"{key}\", i32 {value}}}"));
            self.list(FLAGS, id);
        }
    }

    /// Sets the only version of debug info that LLVM keeps. Tells whether that took a change.
    pub(super) fn set_version(&mut self) -> bool {
        let Flag { key, value: version, .. } = Flag::VERSION;
        let module = self.module;
        let Some(flag) = module.flag(key) else {
            self.default_flag(Flag::VERSION);
            return true;
        };
        if flag.value.integer() == Some(version.into()) {
            return false;
        }
        let mut nodes = module.metadata.listed(FLAGS).filter_map(Item::node);
        let syntax = nodes.find(|node| node.span() == flag.span).and_then(|one| module.syntax(one));
        let written = syntax.and_then(|syntax| syntax.operands.last());
        written.inspect(|value| self.edits.replace(value.span, format!("i32 {version}"))).is_some()
    }

    pub(super) fn attach_subprogram(&mut self, function: &Function, id: u32) {
        // Beside its other attachments: a misplaced `comdat` may follow those.
        let last = function.symbol.attachments.last().map_or(function.head, |last| last.span);
        self.edits.insert(last.end(), format!(" !dbg !{id}"));
    }

    pub(super) fn attach_location(
        &mut self,
        instruction: &Instruction,
        location: impl AsRef<[u8]>,
    ) {
        self.edits.insert(instruction.span.end(), [b", !dbg ", location.as_ref()].concat());
    }

    pub(super) fn finish(mut self) -> Edits {
        let mut new_lists = String::new();
        for (name, ids) in self.entries {
            let ids = ids.iter().map(|id| format!("!{id}")).collect::<Vec<_>>().join(", ");
            let mut lists = self.module.metadata.lists().iter();
            let list = lists.rfind(|list| *list.name == *name.as_bytes());
            match list.map(|list| (list.span, list.operands)) {
                Some((_, [.., last])) => self.edits.insert(last.span.end(), format!(", {ids}")),
                Some((list, [])) => self.edits.insert(list.end() - "}".len(), ids),
                None => new_lists += &format!("!{name} = !{{{ids}}}{}", self.line_break),
            }
        }
        if !new_lists.is_empty() || !self.nodes.is_empty() {
            // After some summary entries, LLVM's lexer no longer reads the name of a field.
            let mut entities = self.module.entities.iter();
            let summary = entities.find(|entity| matches!(entity.kind, EntityKind::Summary));
            let end = summary.map_or(self.module.text.len(), |summary| summary.span.start());
            if !self.module.text[..end].ends_with(b"\n") {
                self.edits.insert(end, self.line_break);
            }
            self.edits.insert(end, new_lists);
            self.edits.insert(end, self.nodes);
        }
        self.edits
    }
}

/// `bytes` as a string of LLVM IR, which is all ASCII.
pub(super) fn quoted(bytes: &[u8]) -> String {
    let mut quoted = Vec::new();
    write_string(&mut quoted, bytes);
    quoted.into_iter().map(char::from).collect()
}

/// Ids that a text neither defines nor uses: those past its highest, and then those in its gaps.
struct FreshIds {
    used: HashSet<u32>,
    last: u32,
}

impl FreshIds {
    fn for_text(text: &[u8]) -> Self {
        let used: HashSet<u32> = scan::sites(text, Locals::None, &mut scan::Sigils::default())
            .filter_map(|site| match site.kind {
                SiteKind::Metadata(id) => Some(id),
                _ => None,
            })
            .collect();
        Self { last: used.iter().copied().max().unwrap_or(u32::MAX), used }
    }

    fn take(&mut self) -> u32 {
        loop {
            self.last = self.last.wrapping_add(1);
            if !self.used.contains(&self.last) {
                return self.last;
            }
        }
    }
}
