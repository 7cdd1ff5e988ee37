//! What happens to each entity. Every output is checked by the verifier, and by LLVM in CI.

use crate::support::{assert_llvm_accepts, irstream};
use crate::{assert_finished, assert_lines, link};

/// Arguments, the body of each module, and lines that the output has once. A line that starts
/// with `not ` is text that the output lacks.
type Rule = (&'static [&'static str], &'static [&'static str], &'static [&'static str]);

const KEEP: &[&str] = &["--local-names", "keep"];

const SYMBOLS: &[Rule] = &[
    (
        &[],
        &["@a = linkonce global i8 1", "@a = linkonce global i8 2"],
        &["@a = linkonce global i8 1"],
    ),
    (
        &[],
        &[
            "@a = linkonce global i8 1",
            "@a = linkonce global i8 2\n@p = global ptr @a",
            "@a = linkonce global i8 3\n@q = global ptr @a",
        ],
        &["@a = linkonce global i8 2"],
    ),
    (
        &[],
        &["declare i8* @llvm.returnaddress(i32)", "declare ptr @llvm.returnaddress(i32)"],
        &["not .m2"],
    ),
    (
        &[],
        &[
            "%0 = type { i8 }\n@a = appending global [1 x %0] [%0 { i8 1 }]",
            "%t = type { i8 }\n@a = appending global [1 x %t] [%t { i8 2 }]",
        ],
        &["@a = appending global [2 x %0] [%0 { i8 1 }, %0 { i8 2 }]"],
    ),
    (
        &[],
        &["@a = linkonce global i8 1", "@a = weak global i8 2", "@a = weak global i8 3"],
        &["@a = weak global i8 2"],
    ),
    (
        &[],
        &["@a = available_externally global i8 1", "@a = linkonce global i8 2"],
        &["@a = linkonce global i8 2"],
    ),
    (&[], &["@a = weak global i64 1", "@a = common global i8 0"], &["@a = common global i8 0"]),
    (
        &[],
        &[
            "@a = common global i8 0, align 16",
            "%t = type { i8, i32 } @a = common global %t zeroinitializer",
            "@a = common global i32 0, align 4",
        ],
        &["@a = common global %t zeroinitializer, align 16"],
    ),
    (
        &[],
        &[
            "@a = external hidden global i8\n@p = global ptr @a",
            "@a = dso_local unnamed_addr constant i8 1",
        ],
        &["@a = dso_local hidden constant i8 1"],
    ),
    (
        &[],
        &["@a = external constant i8\n@p = global ptr @a", "@a = external global i8"],
        &["@a = external global i8"],
    ),
    (
        &[],
        &["declare void @f()", "declare i8 @f(i8)\n@p = global ptr @f"],
        &["declare i8 @f(i8)", "not void @f"],
    ),
    (
        &[],
        &["@a = addrspace(1) global i8 0", "@a = external global i8\n@p = global ptr @a"],
        &["@p = global ptr addrspacecast (ptr addrspace(1) @a to ptr addrspace(0))"],
    ),
    (
        &[],
        &[
            "@0 = private global i8 1",
            "@7 = private global i8 2\n@\"\" = private global ptr @7\n@p = global ptr @8",
        ],
        &["@1 = private global i8 2", "@2 = private global ptr @1", "@p = global ptr @2"],
    ),
    (
        &[],
        &["@t = global i8 1", "@t = weak global i8 2\n@a = alias i8, ptr @t\n@p = global ptr @t"],
        &["@t.m2 = internal global i8 2", "@a = alias i8, ptr @t.m2", "@p = global ptr @t"],
    ),
    (
        &[],
        &[
            "declare void @llvm.lifetime.start.p0(i64, ptr)",
            "declare void @llvm.lifetime.start.p0(ptr)",
        ],
        &[
            "declare void @llvm.lifetime.start.p0(i64, ptr)",
            "declare void @llvm.lifetime.start.p0.m2(ptr)",
        ],
    ),
    (
        &[],
        &[
            "@a = appending global [2 x i8] c\"ab\"",
            "@a = appending global [1 x i8] zeroinitializer",
        ],
        &["@a = appending global [3 x i8] [i8 97, i8 98, i8 zeroinitializer]"],
    ),
    (
        &[],
        &[
            "",
            "define void @f(i8 %x) {\n%a = add i8 %x, %x\nret void\nuselistorder i8 %x, { 1, 0 }\n}\n^0 = flags: 8",
        ],
        &["not uselistorder", "not ^0"],
    ),
];

