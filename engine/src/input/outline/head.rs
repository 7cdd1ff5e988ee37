//! What the linker must know of a global, in few bytes, since a program may have millions.

use irstream_grammar::full::AddressSpace;
use irstream_grammar::keyword::{DllStorage, Linkage, UnnamedAddr, Visibility};
use irstream_grammar::outline::GlobalKind;

/// A function, variable, alias or ifunc, without its names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Head {
    pub(crate) kind: GlobalKind,
    pub(crate) linkage: Linkage,
    pub(crate) visibility: Visibility,
    pub(crate) dll_storage: Option<DllStorage>,
    pub(crate) unnamed_addr: Option<UnnamedAddr>,
    pub(crate) is_definition: bool,
    /// A bit for each of the [`DEBUG_KINDS`](Self::DEBUG_KINDS) that it has records of, and a last
    /// one for any other kind.
    pub(crate) debug_records: u8,
    /// LLVM allows an address space 24 bits.
    address_space: [u8; 3],
    traits: u16,
}

const _: () = assert!(size_of::<Head>() == 12);

/// What holds of few heads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trait {
    /// It is a variable with a `section`.
    Section,
    ExternallyInitialized,
    DsoLocal,
    Comdat,
    /// Its comdat is written with no name.
    BareComdat,
    MisplacedComdat,
    TypedPointers,
    /// `nocallback` may stand in its text, outside any attribute group.
    NoCallback,
    /// It has this attribute, which requires `unnamed_addr`.
    JumpTable,
    /// It is a function that a relative pointer of its module leads to.
    RelativeTarget,
    /// It is a function with a `!dbg`.
    Subprogram,
    /// It is written as `@0`.
    Unnamed,
    /// It is a function whose calling convention is a part of its symbol on Windows.
    DecoratedName,
    AlwaysInline,
    NumberedSpace,
    SymbolicSpace,
}

const SYMBOLIC_SPACES: [AddressSpace; 3] =
    [AddressSpace::Alloca, AddressSpace::Global, AddressSpace::Program];

impl Head {
    /// The kinds of debug records that have an intrinsic, and the number of its parameters.
    pub(crate) const DEBUG_KINDS: [(&str, usize); 4] =
        [("declare", 3), ("value", 3), ("assign", 6), ("label", 1)];

    /// The plainest head: that of a declaration with nothing to say.
    pub(crate) fn declaration(kind: GlobalKind) -> Self {
        Self {
            kind,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dll_storage: None,
            unnamed_addr: None,
            is_definition: false,
            debug_records: 0,
            address_space: [0; 3],
            traits: 0,
        }
    }

    #[inline]
    pub(crate) fn has(&self, wanted: Trait) -> bool {
        self.traits >> wanted as u16 & 1 == 1
    }

    #[inline]
    pub(crate) fn set(&mut self, changed: Trait, holds: bool) {
        self.traits = self.traits & !(1 << changed as u16) | u16::from(holds) << changed as u16;
    }

    /// The address space that is written in it, if any is.
    pub(crate) fn address_space(&self) -> Option<AddressSpace> {
        let [low, middle, high] = self.address_space;
        if self.has(Trait::SymbolicSpace) {
            return Some(SYMBOLIC_SPACES[usize::from(low)]);
        }
        let number = u32::from_le_bytes([low, middle, high, 0]);
        self.has(Trait::NumberedSpace).then_some(AddressSpace::Number(number))
    }

    pub(super) fn set_address_space(&mut self, space: AddressSpace) {
        let (kind, number) = match space {
            AddressSpace::Number(number) => (Trait::NumberedSpace, number),
            _ => {
                let index = SYMBOLIC_SPACES.iter().position(|&known| known == space);
                (Trait::SymbolicSpace, index.unwrap_or(0) as u32)
            }
        };
        let [low, middle, high, _] = number.to_le_bytes();
        self.address_space = [low, middle, high];
        self.set(kind, true);
    }
}
