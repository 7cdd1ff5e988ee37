//! `irstream size`.

mod support;

use serde_json::{Value, json};
use support::{Folder, irstream};

/// Each piece of a module, with the total that it belongs to.
const PIECES: &[(&str, &str)] = &[
    ("other", "source_filename = \"a.c\"\n%t = type { i8 }\n@far = external global i8\n\n"),
    ("data", "@table = global [2 x i8] c\"ab\""),
    ("debug_info", ", !dbg !1"),
    ("data", "\n"),
    ("other", "@near = alias i8, ptr @table\n; Function Attrs: none\n"),
    ("code", "define void @f(i8 %x)"),
    ("debug_info", " !dbg !1"),
    ("code", " {"),
    ("debug_info", "\n    #dbg_value(i8 %x, !1, !DIExpression(), !4)"),
    ("debug_info", "\n  call void @llvm.dbg.label(metadata !1), !dbg !4"),
    ("code", "\n  ret void"),
    ("debug_info", ", !dbg !4"),
    ("code", ", !note !3\n}\n"),
    ("other", "declare void @llvm.dbg.label(metadata)\n"),
    ("debug_info", "!llvm.dbg.cu = !{}\n!0 = !{null}\n"),
    (
        "debug_info",
        "!1 = distinct !DISubprogram(retainedNodes: !0, thrownTypes: !2, annotations: !2)\n",
    ),
    ("debug_info", "!2 = !{}\n"),
    ("other", "!3 = !{!\"!DILocation\"}\n"),
    ("debug_info", "!4 = !DILocation(line: 1, scope: !1)"),
];

fn measured(arguments: &[&str], text: &str) -> Value {
    let run = irstream(&[&["size", "--format=json"], arguments].concat(), text);
    serde_json::from_str(&run.silent()).unwrap()
}

fn function(name: &str) -> String {
    format!("define void @{name}() {{\n  ret void\n}}\n")
}

#[test]
fn every_byte_is_counted_in_its_own_total() {
    for line_end in ["\n", "\r\n"] {
        let text_of = |is_wanted: &dyn Fn(&str) -> bool| {
            let pieces = PIECES.iter().filter(|(total, _)| is_wanted(total));
            String::from_iter(pieces.map(|(_, text)| text.replace('\n', line_end)))
        };
        let bytes = |total: &str| text_of(&|each| each == total).len();
        let text = text_of(&|_| true);
        let expected = json!({
            "modules": 1,
            "bytes": text.len(),
            "code": bytes("code"),
            "data": bytes("data"),
            "debug_info": bytes("debug_info"),
            "other": bytes("other"),
            "definitions": [
                { "name": "f", "kind": "code", "bytes": bytes("code"), "instances": 1 },
                { "name": "table", "kind": "data", "bytes": bytes("data"), "instances": 1 },
            ],
        });
        assert_eq!(measured(&[], &text), expected);
    }
}

#[test]
fn instances_are_added_up_across_modules_and_overloads_are_not() {
    let module = |names: &[&str]| {
        "source_filename = \"m\"\n".to_owned()
            + &String::from_iter(names.iter().map(|it| function(it)))
    };
    let text = module(&["_Z1gi", "_Z1fIiEvv"]) + &module(&["_Z1fIcEvv", "_Z1gc", "_Z1fIiEvv"]);
    let rows = |arguments: &[&str]| {
        let row = |row: &Value| format!("{} {}", row["instances"], row["name"].as_str().unwrap());
        Vec::from_iter(
            measured(arguments, &text)["definitions"].as_array().unwrap().iter().map(row),
        )
    };
    assert_eq!(rows(&[]), ["3 f<_>", "1 g(char)", "1 g(int)"]);
    assert_eq!(rows(&["--top", "1"]), ["3 f<_>"]);
}

#[test]
fn the_table_has_bars_and_no_control_characters() {
    let text = ["_Z1fIiEvv", "_Z1fIcEvv", "\"a\\1B[2J\"", "b"].map(function).concat();
    let table = "\
bytes   share                part
  152  100.0%  ████████████  code
    0    0.0%                data
    0    0.0%                debug info
    0    0.0%                other
  152  100.0%                in 1 module

bytes   share                instances  kind  definition
   80   52.6%  ████████████          2  code  f<_>
   40   26.3%  ██████                1  code  a\\u{1b}[2J
   32   21.1%                        1        and 1 more
";
    assert_eq!(irstream(&["size", "--top=2"], text).silent(), table);
}

#[test]
fn nothing_measures_zero_and_bad_text_is_refused_with_its_place() {
    assert!(irstream(&["size"], "").silent().contains("0    0.0%                code"));
    let folder = Folder::new();
    folder.write("a.ll", "define void @f() {\n  what\n}\n");
    let run = folder.irstream(&["size", "a.ll"], "").fails(1, "a.ll:2:3: error[syntax]");
    assert_eq!(run.text(), "");
}
