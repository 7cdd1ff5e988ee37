//! The words for numbers in debug info.
//!
//! In each list a word has the number before it, or one more than the word before it.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;

/// `DISPFlagDefinition`
pub(crate) const DEFINITION: u64 = 8;
/// `DIFlagAllCallsDescribed`
pub(crate) const ALL_CALLS_DESCRIBED: u64 = 1 << 29;

const TAGS: &str = "\
    0x0 null array_type class_type entry_point enumeration_type formal_parameter 0x8 \
    imported_declaration 0xa label lexical_block 0xd member 0xf pointer_type reference_type \
    compile_unit string_type structure_type 0x15 subroutine_type typedef union_type \
    unspecified_parameters variant common_block common_inclusion inheritance inlined_subroutine \
    module ptr_to_member_type set_type subrange_type with_stmt access_declaration base_type \
    catch_block const_type constant enumerator file_type friend namelist namelist_item \
    packed_type subprogram template_type_parameter template_value_parameter thrown_type \
    try_block variant_part variable volatile_type dwarf_procedure restrict_type interface_type \
    namespace imported_module unspecified_type partial_unit imported_unit 0x3f condition \
    shared_type type_unit rvalue_reference_type template_alias coarray_type generic_subrange \
    dynamic_type atomic_type call_site call_site_parameter skeleton_unit immutable_type 0x4081 \
    MIPS_loop 0x4101 format_label function_template class_template GNU_BINCL GNU_EINCL \
    GNU_template_template_param GNU_template_parameter_pack GNU_formal_parameter_pack \
    GNU_call_site GNU_call_site_parameter 0x4200 APPLE_property SUN_function_template \
    SUN_class_template SUN_struct_template SUN_union_template SUN_indirect_inheritance \
    SUN_codeflags SUN_memop_info SUN_omp_child_func SUN_rtti_descriptor SUN_dtor_info SUN_dtor \
    SUN_f90_interface SUN_fortran_vax_structure 0x42ff SUN_hi LLVM_ptrauth_type 0x5101 \
    ALTIUM_circ_type ALTIUM_mwa_circ_type ALTIUM_rev_carry_type 0x5111 ALTIUM_rom 0x6000 \
    LLVM_annotation 0x8004 GHS_namespace GHS_using_namespace GHS_using_declaration \
    GHS_template_templ_param 0x8765 UPC_shared_type UPC_strict_type UPC_relaxed 0xa000 \
    PGI_kanji_type 0xa020 PGI_interface_block 0xb000 BORLAND_property BORLAND_Delphi_string \
    BORLAND_Delphi_dynamic_array BORLAND_Delphi_set BORLAND_Delphi_variant";

const OPERATORS: &str = "\
    0x3 addr 0x6 deref 0x8 const1u const1s const2u const2s const4u const4s const8u const8s \
    constu consts dup drop over pick swap rot xderef abs and div minus mod mul neg not or plus \
    plus_uconst shl shr shra xor bra eq ge gt le lt ne skip lit0 lit1 lit2 lit3 lit4 lit5 lit6 \
    lit7 lit8 lit9 lit10 lit11 lit12 lit13 lit14 lit15 lit16 lit17 lit18 lit19 lit20 lit21 lit22 \
    lit23 lit24 lit25 lit26 lit27 lit28 lit29 lit30 lit31 reg0 reg1 reg2 reg3 reg4 reg5 reg6 \
    reg7 reg8 reg9 reg10 reg11 reg12 reg13 reg14 reg15 reg16 reg17 reg18 reg19 reg20 reg21 reg22 \
    reg23 reg24 reg25 reg26 reg27 reg28 reg29 reg30 reg31 breg0 breg1 breg2 breg3 breg4 breg5 \
    breg6 breg7 breg8 breg9 breg10 breg11 breg12 breg13 breg14 breg15 breg16 breg17 breg18 \
    breg19 breg20 breg21 breg22 breg23 breg24 breg25 breg26 breg27 breg28 breg29 breg30 breg31 \
    regx fbreg bregx piece deref_size xderef_size nop push_object_address call2 call4 call_ref \
    form_tls_address call_frame_cfa bit_piece implicit_value stack_value implicit_pointer addrx \
    constx entry_value const_type regval_type deref_type xderef_type convert reinterpret 0xe0 \
    GNU_push_tls_address 0xed WASM_location \
    0x1000 LLVM_fragment LLVM_convert LLVM_tag_offset LLVM_entry_value \
    LLVM_implicit_pointer LLVM_arg LLVM_extract_bits_sext LLVM_extract_bits_zext";

const LANGUAGES: &str = "\
    0x1 C89 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 \
    Ada95 Fortran95 PLI ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell \
    C_plus_plus_03 C_plus_plus_11 OCaml Rust C11 Swift Julia Dylan C_plus_plus_14 Fortran03 \
    Fortran08 RenderScript BLISS Kotlin Zig Crystal 0x2a C_plus_plus_17 C_plus_plus_20 C17 \
    Fortran18 Ada2005 Ada2012 HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP \
    CPP_for_OpenCL SYCL 0x3d Metal 0x40 Ruby Move Hylo 0x8001 Mips_Assembler 0x8e57 \
    GOOGLE_RenderScript 0xb000 BORLAND_Delphi";