const COMDATS: &[Rule] = &[
    (
        &[],
        &["$c = comdat any\n@c = weak global i8 1, comdat\n@r = private global i8 1, comdat($c)\n@llvm.used = appending global [1 x ptr] [ptr @r]";
            3],
        &[
            "@r = available_externally dso_local global i8 1",
            "@llvm.used = appending global [3 x ptr] [ptr @r.m1, ptr @r, ptr @r]",
        ],
    ),
    (
        &[],
        &[
            "$c = comdat any\n@c = linkonce global i8 1, comdat\n@d = linkonce global i8 1, comdat($c)",
            "$c = comdat any\n@c = linkonce global i8 2, comdat\n@d = linkonce global i8 2, comdat($c)\n@p = global ptr @c",
        ],
        &["@c = linkonce global i8 2, comdat", "@d = linkonce global i8 2, comdat($c)"],
    ),
    (
        &[],
        &[
            "$c = comdat any\n@c = linkonce global i8 1, comdat",
            "$c = comdat any\n@c = weak global i8 2, comdat\n@d = global i8 2, comdat($c)",
        ],
        &["@c = weak global i8 2, comdat", "@d = global i8 2, comdat($c)"],
    ),
    (
        &[],
        &["", "$c = comdat any\n@a = appending global [0 x i8] [], comdat($c)"],
        &["$c = comdat any"],
    ),
    (
        &[],
        &[
            "$c = comdat any\n@c = global i8 1, comdat\n@gone = global i8 1, comdat($c)\n@p = global ptr @gone",
            "$c = comdat largest\n@c = global i16 2, comdat",
        ],
        &["$c = comdat largest", "@c = global i16 2, comdat", "@gone = external global i8"],
    ),
    (
        &[],
        &[
            "$c = comdat any\n@c = weak global i8 1, comdat",
            "$c = comdat any\n@c = weak global i8 2, comdat\n@unused = internal global i8 0, comdat($c)\n\
             @used = linkonce global i8 3, comdat($c)\n@p = global ptr @used",
        ],
        &[
            "@c = weak global i8 1, comdat",
            "@used = linkonce global i8 3, comdat($c)",
            "not @unused",
        ],
    ),
    (
        &[],
        &[
            "$c = comdat nodeduplicate\n@c = weak global i8 1, comdat",
            "$c = comdat nodeduplicate\n@c = global i8 2, comdat",
        ],
        &["@c.m1 = private global i8 1, comdat($c)", "@c = global i8 2, comdat"],
    ),
    (
        KEEP,
        &[
            "$c = comdat any\n@c = internal global i8 1, comdat($c)",
            "$c = comdat any\n@c = weak global i8 2, comdat",
        ],
        &["$c.m1 = comdat any", "@c.m1 = internal global i8 1, comdat($c.m1)", "$c = comdat any"],
    ),
    (
        &["--weak-comdat"],
        &[
            "$a = comdat largest\n@b = global i8 0, comdat($a)\n@a = weak global i8 1, section \"s\", align 1",
            "@b2 = weak global i8 1",
            "@b2 = global i8 2",
        ],
        &[
            "@a = weak global i8 1, section \"s\", comdat, align 1",
            "@b2 = global i8 2",
            "not $a = comdat any",
        ],
    ),
    (
        &["--weak-comdat"],
        &["define linkonce_odr void @\"f g\"() cold gc \"x\" !n !{}\n{\nret void\n}"],
        &[
            "$\"f g\" = comdat any",
            "define linkonce_odr void @\"f g\"() cold comdat gc \"x\" !n !{}",
        ],
    ),
    (
        &[],
        &["$f = comdat any\ndefine weak void @f() !n !0 comdat {\nret void\n}\n!0 = !{}"],
        &["define weak void @f() comdat !n !0 {"],
    ),
];

