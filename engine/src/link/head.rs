//! Changes to the head of a function, variable or alias.

use irstream_grammar::keyword::{Linkage, Visibility};
use irstream_grammar::lex::{self, Kind};
use irstream_grammar::outline::{self, EntityKind, Global, GlobalKind, parts};
use irstream_grammar::{Span, name};

use super::symbols::Hints;
use crate::text::edit::Edits;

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

    /// Takes a private symbol out of its comdat, and keeps it from being emitted.
    pub(super) fn make_available_externally(&mut self) {
        self.replace_prefix("available_externally dso_local");
        self.delete_words(self.global.comdat);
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
        match hints.unnamed_addr {
            hint if hint >= global.unnamed_addr => {}
            Some(hint) => self.edits.replace(global.unnamed_addr_span, hint.word()),
            None => self.delete_words(global.unnamed_addr_span),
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
            None => {
                let place = Span::at(self.global.comdat_place.end());
                self.edits.replace_tokens(self.text, place, format!(", align {align}"));
            }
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
        self.edits.replace_tokens(self.text, comdat_place, text);
        if self.global.has_misplaced_comdat() {
            self.delete_words(comdat);
        }
    }

    /// Deletes `span`, and one of the spaces around it.
    fn delete_words(&mut self, span: Span) {
        let has_two =
            self.text[..span.start()].ends_with(b" ") && self.text[span.end()..].starts_with(b" ");
        let span = Span::new(span.start(), span.end() + usize::from(has_two));
        if has_two {
            self.edits.delete(span)
        } else {
            self.edits.replace_tokens(self.text, span, "")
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
        let space = if space.is_empty() { Vec::new() } else { [b"addrspace", space].concat() };
        let is_narrow = global.visibility != Visibility::Default;
        let visibility = if is_narrow { global.visibility.word().as_bytes() } else { b"" };
        let mut words: Vec<&[u8]> = Vec::new();
        let callee = [name, parameters].concat();
        if parameters.is_empty() {
            let thread_local = text.get(global.prefix.end()..global.unnamed_addr_span.start());
            let thread_local = lex::skip_trivia(thread_local.unwrap_or_default());
            let kind: &[u8] =
                if global.kind == GlobalKind::Constant { b"constant" } else { b"global" };
            words.extend([name, b"= external", visibility, thread_local, &space, kind, ty]);
        } else {
            words.extend([b"declare", visibility, ty, &callee, &space]);
        }
        words.retain(|word| !word.is_empty());
        [&words.join(&b' ')[..], b"\n"].concat()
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
