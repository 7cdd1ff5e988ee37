//! What one module offers to the others, and what it takes from them.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use irstream_grammar::Span;
use irstream_grammar::full::{Bump, EntityKind};
use irstream_grammar::keyword::{Linkage, Selection};

use super::shape::{Shape, Shaper};
use crate::ir::Module;
use crate::ir::symbol::{Global, is_declaration};
use crate::report::{Place, Snippet};
use crate::text::position::Position;
use crate::text::source::Source;

/// The symbols of a module that linking matches by name. It borrows nothing from the text.
#[derive(Default)]
pub(crate) struct Interface {
    /// Its definitions, and the declarations that it uses, in the order of the text.
    pub(super) symbols: Vec<Symbol>,
}

pub(super) struct Symbol {
    pub(super) name: Box<[u8]>,
    pub(super) role: Role,
    pub(super) comdat: Option<(Box<[u8]>, Selection)>,
    /// Whether its own module refers to it.
    pub(super) is_used: bool,
    pub(super) shape: Shape,
    pub(super) site: Site,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Declaration,
    Definition(Linkage),
}

impl Interface {
    /// The interface of `module`, which was read from `source` and has been verified. Verifying is
    /// what notes the uses of each global.
    pub(in crate::verify) fn of<'m>(module: &'m Module<'m>, source: &Source) -> Self {
        let selections: HashMap<_, _> = (module.entities.iter())
            .filter_map(|entity| match entity.kind {
                EntityKind::Comdat(comdat, selection) => Some((comdat.name, selection)),
                _ => None,
            })
            .collect();
        let arena = Bump::new();
        let mut shaper = Shaper::new(module, &arena);
        let file = Arc::new((source.name().to_owned(), source.pipe.clone()));
        let mut symbols = Vec::new();
        for written in module.entities.iter().filter_map(|entity| entity.symbol()) {
            // A second symbol of one name is a fault of the module itself.
            let global = module.find(written.name.name);
            let Some(global) = global.filter(|it| it.symbol.name.span == written.name.span) else {
                continue;
            };
            let Some(role) = role_of(global) else { continue };
            let comdat = written.comdat.and_then(|it| selections.get_key_value(&it.name));
            symbols.push(Symbol {
                name: written.name.name.bytes().into(),
                role,
                comdat: comdat.map(|(name, &selection)| (name.bytes().into(), selection)),
                is_used: global.usage.is_used(),
                shape: shaper.of(global),
                site: Site::of(written.name.span, source, file.clone()),
            });
        }
        Self { symbols }
    }
}

/// `None` if no other module has a say in `global`.
fn role_of(global: &Global<'_>) -> Option<Role> {
    let linkage = global.symbol.linkage.unwrap_or(Linkage::External);
    let is_unnamed = global.symbol.name.name.is_number();
    if global.is_reserved || is_unnamed || linkage.is_local() || linkage == Linkage::Appending {
        None
    } else if is_declaration(global.kind) {
        global.usage.is_used().then_some(Role::Declaration)
    } else {
        Some(Role::Definition(linkage))
    }
}

/// Where a name stands. Few are ever shown, so its snippet is made only then.
pub(super) struct Site {
    /// The name of the module, and of any pipe that it came through.
    file: Arc<(String, Option<String>)>,
    position: Position,
    /// More of the text on both sides than a snippet shows.
    surroundings: Box<[u8]>,
    name: Range<usize>,
}

impl Site {
    const BEFORE: usize = 80;
    const AFTER: usize = 160;

    fn of(name: Span, source: &Source, file: Arc<(String, Option<String>)>) -> Self {
        let text = source.text();
        let start = name.start().saturating_sub(Self::BEFORE);
        let end = text.len().min(name.start() + Self::AFTER);
        Self {
            file,
            position: source.position(name.start()),
            surroundings: text[start..end].into(),
            name: name.start() - start..name.end().min(end) - start,
        }
    }

    pub(super) fn place(&self) -> Place {
        let (file, pipe) = (*self.file).clone();
        let Position { line, column } = self.position;
        let snippet = Snippet::around(&self.surroundings, self.name.clone());
        Place { file, pipe, line, column, snippet }
    }
}
