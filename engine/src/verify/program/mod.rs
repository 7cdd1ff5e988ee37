//! Rules on how the modules of one program fit together.
//!
//! LLVM links by name alone, so each module may be valid and the program still wrong. Every module
//! gives an [`Interface`] while it is verified, and only those are kept until the input ends.

mod interface;
mod shape;

use foldhash::{HashMap, HashSet};
use irstream_grammar::keyword::{Linkage, Selection};

pub(crate) use self::interface::Interface;
use self::interface::{Role, Symbol};
use crate::demangle;
use crate::ir::rule::Rule;
use crate::report::{Diagnostic, Finding};

/// How a module is linked to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precedence {
    /// Linkage decides which definition prevails.
    Equal,
    /// Its definitions replace earlier ones.
    Overriding,
    /// Its definitions only count where there is none yet.
    Yielding,
}

/// The modules so far.
#[derive(Default)]
pub(crate) struct Program {
    /// The definitions that prevail or have prevailed, and every symbol that is used.
    symbols: Vec<Symbol>,
    /// The place in `symbols` of the definition that prevails for each name.
    prevailing: HashMap<Box<[u8]>, usize>,
    /// Those of which a member has prevailed.
    comdats: HashSet<Box<[u8]>>,
}

impl Program {
    /// Adds the next module, and gives an error for each symbol that it defines a second time.
    pub(crate) fn add(&mut self, module: Interface, precedence: Precedence) -> Vec<Diagnostic> {
        let mut duplicates = Vec::new();
        let mut comdats = Vec::new();
        for symbol in module.symbols {
            let rival = self.prevailing.get(&symbol.name).map(|&index| &self.symbols[index]);
            let verdict = match rival {
                _ if symbol.role == Role::Declaration => Verdict::Loses,
                None => Verdict::Prevails,
                Some(rival) => self.contest(&symbol, rival, precedence),
            };
            match (verdict, rival) {
                (Verdict::Prevails, _) => {
                    comdats.extend(symbol.comdat.as_ref().map(|(name, _)| name.clone()));
                    self.prevailing.insert(symbol.name.clone(), self.symbols.len());
                    self.symbols.push(symbol);
                }
                (Verdict::Clashes, Some(rival)) => {
                    let message = format!("{} is defined twice", demangle::quoted(&symbol.name));
                    let note = "it was first defined here";
                    duplicates.push(diagnose(Rule::DuplicateSymbol, &symbol, message, rival, note));
                }
                _ if symbol.is_used => self.symbols.push(symbol),
                _ => {}
            }
        }
        self.comdats.extend(comdats);
        duplicates
    }

    /// A warning for each used symbol that disagrees with the definition that prevails, in the
    /// order of the input. A definition that has lost is one more declaration.
    pub(crate) fn mismatches(&self) -> impl Iterator<Item = Diagnostic> {
        self.symbols.iter().filter(|symbol| symbol.is_used).filter_map(|symbol| {
            let definition = &self.symbols[*self.prevailing.get(&symbol.name)?];
            let (rule, complaint) = shape::mismatch(&symbol.shape, &definition.shape)?;
            let message = format!("{} {complaint}", demangle::quoted(&symbol.name));
            Some(diagnose(rule, symbol, message, definition, "this definition prevails"))
        })
    }

    fn contest(&self, new: &Symbol, old: &Symbol, precedence: Precedence) -> Verdict {
        let (Role::Definition(new_linkage), Role::Definition(old_linkage)) = (new.role, old.role)
        else {
            return Verdict::Loses;
        };
        if precedence == Precedence::Overriding {
            return Verdict::Prevails;
        }
        let is_larger = new.shape.size() > old.shape.size();
        let contested = new.comdat.as_ref().filter(|(name, _)| self.comdats.contains(name));
        match (contested.map(|(_, selection)| selection), old_linkage, new_linkage) {
            (_, _, Linkage::AvailableExternally) => Verdict::Loses,
            (_, Linkage::AvailableExternally, _) => Verdict::Prevails,
            _ if precedence == Precedence::Yielding => Verdict::Loses,
            (Some(Selection::Largest), ..) => Verdict::prevails_if(is_larger),
            (Some(Selection::Any | Selection::ExactMatch | Selection::SameSize), ..) => {
                Verdict::Loses
            }
            (_, Linkage::External, Linkage::External) => Verdict::Clashes,
            (_, _, Linkage::External) => Verdict::Prevails,
            (_, Linkage::Common, Linkage::Common) => Verdict::prevails_if(is_larger),
            (_, old, Linkage::Common) => Verdict::prevails_if(old != Linkage::External),
            (_, old, new) => Verdict::prevails_if(old.is_linkonce() && new.is_weak()),
        }
    }
}

/// What becomes of a definition beside the one that has prevailed so far.
#[derive(Clone, Copy)]
enum Verdict {
    Prevails,
    Loses,
    Clashes,
}

impl Verdict {
    fn prevails_if(condition: bool) -> Self {
        if condition { Self::Prevails } else { Self::Loses }
    }
}

fn diagnose(rule: Rule, at: &Symbol, message: String, other: &Symbol, note: &str) -> Diagnostic {
    let finding = Finding::new(rule.severity(), rule.name(), at, message).note(other, note);
    finding.locate(|symbol| symbol.site.place())
}
