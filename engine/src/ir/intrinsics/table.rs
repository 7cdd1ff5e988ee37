//! Every intrinsic of LLVM 22, by name.
//!
//! `table.txt` is searched as it stands, so nothing is built at start-up. After its header come the
//! signatures, one a line, and then the names without `llvm.`, in sorted lines:
//!
//! ```text
//! @aarch64.crc32x:712 .crypto.aesd:213 ..aese
//! ```
//!
//! Each leading dot stands for a word of the name before. The number is that of the signature, and
//! is left out where it does not change. A line starts in full, so a search can start at any line.

use std::cmp::Reverse;

use memchr::{memchr, memchr_iter, memrchr};

const TABLE: &str = include_str!("table.txt");
const HEADER_LINES: usize = 3;

/// A function that LLVM itself defines.
#[derive(Clone, Copy)]
pub(crate) struct Intrinsic {
    pub(super) signature: &'static str,
    /// The length of its name, without `llvm.` and any types at the end.
    pub(super) length: usize,
}

impl Intrinsic {
    /// Whether it exists for many types, which its full name then ends in.
    pub(crate) fn is_overloaded(self) -> bool {
        ["any", "int0", "float", "vector", "ptr"].iter().any(|kind| self.signature.contains(kind))
    }
}

/// The intrinsic that LLVM takes the function `name` to be. The name of an overloaded one may go on
/// with anything after a dot.
pub(crate) fn lookup(name: &[u8]) -> Option<Intrinsic> {
    let name = name.strip_prefix(b"llvm.")?;
    // LLVM narrows its table word by word, and tries only the first entry of the last range that
    // was not empty. So `memcpy.element.x` is nothing, though `memcpy.x` is `memcpy`.
    let ends = memchr_iter(b'.', name).chain([name.len()]);
    let mut candidate = None;
    for start in ends.map(|end| &name[..end]) {
        match Entry::first_from(start).filter(|entry| entry.name.as_bytes().starts_with(start)) {
            Some(entry) => candidate = Some(entry),
            None => break,
        }
    }
    let entry = candidate?;
    let signature = TABLE.lines().nth(HEADER_LINES + entry.signature)?;
    let intrinsic = Intrinsic { signature, length: entry.name.len() };
    match name.strip_prefix(entry.name.as_bytes())? {
        [] => Some(intrinsic),
        [b'.', ..] if intrinsic.is_overloaded() => Some(intrinsic),
        _ => None,
    }
}

/// The intrinsic that the unknown `name` is most likely a slip for, with its `llvm.`.
pub(crate) fn nearest(name: &[u8]) -> Option<String> {
    const MOST_EDITS: usize = 2;
    let name = str::from_utf8(name.strip_prefix(b"llvm.")?).ok()?;
    let (mut entry, mut best) = (Entry::first_from(b"")?, None);
    // The name may end in types, so each run of its first words is compared.
    let ends = name.match_indices('.').map(|(dot, _)| dot).chain([name.len()]);
    let starts = Vec::from_iter(ends.take_while(|&end| end < 100).map(|end| &name[..end]));
    loop {
        for start in starts.iter().filter(|one| one.len().abs_diff(entry.name.len()) <= MOST_EDITS)
        {
            let edits = strsim::osa_distance(start, &entry.name);
            let rank = (start.len(), Reverse(edits));
            if edits <= MOST_EDITS.min(start.len() / 3)
                && best.as_ref().is_none_or(|(known, _)| rank > *known)
            {
                best = Some((rank, format!("llvm.{}", entry.name)));
            }
        }
        if entry.advance().is_none() {
            return best.map(|(_, name)| name);
        }
    }
}

/// A place in the list of names.
#[derive(Default)]
struct Entry {
    name: String,
    signature: usize,
    /// The table after this name.
    rest: &'static str,
}

impl Entry {
    /// The first entry whose name is not less than `wanted`.
    fn first_from(wanted: &[u8]) -> Option<Self> {
        let (table, mut low, mut high) = (TABLE.as_bytes(), 0, TABLE.len());
        // The lines of signatures count as less than any name.
        while let Some(newline) = memchr(b'\n', &table[low..high]).filter(|at| low + at + 1 < high)
        {
            let middle = (low + newline + 1).max(low.midpoint(high));
            let start = memrchr(b'\n', &table[..middle])? + 1;
            let line = &table[start..];
            match line[0] != b'@' || line[1..memchr(b':', line)?] <= *wanted {
                true => low = start,
                false => high = start,
            }
        }
        let mut entry =
            Self { rest: &TABLE[low + memchr(b'@', &table[low..])?..], ..Self::default() };
        while entry.advance()?.as_bytes() < wanted {}
        Some(entry)
    }

    /// Moves to the next name, and returns it.
    fn advance(&mut self) -> Option<&str> {
        let end = self.rest.bytes().position(|byte| byte <= b' ')?;
        let mut word = self.rest[..end].trim_start_matches('@');
        self.rest = &self.rest[end + 1..];
        if let Some((name, number)) = word.split_once(':') {
            (word, self.signature) = (name, number.parse().ok()?);
        }
        let own = word.trim_start_matches('.');
        self.name.push('.');
        let shared = self.name.split('.').take(word.len() - own.len());
        self.name.truncate(shared.map(|word| word.len() + 1).sum());
        self.name.push_str(own);
        Some(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::intrinsics::Pattern;

    #[test]
    fn every_name_in_the_table_finds_its_own_signature() {
        let signatures: Vec<_> = TABLE.lines().skip(HEADER_LINES).collect();
        let (mut entry, mut count) = (Entry::first_from(b"").unwrap(), 1);
        while entry.advance().is_some() {
            let found = Entry::first_from(entry.name.as_bytes()).unwrap();
            assert_eq!((&found.name, found.signature), (&entry.name, entry.signature));
            assert!(Pattern::parse(signatures[entry.signature]).is_some(), "{}", entry.name);
            count += 1;
        }
        assert!(count > 16_000);
    }

    #[test]
    fn a_slip_gets_the_nearest_name() {
        let near = |name: &str| nearest(name.as_bytes());
        assert_eq!(near("llvm.memcyp.p0.p0.i64").unwrap(), "llvm.memcpy");
        assert_eq!(near("llvm.sadd.with.overflw.i32").unwrap(), "llvm.sadd.with.overflow");
        assert_eq!(near("llvm.trap.i8").unwrap(), "llvm.trap");
        assert_eq!(near("llvm.unheard.of"), None);
    }

    #[test]
    fn only_an_overloaded_name_may_go_on() {
        let overloaded = |name: &str| lookup(name.as_bytes()).map(Intrinsic::is_overloaded);
        assert_eq!(overloaded("llvm.trap"), Some(false));
        assert_eq!(overloaded("llvm.aarch64.addg"), Some(false));
        assert_eq!(overloaded("llvm.x86.sse2.pause"), Some(false));
        assert_eq!(overloaded("llvm.memcpy"), Some(true));
        assert_eq!(overloaded("llvm.memcpy.p0.p0.i64"), Some(true));
        assert_eq!(overloaded("llvm.ssa.copy.s_struct.a.0s"), Some(true));
        for name in
            ["llvm.trap.i8", "llvm.memcpyx", "llvm.memcpy.element.x", "llvm.", "trap", "llvm.zz"]
        {
            assert_eq!(overloaded(name), None, "{name}");
        }
    }
}
