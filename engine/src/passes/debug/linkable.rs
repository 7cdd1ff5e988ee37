//! Keeps one module's debug info from spoiling that of the others.
//!
//! At one fault LLVM throws away all debug info of a module, and after linking that module is the
//! whole program. `llvm-link` checks each input by itself, and so loses only the faulty one's.

use irstream_grammar::Span;
use irstream_grammar::full::Bump;

use super::{repair, strip};
use crate::ir::WholeModule;
use crate::ir::metadata::Node;
use crate::report::{Finding, Severity, Stats};
use crate::text::edit::Edits;
use crate::verify;

/// What [`make_linkable`] made of a module.
#[derive(Debug, Default)]
pub(crate) struct Linkable {
    pub(crate) edits: Edits,
    /// The warning, if its debug info was stripped. The spans are in the text that was given.
    pub(crate) finding: Option<Finding>,
}

/// Makes the debug info of the module `text` safe to merge with any other.
///
/// Each call in a function with a subprogram gets a location, since a later module may define its
/// callee, and each method a declaration. Any other fault strips the module. Text that does not parse is never stripped.
pub(crate) fn make_linkable(text: &[u8]) -> Linkable {
    let arena = Bump::new();
    let Ok(module) = &WholeModule::skim(text, &arena) else { return Linkable::default() };
    let edits = repair::for_linking(module);

    // A field or a constant that is not known may come from a newer LLVM or a fork. An LLVM that
    // does not know it either refuses the text outright, so nothing is lost in silence.
    let is_known = module.metadata.nodes().all(Node::is_sound);
    let Some(fault) = is_known.then(|| fault_after(&edits, module)).flatten() else {
        return Linkable { edits, finding: None };
    };
    let Ok(module) = &WholeModule::parse(text, &arena) else { return Linkable::default() };
    let message = format!("the debug info of this module is dropped: {}", fault.message);
    Linkable {
        edits: strip::edits(module, &mut Stats::default()),
        finding: Some(Finding { severity: Severity::Warning, message, ..fault }),
    }
}

fn first_fault(module: &WholeModule) -> Option<Finding> {
    verify::check_debug_info(module).into_iter().find(|one| one.severity == Severity::Error)
}

