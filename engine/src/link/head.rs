//! Changes to the head of a function, variable or alias.

use irstream_grammar::keyword::{Linkage, Visibility};
use irstream_grammar::lex::{self, Kind};
use irstream_grammar::outline::{self, EntityKind, Global, GlobalKind, parts};
use irstream_grammar::{Span, name};

use super::symbols::Hints;
use crate::edit::Edits;

/// The text of one global, and the edits to it so far.
pub(super) struct Head<'a> {
    text: &'a [u8],
    pub(super) global: Global,
    edits: Edits,
}

impl<'a> Head<'a> {
    pub(super) fn new(text: &'a [u8], global: Global) -> Self {
        Self { text, global, edits: Edits::default() }
    }

    /// `text` must be a global that was parsed before. Patching changes no syntax.
    pub(super) fn parse(text: &'a [u8]) -> Self {
        match outline::entity(text, 0).map(|entity| entity.kind) {
            Ok(EntityKind::Global(global)) => Self::new(text, global),
            other => unreachable!("a global no longer parses: {other:?}"),
        }
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.edits.apply(self.text)
    }

    /// The symbol that an alias is based on.
    pub(super) fn alias_target(&self) -> Option<&'a [u8]> {
        let value =
            (self.global.kind == GlobalKind::Alias).then(|| &self.text[self.global.value])?;
        lex::all_tokens(value).find(|token| token.kind == Kind::Global).map(|token| token.text)
    }

    /// Makes it a local symbol with the name `token`.
    pub(super) fn make_local(&mut self, linkage: Linkage, token: &[u8]) {
        self.replace_prefix(linkage.word());
        self.edits.replace(self.global.name, token);
    }

    /// Narrows it to what all modules agree on.
    pub(super) fn apply(&mut self, hints: Hints) {
        let global = self.global;
        // LLVM refuses a narrow symbol that crosses the edge of a DLL.
        if hints.visibility < global.visibility && global.dll_storage.is_none() {
            let is_kept =
                |word: &&[u8]| Visibility::from_word(word).is_none() && *word != b"dso_preemptable";
            let mut words: Vec<_> =
                lex::tokens(&self.text[global.prefix]).map(|t| t.text).filter(is_kept).collect();
            words.push(hints.visibility.word().as_bytes());
            self.replace_prefix(words.join(&b' '));
        }
        if hints.unnamed_addr < global.unnamed_addr {
            self.edits.replace(
                global.unnamed_addr_span,
                hints.unnamed_addr.map_or("", |hint| hint.word()),
            );
        }
        if (global.kind, hints.kind) == (GlobalKind::Constant, GlobalKind::Variable)
            && !global.is_definition()
            && let Some(keyword) =
                lex::tokens(&self.text[global.name.end()..global.ty.start()]).last()
        {
            self.edits.replace(Span::of(self.text, keyword.text), "global");
        }
    }

    fn replace_prefix(&mut self, words: impl AsRef<[u8]>) {
        let prefix = self.global.prefix;
        self.edits
            .replace(prefix, [words.as_ref(), if prefix.is_empty() { b" " } else { b"" }].concat());
    }

    /// A variable's alignment.
    pub(super) fn align(&self) -> Option<u64> {
        name::decimal(&self.text[self.align_span()?])
    }

    fn align_span(&self) -> Option<Span> {
        let mut tail =
            parts::atoms(&self.text[self.global.ty.end().max(self.global.value.end())..]);
        tail.find(|token| token.is_word("align"))?;
        tail.next().map(|token| Span::of(self.text, token.text))
    }

    pub(super) fn set_align(&mut self, align: u64) {
        match self.align_span() {
            Some(span) => self.edits.replace(span, align.to_string()),
            None => self.edits.insert(self.global.comdat_place.end(), format!(", align {align}")),
        }
    }

    /// Puts it in the comdat `name`, which has no sigil, or else in the one named like itself.
    /// A comdat that stood in the wrong place is moved.
    pub(super) fn set_comdat(&mut self, name: Option<&[u8]>) {
        let Global { comdat, comdat_place, .. } = self.global;
        let is_function = self.global.kind == GlobalKind::Function;
        let lead = if !is_function {
            ", "
        } else if comdat_place.is_empty() {
            " "
        } else {
            ""
        };
        let mut text = format!("{lead}comdat").into_bytes();
        text.extend(name.into_iter().flat_map(|name| [b"($", name, b")"].concat()));
        self.edits.replace(comdat_place, text);
        if self.global.has_misplaced_comdat() {
            let has_space = self.text[..comdat.start()].ends_with(b" ");
            self.edits.delete(Span::new(comdat.start() - usize::from(has_space), comdat.end()));
        }
    }

    /// The name in its `comdat($name)`, with no sigil.
    pub(super) fn written_comdat(&self) -> Option<&'a [u8]> {
        self.text[self.global.comdat_name].get(1..)
    }

    /// A declaration of the same symbol.
    pub(super) fn declaration(&self) -> Vec<u8> {
        let (text, global) = (self.text, &self.global);
        let (name, mut ty, mut parameters) =
            (&text[global.name], &text[global.ty], &text[global.parameters]);
        let mut space = &text[global.address_space];
        if global.kind.is_indirect() {
            space = pointer_address_space(&text[global.value]);
            let atoms: Vec<_> = parts::atoms(ty).collect();
            if let [.., before, last] = atoms[..]
                && last.is(b'(')
                && !(before.is_word("addrspace") || before.is_word("target"))
            {
                (ty, parameters) = (&ty[..Span::of(ty, before.text).end()], last.text);
            }
        }
        let space = if space.is_empty() { Vec::new() } else { [b" addrspace", space].concat() };
        let visibility = match global.visibility {
            Visibility::Default => String::new(),
            narrow => format!(" {}", narrow.word()),
        };
        let visibility = visibility.as_bytes();
        if !parameters.is_empty() {
            return [b"declare", visibility, b" ", ty, b" ", name, parameters, &space, b"\n"]
                .concat();
        }
        let thread_local = &text[global.prefix.end()..global.unnamed_addr_span.start()];
        let kind: &[u8] =
            if global.kind == GlobalKind::Constant { b" constant " } else { b" global " };
        [name, b" = external", visibility, b" ", thread_local, &space, kind, ty, b"\n"].concat()
    }
}

/// What follows `addrspace` in the type of an alias's target, or nothing.
pub(super) fn pointer_address_space(target: &[u8]) -> &[u8] {
    let ty = match parts::atoms(target).last() {
        _ if parts::atoms(target).next().is_some_and(parts::starts_type) => target,
        // A cast has no type before it, but one after `to`, and a `getelementptr` has its base's.
        Some(operands) if operands.is(b'(') => {
            let inner = &operands.text[1..];
            let mut atoms = parts::atoms(inner);
            let separator = atoms.find(|atom| atom.is_word("to") || atom.is(b','));
            separator.map_or(&[][..], |atom| &inner[Span::of(inner, atom.text).end()..])
        }
        _ => &[],
    };
    let atoms: Vec<_> = parts::atoms(parts::split_type(ty).map_or(&[], |(ty, _)| ty)).collect();
    match atoms[..] {
        [.., word, space] if word.is_word("addrspace") => space.text,
        [.., word, space, star] if word.is_word("addrspace") && star.is(b'*') => space.text,
        _ => &[],
    }
}
