//! What the parts have.

use serde_json::Value;

use crate::support::{Folder, irstream};
use crate::{functions, listing};

/// The texts of the parts of `text`, each of which must be valid.
fn split(count: usize, options: &[&str], text: &str) -> Vec<String> {
    let folder = Folder::new();
    let count = format!("--parts={count}");
    folder.irstream(&[&["split", "-o", "parts", &count], options].concat(), text).silent();
    let parts: Vec<_> =
        listing(&folder).iter().map(|name| folder.read(format!("parts/{name}"))).collect();
    for part in &parts {
        irstream(&["verify", "--quiet"], part).silent();
    }
    parts
}

/// The number of the one part that has `words`.
#[track_caller]
fn part_with(parts: &[String], words: &str) -> usize {
    let found: Vec<_> = (0..parts.len()).filter(|&number| parts[number].contains(words)).collect();
    assert_eq!(found.len(), 1, "{words:?} in:\n{}", parts.join("----\n"));
    found[0]
}

#[test]
fn there_are_just_as_many_parts_as_were_asked_for() {
    assert_eq!(split(16, &[], "").len(), 16);
    let parts = split(5, &[], &functions(3));
    let defined: Vec<_> = parts.iter().map(|part| part.matches("define").count()).collect();
    assert_eq!(defined, [1, 1, 1, 0, 0]);
    irstream(&["split", "-o", "parts", "--parts", "0"], "").fails(2, "from 1 to");
    irstream(&["split"], "").fails(2, "--output");
    irstream(&["split", "-o", "-"], "").fails(2, "must name a folder");
}

#[test]
fn what_needs_one_object_stays_together() {
    let text = r#"
$c = comdat any
module asm ".Lshared: .long 7"
@table = global ptr blockaddress(@jumps, %b)
@distance = constant i64 sub (i64 ptrtoint (ptr @near to i64), i64 ptrtoint (ptr @distance to i64))
@first = global i8 1, section "steps"
@second = global i8 2, section "steps"
@alias = alias void (), ptr @aliased
define void @alone() { ret void }
define weak void @c() comdat { ret void }
define weak void @companion() comdat($c) { ret void }
define void @aliased() { ret void }
define void @jumps() { br label %b
b: ret void }
define void @near() { ret void }
@record = global i8 0, section "records", !associated !0
define void @follower() !associated !0 { ret void }
define void @leader() { ret void }
!0 = !{ptr @leader}
define void @uses_label() { call void asm "movl .Lshared(%rip), %eax", ""() ret void }
define ptr @uses_second() { ret ptr @second }
"#;
    let parts = split(12, &[], text);
    let pairs = [
        ("define weak void @c(", "define weak void @companion("),
        ("@alias = alias", "define void @aliased("),
        ("@table = global", "define void @jumps("),
        ("@distance = constant", "define void @near("),
        ("@first = global", "@second = global"),
        ("@record = global", "define void @leader("),
        ("module asm", "define void @uses_label("),
    ];
    let mut homes = vec![part_with(&parts, "define void @alone(")];
    for (one, other) in pairs {
        assert_eq!(part_with(&parts, one), part_with(&parts, other), "{one}");
        homes.push(part_with(&parts, one));
    }
    assert_eq!(part_with(&parts, "define void @follower("), part_with(&parts, "@record = global"));
    homes.sort_unstable();
    assert!(homes.is_sorted_by(|one, next| one < next), "{homes:?}");
}

