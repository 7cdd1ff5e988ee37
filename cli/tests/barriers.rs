//! `irstream barriers` and `irstream gen`.

mod support;

use std::fmt::Write;

use serde_json::Value;
use support::{Folder, irstream};

const MODES: [&str; 5] = ["none", "then", "else", "both", "loop-latch"];

const DECLARATIONS: &str = r#"
%record = type { i32, i8 addrspace(1)* }
%outer = type { i64, [3 x %record], i64 }
%packed = type <{ i8, i8 addrspace(1)*, i8 }>
%references = type { i64, [0 x i8 addrspace(1)*] }
%numbers = type { i8 addrspace(1)*, [0 x i32] }
%hidden = type opaque
@global = global %record zeroinitializer
declare void @leaf() "gc-leaf-function"
declare void @fast() #0
declare void @marked() #1
attributes #0 = { nounwind "cj_fast_call" }
attributes #1 = { "note"="gc-leaf-function" }
"#;

/// The reason for each examined write.
#[track_caller]
fn reasons_in(module: &str) -> Vec<String> {
    let run = irstream(&["barriers", "--format", "json"], module);
    assert_eq!(run.stderr, "");
    let writes: Vec<Value> = run.text().lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(run.code, i32::from(writes.iter().any(|write| write["needs_barrier"] == true)));
    writes.iter().map(|write| write["reason"].as_str().unwrap().to_owned()).collect()
}

/// A module around `body`, in which `&` stands for ` addrspace(1)*`.
fn module(body: &str) -> String {
    let head = r#"define void @f(i8& %old, i8* %out, i64 %n, i1 %c) gc "cangjie""#;
    format!("{DECLARATIONS}{head} {{\nentry:\n{body}\nret void\n}}\n")
        .replace('&', " addrspace(1)*")
}

fn reasons(body: &str) -> Vec<String> {
    reasons_in(&module(body))
}

fn copy(destination: &str, length: impl std::fmt::Display) -> String {
    format!("\ncall void @llvm.memcpy.p1i8.p0i8.i64({destination}, i8* %out, i64 {length}, i1 0)\n")
}

const NEW: &str = "%new = call i8& @CJ_MCC_NewObject()\n";

#[test]
fn each_origin_has_its_reason() {
    let cases = [
        ("%to = alloca i8, i32 8", "i8* %to", "stack"),
        ("%a = alloca i8\n%to = addrspacecast i8* %a to i8&", "i8& %to", "stack"),
        ("", "i8* %out", "unmanaged"),
        ("", "i8& %old", "heap"),
        ("%to = addrspacecast i8& %old to i8*", "i8* %to", "heap"),
        ("%to = addrspacecast i8* %out to i8&", "i8& %to", "heap"),
        ("%to = inttoptr i64 %n to i8*", "i8* %to", "heap"),
        ("%to = call i8& @CJ_MCC_NewThing()", "i8& %to", "heap"),
        ("", "i8* bitcast (%record* @global to i8*)", "global"),
        ("%to = getelementptr i8, i8& %new, i64 %n", "i8& %to", "fresh"),
        ("%to = select i1 %c, i8& %new, i8& null", "i8& %to", "fresh"),
        ("%to = select i1 %c, i8& %new, i8& %old", "i8& %to", "heap"),
        ("%to = call i8& @CJ_MCC_NewObjArray()", "i8& %new", "safepoint"),
    ];
    for (setup, destination, reason) in cases {
        let body = format!("{NEW}{setup}{}", copy(destination, 16));
        assert_eq!(reasons(&body), [reason], "{body}");
    }
}

#[test]
fn a_store_of_a_reference_is_examined_only_in_the_heap_or_a_global() {
    let cases = [
        ("%to = bitcast i8& %new to i8&&\nstore i8& null, i8&& %to", true),
        ("store %record zeroinitializer, %record* @global", true),
        ("%to = bitcast i8& %old to <2 x i8&>&\nstore <2 x i8&> undef, <2 x i8&>& %to", true),
        ("%to = bitcast i8& %old to i8*&\nstore i8* %out, i8*& %to", false),
        ("%to = alloca i8&\nstore i8& %old, i8&* %to", false),
    ];
    for (body, is_fault) in cases {
        assert_eq!(reasons(&format!("{NEW}{body}")), vec!["store"; is_fault.into()], "{body}");
    }
}