const LOCALS: &[Rule] = &[
    (
        &[],
        &["", "module asm \"call \\22a-b\\22\"\n@a-b = internal global i8 0"],
        &["@a-b = internal global i8 0"],
    ),
    (
        KEEP,
        &["@a = internal global i8 1\n@b = internal global i8 1", "@a = internal global i8 2"],
        &["@a = internal global i8 1", "@b = internal global i8 1", "@a.m2 = internal global i8 2"],
    ),
    (
        KEEP,
        &[
            "@a = internal global i8 1\n@llvm.used = appending global [1 x ptr] [ptr @a]",
            "@a = global i8 2\n@llvm.used = appending global [1 x ptr] [ptr @a]",
            "@a.m1 = global i8 3",
        ],
        &[
            "@a.m1.1 = internal global i8 1",
            "@llvm.used = appending global [2 x ptr] [ptr @a.m1.1, ptr @a]",
        ],
    ),
    (
        &[],
        &["@a.m2 = global i8 1", "@a = internal global i8 2"],
        &["@a.m2.1 = internal global i8 2"],
    ),
    (
        &[],
        &[
            "",
            "@x = internal global i8 0\n@mov = internal global i8 0\ndefine void @f() {\ncall void asm \"mov x, %al\", \"\"()\nret void\n}",
        ],
        &["@x = internal global i8 0", "@mov.m2 = internal global i8 0"],
    ),
    (
        KEEP,
        &["@x = internal global i8 0", "module asm \"call x\""],
        &["@x.m1 = internal global i8 0"],
    ),
];

const TYPES_AND_GROUPS: &[Rule] = &[
    (
        &[],
        &[
            "%a = type { i8 }\n%b = type { %a }",
            "%b = type { %a }\n%a = type { i16 }",
            "%a = type {i16}\n%b = type { %\"a\" }\n@g = global %b zeroinitializer",
        ],
        &[
            "%a.m2 = type { i16 }",
            "%b.m2 = type { %a.m2 }",
            "@g = global %b.m2 zeroinitializer",
            "not .m3",
        ],
    ),
    (
        &[],
        &["%n = type { i8, %n* }", "%n = type { i16, %n* }", "%n = type { i16, %n* }"],
        &["%n.m2 = type { i16, %n.m2* }", "not .m3"],
    ),
    (
        &[],
        &["%a = type opaque\n%b = type opaque", "%a = type { i8 }"],
        &["%a = type { i8 }", "%b = type opaque"],
    ),
    (
        &[],
        &["%a = type { %b }\n%b = type opaque", "%b = type { %a }\n%a = type opaque"],
        &["%b.m2 = type { %a }", "%b = type opaque"],
    ),
    (
        &[],
        &[
            "declare void @f() #0\nattributes #0 = { cold }",
            "declare void @g() #0\ndeclare void @h() #5\nattributes #0 = { hot }\nattributes #5 = {cold}",
        ],
        &["declare void @g() #1", "declare void @h() #0", "attributes #1 = { hot }"],
    ),
];

