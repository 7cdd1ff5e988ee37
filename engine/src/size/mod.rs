//! Shows what makes IR big.
//!
//! ```
//! use irstream_engine::{Input, size};
//!
//! let text = "define void @_Z1fIiEvv() {\n  ret void\n}\ndefine void @_Z1fIcEvv() {\n  ret void\n}\n";
//! let sizes = size::measure([Input::reader("a.ll", text.as_bytes())], drop)?;
//!
//! let largest = &sizes.definitions[0];
//! assert_eq!((&*largest.name, largest.instances, largest.bytes), ("f<_>", 2, 80));
//! # Ok::<(), irstream_engine::Error>(())
//! ```

mod tally;

use std::cmp::Reverse;

use foldhash::HashMap;

use self::tally::Tally;
use crate::demangle;
use crate::input::{Input, for_each_source};
use crate::pool::Pool;
use crate::report::{Diagnostic, Error, Finding};
use crate::text::key::Key;

/// Bytes of IR text. Each byte is in exactly one of `code`, `data`, `debug_info` and `other`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sizes {
    /// How many modules were read.
    pub modules: u64,
    /// Definitions of functions, without their debug info.
    pub code: u64,
    /// Definitions of variables and constants, without their debug info.
    pub data: u64,
    /// Debug nodes and the lists that they refer to, debug records and calls, and `!dbg`.
    pub debug_info: u64,
    /// Declarations, aliases, types, attributes, other metadata, and comments between entities.
    pub other: u64,
    /// What `code` and `data` are made of, largest first.
    pub definitions: Vec<Definition>,
}

/// All the definitions that go by one name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Definition {
    /// Demangled, with `<_>` for the arguments of a generic. It may hold control characters.
    pub name: String,
    /// Which total it is part of.
    pub kind: Kind,
    /// Their text, without its debug info.
    pub bytes: u64,
    /// How many were added up: instances of a generic, and copies in several modules.
    pub instances: u64,
}

/// What a [`Definition`] defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A function.
    Code,
    /// A variable or a constant.
    Data,
}

impl Kind {
    /// `code` or `data`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Data => "data",
        }
    }
}

impl Sizes {
    /// All the text that was read.
    pub fn bytes(&self) -> u64 {
        self.code + self.data + self.debug_info + self.other
    }
}

/// Measures every module of `inputs` as it stands, without linking. `report` gets each warning.
///
/// # Errors
///
/// Stops at the first input that cannot be read or parsed.
pub fn measure<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    mut report: impl FnMut(Diagnostic),
) -> Result<Sizes, Error> {
    let mut sizes = Sizes::default();
    let mut groups: HashMap<(String, Kind), (u64, u64)> = HashMap::default();
    for_each_source(inputs, &Pool::new(1), |mut source| {
        source.warning.take().into_iter().for_each(&mut report);
        let tally =
            Tally::of(source.text()).map_err(|error| source.diagnose(Finding::from(error)))?;
        sizes.modules += 1;
        sizes.debug_info += tally.debug_info;
        sizes.other += source.text().len() as u64 - tally.debug_info;
        for (symbol, kind, bytes) in tally.definitions {
            *(if kind == Kind::Code { &mut sizes.code } else { &mut sizes.data }) += bytes;
            sizes.other -= bytes;
            let group =
                groups.entry((demangle::generic(&Key::named(symbol).bytes), kind)).or_default();
            *group = (group.0 + bytes, group.1 + 1);
        }
        Ok(())
    })?;
    let definition =
        |((name, kind), (bytes, instances))| Definition { name, kind, bytes, instances };
    sizes.definitions = groups.into_iter().map(definition).collect();
    sizes
        .definitions
        .sort_by_cached_key(|each| (Reverse(each.bytes), each.name.clone(), each.kind));
    Ok(sizes)
}
