//! The fields of each specialised node, from LLVM 14 to 22.

use std::fmt;

use irstream_grammar::full::NodeKind::{self, *};

use self::Class::*;
use self::Form::*;

pub(crate) struct FieldRule {
    pub(crate) name: &'static str,
    pub(crate) form: Form,
    pub(super) presence: Presence,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Optional,
    Required,
    NotNull,
}

/// What a field holds.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// A number of at most this many bits.
    Unsigned(u32),
    /// A number of any size and sign.
    Integer,
    Bool,
    Text,
    /// A word with this prefix, or a number of at most this many bits.
    Word(&'static str, u32),
    /// One of these words, or its index.
    Choice(&'static [&'static str]),
    /// Words with this prefix and numbers, joined by `|`.
    Flags(&'static str),
    /// Null, or metadata of this class.
    Link(Class),
    /// Null, or a tuple of metadata of this class.
    List(Class),
    /// A signed number, or metadata that computes one.
    Bound,
    /// An unsigned number, or metadata that computes one.
    Size,
}

/// What a field may refer to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Anything,
    Present,
    Kind(NodeKind),
    DebugNode,
    Scope,
    LocalScope,
    Type,
    TypeOrNull,
    Enumeration,
    Declaration,
    RetainedType,
    RetainedNode,
    TemplateParameter,
    Macros,
}

const fn optional(name: &'static str, form: Form) -> FieldRule {
    FieldRule { name, form, presence: Presence::Optional }
}

const fn required(name: &'static str, form: Form) -> FieldRule {
    FieldRule { name, form, presence: Presence::Required }
}

const fn not_null(name: &'static str, form: Form) -> FieldRule {
    FieldRule { name, form, presence: Presence::NotNull }
}

const U16: Form = Unsigned(16);
const U32: Form = Unsigned(32);
const U64: Form = Unsigned(64);
const ANY: Form = Link(Anything);
const TYPE: Form = Link(Type);
const LANGUAGE: Form = Word("DW_LANG_", 16);
const MACRO_KIND: Form = Word("DW_MACINFO_", 8);
const EMISSION_KIND: Form =
    Choice(&["NoDebug", "FullDebug", "LineTablesOnly", "DebugDirectivesOnly"]);
const NAME_TABLE_KIND: Form = Choice(&["Default", "GNU", "None", "Apple"]);
const FIXED_POINT_KIND: Form = Choice(&["Binary", "Decimal", "Rational"]);

const TAG: FieldRule = optional("tag", Word("DW_TAG_", 16));
const NAME: FieldRule = optional("name", Text);
const SCOPE: FieldRule = optional("scope", Link(Scope));
const FILE: FieldRule = optional("file", Link(Kind(File)));
const LINE: FieldRule = optional("line", U32);
const SIZE: FieldRule = optional("size", Size);
const ALIGN: FieldRule = optional("align", U32);
const FLAGS: FieldRule = optional("flags", Flags("DIFlag"));
const ENCODING: FieldRule = optional("encoding", Word("DW_ATE_", 8));
const TEMPLATE: FieldRule = optional("templateParams", List(TemplateParameter));
const ANNOTATIONS: FieldRule = optional("annotations", ANY);

