//! The `target datalayout` string.

use std::collections::BTreeMap;

use irstream_grammar::full::AddressSpace;
use irstream_grammar::name::decimal;

/// What a module says of its target's memory. Alignments are ABI alignments, in bytes.
#[derive(Clone, Debug)]
pub(crate) struct DataLayout {
    pub(crate) big_endian: bool,
    /// Alignments by width in bits.
    integers: BTreeMap<u64, u64>,
    floats: BTreeMap<u64, u64>,
    vectors: BTreeMap<u64, u64>,
    pub(super) aggregate_align: u64,
    pointers: BTreeMap<u32, Pointer>,
    /// The preferred alignments that are written, by their letter and their width or address space.
    preferred: BTreeMap<(u8, u64), u64>,
    alloca_space: u32,
    global_space: u32,
    program_space: u32,
}

/// The pointers of one address space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pointer {
    pub(crate) bits: u32,
    pub(crate) index_bits: u32,
    pub(crate) align: u64,
}

/// A part of the string that LLVM would refuse.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not valid in a data layout")]
pub(crate) struct InvalidLayout(String);

impl Default for DataLayout {
    fn default() -> Self {
        Self {
            big_endian: false,
            integers: [(8, 1), (16, 2), (32, 4), (64, 4)].into(),
            floats: [(16, 2), (32, 4), (64, 8), (128, 16)].into(),
            vectors: [(64, 8), (128, 16)].into(),
            aggregate_align: 1,
            pointers: [(0, Pointer { bits: 64, index_bits: 64, align: 8 })].into(),
            preferred: [((b'i', 64), 8), ((b'a', 0), 8)].into(),
            alloca_space: 0,
            global_space: 0,
            program_space: 0,
        }
    }
}

impl DataLayout {
    /// The layout that `text`, without its quotes, describes.
    pub(crate) fn parse(text: &[u8]) -> Result<Self, InvalidLayout> {
        let mut layout = Self::default();
        for part in text.split(|&byte| byte == b'-').filter(|_| !text.is_empty()) {
            let invalid = || InvalidLayout(String::from_utf8_lossy(part).into_owned());
            layout.read_part(part).ok_or_else(invalid)?;
        }
        Ok(layout)
    }

    fn read_part(&mut self, part: &[u8]) -> Option<()> {
        let (&letter, rest) = part.split_first()?;
        let fields: Vec<&[u8]> = rest.split(|&byte| byte == b':').collect();
        if let (b'i' | b'f' | b'v' | b'a', [key, alignments @ ..])
        | (b'p', [key, _, alignments @ ..]) = (letter, &fields[..])
        {
            let align = alignments.iter().take(2).next_back().and_then(|bits| alignment(bits));
            self.preferred.insert((letter, decimal(key).unwrap_or(0)), align.unwrap_or(1));
        }
        match (letter, &fields[..]) {
            (b'e' | b'E', [[]]) => self.big_endian = letter == b'E',
            (b'i' | b'f' | b'v', [bits, alignments @ ..]) => {
                let (bits, align) = (u64::from(width(bits)?), abi_alignment(alignments)?);
                let table = match letter {
                    b'i' => &mut self.integers,
                    b'f' => &mut self.floats,
                    _ => &mut self.vectors,
                };
                table.insert(bits, align);
            }
            (b'a', [[] | b"0", b"0", preferred @ ..]) if preferred.len() < 2 => {
                self.aggregate_align = 1;
            }
            (b'a', [[] | b"0", alignments @ ..]) => {
                self.aggregate_align = abi_alignment(alignments)?
            }
            (b'p', [space, bits, rest @ ..]) if rest.len() <= 3 => {
                let (written, space) =
                    (space.len(), &space[space.iter().take_while(|b| b"ue".contains(b)).count()..]);
                let has_flags = space.len() < written;
                let space = if space.is_empty() { 0 } else { small_number(space)? };
                let (bits, align) = (width(bits)?, abi_alignment(&rest[..rest.len().min(2)])?);
                let index_bits = rest.get(2).map_or(Some(bits), |index| width(index))?;
                (index_bits <= bits && !(has_flags && space == 0)).then_some(())?;
                self.pointers.insert(space, Pointer { bits, index_bits, align });
            }
            (b'A', [space]) => self.alloca_space = small_number(space)?,
            (b'G', [space]) => self.global_space = small_number(space)?,
            (b'P', [space]) => self.program_space = small_number(space)?,
            (b'S', [b"0"]) | (b's', _) => {}
            (b'S', [bits]) => _ = alignment(bits)?,
            (b'F', [[b'i' | b'n', bits @ ..]]) => _ = alignment(bits)?,
            (b'm', [[], [b'e' | b'l' | b'o' | b'm' | b'x' | b'w' | b'a']]) => {}
            (b'n', [b"i", numbers @ ..] | numbers) if !numbers.is_empty() => {
                numbers.iter().try_for_each(|number| width(number).map(drop))?;
            }
            _ => return None,
        }
        Some(())
    }