#[test]
fn only_what_another_part_uses_changes_its_linkage() {
    let text = r#"
@own = internal global i32 0
@text = private unnamed_addr constant [2 x i8] c"a\00"
@bytes = private unnamed_addr constant [2 x i8] c"ab"
define linkonce_odr void @inline() { ret void }
define internal void @helper(ptr %a, ptr %b) { store ptr @text, ptr @own  store ptr @bytes, ptr @own  ret void }
define void @main() { call void @inline()  call void @helper(ptr @text, ptr @bytes)  ret void }
"#;
    let parts = split(3, &[], text);
    assert_eq!(part_with(&parts, "define weak_odr void @inline("), 0);
    assert_eq!(part_with(&parts, "define hidden void @helper.llvm."), 1);
    assert_eq!(part_with(&parts, "declare hidden void @helper.llvm."), 2);
    assert_eq!(part_with(&parts, "@own = internal global"), 1);
    assert_eq!(part_with(&parts, r#"c"ab""#), 1);
    assert!(parts[1..].iter().all(|part| part.contains("@text = private")));
}

#[test]
fn an_edit_changes_one_part_though_it_moves_every_later_number() {
    let module = |name: &str, is_edited: bool| {
        let shift = usize::from(is_edited);
        let mut text = format!("source_filename = \"{name}\"\n");
        for n in 0..40 {
            let id = n + shift;
            text += &format!(
                "%struct.anon.{id} = type {{ [{n} x i8] }}
@.str.{id} = private unnamed_addr constant [2 x i8] c\"{}\\00\"
define ptr @{name}{n}() #{id} {{ %v = alloca %struct.anon.{id}  ret ptr @.str.{id}, !note !{id} }}
attributes #{id} = {{ \"n\"=\"{n}\" }}\n!{id} = !{{i32 {n}}}\n",
                n % 10
            );
        }
        let more = "%v = alloca %struct.anon.0  store ptr @.str.0, ptr %v, !note !0";
        let new = "%struct.anon.0 = type { i64 }\n@.str.0 = private constant i8 1\n!0 = !{}\n";
        if is_edited {
            text.replacen("ret ptr", &format!("{}  ret ptr", more.replace("%v", "%w")), 1) + new
        } else {
            text
        }
    };
    let before = split(8, &[], &(module("a", false) + &module("b", false)));
    let after = split(8, &[], &(module("a", true) + &module("b", false)));
    let changed: Vec<_> = (0..8).filter(|&number| before[number] != after[number]).collect();
    assert_eq!(changed, [0]);
}

#[test]
fn the_statistics_say_why_a_module_is_not_cut() {
    let text = functions(2)
        + "define internal ptr @memcpy() { ret ptr @memcpy }\n@p = global ptr @memcpy\n";
    let parts = split(4, &[], &text);
    assert_eq!(part_with(&parts, "define"), 0);
    let run = Folder::new().irstream(&["split", "-o", "parts", "--stats=json"], &text);
    let stats: Value = serde_json::from_str(&run.stderr).unwrap();
    assert!(stats["uncut_modules"][0]["reason"].as_str().unwrap().contains("`@memcpy`"), "{stats}");
}

#[test]
fn a_smaller_count_removes_old_parts_and_no_file_of_the_user() {
    let folder = Folder::new();
    folder.irstream(&["split", "-o", "parts", "--parts=4"], functions(4)).silent();
    folder.write("parts/part-003.o", "made by hand").write("parts/part-2024.ll", "; mine");
    folder.irstream(&["split", "-o", "parts", "--parts=2"], functions(4)).silent();
    assert_eq!(listing(&folder), ["part-000.ll", "part-001.ll", "part-2024.ll"]);
    folder.irstream(&["split", "-o", "parts"], "junk").fails(1, "syntax");
    assert_eq!(listing(&folder).len(), 3);
}

#[test]
fn an_id_where_none_can_stand_is_refused_here_or_by_the_verifier() {
    let folder = Folder::new();
    let split = |text| folder.irstream(&["split", "-o", "parts", "--parts=1"], text);
    split("!list = !{!0, #9}\n!0 = !{}\n").silent();
    let part = folder.read(format!("parts/{}", listing(&folder)[0]));
    irstream(&["verify"], &part).fails(1, "syntax");
    split("@g = global i8 0\n@llvm.used = appending global [1 x ptr] [ptr @g !7]\n!7 = !{}\n")
        .fails(1, "2:49: error[syntax]: expected a constant");
}
