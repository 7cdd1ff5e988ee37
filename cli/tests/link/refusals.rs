//! Input that must be refused, with its cause.

use crate::support::irstream;
use crate::{link, module, pasted};

#[test]
fn other_kinds_of_file_are_named_with_the_remedy() {
    let wide: Vec<u8> = "@a = global i8 0\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let kinds: [(&[u8], &str); 6] = [
        (b"BC\xC0\xDE\x35\x14\0\0", "llvm-dis"),
        (b"\x7FELF\x02\x01\x01\0", "an object file"),
        (b"\0asm\x01\0\0\0", "an object file"),
        (b"!<arch>\n/               0", "archive"),
        (b"\x1F\x8B\x08\0", "decompress"),
        (&wide, "no byte-order mark"),
    ];
    for (bytes, words) in kinds {
        irstream(&[], bytes).fails(1, words);
        irstream(&["verify"], bytes).fails(1, words);
        irstream(&[], [module("a", "!0 = !{}").as_bytes(), bytes].concat()).fails(1, words);
    }
}

#[test]
fn a_module_flag_with_text_left_over_is_refused() {
    for flag in [r#"i32 2, !"a" @f, i32 1"#, r#"i32 5, !"a", !{} @f"#, r#"i32 5, !"a", !1 @f"#] {
        let body = format!("!llvm.module.flags = !{{!0}}\n!0 = !{{{flag}}}\n!1 = !{{}}");
        let pasted = module("a", &format!("declare void @f()\n{body}")) + &module("b", "");
        irstream(&["--prune"], pasted).fails(1, "error[module-flag]");
    }
}

#[test]
fn an_appending_array_does_not_bind_to_the_node_of_another_module() {
    let array = module("b", "@a = appending global [1 x i8] [i8 0], !note !0");
    irstream(&[], module("a", "!0 = !{}") + &array).fails(1, "error[undefined-metadata]");
}

#[test]
fn source_code_gets_a_syntax_error_with_help() {
    for source in ["/* a program */\n#include <stdio.h>\n", "int main(void) { return 0; }"] {
        irstream(&[], source).fails(1, "error[syntax]").fails(1, "-emit-llvm");
    }
}

#[test]
fn binary_data_is_not_printed() {
    for command in [&[][..], &["verify"]] {
        let run = irstream(command, b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR\x01\xFF").fails(1, "error");
        assert!(!run.stderr.contains("IHDR") && !run.stderr.contains("\\u{"), "{}", run.stderr);
    }
}

#[test]
fn input_that_is_cut_off_inside_a_keyword_is_refused() {
    let whole = "@a = global i32 1, align 4\ndefine void @f() {\n  ret void\n}\ndeclare void @g()\nattributes #0 = { cold }";
    for word in ["align", "define", "attributes"] {
        let start = whole.find(word).unwrap();
        for cut in [1, word.len() - 1].map(|length| &whole[..start + length]) {
            irstream(&[], cut).fails(1, "error[syntax]");
            link(&[], &[cut, "@b = global i8 0"]).fails(1, "error[syntax]");
        }
    }
}

#[test]
fn input_that_is_cut_off_anywhere_after_a_use_is_refused() {
    let whole = module(
        "b",
        "define void @f() {\n  call void @g(), !n !0\n  ret void\n}\ndeclare void @g()\n!0 = !{!1}\n!1 = !{!\"end\"}",
    );
    let first = module("a", "!0 = !{}\n!1 = !{}");
    for end in whole.find("define").unwrap() + 1..whole.trim_end().len() {
        assert_eq!(irstream(&[], &whole[..end]).code, 1, "{}", &whole[..end]);
        assert_eq!(
            irstream(&[], format!("{first}{}\n{first}", &whole[..end])).code,
            1,
            "{}",
            &whole[..end]
        );
    }
}

#[test]
fn an_error_shows_its_module_line_column_and_text() {
    let run = link(&[], &["!0 = !{}", "\n@a = global i8 0, !n !0"]);
    run.fails(1, "(m2):6:22: error[undefined-metadata]").fails(1, "6 | @a = global i8 0, !n !0");
    link(&[], &["", "@a = global [1 x i8] c\"x"])
        .fails(1, "(m2):5:23: error[syntax]: this string is never closed");
}

#[test]
fn a_reference_where_none_can_be_is_not_passed_on_unchanged() {
    for entity in
        ["%t = type { !0 }", "attributes #0 = { !0 }", "@a = appending global [0 x { !0 }] []"]
    {
        link(&[], &["!0 = !{}", &format!("{entity}\n!0 = !{{}}")])
            .fails(1, "a reference cannot stand");
    }
}

#[test]
fn a_long_line_is_clipped_and_control_characters_are_escaped() {
    let line = format!("@a = global [9000 x i8] c\"{}\x1b[2J\", !n !5", "x".repeat(8996));
    let run = irstream(&["--color", "never"], format!("; ModuleID = '\x07'\n{line}"))
        .fails(1, "<stdin>(\\u{7}):2:9033");
    assert!(run.stderr.len() < 600 && run.stderr.contains("\\u{1b}[2J"), "{}", run.stderr);
    assert!(!run.stderr.contains(['\x1b', '\x07']));
}

#[test]
fn no_number_in_the_input_sizes_anything() {
    link(&[], &["!4000000000 = !{}", "!4000000000 = !{!4000000000}"]).silent();
    link(&[], &["", "!0 = !{!4294967296}"]).fails(1, "does not fit 32 bits");
    let zeros = "@a = appending global [4000000000 x i8] zeroinitializer";
    link(&[], &[zeros, zeros]).fails(1, "too many elements");
}

#[test]
fn depth_overflows_no_stack() {
    const DEPTH: usize = 20_000;
    let nested = format!("!l = !{{!0}}\n!0 = {}{}", "!{".repeat(DEPTH), "}".repeat(DEPTH));
    let nodes: String = (0..DEPTH).map(|id| format!("!{id} = !{{!{}}}\n", id + 1)).collect();
    let chain = format!("!l = !{{!0}}\n{nodes}!{DEPTH} = !{{}}");
    let types: String =
        (0..DEPTH).map(|id| format!("%t{id} = type {{ %t{} }}\n", id + 1)).collect();
    let ending = |last| {
        format!("{types}%t{DEPTH} = type {{ {last} }}\n@c = common global %t0 zeroinitializer")
    };
    link(&[], &[&nested, &chain, &ending("i8"), &ending("i16")]).silent();
    link(&["--verify-ir"], &[&nested]).fails(1, "deeper than the limit");
}

#[test]
fn a_failed_run_leaves_no_valid_module_on_standard_output() {
    let large = format!("@a = global [300000 x i8] c\"{}\"", "x".repeat(300_000));
    let run = irstream(&[], pasted(&[&large, "@a = global i8 0"])).fails(1, "defined twice");
    assert!(run.text().ends_with("\nirstream failed here, and this output is incomplete\n"));
    irstream(&["verify"], run.stdout).fails(1, "top-level entity");
}

#[test]
fn flags_of_llvm_link_are_refused_by_name() {
    for flag in ["-only-needed", "--import", "-override", "-d", "-opt-bisect-limit", "--frobnicate"]
    {
        irstream(&[flag], "").fails(2, flag);
    }
    irstream(&["--weak-comdat", "check"], "").fails(2, "must come after 'check'");
}
