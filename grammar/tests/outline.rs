//! Where entities start and end, and what their heads say.

use irstream_grammar::keyword::{Linkage, UnnamedAddr, Visibility};
use irstream_grammar::outline::{self, EntityKind, Global, Nodes};
use irstream_grammar::{Problem, Span};

fn spans(text: &str) -> Vec<&str> {
    outline::entities(text.as_bytes()).map(|entity| &text[entity.unwrap().span.range()]).collect()
}

fn global(text: &str) -> Global {
    match outline::entity(text.as_bytes(), 0).unwrap().kind {
        EntityKind::Global(global) => global,
        other => panic!("{other:?}"),
    }
}

#[test]
fn newlines_mean_nothing() {
    let entities = [
        "target triple = \"x\"",
        "%T = type { i32 } addrspace(1)*",
        "$c = comdat any",
        "@a = global ptr @b",
        "@b = external thread_local(localexec) global i32, align 4, !dbg !1 #0",
        "@c = alias i8, getelementptr inbounds inrange(0, 1) (i8, ptr @a, i64 1)",
        "declare !dbg !2 target(\"t\") @f(ptr) nounwind \"k\"=\"v\" memory(none)",
        "!n = !{ !0 }",
        "define { i8 } @g() prefix { i8 } { i8 1 } !x !{ } { ret { i8 } zeroinitializer }",
        "uselistorder ptr @a, { 1, 0 }",
        "attributes #0 = { }",
        "^0 = flags: 8",
        "!7 = distinct !DIFile(filename: \")\")",
    ];
    assert_eq!(spans(&entities.join(" ")), entities);
    let broken = entities.map(|entity| entity.replace(' ', " ; \" }\n"));
    assert_eq!(spans(&broken.join("\n")), broken);
}

#[test]
fn a_module_id_may_follow_on_the_same_line() {
    assert_eq!(spans("!126 = !{}; ModuleID = \"b\"\n"), ["!126 = !{}", "; ModuleID = \"b\""]);
}

#[test]
fn consecutive_nodes_form_one_run() {
    let text = b"!3 = !{}\n!4 = distinct !DIFile()\n!5 = !{ !3 }\n!9 = !{ !3 }\n";
    let kinds: Vec<_> = outline::entities(text).map(|entity| entity.unwrap().kind).collect();
    let run = |first, count, has_debug_info| {
        EntityKind::Nodes(Nodes { first, count, has_debug_info, has_assign_ids: false })
    };
    assert_eq!(kinds, [run(3, 3, true), run(9, 1, false)]);
}

#[test]
fn a_head_is_taken_apart() {
    let text = "define weak_odr hidden fastcc i8* @f(i8 %x) unnamed_addr #0 comdat($c) align 2 { }";
    let head = global(text);
    let part = |span: Span| &text[span.range()];
    assert_eq!(
        (head.linkage, head.visibility, head.unnamed_addr),
        (Linkage::WeakOdr, Visibility::Hidden, Some(UnnamedAddr::Global))
    );
    assert_eq!(
        [head.prefix, head.ty, head.name, head.parameters, head.comdat, head.value].map(part),
        ["weak_odr hidden", "fastcc i8*", "@f", "(i8 %x)", "comdat($c)", "{ }"]
    );
    assert!(!head.has_misplaced_comdat());
}

#[test]
fn a_comdat_belongs_at_the_bar() {
    for marked in [
        "define void @f() align 4 #0 section \"s\"| align 4 gc \"g\" !dbg !0 {}",
        "define void @f()| !dbg !0 comdat {}",
        "@v = global i8 0, section \"s\"|, align 4, !dbg !0 #0",
    ] {
        let place = global(&marked.replace('|', "")).comdat_place;
        assert_eq!(place, Span::at(marked.find('|').unwrap()), "{marked}");
    }
}

#[test]
fn a_cut_entity_does_not_swallow_the_next() {
    for cut in ["@x = global ptr", "@x = global i32 0,", "declare void", "%T = type"] {
        for next in ["source_filename = \"b\"", "@y = global i8 0", "define void @g() {}"] {
            let text = format!("{cut}\n{next}");
            assert!(outline::entity(text.as_bytes(), 0).is_err(), "{text}");
        }
    }
    let error = outline::entity(b"define void @f() {\n ret", 0).unwrap_err();
    assert_eq!(error.problem, Problem::Unclosed("function body"));
}