/// The first fault that `module` has after the `mends`.
fn fault_after(mends: &Edits, module: &WholeModule) -> Option<Finding> {
    let fault = first_fault(module);
    // A new location can mend a fault, but can cause one only if its scope is no definition.
    let has_declared_scope = || {
        let heads = module.definitions.iter().map(|(head, _)| head);
        heads.filter_map(|head| repair::subprogram_of(module, head)).any(|it| !it.is_definition())
    };
    if mends.is_empty() || fault.is_none() && !has_declared_scope() {
        return fault;
    }
    let ((edited, map), arena) = (mends.clone().apply_mapped(module.text), Bump::new());
    let mut fault = first_fault(&WholeModule::skim(&edited, &arena).ok()?)?;
    for span in fault.notes.iter_mut().map(|(span, _)| span).chain([&mut fault.span]) {
        *span = Span::new(map.before(span.start()), map.before(span.end()));
    }
    Some(fault)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOUND: &str = r#"declare void @later()
define void @f() !dbg !4 {
  call void @later(), !dbg !5
  ret void, !dbg !6
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_D, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.d", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{null})
!4 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 7, type: !3, unit: !0)
!5 = !DILocation(line: 8, scope: !4)
!6 = !DILocation(line: 9, scope: !4)
!7 = !DICompositeType(tag: DW_TAG_class_type, name: "Box", identifier: "C3Box")
!8 = distinct !DISubprogram(name: "other", type: !3, unit: !0)
!9 = !DISubprogram(name: "f", scope: !7, type: !3, spFlags: 0)
"#;

    const STRIPPED: &str =
        "declare void @later()\ndefine void @f() {\n  call void @later()\n  ret void\n}\n";

    fn linkable(text: &str) -> (Option<String>, Option<Finding>) {
        let Linkable { edits, finding } = make_linkable(text.as_bytes());
        let edited = (!edits.is_empty()).then(|| edits.apply(text.as_bytes()));
        (edited.map(|text| String::from_utf8(text).unwrap()), finding)
    }

    /// Requires a warning of `rule` at the text `shown`.
    #[track_caller]
    fn assert_stripped(text: &str, rule: &str, shown: &str) {
        let (new, finding) = linkable(text);
        let finding = finding.unwrap();
        assert_eq!((finding.severity, finding.rule), (Severity::Warning, rule));
        assert_eq!(&text[finding.span.range()], shown);
        assert_eq!(new.unwrap(), STRIPPED);
    }

    #[test]
    fn sound_debug_info_stays_as_it_is() {
        assert_eq!(linkable(SOUND), (None, None));
        assert_eq!(linkable(STRIPPED), (None, None));
    }

    #[test]
    fn a_call_gets_a_location_though_its_callee_is_only_declared() {
        let located =
            SOUND.replace("!dbg !5", "!dbg !10") + "!10 = !DILocation(line: 7, scope: !4)\n";
        assert_eq!(linkable(&SOUND.replace(", !dbg !5", "")), (Some(located), None));
    }

    #[test]
    fn any_other_fault_strips_the_module_and_is_shown_where_it_was_written() {
        let faulty = SOUND.replace("line: 9, scope: !4", "line: 9, scope: !8");
        assert_stripped(&faulty, "debug-scope", "!dbg !6");
        assert_stripped(&faulty.replace(", !dbg !5", ""), "debug-scope", "!dbg !6");
        let version = "!2 = !{i32 2, !\"Debug Info Version\", i32 1}";
        assert_stripped(&SOUND.replace("i32 3", "i32 1"), "debug-version", version);
    }

    #[test]
    fn a_new_location_is_checked_too() {
        let unlocated = SOUND.replace(", !dbg !5", "").replace(", !dbg !6", "");
        let declared = unlocated.replace("line: 7, type: !3, unit: !0", "type: !3, spFlags: 0");
        let (new, finding) = linkable(&declared);
        assert_eq!(new.unwrap(), STRIPPED, "{finding:?}");
    }

    #[test]
    fn a_method_of_an_identified_type_gets_a_declaration() {
        let method = SOUND.replace("scope: !1", "scope: !7");
        for (own, declared) in [
            ("", ", isDefinition: false"),
            (", isLocal: true, isDefinition: true", ", isLocal: true, isDefinition: false"),
            (", spFlags: DISPFlagDefinition | DISPFlagOptimized", ", spFlags: 16"),
            (
                ", flags: DIFlagPublic | DIFlagAllCallsDescribed, spFlags: 8",
                ", flags: 3, spFlags: 0",
            ),
        ] {
            let with = |more: &str| {
                method
                    .replace("7, type: !3, unit: !0", &format!("7, type: !3{own}, unit: !0{more}"))
            };
            let fields = "name: \"f\", scope: !7, file: !1, line: 7, type: !3";
            let mended =
                with(", declaration: !10") + &format!("!10 = !DISubprogram({fields}{declared})\n");
            assert_eq!(linkable(&with("")), (Some(mended.clone()), None));
            assert_eq!(verify::check(mended.as_bytes()), []);
            assert_eq!(linkable(&mended), (None, None));
        }
        assert_eq!(linkable(&method.replace("line: 7", "declaration: !9")), (None, None));
        assert_eq!(linkable(&method.replace("C3Box", "")), (None, None));
    }

    #[test]
    fn skimming_finds_the_fault_that_parsing_does() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../cli/tests/verify");
        let read = |name| std::fs::read_to_string(format!("{folder}/{name}")).unwrap();
        let (examples, debug) = (read("rules.txt"), read("debug.ll"));
        let mut faults = 0;
        for example in examples.lines() {
            let (text, arena) = (format!("{example}\n{debug}"), Bump::new());
            let Ok(parsed) = WholeModule::parse(text.as_bytes(), &arena) else { continue };
            let skimmed = WholeModule::skim(text.as_bytes(), &arena).unwrap();
            let fault = first_fault(&parsed);
            assert_eq!(first_fault(&skimmed), fault, "{example}");
            let mended = |module| repair::for_linking(module).apply(text.as_bytes());
            assert_eq!(mended(&skimmed), mended(&parsed), "{example}");
            faults += usize::from(fault.is_some());
        }
        assert!(faults > 30);
    }

    #[test]
    fn text_that_is_not_understood_keeps_its_debug_info() {
        let unlocated = SOUND.replace(", !dbg !5", "");
        assert_eq!(linkable(&unlocated.replace("ret void", "leave void")), (None, None));
        assert_eq!(linkable(&SOUND.replace("line: 7", "vendor: 7")), (None, None));
    }
}
