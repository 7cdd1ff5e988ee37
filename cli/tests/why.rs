//! `irstream why`.

mod support;

use serde_json::{Value, json};
use support::{Folder, irstream};

const MAIN: &str = r#"@table = external global ptr
define linkonce_odr void @shared() { ret void }
define i32 @main() {
  call void @shared()
  %f = load ptr, ptr @table
  ret i32 0
}
"#;
const LIBRARY: &str = r#"@table = global ptr @alias
@alias = alias void (), ptr @_ZN1n5heavyEv
define void @_ZN1n5heavyEv() { ret void }
define linkonce_odr void @shared() { ret void }
define internal void @idle() { ret void }
"#;

fn why(arguments: &[&str]) -> support::Run {
    let folder = Folder::new();
    folder.write("a.ll", MAIN).write("b.ll", LIBRARY);
    let run =
        folder.irstream(&[&["why"], arguments, &["--export", "main", "a.ll", "b.ll"]].concat(), "");
    assert!(!folder.path("all.ll").exists());
    run
}

#[test]
fn a_chain_starts_at_its_root_and_has_the_place_of_each_reference() {
    let chain = "a.ll:3:12: @main is exported
a.ll:5:22: @main refers to @table
b.ll:1:21: @table refers to @alias
b.ll:2:29: @alias stands for @_ZN1n5heavyEv (n::heavy())
";
    for name in ["_ZN1n5heavyEv", "n::heavy()", "*heavy*"] {
        assert_eq!(why(&[name]).silent(), chain);
    }
    // The lines are those of the input also where a pass has moved them.
    assert_eq!(why(&["*heavy*", "--dwarf", "-o", "all.ll"]).silent(), chain);
}

#[test]
fn a_definition_that_goes_is_dropped_or_replaced() {
    assert_eq!(
        why(&["idle"]).silent(),
        "b.ll:5:22: @idle is dropped, as nothing that stays refers to it\n"
    );
    let said = why(&["shared"]).silent();
    assert!(
        said.ends_with(
            "\n\nb.ll:4:26: @shared is dropped, as the definition at a.ll:2:26 prevails\n"
        ),
        "{said}"
    );
    why(&["idel"]).fails(2, "did you mean `idle`?");
}

#[test]
fn json_says_the_same() {
    let said: Value = serde_json::from_str(&why(&["shared", "--format", "json"]).silent()).unwrap();
    let call = json!({ "name": "shared", "demangled": null, "file": "a.ll", "line": 4, "column": 13, "cause": "call" });
    let [kept, replaced] = [0, 1].map(|index| &said["matches"][index]);
    assert_eq!((&kept["verdict"], &kept["chain"][1]), (&"kept".into(), &call));
    assert_eq!(replaced["verdict"], "replaced");
    assert_eq!(replaced["prevailing"], json!({ "file": "a.ll", "line": 2, "column": 26 }));
}

#[test]
fn each_kind_of_root_and_of_step_is_named() {
    let text = r#"module asm "call named"
$main = comdat any
@llvm.used = appending global [1 x ptr] [ptr @used]
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @init, ptr null }]
@__start_steps = external global i8
@step = internal global i8 0, section "steps"
@early = internal global ptr null, section ".init_array"
@used = global i8 0
@noted = global i8 0
define void @init() { ret void }
define void @named() { ret void }
define ptr @memcpy() { ret ptr null }
define dllexport void @entry() { ret void }
define weak void @companion() comdat($main) { ret void }
define weak ptr @main() comdat { ret ptr @__start_steps, !note !0 }
!0 = !{ptr @noted}
"#;
    let causes = [
        ("used", "llvm.used"),
        ("init", "constructor"),
        ("named", "assembly"),
        ("memcpy", "back-end"),
        ("entry", "preserved"),
        ("early", "startup"),
        ("companion", "exported comdat"),
        ("noted", "exported metadata"),
        ("step", "exported address section"),
    ];
    for (name, wanted) in causes {
        let said = irstream(&["why", name, "--export", "main", "--format", "json"], text).silent();
        let said: Value = serde_json::from_str(&said).unwrap();
        let chain = said["matches"][0]["chain"].as_array().unwrap().iter();
        assert_eq!(
            Vec::from_iter(chain.map(|step| step["cause"].as_str().unwrap())).join(" "),
            wanted
        );
    }
    assert!(irstream(&["why", "noted"], text).silent().contains("visible to other objects"));
}