/// Requires that each body, with opaque pointers and `$` for a reference, has one fault or none.
#[track_caller]
fn assert_opaque_faults(cases: &[(&str, bool)]) {
    for &(body, is_fault) in cases {
        let module = format!(
            "%object = type {{ i64, $, [4 x i64], [4 x $] }}\n@root = thread_local global $ null\n\
             define void @f($ %old, ptr %out, i64 %n, <2 x i1> %mask, <2 x $> %two) gc \"cangjie\" \
             {{\n{body}\nret void\n}}\n"
        );
        let found = reasons_in(&module.replace('$', "ptr addrspace(1)"));
        assert_eq!(found, vec!["store"; is_fault.into()], "{body}");
    }
}

#[test]
fn a_global_is_followed_through_whatever_hands_its_address_on() {
    let ways = [
        "%to = call ptr @llvm.threadlocal.address.p0(ptr @root)",
        "%to = call ptr @llvm.launder.invariant.group.p0(ptr @root)",
        "%to = call ptr @llvm.ptrmask.p0.i64(ptr @root, i64 -8)",
        "%to = call ptr @identity(i64 0, ptr returned @root)",
        "%v = insertelement <2 x ptr> poison, ptr @root, i64 0\n\
         %to = extractelement <2 x ptr> %v, i64 %n",
        "%s = insertvalue { ptr } poison, ptr @root, 0\n%to = extractvalue { ptr } %s, 0",
    ];
    for way in ways {
        let global = format!("{way}\nstore $ %old, ptr %to");
        assert_opaque_faults(&[(&global, true), (&global.replace("@root", "%out"), false)]);
    }
}

#[test]
fn atomic_and_masked_writes_are_stores() {
    let writes = [
        "cmpxchg ptr @root, $ null, $ %old seq_cst seq_cst",
        "atomicrmw xchg ptr @root, $ %old seq_cst",
        "call void @llvm.masked.store.v2p1.p0(<2 x $> %two, ptr @root, i32 8, <2 x i1> %mask)",
        "call void @llvm.masked.compressstore.v2p1(<2 x $> %two, ptr @root, <2 x i1> %mask)",
        "call void @llvm.vp.store.v2p1.p0(<2 x $> %two, ptr @root, <2 x i1> %mask, i32 2)",
        "%to = getelementptr $, ptr @root, <2 x i64> zeroinitializer\n\
         call void @llvm.masked.scatter.v2p1.v2p0(<2 x $> %two, <2 x ptr> %to, <2 x i1> %mask)",
    ];
    for write in writes {
        let stack = format!("%slot = alloca <2 x $>\n{}", write.replace("@root", "%slot"));
        assert_opaque_faults(&[(write, true), (&stack, false)]);
    }
    assert_opaque_faults(&[
        (
            "call void @llvm.masked.scatter.v2p1.v2p1(<2 x $> %two, <2 x $> %two, <2 x i1> %mask)",
            true,
        ),
        ("atomicrmw add $ %old, i64 1 seq_cst", false),
    ]);
}

#[test]
fn an_integer_store_is_a_fault_where_the_types_show_a_reference() {
    for (offset, ty, is_fault) in [(0, "i64", false), (8, "i64", true), (7, "i16", true)] {
        let body = format!(
            "%typed = bitcast i8& %old to %record&
             %bytes = bitcast %record& %typed to i8&
             %at = getelementptr i8, i8& %bytes, i64 {offset}
             %to = bitcast i8& %at to {ty}&
             store {ty} 1, {ty}& %to"
        );
        assert_eq!(reasons(&body).len(), usize::from(is_fault), "{ty} at {offset}");
    }
    let cases = [
        ("%to = bitcast %outer& %typed to i64&", false),
        ("%to = getelementptr %outer, %outer& %typed, i64 %n, i32 2", false),
        (
            "%words = bitcast %outer& %typed to i64&\n%to = getelementptr i64, i64& %words, i64 %n",
            true,
        ),
        (
            "%field = getelementptr %outer, %outer& %typed, i64 0, i32 1, i64 %n, i32 1
             %to = bitcast i8&& %field to i64&",
            true,
        ),
    ];
    for (way, is_fault) in cases {
        for write in ["store i64 %n, i64& %to", "atomicrmw xchg i64& %to, i64 %n seq_cst"] {
            let body = format!("%typed = bitcast i8& %old to %outer&\n{way}\n{write}");
            assert_eq!(reasons(&body).len(), usize::from(is_fault), "{body}");
        }
    }
    let through = |path| format!("%to = getelementptr %object, $ %old, {path}\nstore i64 0, $ %to");
    assert_opaque_faults(&[
        (&through("i64 0, i32 1"), true),
        (&through("i64 0, i32 2, i64 %n"), false),
        (&through("i64 %n, i32 3, i64 %n"), true),
        ("store i64 %n, $ %old", false),
        ("%bits = ptrtoint $ %old to i64\nstore i64 %bits, $ %old", true),
        ("%raw = addrspacecast $ %old to ptr\nstore ptr %raw, ptr @root", true),
    ]);
}