const LANGUAGE_NAMES: &str = "\
    0x1 Ada BLISS C C_plus_plus Cobol Crystal D Dylan Fortran Go Haskell Java Julia Kotlin \
    Modula2 Modula3 ObjC ObjC_plus_plus OCaml OpenCL_C Pascal PLI Python RenderScript Rust Swift \
    UPC Zig Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL Ruby Move \
    Hylo 0x2c Metal";

const ENCODINGS: &str = "\
    0x1 address boolean complex_float float signed signed_char unsigned unsigned_char \
    imaginary_float packed_decimal numeric_string edited signed_fixed unsigned_fixed \
    decimal_float UTF UCS ASCII 0x81 HP_complex_float HP_float128 HP_complex_float128 \
    HP_floathpintel HP_imaginary_float90 HP_imaginary_float128";

const CONVENTIONS: &str = "\
    0x1 normal program nocall pass_by_reference pass_by_value 0x40 GNU_renesas_sh \
    GNU_borland_fastcall_i386 0xb0 BORLAND_safecall BORLAND_stdcall BORLAND_pascal \
    BORLAND_msfastcall BORLAND_msreturn BORLAND_thiscall BORLAND_fastcall 0xc0 LLVM_vectorcall \
    LLVM_Win64 LLVM_X86_64SysV LLVM_AAPCS LLVM_AAPCS_VFP LLVM_IntelOclBicc LLVM_SpirFunction \
    LLVM_DeviceKernel LLVM_Swift LLVM_PreserveMost LLVM_PreserveAll LLVM_X86RegCall LLVM_M68kRTD \
    LLVM_PreserveNone LLVM_RISCVVectorCall LLVM_SwiftTail LLVM_RISCVVLSCall 0xc7 \
    LLVM_OpenCLKernel 0xff GDB_IBM_OpenCL";

const FLAGS: &str = "\
    0x0 Zero Private Protected Public FwdDecl 0x8 AppleBlock 0x10 ReservedBit4 0x20 Virtual 0x24 \
    IndirectVirtualBase 0x40 Artificial 0x80 Explicit 0x100 Prototyped 0x200 ObjcClassComplete \
    0x400 ObjectPointer 0x800 Vector 0x1000 StaticMember 0x2000 LValueReference 0x4000 \
    RValueReference 0x8000 ExportSymbols 0x10000 SingleInheritance 0x20000 MultipleInheritance \
    0x30000 VirtualInheritance 0x40000 IntroducedVirtual 0x80000 BitField 0x100000 NoReturn \
    0x400000 TypePassByValue 0x800000 TypePassByReference 0x1000000 EnumClass 0x2000000 Thunk \
    0x4000000 NonTrivial 0x8000000 BigEndian 0x10000000 LittleEndian 0x20000000 \
    AllCallsDescribed 0x40000000 NameIsSimplified";

const SUBPROGRAM_FLAGS: &str = "\
    0x0 Zero Virtual PureVirtual 0x4 LocalToUnit 0x8 Definition 0x10 Optimized 0x20 Pure 0x40 \
    Elemental 0x80 Recursive 0x100 MainSubprogram 0x200 Deleted 0x800 ObjCDirect";

const FAMILIES: [(&str, &str); 12] = [
    ("DW_TAG_", TAGS),
    ("DW_OP_", OPERATORS),
    ("DW_LANG_", LANGUAGES),
    ("DW_LNAME_", LANGUAGE_NAMES),
    ("DW_ATE_", ENCODINGS),
    ("DW_CC_", CONVENTIONS),
    ("DIFlag", FLAGS),
    ("DISPFlag", SUBPROGRAM_FLAGS),
    ("DW_VIRTUALITY_", "0x0 none virtual pure_virtual"),
    ("DW_APPLE_ENUM_KIND_", "0x0 Closed Open"),
    ("DW_MACINFO_", "0x1 define undef start_file end_file 0xff vendor_ext"),
    ("CSK_", "0x1 MD5 SHA1 SHA256"),
];

/// Each word of `list` with its number.
fn numbered(list: &'static str) -> impl Iterator<Item = (u64, &'static str)> {
    let mut next = 0;
    list.split(' ').filter_map(move |word| {
        let written = word.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok());
        next = written.unwrap_or(next + 1);
        written.is_none().then(|| (next - 1, word))
    })
}

/// The number of `word`, if that is in the family with this `prefix`.
pub(super) fn lookup(prefix: &str, word: &[u8]) -> Option<u64> {
    // A run needs few of the families, and a short run would notice the making of them all.
    static WORDS: [OnceLock<HashMap<&[u8], u64>>; FAMILIES.len()] =
        [const { OnceLock::new() }; FAMILIES.len()];
    let word = word.strip_prefix(prefix.as_bytes())?;
    let family = FAMILIES.iter().position(|&(own, _)| own == prefix)?;
    let words = WORDS[family].get_or_init(|| {
        numbered(FAMILIES[family].1).map(|(number, word)| (word.as_bytes(), number)).collect()
    });
    words.get(word).copied()
}

type Names = LazyLock<HashMap<u64, &'static str>>;

/// The word for a tag without its prefix, or an empty one.
pub(crate) fn tag_name(number: u64) -> &'static str {
    static NAMES: Names = LazyLock::new(|| numbered(TAGS).collect());
    NAMES.get(&number).copied().unwrap_or_default()
}

/// The word for an operator without its prefix, or an empty one.
pub(crate) fn operator(number: u64) -> &'static str {
    static NAMES: Names = LazyLock::new(|| numbered(OPERATORS).collect());
    NAMES.get(&number).copied().unwrap_or_default()
}