const METADATA: &[Rule] = &[
    (
        &[],
        &[
            "!l = !{!0}\n!0 = !{i8 -1, i8 16, float 1.0}",
            "!l = !{!0}\n!0 = !{i8 255, i8 u0x10, float 0x3FF0000000000000}",
        ],
        &["!l = !{!0}"],
    ),
    (
        &[],
        &[
            "!l = !{!0, !2}\n!0 = !{!1}\n!1 = !{i1 true}\n!2 = distinct !{}",
            "!l = !{!0, !2}\n!0 = !{!{i1 1}}\n!2 = distinct !{}",
        ],
        &["!l = !{!0, !2, !4}"],
    ),
    (
        &[],
        &[
            "@x = internal global i8 0\n!l = !{!0}\n!0 = !{ptr @x}",
            "@x = internal global i8 0\n!l = !{!0}\n!0 = !{ptr @x}",
        ],
        &["!l = !{!0, !1}"],
    ),
    (&[], &["!4294967295 = !{}", "!4000000000 = !{!7}\n!7 = !{}"], &["!0 = !{}", "!1 = !{!2}"]),
    (
        &[],
        &[
            "!llvm.module.flags = !{!0}\n!0 = !{i32 7, !\"PIC Level\", i32 2}",
            "!llvm.module.flags = !{}",
        ],
        &["!1 = !{i32 7, !\"PIC Level\", i32 0}", "!llvm.module.flags = !{!1}"],
    ),
    (
        &[],
        &[
            "!llvm.module.flags = !{!0}\n!0 = !{i32 6, !\"k\", !{i8 1}}",
            "!llvm.module.flags = !{!0}\n!0 = !{i32 6, !\"k\", !{i8 2, i8 1}}",
        ],
        &["!2 = distinct !{i8 1, i8 2}", "!3 = distinct !{i32 6, !\"k\", !2}"],
    ),
];

fn each_output(check: impl Fn(&str)) {
    for (arguments, bodies, lines) in
        [SYMBOLS, COMDATS, LOCALS, TYPES_AND_GROUPS, METADATA].concat()
    {
        let output = link(arguments, bodies).ok();
        println!("{output}");
        for line in lines {
            match line.strip_prefix("not ") {
                Some(absent) => assert!(!output.contains(absent), "{absent:?} is there"),
                None => assert_lines(&output, &[line]),
            }
        }
        check(&output);
    }
}

#[test]
fn each_rule_gives_its_lines() {
    each_output(assert_finished);
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_accepts_what_each_rule_gives() {
    each_output(|output| assert_llvm_accepts(output));
}

#[test]
fn what_llvm_link_refuses_is_refused_with_both_places() {
    let flag = |behavior, value| {
        format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 {behavior}, !\"k\", {value}}}")
    };
    let comdat = |kind, value| format!("$c = comdat {kind}\n@c = global {value}, comdat");
    let required = "!llvm.module.flags = !{!0}\n!0 = !{i32 3, !\"r\", !{!\"k\", i32 2}}";
    let pairs: [(&str, &str, &str); 12] = [
        ("@a = global i8 0", "@\"\\61\" = global i8 0", "`@a` is defined twice"),
        (&flag(1, "i32 1"), &flag(1, "i32 2"), "conflicting values"),
        (&flag(4, "i32 1"), &flag(4, "i32 2"), "conflicting values"),
        (&flag(1, "i32 1"), &flag(7, "i32 1"), "conflicting behaviours"),
        (&flag(1, "i32 1"), required, "lacks the value that is required"),
        (
            &comdat("any", "i8 0"),
            &comdat("samesize", "i8 0"),
            "is `samesize` here and `any` before",
        ),
        (&comdat("samesize", "i8 0"), &comdat("samesize", "i16 0"), "the sizes differ"),
        (&comdat("exactmatch", "i8 0"), &comdat("exactmatch", "i8 1"), "the contents differ"),
        (
            "@a = appending global [0 x i8] []",
            "@a = appending global [0 x i16] []",
            "another element type",
        ),
        ("@a = appending global [0 x i8] []", "@a = global i8 0", "appending in one module"),
        (
            "@a = external global i8\n@p = global ptr @a",
            "@a = addrspace(1) global i8 0",
            "another address space",
        ),
        (
            "module asm \"call x\"\n@x = internal global i8 0",
            "@x = global i8 0",
            "cannot be renamed",
        ),
    ];
    for (first, second, cause) in pairs {
        link(&[], &[first, second]).fails(1, cause).fails(1, "m1:").fails(1, "m2:");
    }
}

#[test]
fn a_suffixed_name_that_an_external_symbol_wants_is_refused() {
    link(&[], &["@a = internal global i8 0", "@a.m1 = global i8 0"]).fails(1, "--local-names keep");
}

