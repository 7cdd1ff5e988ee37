//! Which versions of LLVM read what. Whatever is not listed, all of them do.
//!
//! `cli/tests/verify/versions.txt` has an example of each entry, which is run through `llvm-as`.

use std::fmt;
use std::ops::RangeInclusive;

use irstream_grammar::full::NodeKind::{self, *};
use irstream_grammar::full::Opcode::{self, *};

use self::Feature::*;
use super::LlvmVersion;

/// Something that only some versions read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Feature<'t> {
    /// A token, wherever it stands.
    Word(&'t str),
    /// A keyword with parentheses after it.
    Applied(&'t str),
    /// An opcode in a constant expression.
    Constant(&'t str),
    /// A word after an opcode.
    Flag(Opcode, &'t str),
    Field(NodeKind, &'t str),
    /// The tag of a node, without `DW_TAG_`.
    Tag(NodeKind, &'t str),
    /// A form that no one word shows, as a message describes it.
    Form(&'static str),
}

/// Gives each form a name.
macro_rules! forms {
    ($($name:ident = $description:literal,)+) => {
        $(pub(super) const $name: Feature<'static> = Form($description);)+
    };
}

forms! {
    BLOCK_COMMENT = "a `/* */` comment",
    SYMBOLIC_SPACE = "a letter for an address space",
    PTR_AFTER_TYPED = "`ptr` in a module whose first pointer is typed",
    INRANGE_INDEX = "`inrange` on an index",
    SCALABLE_ARRAY = "an array of scalable vectors",
    TAGGED_GLOBAL = "`sanitize_memtag` on a variable",
    LOCAL_GAP = "a gap in the numbers of unnamed values",
    GLOBAL_GAP = "a gap in the numbers of unnamed globals",
    LABEL_CONSTRAINT = "a `callbr` with `!` constraints",
    LABEL_ARGUMENT = "a `callbr` that takes its labels as arguments",
    BUNDLED_METADATA = "metadata in an operand bundle",
    FAST_STRUCT = "fast-math flags on a struct",
    POINTER_EXCHANGE = "an `atomicrmw` of a pointer",
    VECTOR_UPDATE = "an `atomicrmw` of a vector",
    ATOMIC_VECTOR = "an atomic load or store of a vector",
    VECTOR_RANGE = "`!range` on a vector",
    UNDECLARED_INTRINSIC = "a call of an intrinsic that is not declared",
    UNSIZED_LIFETIME = "a lifetime marker with no size",
    UNALIGNED_MASKED = "a masked access with no operand for its alignment",
    COROUTINE_RESULTS = "`llvm.coro.end` with a token and a result",
    VOID_COROUTINE_END = "`llvm.coro.end` with no result",
    MIN_FLAG = "a module flag with behaviour 8",
    COMPUTED_SIZE = "metadata for the size or offset of a type",
    NAMELESS_GLOBAL = "a `!DIGlobalVariable` with no name",
    RETAINED_IMPORT = "an imported entity among `retainedNodes`",
    POINTER_PROPERTY = "`pe` or `pu` in a data layout",
    ZERO_STACK_ALIGNMENT = "`S0` in a data layout",
    ALIGNED_BYTE = "a data layout that aligns `i8`",
}

const fn since(version: u32) -> RangeInclusive<u32> {
    version..=LlvmVersion::NEWEST
}

const fn until(version: u32) -> RangeInclusive<u32> {
    LlvmVersion::OLDEST..=version
}

/// Except in a form, each word of an entry is a feature of its own.
#[rustfmt::skip]
const TABLE: &[(RangeInclusive<u32>, &[Feature<'static>])] = &[
    (until(14), &[
        Constant("udiv sdiv urem srem fadd fsub fmul fdiv frem extractvalue insertvalue"),
        LABEL_ARGUMENT,
    ]),
    (until(15), &[Constant("fneg"), ALIGNED_BYTE]),
    (until(16), &[Constant("select")]),
    (until(17), &[
        Constant("lshr ashr and or zext sext fptrunc fpext uitofp sitofp fptoui fptosi"),
        Word("webkit_jscc"),
    ]),
    (until(18), &[Constant("shl icmp fcmp"), INRANGE_INDEX]),
    (until(19), &[Word("x86_mmx"), ZERO_STACK_ALIGNMENT]),
    (until(20), &[Constant("mul"), Word("DW_CC_LLVM_OpenCLKernel")]),
    (since(15), &[
        Word("ptr allocalign allockind allocptr fn_ret_thunk_extern nosanitize_bounds"),
        Word("presplitcoroutine no_sanitize_address no_sanitize_hwaddress"),
        Word("sanitize_address_dyninit"),
        Applied("uwtable"), Flag(AtomicRmw, "fmax fmin"), Field(Subprogram, "targetFuncName"),
        LABEL_CONSTRAINT, POINTER_EXCHANGE, MIN_FLAG, NAMELESS_GLOBAL, TAGGED_GLOBAL,
    ]),
    (since(16), &[
        Word("memory skipprofile !DIAssignID"),
        Word("aarch64_sme_preservemost_from_x0 aarch64_sme_preservemost_from_x2"),
        Word("DW_LANG_Kotlin DW_LANG_Zig DW_LANG_Crystal DW_LANG_C_plus_plus_17 DW_LANG_C17"),
        Word("DW_LANG_C_plus_plus_20 DW_LANG_Fortran18 DW_LANG_Ada2005 DW_LANG_Ada2012"),
        Applied("target"), Flag(AtomicRmw, "uinc_wrap udec_wrap"), SYMBOLIC_SPACE, PTR_AFTER_TYPED,
    ]),
    (since(17), &[
        Word("nofpclass amdgpu_cs_chain amdgpu_cs_chain_preserve Apple DW_LANG_Mojo"),
        Word("DW_OP_eq DW_OP_ne DW_OP_gt DW_OP_ge DW_OP_lt DW_OP_le"),
        VECTOR_RANGE, RETAINED_IMPORT,
    ]),
    (since(18), &[
        Word("splat code_model coro_only_destroy_when_complete dead_on_unwind optdebug writable"),
        Word("graalcc m68k_rtdcc DW_CC_LLVM_M68kRTD"),
        Flag(Or, "disjoint"), Flag(ZExt, "nneg"), Tag(DerivedType, "variable"),
        SCALABLE_ARRAY, LOCAL_GAP, UNDECLARED_INTRINSIC,
    ]),
    (18..=21, &[COROUTINE_RESULTS]),
    (since(19), &[
        Word("#dbg_value #dbg_declare #dbg_assign #dbg_label"),
        Word("ptrauth range initializes hybrid_patchable sanitize_numerical_stability"),
        Word("preserve_nonecc aarch64_sme_preservemost_from_x1 riscv_vector_cc"),
        Word("DW_LANG_HIP DW_LANG_Assembly DW_LANG_C_sharp DW_LANG_GLSL DW_LANG_GLSL_ES"),
        Word("DW_LANG_HLSL DW_LANG_OpenCL_CPP DW_LANG_CPP_for_OpenCL DW_LANG_SYCL DW_LANG_Ruby"),
        Word("DW_LANG_Move DW_LANG_Hylo DW_OP_LLVM_extract_bits_sext DW_OP_LLVM_extract_bits_zext"),
        Word("DW_CC_LLVM_PreserveNone DW_CC_LLVM_RISCVVectorCall DW_CC_LLVM_SwiftTail"),
        Applied("inrange"), Flag(GetElementPtr, "nuw nusw"), Flag(Trunc, "nuw nsw"),
        Flag(UiToFp, "nneg"), Tag(DerivedType, "template_alias LLVM_ptrauth_type"),
        Field(DerivedType, "ptrAuthKey ptrAuthIsAddressDiscriminated ptrAuthExtraDiscriminator"),
        Field(DerivedType, "ptrAuthIsaPointer ptrAuthAuthenticatesNullValues"),
        GLOBAL_GAP, VECTOR_UPDATE,
    ]),
    (since(20), &[
        Word("captures noext coro_elide_safe nodivergencesource sanitize_realtime"),
        Word("sanitize_realtime_blocking sanitize_type DW_LANG_Metal"),
        Flag(ICmp, "samesign"), Flag(AtomicRmw, "usub_cond usub_sat"),
        Flag(FpExt, FAST_MATH), Flag(FpTrunc, FAST_MATH),
        Field(BasicType, "num_extra_inhabitants"),
        Field(CompositeType, "num_extra_inhabitants specification"),
        BLOCK_COMMENT, BUNDLED_METADATA, FAST_STRUCT,
    ]),
    (since(21), &[
        Word("dead_on_return errnomem: riscv_vls_cc !DISubrangeType !DIFixedPointType"),
        Word("DW_CC_LLVM_DeviceKernel DW_CC_LLVM_RISCVVLSCall"),
        Flag(AtomicRmw, "fmaximum fminimum"), Field(Location, "atomGroup atomRank"),
        Field(CompositeType, "enumKind bitStride"), Field(Subprogram, "keyInstructions"),
        Field(Label, "column isArtificial coroSuspendIdx"), Tag(CompositeType, "variant"),
        COMPUTED_SIZE,
    ]),
    (since(22), &[
        Word("ptrtoaddr #dbg_declare_value nocreateundeforpoison sanitize_alloc_token"),
        Word("target_mem0: target_mem1: amdgpu_gfx_whole_wave cheriot_librarycallcc"),
        Word("cheriot_compartmentcallcc cheriot_compartmentcalleecc"),
        Word("DIFlagNameIsSimplified DW_OP_rot DW_OP_neg DW_OP_abs"),
        Field(BasicType, "dataSize"), Field(CompileUnit, "sourceLanguageName sourceLanguageVersion"),
        ATOMIC_VECTOR, UNSIZED_LIFETIME, UNALIGNED_MASKED, VOID_COROUTINE_END, POINTER_PROPERTY,
    ]),
];

const FAST_MATH: &str = "fast nnan ninf nsz arcp contract reassoc afn";

/// Each feature, with the versions that read it.
pub(super) fn rows() -> impl Iterator<Item = (Feature<'static>, RangeInclusive<u32>)> {
    TABLE.iter().flat_map(|(versions, entries)| {
        entries.iter().flat_map(|entry| entry.split()).map(|feature| (feature, versions.clone()))
    })
}

impl<'t> Feature<'t> {
    /// One feature for each word of an entry in the table.
    fn split(self) -> Vec<Self> {
        let each =
            |words: &'t str, make: &dyn Fn(&'t str) -> Self| words.split(' ').map(make).collect();
        match self {
            Word(words) => each(words, &Word),
            Applied(words) => each(words, &Applied),
            Constant(words) => each(words, &Constant),
            Flag(opcode, words) => each(words, &|word| Flag(opcode, word)),
            Field(node, words) => each(words, &|word| Field(node, word)),
            Tag(node, words) => each(words, &|word| Tag(node, word)),
            Form(_) => vec![self],
        }
    }

    /// What to write in its place, where that is not simply nothing.
    pub(super) fn remedy(self) -> Option<&'static str> {
        Some(match self {
            Constant(_) => "compute it with an instruction, or write its value",
            Word("ptr") | PTR_AFTER_TYPED => "write a typed pointer, such as `i8*`",
            Word("x86_mmx") => "write `<1 x i64>`",
            Word("splat") => "write each element",
            Word("memory") => "write `readnone`, `readonly`, `writeonly` or `argmemonly`",
            Word("captures") => "write `nocapture` for `captures(none)`",
            Word(record) if record.starts_with('#') => "call the `llvm.dbg.*` intrinsics",
            _ => return None,
        })
    }
}

impl fmt::Display for Feature<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Word(word) => write!(f, "`{word}`"),
            Applied(word) => write!(f, "`{word}(...)`"),
            Constant(opcode) => write!(f, "`{opcode}` as a constant expression"),
            Flag(opcode, word) => write!(f, "`{} {word}`", opcode.word()),
            Field(node, name) => write!(f, "`{name}:` in a `!{}`", node.word()),
            Tag(node, tag) => write!(f, "a `!{}` with `DW_TAG_{tag}`", node.word()),
            Form(description) => f.write_str(description),
        }
    }
}
