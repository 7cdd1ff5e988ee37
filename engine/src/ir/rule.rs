//! The rules. Their names are stable, and `docs/verifier.md` describes each.

use irstream_grammar::Span;

use crate::options::Options;
use crate::report::{Finding, Severity};

/// The help for a fault that a pass can mend.
pub(crate) const REPAIR: &str = "`--repair-debug` mends this";

/// `finding`, but with no advice to repair if the `options` have tried that already.
pub(crate) fn without_given_advice(mut finding: Finding, options: &Options) -> Finding {
    if options.repair_debug || options.dwarf {
        finding.help.take_if(|help| help == REPAIR);
    }
    finding
}

macro_rules! rules {
    ($($severity:ident { $($variant:ident = $name:literal,)+ })+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Rule {
            $($($variant,)+)+
        }

        impl Rule {
            #[cfg(test)]
            const ALL: &[Self] = &[$($(Self::$variant,)+)+];

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $($(Self::$variant => $name,)+)+
                }
            }

            pub(crate) fn severity(self) -> Severity {
                match self {
                    $($(Self::$variant)|+ => Severity::$severity,)+
                }
            }
        }
    };
}

rules! {
    Error {
        Syntax = "syntax",
        UndefinedValue = "undefined-value",
        Dominance = "dominance",
        DuplicateValue = "duplicate-value",
        Numbering = "numbering",
        VoidResult = "void-result",
        EmptyFunction = "empty-function",
        MissingTerminator = "missing-terminator",
        UndefinedLabel = "undefined-label",
        DuplicateLabel = "duplicate-label",
        EntryPredecessor = "entry-predecessor",
        PhiPosition = "phi-position",
        PhiEdges = "phi-edges",
        SwitchCase = "switch-case",
        ExceptionPad = "exception-pad",
        BlockAddress = "block-address",
        InvalidType = "invalid-type",
        TypeMismatch = "type-mismatch",
        OperandType = "operand-type",
        Constant = "constant",
        Cast = "cast",
        Index = "index",
        Atomic = "atomic",
        ReturnType = "return-type",
        Call = "call",
        MustTail = "musttail",
        Bundle = "operand-bundle",
        InlineAsm = "inline-asm",
        Intrinsic = "intrinsic",
        Convergence = "convergence",
        UndefinedSymbol = "undefined-symbol",
        DuplicateSymbol = "duplicate-symbol",
        UndefinedType = "undefined-type",
        DuplicateType = "duplicate-type",
        UndefinedComdat = "undefined-comdat",
        DuplicateComdat = "duplicate-comdat",
        UndefinedMetadata = "undefined-metadata",
        DuplicateMetadata = "duplicate-metadata",
        Header = "header",
        Linkage = "linkage",
        Comdat = "comdat",
        Alias = "alias",
        SpecialGlobal = "special-global",
        Convention = "calling-convention",
        Attribute = "attribute",
        UseListOrder = "use-list-order",
        Summary = "summary",
        ModuleFlag = "module-flag",
        Metadata = "metadata",
        LlvmVersion = "llvm-version",
        Pointee = "pointee",
        DebugVersion = "debug-version",
        DebugUnit = "debug-unit",
        DebugDistinct = "debug-distinct",
        DebugField = "debug-field",
        DebugExpression = "debug-expression",
        DebugAttachment = "debug-attachment",
        DebugScope = "debug-scope",
        DebugCallLocation = "debug-call-location",
        DebugRecord = "debug-record",
    }
    Warning {
        UnknownIntrinsic = "unknown-intrinsic",
        UnknownConvention = "unknown-convention",
        CallSignature = "call-signature",
        AttributeGroup = "attribute-group",
        DebugAssignOrder = "debug-assign-order",
        DebugSubprogramType = "debug-subprogram-type",
        DebugDeclaration = "debug-declaration",
        ProgramSignature = "program-signature",
        ProgramConvention = "program-convention",
        ProgramSize = "program-size",
        ProgramThreadLocal = "program-thread-local",
        ProgramKind = "program-kind",
    }
}

impl Rule {
    #[cold]
    pub(crate) fn at(self, span: Span, message: impl Into<String>) -> Finding {
        Finding::new(self.severity(), self.name(), span, message)
    }

    /// The finding for a second definition of `name`.
    pub(crate) fn repeated(self, name: impl std::fmt::Display, at: Span, first: Span) -> Finding {
        self.at(at, format!("`{name}` is defined twice")).note(first, "first defined here")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_rule_with_its_severity() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/verifier.md");
        let manual = std::fs::read_to_string(path).unwrap();
        for rule in Rule::ALL {
            let row = format!("| `{}` | {} |", rule.name(), rule.severity());
            assert!(manual.contains(&row), "{row}");
        }
    }
}
