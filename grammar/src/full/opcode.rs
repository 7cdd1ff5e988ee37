//! Opcodes, and the keywords that modify them.

use std::ops::BitOr;

use nom::Parser as _;

use super::input::Input;
use super::terminal::keyword;
use crate::keyword::keywords;

keywords! {
    /// The word that names an instruction or a constant expression.
    Opcode {
        Load = "load",
        Store = "store",
        Call = "call",
        GetElementPtr = "getelementptr",
        Br = "br",
        Alloca = "alloca",
        ICmp = "icmp",
        Ret = "ret",
        Phi = "phi",
        Invoke = "invoke",
        Select = "select",
        ExtractValue = "extractvalue",
        InsertValue = "insertvalue",
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        And = "and",
        Or = "or",
        Xor = "xor",
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        SRem = "srem",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        FRem = "frem",
        Trunc = "trunc",
        ZExt = "zext",
        SExt = "sext",
        BitCast = "bitcast",
        PtrToInt = "ptrtoint",
        PtrToAddr = "ptrtoaddr",
        IntToPtr = "inttoptr",
        FpTrunc = "fptrunc",
        FpExt = "fpext",
        UiToFp = "uitofp",
        SiToFp = "sitofp",
        FpToUi = "fptoui",
        FpToSi = "fptosi",
        AddrSpaceCast = "addrspacecast",
        FCmp = "fcmp",
        FNeg = "fneg",
        Freeze = "freeze",
        Switch = "switch",
        Unreachable = "unreachable",
        LandingPad = "landingpad",
        Resume = "resume",
        ExtractElement = "extractelement",
        InsertElement = "insertelement",
        ShuffleVector = "shufflevector",
        Fence = "fence",
        CmpXchg = "cmpxchg",
        AtomicRmw = "atomicrmw",
        VaArg = "va_arg",
        IndirectBr = "indirectbr",
        CallBr = "callbr",
        CatchSwitch = "catchswitch",
        CatchPad = "catchpad",
        CatchRet = "catchret",
        CleanupPad = "cleanuppad",
        CleanupRet = "cleanupret",
    }
}

impl Opcode {
    /// Whether it takes two operands of one type and gives that type.
    pub fn is_binary(self) -> bool {
        (Self::Add..=Self::FRem).contains(&self)
    }

    /// Whether it is arithmetic on floating-point values.
    pub fn is_float_arithmetic(self) -> bool {
        (Self::FAdd..=Self::FRem).contains(&self) || self == Self::FNeg
    }

    /// Whether it is written `value to type`.
    pub fn is_cast(self) -> bool {
        (Self::Trunc..=Self::AddrSpaceCast).contains(&self)
    }

    /// Whether it ends a block.
    pub fn is_terminator(self) -> bool {
        use Opcode::*;
        matches!(self, Br | Ret | Invoke | Switch | Unreachable | Resume | IndirectBr | CallBr)
            || matches!(self, CatchSwitch | CatchRet | CleanupRet)
    }

    /// Whether it starts a block that exceptions unwind to.
    pub fn is_pad(self) -> bool {
        matches!(self, Self::LandingPad | Self::CatchSwitch | Self::CatchPad | Self::CleanupPad)
    }

    /// Whether some LLVM from 14 on has it as a constant expression.
    pub(super) fn can_be_constant(self) -> bool {
        use Opcode::*;
        self.is_binary()
            || self.is_cast()
            || matches!(self, GetElementPtr | ICmp | FCmp | FNeg | Select | ShuffleVector)
            || matches!(self, ExtractValue | InsertValue | ExtractElement | InsertElement)
    }

    /// Whether a constant expression takes the flags of the instruction. The newer ones have none.
    pub(super) fn has_flags_as_constant(self) -> bool {
        use Opcode::*;
        matches!(self, GetElementPtr | Add | Sub | Mul | Shl | UDiv | SDiv | LShr | AShr)
    }

