//! The properties of linking, on generated programs.

use std::io::Write;
use std::process::{Command, Stdio};

use irstream_fuzz::{Program, properties};
use quickcheck::{Arbitrary, Gen, QuickCheck, Testable};

#[derive(Clone, Debug)]
struct Generated(Program);

impl Arbitrary for Generated {
    fn arbitrary(dice: &mut Gen) -> Self {
        let bytes: Vec<u8> = (0..512).map(|_| u8::arbitrary(dice)).collect();
        Self(Program::from_bytes(&bytes))
    }
}

fn check(cases: u64, property: impl Testable) {
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 7)).tests(cases).quickcheck(property);
}

#[test]
fn the_output_means_what_the_model_says() {
    fn property(Generated(program): Generated, keeps_names: bool) {
        properties::means_what_the_model_says(&program, keeps_names);
    }
    check(60, property as fn(_, _));
}

#[test]
fn one_module_is_left_alone() {
    fn property(Generated(program): Generated) {
        properties::modules_are_left_alone(&program);
    }
    check(40, property as fn(_));
}

#[test]
fn a_second_run_changes_nothing_under_any_options() {
    let mut dice = Gen::from_size_and_seed(100, 7);
    let selecting = (1..16).flat_map(|high| [0, 2 | 32, 4 | 64].map(|low| high << 7 | low));
    for bits in (0..128).chain(selecting) {
        let text = Generated::arbitrary(&mut dice).0.texts().concat();
        assert!(
            properties::is_idempotent(&text, &properties::options(bits)),
            "refused with {bits:b}"
        );
    }
}

#[test]
fn parts_are_valid_and_link_again_to_the_same_meaning() {
    fn property(Generated(program): Generated, bits: u16, count: u8) {
        properties::splits(&program, usize::from(count % 12) + 1, &properties::options(bits));
    }
    check(40, property as fn(_, _, _));
}

#[test]
fn chunks_spilling_and_threads_change_nothing() {
    fn property(Generated(program): Generated, bits: u16, chunk: u8, budget: u8) {
        let options = properties::options(bits & 0b1_1000_0111);
        properties::is_deterministic(&program.texts().concat(), &options, chunk, budget % 16);
    }
    check(40, property as fn(_, _, _, _));
}

#[test]
fn text_that_only_looks_binary_at_first_is_read_alike_in_any_chunks() {
    for text in [&b"@a =\0\0\0\0\nglobal i8 0\n"[..], b"junk\n\0\0\0\0\n@a = global i8 0\n"] {
        (0..2)
            .for_each(|bits| properties::is_deterministic(text, &properties::options(bits), 0, 0));
    }
}

#[test]
fn a_node_that_is_held_for_a_blockaddress_takes_no_neighbour_along() {
    let text = b"source_filename = \"a\"\ndefine weak void @f() {\nbr label %b\nb:\nret void\n}\n\
        !0 = !{}\n!1 = !{ptr blockaddress(@f, %b)}\n!2 = !{}\n!3 = !{}\nsource_filename = \"b\"\n";
    assert!(properties::link(text, &properties::options(0)).is_ok());
    (0..120)
        .for_each(|chunk| properties::is_deterministic(text, &properties::options(0), chunk, 0));
}

#[test]
fn globals_that_arrive_before_their_boundary_is_known_join_the_right_module() {
    let module = |name| {
        format!("@own = internal global i8 0, !a !0\n@{name} = global ptr @own\n!0 = !{{}}\n")
    };
    let (text, options) = (["a", "b", "c"].map(module).concat(), properties::options(0));
    let output = String::from_utf8(properties::link(text.as_bytes(), &options).unwrap()).unwrap();
    assert!(output.contains("@b = global ptr @own.m2\n"), "{output}");
    for (chunk, budget) in (0..80).zip([0, 255].into_iter().cycle()) {
        properties::is_deterministic(text.as_bytes(), &options, chunk, budget);
    }
}

#[test]
fn a_pruned_id_with_a_leading_zero_is_spelled_alike_in_any_chunks() {
    let text = format!("!list = !{{!00}}\n!00 = !{{!\"{}\"}}\n", "long ".repeat(40))
        + "@a = global i8 0, !a !00\n";
    properties::is_deterministic(text.as_bytes(), &properties::options(1 << 7), 0, 0);
}

#[test]
fn a_list_that_is_moved_leaves_the_same_gap_in_any_chunks() {
    // A line within the list looks like the end of an entity, so a block can end before the list.
    let text =
        b"source_filename = \"a\"\n@a = global i8 0\ncold!l = !{\n!0,\n!0,\n!0\n}\n!0 = !{}\n\
        source_filename = \"b\"\n!l = !{}\n";
    (0..40).for_each(|chunk| properties::is_deterministic(text, &properties::options(1), chunk, 0));
    (0..40).for_each(|chunk| properties::is_deterministic(text, &properties::options(1), 0, chunk));
}

#[test]
fn linking_in_steps_means_the_same() {
    fn property(Generated(program): Generated, keeps_names: bool) {
        properties::is_associative(&program, keeps_names);
    }
    check(40, property as fn(_, _));
}

#[test]
fn what_is_pruned_or_extracted_stays_valid() {
    fn property(Generated(program): Generated, bits: u16) {
        properties::stays_valid(&program, &properties::options(bits & 0b111_1000_0010));
        properties::extracts(&program, bits & 4 != 0, bits & 8 != 0);
    }
    check(60, property as fn(_, _));
}

#[test]
#[ignore = "needs LLVM"]
fn the_output_runs_as_the_model_says() {
    fn property(Generated(program): Generated, bits: u16) {
        let mut options = properties::options(bits & 0b1_1000_0010);
        options.export.iter_mut().for_each(|name| *name = "main".into());
        let output = properties::stays_valid(&program, &options);
        let mut lli = Command::new("lli-22").stdin(Stdio::piped()).spawn().unwrap();
        lli.stdin.take().unwrap().write_all(&output).unwrap();
        assert_eq!(lli.wait().unwrap().code(), Some(program.exit_code().into()));
    }
    check(60, property as fn(_, _));
}