/// In the order in which LLVM prints them.
#[inline]
#[rustfmt::skip]
pub(super) fn fields_of(kind: NodeKind) -> &'static [FieldRule] {
    match kind {
        Location => const { &[
            optional("line", U32), optional("column", U16), not_null("scope", Link(LocalScope)),
            optional("inlinedAt", Link(Kind(Location))), optional("isImplicitCode", Bool),
            optional("atomGroup", U64), optional("atomRank", Unsigned(8)),
        ] },
        GlobalVariableExpression => const { &[
            required("var", Link(Kind(GlobalVariable))), required("expr", Link(Kind(Expression))),
        ] },
        Generic => const { &[
            required("tag", TAG.form), optional("header", Text), optional("operands", ANY),
        ] },
        Subrange | GenericSubrange => const { &[
            optional("count", Bound), optional("lowerBound", Bound), optional("upperBound", Bound),
            optional("stride", Bound),
        ] },
        SubrangeType => const { &[
            NAME, FILE, LINE, SCOPE, optional("baseType", TYPE), SIZE, ALIGN, FLAGS,
            optional("lowerBound", Bound), optional("upperBound", Bound),
            optional("stride", Bound), optional("bias", Bound),
        ] },
        Enumerator => const { &[
            required("name", Text), required("value", Integer), optional("isUnsigned", Bool),
        ] },
        BasicType => const { &[
            TAG, NAME, SIZE, ALIGN, optional("dataSize", U32), ENCODING,
            optional("num_extra_inhabitants", U32), FLAGS,
        ] },
        FixedPointType => const { &[
            TAG, NAME, SIZE, ALIGN, ENCODING, FLAGS, optional("kind", FIXED_POINT_KIND),
            optional("factor", Integer), optional("numerator", Integer),
            optional("denominator", Integer),
        ] },
        StringType => const { &[
            TAG, NAME, optional("stringLength", ANY), optional("stringLengthExpression", ANY),
            optional("stringLocationExpression", ANY), SIZE, ALIGN, ENCODING,
        ] },
        DerivedType => const { &[
            required("tag", TAG.form), NAME, SCOPE, FILE, LINE, required("baseType", TYPE), SIZE,
            ALIGN, optional("offset", Size), FLAGS, optional("extraData", ANY),
            optional("dwarfAddressSpace", U32), ANNOTATIONS, optional("ptrAuthKey", Unsigned(3)),
            optional("ptrAuthIsAddressDiscriminated", Bool),
            optional("ptrAuthExtraDiscriminator", U16), optional("ptrAuthIsaPointer", Bool),
            optional("ptrAuthAuthenticatesNullValues", Bool),
        ] },
        CompositeType => const { &[
            required("tag", TAG.form), NAME, SCOPE, FILE, LINE, optional("baseType", TYPE), SIZE,
            ALIGN, optional("offset", Size), optional("num_extra_inhabitants", U32), FLAGS,
            optional("elements", List(Present)), optional("runtimeLang", LANGUAGE),
            optional("vtableHolder", TYPE), TEMPLATE, optional("identifier", Text),
            optional("discriminator", Link(Kind(DerivedType))), optional("dataLocation", ANY),
            optional("associated", ANY), optional("allocated", ANY), optional("rank", Bound),
            ANNOTATIONS, optional("specification", ANY),
            optional("enumKind", Word("DW_APPLE_ENUM_KIND_", 32)), optional("bitStride", ANY),
        ] },
        SubroutineType => const { &[
            FLAGS, optional("cc", Word("DW_CC_", 8)), required("types", List(TypeOrNull)),
        ] },
        File => const { &[
            required("filename", Text), required("directory", Text),
            optional("checksumkind", Word("CSK_", 2)), optional("checksum", Text),
            optional("source", Text),
        ] },
        CompileUnit => const { &[
            optional("language", LANGUAGE), optional("sourceLanguageName", Word("DW_LNAME_", 16)),
            optional("sourceLanguageVersion", U32), not_null("file", Link(Kind(File))),
            optional("producer", Text), optional("isOptimized", Bool), optional("flags", Text),
            optional("runtimeVersion", U32), optional("splitDebugFilename", Text),
            optional("emissionKind", EMISSION_KIND), optional("enums", List(Enumeration)),
            optional("retainedTypes", List(RetainedType)),
            optional("globals", List(Kind(GlobalVariableExpression))),
            optional("imports", List(Kind(ImportedEntity))), optional("macros", List(Macros)),
            optional("dwoId", U64), optional("splitDebugInlining", Bool),
            optional("debugInfoForProfiling", Bool), optional("nameTableKind", NAME_TABLE_KIND),
            optional("rangesBaseAddress", Bool), optional("sysroot", Text), optional("sdk", Text),
        ] },
        Subprogram => const { &[
            NAME, optional("linkageName", Text), SCOPE, FILE, LINE,
            optional("type", Link(Kind(SubroutineType))), optional("scopeLine", U32),
            optional("containingType", TYPE), optional("virtualIndex", U32),
            optional("thisAdjustment", Integer), FLAGS, optional("spFlags", Flags("DISPFlag")),
            optional("unit", Link(Kind(CompileUnit))), TEMPLATE,
            optional("declaration", Link(Declaration)),
            optional("retainedNodes", List(RetainedNode)), optional("thrownTypes", List(Type)),
            ANNOTATIONS, optional("targetFuncName", Text), optional("keyInstructions", Bool),
            optional("isLocal", Bool), optional("isDefinition", Bool),
            optional("isOptimized", Bool), optional("virtuality", Word("DW_VIRTUALITY_", 2)),
        ] },
        LexicalBlock => const { &[
            not_null("scope", Link(LocalScope)), FILE, LINE, optional("column", U16),
        ] },
        LexicalBlockFile => const { &[
            not_null("scope", Link(LocalScope)), FILE, required("discriminator", U32),
        ] },
        CommonBlock => const { &[
            required("scope", Link(Scope)), optional("declaration", Link(Kind(GlobalVariable))),
            NAME, optional("file", ANY), LINE,
        ] },
        Namespace => const { &[
            NAME, required("scope", Link(Scope)), optional("exportSymbols", Bool),
        ] },
        Module => const { &[
            required("scope", ANY), required("name", Text), optional("configMacros", Text),
            optional("includePath", Text), optional("apinotes", Text), optional("file", ANY), LINE,
            optional("isDecl", Bool),
        ] },
        Macro => const { &[
            required("type", MACRO_KIND), LINE, required("name", Text), optional("value", Text),
        ] },
        MacroFile => const { &[
            optional("type", MACRO_KIND), LINE, required("file", Link(Kind(File))),
            optional("nodes", List(Macros)),
        ] },
        TemplateTypeParameter => const { &[
            NAME, required("type", TYPE), optional("defaulted", Bool),
        ] },
        TemplateValueParameter => const { &[
            TAG, NAME, optional("type", TYPE), optional("defaulted", Bool), required("value", ANY),
        ] },
        GlobalVariable => const { &[
            NAME, optional("linkageName", Text), SCOPE, FILE, LINE, optional("type", TYPE),
            optional("isLocal", Bool), optional("isDefinition", Bool),
            optional("declaration", Link(Kind(DerivedType))), optional("templateParams", ANY),
            ALIGN, ANNOTATIONS,
        ] },
        LocalVariable => const { &[
            NAME, optional("arg", U16), not_null("scope", Link(LocalScope)), FILE, LINE,
            optional("type", TYPE), FLAGS, ALIGN, ANNOTATIONS,
        ] },
        Label => const { &[
            not_null("scope", Link(LocalScope)), required("name", Text),
            required("file", Link(Kind(File))), required("line", U32), optional("column", U16),
            optional("isArtificial", Bool), optional("coroSuspendIdx", U64),
        ] },
        ObjCProperty => const { &[
            NAME, FILE, LINE, optional("setter", Text), optional("getter", Text),
            optional("attributes", U32), optional("type", TYPE),
        ] },
        ImportedEntity => const { &[
            required("tag", TAG.form), NAME, required("scope", Link(Scope)),
            optional("entity", Link(DebugNode)), optional("file", ANY), LINE,
            optional("elements", ANY),
        ] },
        Expression | ArgList | AssignID => &[],
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unsigned(bits) => write!(f, "an unsigned number of at most {bits} bits"),
            Integer => f.write_str("a number"),
            Bool => f.write_str("`true` or `false`"),
            Text => f.write_str("a string"),
            Word(prefix, _) => write!(f, "one of the `{prefix}` constants"),
            Choice(words) => write!(f, "one of `{}`", words.join("`, `")),
            Flags(prefix) => write!(f, "`{prefix}` constants joined by `|`"),
            Link(class) => class.fmt(f),
            List(class) => write!(f, "a list in which each item is {class}"),
            Bound => f.write_str("a signed 64-bit number, a variable or an expression"),
            Size => f.write_str("an unsigned 64-bit number, a variable or an expression"),
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind(kind) => return write!(f, "a `!{}`", kind.word()),
            Anything => "metadata",
            Present => "not null",
            DebugNode => "a debug info node",
            Scope => "a scope",
            LocalScope => "a subprogram or a lexical block",
            Type => "a type",
            TypeOrNull => "a type or null",
            Enumeration => "an enumeration type",
            Declaration => "a subprogram declaration",
            RetainedType => "a type or a subprogram declaration",
            RetainedNode => "a local variable, a label or an imported entity",
            TemplateParameter => "a template parameter",
            Macros => "a macro or a macro file",
        })
    }
}