    fn allowed_flags(self) -> Flags {
        use Opcode::*;
        match self {
            Load | Store => Flags::ATOMIC | Flags::VOLATILE,
            GetElementPtr => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            Alloca => Flags::INALLOCA | Flags::SWIFTERROR,
            Add | Sub | Mul | Shl | Trunc => Flags::NUW | Flags::NSW,
            UDiv | SDiv | LShr | AShr => Flags::EXACT,
            Or => Flags::DISJOINT,
            ZExt | UiToFp => Flags::NNEG,
            ICmp => Flags::SAMESIGN,
            CmpXchg => Flags::WEAK | Flags::VOLATILE,
            AtomicRmw => Flags::VOLATILE,
            Call | Phi | Select | FCmp | FpTrunc | FpExt => Flags::FAST_MATH,
            _ if self.is_float_arithmetic() => Flags::FAST_MATH,
            _ => Flags::default(),
        }
    }

    /// The flags that follow this opcode.
    pub(super) fn flags(self, mut input: Input<'_>) -> (Input<'_>, Flags) {
        let (allowed, mut flags) = (self.allowed_flags(), Flags::default());
        let lookup = |word| Flags::from_word(word).filter(|flag| allowed.contains(*flag));
        while allowed != Flags::default()
            && let Ok((rest, flag)) = keyword(lookup).parse(input)
        {
            (input, flags) = (rest, flags | flag);
        }
        (input, flags)
    }
}

/// The set of keywords that modify an operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u16);

impl Flags {
    /// `nuw`
    pub const NUW: Self = Self(1 << 0);
    /// `nsw`
    pub const NSW: Self = Self(1 << 1);
    /// `nusw`
    pub const NUSW: Self = Self(1 << 2);
    /// `inbounds`
    pub const INBOUNDS: Self = Self(1 << 3);
    /// `exact`
    pub const EXACT: Self = Self(1 << 4);
    /// `disjoint`
    pub const DISJOINT: Self = Self(1 << 5);
    /// `nneg`
    pub const NNEG: Self = Self(1 << 6);
    /// `samesign`
    pub const SAMESIGN: Self = Self(1 << 7);
    /// `atomic`
    pub const ATOMIC: Self = Self(1 << 8);
    /// `volatile`
    pub const VOLATILE: Self = Self(1 << 9);
    /// `weak`
    pub const WEAK: Self = Self(1 << 10);
    /// `inalloca`
    pub const INALLOCA: Self = Self(1 << 11);
    /// `swifterror`
    pub const SWIFTERROR: Self = Self(1 << 12);
    /// `cleanup`
    pub const CLEANUP: Self = Self(1 << 13);
    /// `inrange`
    pub const INRANGE: Self = Self(1 << 14);
    /// `fast`, or any one of its parts.
    pub const FAST_MATH: Self = Self(1 << 15);

    /// Whether every flag of `other` is set.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    fn from_word(word: &[u8]) -> Option<Self> {
        Some(match word {
            b"nuw" => Self::NUW,
            b"nsw" => Self::NSW,
            b"nusw" => Self::NUSW,
            b"inbounds" => Self::INBOUNDS,
            b"exact" => Self::EXACT,
            b"disjoint" => Self::DISJOINT,
            b"nneg" => Self::NNEG,
            b"samesign" => Self::SAMESIGN,
            b"atomic" => Self::ATOMIC,
            b"volatile" => Self::VOLATILE,
            b"weak" => Self::WEAK,
            b"inalloca" => Self::INALLOCA,
            b"swifterror" => Self::SWIFTERROR,
            b"fast" | b"nnan" | b"ninf" | b"nsz" | b"arcp" | b"contract" | b"reassoc" | b"afn" => {
                Self::FAST_MATH
            }
            _ => return None,
        })
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

keywords! {
    /// How an atomic operation is ordered against others.
    Ordering {
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}
