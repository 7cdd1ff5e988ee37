//! What LLVM takes a function whose name starts with `llvm.` to be.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;

use super::pattern::Pattern;
use super::table::lookup;
use super::upgrades::{self, LOST_SIGNATURES, OLD_SIGNATURES, RENAMED, RETIRED, RETYPED};

#[rustfmt::skip]
const TARGETS: [&str; 18] = [
    "aarch64", "amdgcn", "arm", "bpf", "dx", "hexagon", "loongarch", "mips", "nvvm", "ppc", "r600",
    "riscv", "s390", "spv", "ve", "wasm", "x86", "xcore",
];

pub(crate) enum Meaning {
    Defined(Definition),
    /// LLVM rewrites each call as other instructions.
    Retired,
    Unknown,
}

pub(crate) struct Definition {
    /// Today's name, without `llvm.` and any types at the end.
    pub(crate) stem: String,
    pub(crate) pattern: Pattern,
    /// The older signatures that LLVM upgrades.
    pub(crate) old_patterns: Vec<Pattern>,
    /// The signatures from LLVM 14 on that LLVM does not upgrade.
    pub(crate) lost_patterns: Vec<Pattern>,
    pub(crate) is_of_target: bool,
    /// Whether LLVM upgrades signatures of it that are not listed here.
    pub(crate) is_retyped: bool,
}

impl Meaning {
    fn of(name: &[u8]) -> Self {
        let old = name.strip_prefix(b"llvm.").unwrap_or(name);
        let renamed = RENAMED.iter().filter_map(|(from, to)| {
            Some([b"llvm.", to.as_bytes(), old.strip_prefix(from.as_bytes())?].concat())
        });
        match Definition::of(name)
            .or_else(|| renamed.into_iter().find_map(|new| Definition::of(&new)))
        {
            Some(definition) => Self::Defined(definition),
            None if upgrades::lists(RETIRED, old) => Self::Retired,
            None => Self::Unknown,
        }
    }

    pub(crate) fn definition(&self) -> Option<&Definition> {
        match self {
            Self::Defined(definition) => Some(definition),
            _ => None,
        }
    }

    /// The name without `llvm.` and any types, or an empty one if LLVM defines none.
    pub(crate) fn stem(&self) -> &str {
        self.definition().map_or("", |definition| &definition.stem)
    }
}

impl Definition {
    fn of(name: &[u8]) -> Option<Self> {
        let (intrinsic, name) = (lookup(name)?, name.strip_prefix(b"llvm.")?);
        let stem = str::from_utf8(&name[..intrinsic.length]).ok()?;
        let patterns = |list: &[(&[&str], &str)]| -> Option<_> {
            let own = list.iter().filter(|(stems, _)| stems.contains(&stem));
            own.map(|(_, text)| Pattern::parse(text)).collect()
        };
        Some(Self {
            stem: stem.into(),
            pattern: Pattern::parse(intrinsic.signature)?,
            old_patterns: patterns(OLD_SIGNATURES)?,
            lost_patterns: patterns(LOST_SIGNATURES)?,
            is_of_target: stem.split('.').next().is_some_and(|first| TARGETS.contains(&first)),
            is_retyped: upgrades::lists(RETYPED, name),
        })
    }
}

/// Looks each name up once.
#[derive(Default)]
pub(crate) struct Meanings(RefCell<HashMap<Vec<u8>, Rc<Meaning>>>);

impl Meanings {
    pub(crate) fn of(&self, name: &[u8]) -> Rc<Meaning> {
        let known = self.0.borrow().get(name).cloned();
        known.unwrap_or_else(|| {
            let meaning = Rc::new(Meaning::of(name));
            self.0.borrow_mut().insert(name.into(), meaning.clone());
            meaning
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_old_form_leads_to_an_intrinsic_of_today() {
        let with_old =
            OLD_SIGNATURES.iter().chain(LOST_SIGNATURES).flat_map(|(stems, _)| stems.iter());
        for stem in with_old.chain(RENAMED.iter().map(|(_, new)| new)) {
            let name = format!("llvm.{stem}{}", if stem.ends_with('.') { "add" } else { "" });
            assert!(name.ends_with(Definition::of(name.as_bytes()).expect(stem).stem.as_str()));
        }
    }
}
