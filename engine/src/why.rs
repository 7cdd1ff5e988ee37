//! What [`why`](crate::why()) says of a global: whether it stays in the program, and what keeps it.

use std::fmt;

use crate::demangle;
use crate::report::{Place, printable};

/// What becomes of one definition, or of the declaration of a symbol that has none.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation<P = Place> {
    /// The global.
    pub symbol: Symbol,
    /// Where its text is.
    pub place: P,
    /// Whether it stays.
    pub verdict: Verdict<P>,
}

/// Whether a global stays in the program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict<P = Place> {
    /// It stays. This is a shortest chain to it, which starts at a root.
    Kept(Vec<Step<P>>),
    /// Nothing that stays refers to it.
    Dropped,
    /// The definition of its name at this place has prevailed.
    Replaced(P),
}

/// One global on the way from a root.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step<P = Place> {
    /// The global.
    pub symbol: Symbol,
    /// What makes it a root, or else how the global of the step before keeps it.
    pub cause: Cause,
    /// Where the input says so.
    pub place: P,
}

/// The name of a global.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// As its module spells it, with no `@` and no quotes.
    pub name: String,
    /// What that stands for, if it is mangled for C++ or Rust.
    pub demangled: Option<String>,
}

/// Why a global stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// An export matches it.
    Exported,
    /// Nothing was exported, and another object could use it.
    Visible,
    /// `internalize` has made it internal, and keeps it whether it is used or not.
    Internalized,
    /// It is `dllexport` or `externally_initialized`, or one of LLVM's own.
    Preserved,
    /// A back end or a runtime library may use it by name.
    BackEnd,
    /// `llvm.used` lists it.
    Used,
    /// `llvm.compiler.used` lists it.
    CompilerUsed,
    /// `llvm.global_ctors` lists it.
    Constructor,
    /// `llvm.global_dtors` lists it.
    Destructor,
    /// A constructor or a destructor runs only together with it.
    Key,
    /// Module-level assembly or a module flag names it.
    Assembly,
    /// It is in a section that the system's loader walks.
    Startup,
    /// The global before it calls it.
    Call,
    /// The global before it has its address, or that of one of its blocks.
    Address,
    /// The global before it is an alias or an ifunc that leads to it.
    Alias,
    /// Inline assembly or an attribute of the global before it has its name.
    Mention,
    /// Metadata of the global before it refers to it.
    Metadata,
    /// It shares a comdat with the global before it.
    Comdat,
    /// The global before it marks a bound of its section.
    Section,
}

impl Cause {
    /// A stable name, such as `exported` or `call`.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// Its name, and what stands between the subject and any object of a sentence that gives it.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Exported => ("exported", "is exported"),
            Self::Visible => ("visible", "is visible to other objects, as nothing is exported"),
            Self::Internalized => ("internalized", "was internalized, which keeps it"),
            Self::Key => ("key", "is the key of a constructor or a destructor"),
            Self::Preserved => ("preserved", "is marked for use outside the program"),
            Self::BackEnd => ("back-end", "may be called by the back end or a runtime library"),
            Self::Used => ("llvm.used", "is listed in llvm.used"),
            Self::CompilerUsed => ("llvm.compiler.used", "is listed in llvm.compiler.used"),
            Self::Constructor => ("constructor", "is listed as a constructor"),
            Self::Destructor => ("destructor", "is listed as a destructor"),
            Self::Assembly => ("assembly", "is named by assembly or a flag of this module"),
            Self::Startup => ("startup", "is in a section that is walked at startup"),
            Self::Call => ("call", "calls"),
            Self::Address => ("address", "refers to"),
            Self::Alias => ("alias", "stands for"),
            Self::Mention => ("mention", "has assembly or an attribute that names"),
            Self::Metadata => ("metadata", "has metadata that refers to"),
            Self::Comdat => ("comdat", "shares a comdat with"),
            Self::Section => ("section", "marks the section of"),
        }
    }
}

impl Symbol {
    /// The symbol whose name has this `key`.
    pub(crate) fn new(key: &[u8]) -> Self {
        let name = key.strip_prefix(b"\0").unwrap_or(key);
        Self { name: String::from_utf8_lossy(name).into(), demangled: demangle::exact(key) }
    }
}

impl<P> Explanation<P> {
    /// The same, with each place as `locate` makes it.
    pub(crate) fn locate<Q, E>(
        self,
        locate: impl Fn(P) -> Result<Q, E>,
    ) -> Result<Explanation<Q>, E> {
        let step =
            |Step { symbol, cause, place }| Ok(Step { symbol, cause, place: locate(place)? });
        let verdict = match self.verdict {
            Verdict::Kept(steps) => {
                Verdict::Kept(steps.into_iter().map(step).collect::<Result<_, E>>()?)
            }
            Verdict::Dropped => Verdict::Dropped,
            Verdict::Replaced(place) => Verdict::Replaced(locate(place)?),
        };
        Ok(Explanation { symbol: self.symbol, place: locate(self.place)?, verdict })
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", printable(&self.name))?;
        self.demangled.iter().try_for_each(|name| write!(f, " ({})", printable(name)))
    }
}

/// One line for each step, or for the verdict on a global that goes. Each starts with its place.
impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { symbol, place, verdict } = self;
        let steps = match verdict {
            Verdict::Kept(steps) => steps,
            Verdict::Dropped => {
                return write!(
                    f,
                    "{place}: {symbol} is dropped, as nothing that stays refers to it"
                );
            }
            Verdict::Replaced(other) => {
                return write!(
                    f,
                    "{place}: {symbol} is dropped, as the definition at {other} prevails"
                );
            }
        };
        let mut previous = None;
        for Step { symbol, cause, place } in steps {
            let (_, words) = cause.words();
            match previous.replace(symbol) {
                None => write!(f, "{place}: {symbol} {words}")?,
                Some(user) => write!(f, "\n{place}: {user} {words} {symbol}")?,
            }
        }
        Ok(())
    }
}
