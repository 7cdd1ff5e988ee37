//! Bitcode as the output.

use crate::support::Folder;
use crate::{compiled, global, script};

#[test]
fn the_name_of_the_output_or_the_flag_decides_its_form() {
    let folder = Folder::new();
    script(&folder, "as", "echo \"assembled $*\"; cat");
    let written = |arguments: &[&str], output: &str| {
        folder
            .irstream(&[arguments, &["--llvm-as=./as", "-o", output]].concat(), global("a"))
            .silent();
        folder.read(output)
    };
    let assembled = |flags: &str| format!("assembled {flags}\n{}", global("a"));
    assert_eq!(written(&[], "a.bc"), assembled(""));
    assert_eq!(written(&["check"], "b.bc"), assembled(""));
    assert_eq!(written(&["--verify-ir"], "c.bc"), assembled(""));
    assert_eq!(written(&["--disable-verify"], "d.bc"), assembled("-disable-verify"));
    assert_eq!(written(&["-S"], "e.bc"), global("a"));
    assert_eq!(written(&[], "f.bc.ll"), global("a"));
}

#[test]
fn a_failure_leaves_the_old_output_and_nothing_else() {
    let folder = Folder::new();
    folder.write("all.bc", "old");
    script(&folder, "as", "echo half; echo 'expected type' >&2; exit 1");
    for (program, cause) in [("./missing", "does not start"), ("./as", "expected type")] {
        let run = folder.irstream(&["--llvm-as", program, "-o", "all.bc"], global("a"));
        run.fails(1, cause).fails(1, "all.bc:1:1: error[bitcode]").fails(1, "--llvm-as");
        assert_eq!(folder.read("all.bc"), "old");
        assert_eq!(folder.path("").read_dir().unwrap().count(), 2);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn real_bitcode_is_written_and_verified() {
    let folder = compiled(&[]);
    let link = |arguments: &[&str], stdin: &str| {
        let tools = ["--llvm-dis=llvm-dis-22", "--llvm-as=llvm-as-22"];
        folder.irstream(&[&tools, arguments].concat(), stdin)
    };
    link(&["main.bc", "a.bc", "b.bc", "c.bc", "-o", "main.bc"], "").silent();
    folder.tool("llvm-dis-22", &["main.bc"], "").silent();
    folder.tool("lli-22", &["main.bc"], "").silent();

    let invalid = "define i8 @f() {\n  %a = add i8 %a, 1\n  ret i8 %a\n}\n";
    link(&["-o", "bad.bc"], invalid).fails(1, "Only PHI nodes may reference their own value");
    assert!(!folder.path("bad.bc").exists());
    link(&["-o", "bad.bc", "--disable-verify"], invalid).silent();
    assert!(folder.read("bad.bc").starts_with("BC"));
}
