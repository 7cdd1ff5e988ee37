//! What a module leaves to its own data layout, when the output has another.

use crate::support::{Folder, irstream, tool};
use crate::{assert_finished, assert_lines};

const FIRST: &str = "target datalayout = \"e-i64:64\"\n@first = global i8 0\n";

/// Links `first`, and a module that has this `layout` and `body`.
fn linked(folder: &Folder, first: &str, layout: &str, body: &str) -> String {
    folder.write("a.ll", first).write("b.ll", format!("target datalayout = \"{layout}\"\n{body}"));
    folder.irstream(&["a.ll", "b.ll"], "").ok()
}

#[test]
fn target_types_and_scalable_vectors_get_their_alignment() {
    let cases = [
        ("load target(\"spirv.Image\"), ptr %p", 4),
        ("alloca target(\"dx.RawBuffer\", i8, 1)", 16),
        ("load { <vscale x 2 x i64>, <vscale x 2 x i64> }, ptr %p", 8),
        ("load [2 x <vscale x 4 x i32>], ptr %p", 8),
        ("load <2 x %lane>, ptr %p", 8),
        ("load target(\"riscv.vector.tuple\", <vscale x 1 x i8>, 2), ptr %p", 8),
    ];
    for (instruction, align) in cases {
        let body = format!(
            "%lane = type i64\ndefine void @f(ptr %p) {{\n  %v = {instruction}\n  ret void\n}}\n"
        );
        let output = linked(&Folder::new(), FIRST, "e-p:32:32:128-v128:64", &body);
        assert_lines(&output, &[&format!("%v = {instruction}, align {align}")]);
    }
}

#[test]
fn a_symbolic_address_space_in_a_type_is_that_of_its_own_module() {
    let named = "%t = type { ptr addrspace(\"A\"), ptr addrspace(\"G\") }\n";
    let first = format!("target datalayout = \"e-G3\"\n{named}@a = global %t zeroinitializer\n");
    let second = format!("{named}@b = global %t zeroinitializer\n");
    let output = linked(&Folder::new(), &first, "e-A5-G1", &second);
    assert_lines(
        &output,
        &[
            "%t = type { ptr addrspace(0), ptr addrspace(3) }",
            "%t.m2 = type { ptr addrspace(5), ptr addrspace(1) }",
            "@b = global %t.m2 zeroinitializer",
        ],
    );
    assert_finished(&output);
    assert_eq!(irstream(&[], &first).silent(), first);
}

#[test]
fn so_is_one_in_an_appending_array_or_a_node() {
    let first = "target datalayout = \"e-G3\"\n@a = global i8 0\n";
    let array = "@all = appending global [1 x ptr addrspace(\"G\")] [ptr addrspace(\"G\") null]\n";
    let node = "!n = !{!0}\n!0 = !{ptr addrspace(\"G\") null}\n";
    for (layout, space) in [("e-G1", 1), ("", 0)] {
        for body in [array, node] {
            let output = linked(&Folder::new(), first, layout, body);
            assert!(output.contains(&format!("ptr addrspace({space}) null")), "{output}");
            assert_finished(&output);
        }
    }
}

#[test]
fn a_syntax_error_is_reported_as_one_at_its_own_place() {
    let folder = Folder::new();
    // The attribute is removed before the function is read, which must not move the place.
    let typo = "define i64 @f(ptr %p) nocallback {\n  %v = load i64, ptr %p\n  %w = lsr i64 %v, 3\n  ret i64 %w\n}\n";
    folder.write("a.ll", FIRST).write("b.ll", format!("@b = global i8 0\n{typo}"));
    for arguments in [&["a.ll", "b.ll"][..], &["b.ll", "a.ll", "-o", "out.ll"]] {
        folder.irstream(arguments, "").fails(1, "b.ll:4:8: error[syntax]");
    }
}

const TYPES: &str = r#"i1; i8; i24; i64; i128; i200; half; bfloat; double; x86_fp80; fp128; ptr;
    ptr addrspace(1); ptr addrspace("G"); ptr addrspace(9); %lane; %spaced; <2 x %lane>; <3 x i1>;
    <2 x ptr>; <3 x float>; <1 x i64>; <4 x i32>; <vscale x 1 x i1>; <vscale x 16 x i1>;
    <vscale x 2 x i64>; <vscale x 3 x half>; <vscale x 2 x ptr>; %scalable; %pair;
    target("spirv.Image", void, 1); target("spirv.Event"); target("spirv.Type", 1, 8, 64);
    target("spirv.Type", 1, 4, 16); target("spirv.Type", 1, 0, 0); target("spirv.Padding", 12);
    target("dx.Padding", 4); target("dx.RawBuffer", %lane, 0); target("aarch64.svcount");
    target("amdgcn.named.barrier", 0); target("riscv.vector.tuple", <vscale x 1 x i8>, 2);
    target("riscv.vector.tuple", %scalable, 3); target("llvm.test.vectorelement");
    <4 x target("llvm.test.vectorelement")>"#;

#[test]
#[ignore = "needs LLVM"]
fn every_type_is_aligned_as_by_llvm_link() {
    let mut body = String::from(
        "%lane = type i64\n%scalable = type <vscale x 16 x i8>\n\
         %pair = type { %scalable, %scalable }\n%spaced = type { ptr addrspace(\"G\") }\n\
         define void @f(ptr %p) {\n",
    );
    for ty in TYPES.split(';').map(str::trim) {
        let is_local = !ty.contains("Padding") && !ty.contains("barrier");
        let is_scalable = ["scal", "%pair", "svcount"].iter().any(|word| ty.contains(word));
        let mut shapes = vec![ty.to_owned(), format!("[2 x {ty}]")];
        if !is_scalable {
            shapes.extend([format!("{{ i8, {ty} }}"), format!("<{{ {ty} }}>")]);
        } else if ty.starts_with('<') || ty == "%scalable" {
            shapes.push(format!("{{ {ty}, {ty} }}"));
        }
        for shape in shapes {
            body += &format!("  load {shape}, ptr %p\n  store {shape} poison, ptr %p\n");
            if is_local {
                body += &format!("  alloca {shape}\n");
            }
        }
    }
    body += "  ret void\n}\n";
    let layouts = [
        "",
        "e-p:32:32-v128:64",
        "E-p:16:8:64-p1:32:16:32-G1-i16:8:32-i32:16:64-i64:16-f64:32:128-a:16:32",
        "e-p:64:128-i8:8:32-i128:256-v16:8:64-v64:16:256-v128:32:512-v384:64-f80:32-a:0:8",
    ];
    for layout in layouts {
        let folder = Folder::new();
        let ours = tool("opt-22", &["-S"], linked(&folder, FIRST, layout, &body)).ok();
        let theirs = folder.tool("llvm-link-22", &["-S", "a.ll", "b.ll"], "").ok();
        let [ours, theirs] = [&ours, &theirs].map(|text| text.split_once("\n%").unwrap().1.lines());
        assert_eq!(ours.clone().count(), theirs.clone().count());
        ours.zip(theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{layout}"));
    }
}
