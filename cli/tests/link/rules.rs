//! What happens to each entity, where a row of `rules.txt` cannot say it.

use crate::support::{Folder, irstream};
use crate::{assert_finished, assert_lines, link, module};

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
        link(&[], &[first, second]).fails(1, cause).fails(1, "(m1):").fails(1, "(m2):");
    }
}

#[test]
fn an_alias_may_not_lose_its_target_to_an_unfit_definition() {
    let function =
        |linkage, name| format!("define {linkage} ptr @{name}() {{\n  ret ptr null\n}}\n");
    let weak_alias = function("", "g") + "@f = weak alias ptr (), ptr @g";
    for (user, later, cause) in [
        ("alias", weak_alias, "an interposable alias"),
        ("ifunc", "@f = global i8 0".into(), "not a function"),
        ("alias", function("available_externally", "f"), "`available_externally`"),
    ] {
        let folder = Folder::new();
        let first = function("", "f") + &format!("@a = {user} ptr (), ptr @f");
        folder.write("first.ll", module("m1", &first));
        folder.write("later.ll", module("m2", &later));
        let run = folder.irstream(&["first.ll", "--override", "later.ll"], "");
        run.fails(1, cause).fails(1, "first.ll:").fails(1, "later.ll:");
    }
}

#[test]
fn an_ifunc_may_not_lose_its_resolver_with_a_comdat() {
    let comdat = |ty| format!("$c = comdat largest\n@c = global {ty} 0, comdat\n");
    let resolver = "@i = ifunc void (), ptr @r\ndefine ptr @r() comdat($c) {\n  ret ptr null\n}";
    link(&[], &[&(comdat("i8") + resolver), &comdat("i64")]).fails(1, "`@r` is only declared");
}

#[test]
fn an_attribute_of_a_later_llvm_may_end_the_output() {
    let output = link(&[], &["declare void @f() future\n@p = global ptr @f", ""]).silent();
    assert!(output.ends_with("declare void @f() future\n"), "{output}");
    assert_eq!(irstream(&[], &output).silent(), output);
    irstream(&[], output.trim_end()).fails(1, "may be cut off");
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
    let large = format!("@a = global [17000000 x i8] c\"{}\"\n{late}", "x".repeat(17_000_000));
    irstream(&[], &large).fails(1, "after the output has begun with none").fails(1, "`-o -`");
    let drafted = irstream(&["--local-names", "keep"], large).silent();
    assert!(drafted.starts_with("target triple = \"riscv64\"\n"));
}

#[test]
fn assembly_keeps_its_arm_mode() {
    let part = |triple| format!("target triple = \"{triple}-none-eabi\"\nmodule asm \"nop\"\n");
    let output = irstream(&[], part("armv7") + &part("thumbv7")).silent();
    assert_lines(&output, &["module asm \".thumb\"", "module asm \".balign 2\""]);
}

#[test]
fn what_may_surprise_is_warned_of() {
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

#[test]
fn a_blockaddress_is_told_by_its_tokens() {
    let function = "define weak void @w() {\n  br label %b\nb:\n  ret void\n}\n";
    let uses = [
        ("blockaddress( ; c\n@w, %b)", "@w.m2"),
        ("blockaddress /* c */ (@w, %b)", "@w.m2"),
        ("blockaddress\t(\t@w, %b)", "@w.m2"),
        ("; blockaddress(\n@w ;", "@w"),
    ];
    for (value, name) in uses {
        let second = format!("{function}@t = global ptr {value}");
        let output = link(&[], &[function, &second]).silent();
        let expected = format!("@t = global ptr {}", value.replace("@w", name));
        assert!(output.contains(expected.trim_end_matches(" ;")), "{output}");
        assert_eq!(output.contains("@w.m2"), name == "@w.m2", "{output}");
    }
}