#[test]
fn every_call_is_a_safepoint_but_those_to_leaves() {
    let leaves = [
        "@leaf()",
        "@fast()",
        "@other() #0",
        "bitcast (void ()* @leaf to void (i8)*)(i8 0)",
        "@llvm.memset.p0i8.i64()",
        "@llvm.dbg.value(metadata i8 0, metadata !{}, metadata !DIExpression())",
        "@llvm.lifetime.end.p0i8()",
        "@llvm.cj.gcwrite.ref()",
        "@llvm.cj.array.copy.struct()",
        "@llvm.cj.atomic.store()",
        "@llvm.cj.memset()",
    ];
    let others =
        ["@marked()", "@llvm.cj.gcread.ref()", "@llvm.memsets()", "%out()", r#"asm "", ""()"#];
    for (calls, reason) in [(&leaves[..], "fresh"), (&others, "safepoint")] {
        for call in calls {
            let body = format!("{NEW}call void {call}{}", copy("i8& %new", 8));
            assert_eq!(reasons(&body), [reason], "{call}");
        }
    }
}

#[test]
fn a_copy_is_examined_if_it_may_overlap_a_reference() {
    let cases = [
        ("%record", 0, "8", false),
        ("%record", 0, "9", true),
        ("%record", 15, "1", true),
        ("%record", 8, "0", false),
        ("%record", 0, "%n", true),
        ("%record", 16, "4", true),
        ("%record", -4, "8", true),
        ("%outer", 0, "16", false),
        ("%outer", 24, "8", false),
        ("%outer", 28, "5", true),
        ("%outer", 55, "2", true),
        ("%outer", 56, "8", false),
        ("%packed", 0, "1", false),
        ("%packed", 1, "1", true),
        ("%packed", 9, "1", false),
        ("%references", 0, "8", false),
        ("%references", 800, "8", true),
        ("%numbers", 8, "4000", false),
        ("[1000000000000 x %record]", 16_000_000, "8", false),
        ("{ i8*, double }", 0, "16", false),
        ("%hidden", 0, "1", true),
    ];
    for (ty, offset, length, is_examined) in cases {
        let body = format!(
            "%typed = bitcast i8& %old to {ty}&
             %bytes = bitcast {ty}& %typed to i8&
             %to = getelementptr i8, i8& %bytes, i64 {offset}{}",
            copy("i8& %to", length)
        );
        assert_eq!(reasons(&body).len(), usize::from(is_examined), "{ty} at {offset} for {length}");
    }
}

#[test]
fn a_copy_into_a_field_may_run_on_into_a_reference() {
    for (index, length, is_examined) in
        [("1", 8, false), ("1", 9, true), ("%n", 8, false), ("%n", 9, true)]
    {
        let body = format!(
            "%typed = bitcast i8& %old to %outer&
             %element = getelementptr %outer, %outer& %typed, i64 0, i32 1, i64 {index}
             %field = getelementptr %record, %record& %element, i64 0, i32 0
             %to = bitcast i32& %field to i8&{}",
            copy("i8& %to", length)
        );
        assert_eq!(reasons(&body).len(), usize::from(is_examined), "{index} for {length}");
    }
}

#[test]
fn the_data_layout_places_the_references() {
    let body =
        format!("%r = alloca %record\n%to = bitcast %record* %r to i8*{}", copy("i8* %to", 8));
    assert!(reasons(&body).is_empty());
    assert_eq!(
        reasons_in(&format!("target datalayout = \"p1:32:32\"{}", module(&body))),
        ["stack"]
    );
}

#[test]
fn a_phi_carries_the_object_only_where_it_is_live_across_the_allocation() {
    for (back_to, reason) in [("outer", "fresh"), ("inner", "safepoint")] {
        let body = format!(
            "br label %outer
             outer: %last = phi i8& [null, %entry], [%new, %latch], [%new, %other]
             br label %inner
             inner: %alias = freeze i8& %last{}{NEW}
             br i1 %c, label %latch, label %other
             other: br i1 %c, label %outer, label %{back_to}
             latch: br i1 %c, label %outer, label %done
             done:",
            copy("i8& %alias", 8)
        );
        assert_eq!(reasons(&body), [reason], "{body}");
    }
}

#[test]
fn a_long_chain_with_many_writes_is_answered() {
    let mut body = format!("{NEW}%p0 = freeze i8& %new\nbr label %b0\nb0:\n");
    for (last, next) in (0..5000).zip(1..) {
        write!(body, "br label %b{next}\nb{next}:\n%p{next} = phi i8& [%p{last}, %b{last}]")
            .unwrap();
        body += &copy(&format!("i8& %p{next}"), "%n");
    }
    assert_eq!(reasons(&body), ["fresh"; 5000]);
}

#[test]
fn what_cannot_be_read_is_never_clean() {
    let cases = [
        (module("frobnicate"), "expected an instruction"),
        (module("br label %nowhere"), "there is no block `%nowhere`"),
        (module("br label %entry\nentry:"), "`%entry` is defined twice"),
        (module("call void @leaf()\nnext:"), "`%entry` has no terminator"),
        (module(&copy("i8* %nothing", 8)), "`%nothing` is not defined"),
        (module("call void @llvm.memcpy(i8& %old)"), "a destination, a source and a length"),
        ("define void @f() gc \"cangjie\" {}".into(), "block"),
        ("define void @no_gc() { ret }".into(), "expected a type"),
        ("!0 = !{".into(), "error"),
        ("target datalayout = \"p1:x\"".into(), "data layout"),
    ];
    for (text, words) in cases {
        let run = irstream(&["barriers"], text).fails(1, words);
        assert!(!run.stderr.contains("a barrier"), "{}", run.stderr);
    }
}

fn generate(arguments: &str) -> support::Run {
    irstream(&format!("gen {arguments}").split_whitespace().collect::<Vec<_>>(), "")
}

#[test]
fn only_mode_none_needs_no_barrier() {
    for mode in MODES {
        let shape = "--functions 100 --nested-loops 3 --diamonds 4";
        let text = generate(&format!("{shape} --safepoint-mode {mode}")).silent();
        assert_eq!(text.lines().filter(|line| line.ends_with(':')).count(), 7700);
        assert_eq!(reasons_in(&text), [if mode == "none" { "fresh" } else { "safepoint" }; 100]);
        irstream(&["verify"], text).ok();
    }
}

#[test]
fn every_shape_verifies_and_has_the_stated_blocks() {
    for (loops, diamonds, exits, merged) in [(1, 0, 1, 0), (2, 0, 4, 1), (5, 3, 1, 7)] {
        let shape = format!(
            "--depth {loops} --diamonds {diamonds} --exits {exits} --merged-preds {merged}"
        );
        let text = generate(&format!("{shape} --portable")).silent();
        let blocks = text.lines().filter(|line| line.ends_with(':')).count();
        assert_eq!(blocks, loops * (4 * diamonds + exits + 4) + merged + 4);
        irstream(&["verify"], text).silent();
    }
}

#[test]
fn an_impossible_shape_leaves_the_output_alone() {
    let folder = Folder::new();
    folder.write("kept.ll", "kept");
    for option in ["--depth", "--exits", "--functions", "--diamonds"] {
        let arguments = ["gen", option, "0", "--safepoint-mode", "else", "-o", "kept.ll"];
        folder.irstream(&arguments, "").fails(2, "1 or more");
    }
    let arguments = ["gen", "--verify-with-opt", "./no-opt", "-o", "kept.ll"];
    folder.irstream(&arguments, "").fails(2, "cannot run ./no-opt");
    assert_eq!(folder.read("kept.ll"), "kept");
    folder.irstream(&["gen", "-o", "kept.ll"], "").silent();
    assert_eq!(folder.read("kept.ll"), generate("").silent());
}

#[test]
#[ignore = "needs LLVM"]
fn stock_opt_takes_only_portable_modules() {
    for opt in ["opt-14", "opt-22"] {
        for mode in MODES {
            generate(&format!("--portable --safepoint-mode {mode} --verify-with-opt {opt}"))
                .silent();
        }
        let refused = generate(&format!("--verify-with-opt {opt}")).fails(1, "--portable");
        assert_eq!(refused.text(), "");
    }
}