    /// The number of an address space.
    pub(crate) fn address_space(&self, space: AddressSpace) -> u32 {
        match space {
            AddressSpace::Number(number) => number,
            AddressSpace::Alloca => self.alloca_space,
            AddressSpace::Global => self.global_space,
            AddressSpace::Program => self.program_space,
        }
    }

    pub(crate) fn pointer(&self, space: u32) -> Pointer {
        *self.pointers.get(&space).unwrap_or(&self.pointers[&0])
    }

    /// The preferred alignment that is written for the type with this letter and `key`, or 1.
    pub(super) fn preferred_align(&self, letter: u8, key: u64) -> u64 {
        let key = match letter {
            b'i' => self
                .integers
                .range(key..)
                .next()
                .or(self.integers.last_key_value())
                .map_or(key, |it| *it.0),
            b'p' if !self.pointers.contains_key(&(key as u32)) => 0,
            _ => key,
        };
        self.preferred.get(&(letter, key)).copied().unwrap_or(1)
    }

    /// A width that is not listed takes the next wider one's alignment, or else the widest's.
    pub(super) fn integer_align(&self, bits: u64) -> u64 {
        let listed = self.integers.range(bits..).next().or(self.integers.last_key_value());
        listed.map_or(1, |(_, &align)| align)
    }

    pub(super) fn float_align(&self, bits: u64) -> u64 {
        self.floats.get(&bits).copied().unwrap_or_else(|| bits.div_ceil(8).next_power_of_two())
    }

    pub(super) fn vector_align(&self, bits: u64) -> u64 {
        self.vectors.get(&bits).copied().unwrap_or_else(|| bits.div_ceil(8).next_power_of_two())
    }
}

fn small_number(digits: &[u8]) -> Option<u32> {
    decimal(digits).filter(|&number| number < 1 << 24).map(|number| number as u32)
}

fn width(digits: &[u8]) -> Option<u32> {
    small_number(digits).filter(|&bits| bits > 0)
}

fn alignment(bits: &[u8]) -> Option<u64> {
    decimal(bits)
        .filter(|bits| bits.is_power_of_two() && (8..1 << 16).contains(bits))
        .map(|b| b / 8)
}

/// The first of an ABI alignment and an optional preferred one.
fn abi_alignment(fields: &[&[u8]]) -> Option<u64> {
    match fields {
        [abi] => alignment(abi),
        [abi, preferred] => alignment(abi).filter(|&abi| Some(abi) <= alignment(preferred)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_pointers_spaces_and_byte_order() {
        let layout =
            DataLayout::parse(b"E-m:e-p:32:32-p7:160:256:256:32-a:0:32-A5-ni:7-n8:16-Fi8").unwrap();
        assert!(layout.big_endian);
        assert_eq!((layout.pointer(3).bits, layout.pointer(7).index_bits), (32, 32));
        assert_eq!(layout.address_space(AddressSpace::Alloca), 5);
    }

    #[test]
    fn a_byte_may_be_aligned_as_in_dxil() {
        assert_eq!(DataLayout::parse(b"e-i1:32-i8:32-i16:32").unwrap().integer_align(8), 4);
    }

    #[test]
    fn names_the_part_that_is_wrong() {
        for part in ["", "x", "i64:24", "p:0:8", "i32:64:32", "A16777216", "m:q"] {
            let error = DataLayout::parse(format!("e-{part}").as_bytes()).unwrap_err();
            assert_eq!(error, InvalidLayout(part.into()));
        }
    }
}