#[test]
fn the_header_waits_for_a_target_but_not_for_ever() {
    let late = "source_filename = \"b\"\ntarget triple = \"riscv64\"\n";
    assert!(
        irstream(&[], format!("@a = global i8 0\n{late}"))
            .silent()
            .starts_with("target triple = \"riscv64\"\n")
    );
    let large = format!("@a = global [5000000 x i8] c\"{}\"\n{late}", "x".repeat(5_000_000));
    assert!(!irstream(&[], large).fails(0, "names the target first").text().contains("riscv64"));
}

#[test]
fn assembly_keeps_its_arm_mode() {
    let part = |triple| format!("target triple = \"{triple}-none-eabi\"\nmodule asm \"nop\"\n");
    let output = irstream(&[], part("armv7") + &part("thumbv7")).silent();
    assert_lines(&output, &["module asm \".thumb\"", "module asm \".balign 2\""]);
}

#[test]
fn what_may_surprise_is_warned_of() {
    link(&[], &["declare void @f(i8*)", "declare void @f(i16*)"]).fails(0, "-opaque-pointers");
    link(&[], &["declare void @llvm.trap()", "declare void @llvm.trap(i8)"]).fails(0, "opt -S");
    let protected = "!llvm.module.flags = !{!0}\n!0 = !{i32 8, !\"sign-return-address\", i32 1}";
    link(&[], &[protected, "!llvm.module.flags = !{}"]).fails(0, "lose that protection");
    let output =
        link(&[], &["declare void @f() #0\nattributes #0 = { cold }", "declare void @g() #0"]);
    assert_lines(&output.fails(0, "`#0` is used").text(), &["declare void @g()"]);
    let apple = "target triple = \"arm64-apple-macosx14.0.0\"\n@a = weak global i8 0\n";
    assert_eq!(irstream(&["--weak-comdat"], apple).fails(0, "Mach-O has no comdats").text(), apple);
}

#[test]
fn debug_info_never_passes_in_silence_under_the_version_of_another_module() {
    let unit = "!llvm.dbg.cu = !{!0}\n!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)\n\
                !1 = !DIFile(filename: \"a\", directory: \"\")\n";
    let versioned = |version| {
        format!(
            "{unit}!llvm.module.flags = !{{!2}}\n!2 = !{{i32 2, !\"Debug Info Version\", i32 {version}}}"
        )
    };
    let output =
        link(&[], &[&versioned(42), &versioned(3)]).fails(0, "its version is not 3").text();
    assert_eq!(output.matches("DICompileUnit").count(), 1);
    assert_finished(&output);
    link(&[], &[&versioned(3), unit]).fails(0, "--repair-debug");
}

#[test]
fn metadata_only_leaves_all_else_as_it_is() {
    let junk = "attributes #0 = {}\nattributes #0 = {}\nnot IR at all { \"\r\n@a = global i8 0\n@a = global i8 0 ; no end";
    assert_eq!(irstream(&["--metadata-only"], junk).silent(), junk);
    let part = "declare void @f() #0, !n !9, !m !5\n!l = !{!5}\n!5 = distinct !{}\n";
    let output = irstream(&["--metadata-only"], part.repeat(2)).silent();
    let second = "declare void @f() #0, !n !9, !m !6\n!6 = distinct !{}\n!l = !{!5, !6}\n";
    assert_eq!(output, part.replace("!l = !{!5}\n", "") + second);
}

#[test]
fn metadata_only_adds_comdats_if_asked() {
    let part = |name| format!("define weak void @{name}() !n !0 {{\n  ret void\n}}\n!0 = !{{}}");
    let output =
        irstream(&["--metadata-only", "--weak-comdat"], part("f") + "\n" + &part("g")).silent();
    assert_lines(
        &output,
        &["define weak void @g() comdat !n !1 {", "$f = comdat any", "$g = comdat any"],
    );
    assert_finished(&output);
}
