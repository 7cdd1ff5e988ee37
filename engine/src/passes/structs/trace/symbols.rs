//! Globals, and what holds their addresses outside functions.

use irstream_grammar::full::{EntityKind, Symbol, Variable};
use irstream_grammar::lex::{self, Kind};
use irstream_grammar::{Name, Span};

use super::{Label, Object, RootKind, Storage, Tracer};
use crate::passes::structs::reason::{Obstacle, Reason};

impl<'a> Tracer<'a, '_> {
    pub(super) fn define_globals(&mut self) {
        for (span, variable) in self.program.variables() {
            let name = variable.symbol.name.name;
            if variable.initializer.is_none()
                || !self.catalog.holds_struct(&variable.ty)
                || name.bytes().starts_with(b"llvm.")
            {
                continue;
            }
            let label = Label { id: name.into(), function: None, span };
            match self.global_object(variable) {
                Ok(object) => {
                    let space = self.program.space(variable.symbol.address_space);
                    let root = self.graph.add_root(label, RootKind::Object(object), space);
                    self.globals.insert(name, root);
                }
                Err(obstacle) => self.graph.refused.push((label, obstacle)),
            }
        }
    }

    fn global_object(&mut self, variable: &'a Variable<'a>) -> Result<Object<'a>, Obstacle> {
        let symbol = &variable.symbol;
        if !symbol.is_local() {
            return Err(Reason::Visible.at(symbol.name.span));
        }
        if symbol.section.or(symbol.partition).is_some()
            || symbol.comdat.is_some()
            || symbol.attachments.iter().any(|attachment| attachment.name != b"dbg")
            || variable.externally_initialized
            || !variable.attributes.is_empty()
        {
            return Err(Reason::Property.at(symbol.name.span));
        }
        let shape = self.object_shape(&variable.ty)?;
        let align = symbol.align.map_or(1, |align| align.bytes);
        Ok(Object { storage: Storage::Global(variable), shape, align })
    }

    /// Pins each symbol that is named outside a function body. This goes by tokens, so that no
    /// kind of reference can be overlooked.
    pub(super) fn trace_top_level(&mut self) {
        for entity in &self.program.entities {
            let span = match entity.kind {
                EntityKind::UseListOrder(_) => continue,
                EntityKind::ModuleAsm(assembly) => {
                    self.read_assembly(&assembly.bytes());
                    continue;
                }
                EntityKind::Function(function) => function.head,
                _ => entity.span,
            };
            let start = entity.symbol().map_or(span.start(), |symbol| symbol.name.span.end());
            self.pin_mentioned(Span::new(start, span.end()));
        }
        self.program.module.metadata.nodes().for_each(|node| self.pin_mentioned(node.span()));
    }

    fn pin_mentioned(&mut self, span: Span) {
        let text = self.program.text;
        if memchr::memchr(b'@', &text[span]).is_some() {
            for token in lex::tokens(&text[span]).filter(|token| token.kind == Kind::Global) {
                self.pin(token.name(), Reason::Mentioned.at(Span::of(text, token.text)));
            }
        }
    }

    /// Keeps a global whole, or a function's signature as it is.
    pub(super) fn pin(&mut self, name: Name<'a>, obstacle: Obstacle) {
        if let Some(&root) = self.globals.get(&name) {
            self.graph.obstruct(root, obstacle);
        } else if let Some(&function) = self.functions.get(&name) {
            self.fix_signature(function, Reason::PassedToAddressTaken.at(obstacle.span));
        }
    }

    /// Linking drops all but one copy of an inline function, and may so leave a global unused
    /// that the dropped copy kept whole. A run on the linked module must not split it then.
    pub(super) fn pin_leftovers(&mut self) {
        let mut symbols = self.program.entities.iter().filter_map(|entity| entity.symbol());
        let may_have_won = |symbol: &Symbol| {
            symbol.comdat.is_some()
                || symbol.linkage.is_some_and(|l| l.is_linkonce() || l.is_weak())
        };
        if symbols.any(may_have_won) {
            for &root in self.globals.values().filter(|root| !self.used.contains(root)) {
                self.graph.obstruct(root, Reason::Unused.at(self.graph.roots[root].label.span));
            }
        }
    }

    pub(super) fn read_assembly(&mut self, assembly: &[u8]) {
        for word in assembly.split(|&byte| !byte.is_ascii_alphanumeric() && !b"_.".contains(&byte))
        {
            // Object formats put these before a symbol's name.
            let prefixes: [&[u8]; 5] = [b"", b"_", b".L", b"L_", b"l_"];
            let names = prefixes.iter().filter_map(|prefix| word.strip_prefix(*prefix));
            self.assembly_words.extend(names.map(<[u8]>::to_vec));
        }
    }

    pub(super) fn pin_assembly_names(&mut self) {
        if self.assembly_words.is_empty() {
            return;
        }
        for symbol in self.program.entities.iter().filter_map(|entity| entity.symbol()) {
            let name = symbol.name.name.bytes();
            let unmangled = name.strip_prefix(b"\x01").unwrap_or(&name);
            if !symbol.name.name.is_number() && self.assembly_words.contains(unmangled) {
                self.pin(symbol.name.name, Reason::NamedInAssembly.at(symbol.name.span));
            }
        }
    }
}
