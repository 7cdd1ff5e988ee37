//! Inputs that are large enough for a second thread, and for nodes to be renumbered in bulk.

use crate::support::{Folder, Run};
use crate::{assert_finished, assert_lines, module, pasted};

const NODES: u32 = 5000;

/// One module's nodes and its global, with the ids that `id` gives. Some of the nodes need more than
/// new ids: they name a local symbol or a numbered type.
fn lines(number: u32, id: impl Fn(u32) -> String, local: &str, ty: &str) -> Vec<String> {
    let node = |n| {
        let [own, near, far] = [n, n / 2, NODES - 1 - n].map(&id);
        match n % 997 {
            500 => format!("!{own} = !{{ptr {local}, !{near}}}"),
            900 => format!("!{own} = !{{{ty} zeroinitializer, !{far}}}"),
            // Some runs between ids are longer than what is copied at one go.
            _ => format!("!{own} = !{{!{near}, !\"!{n}{:1$}\", !{far}}}", "", n as usize % 150),
        }
    };
    let global = format!("@g{number} = global ptr {local}, !n !{}", id(7));
    std::iter::once(global).chain((0..NODES).map(node)).collect()
}

fn large_module(number: u32, id: impl Fn(u32) -> String) -> String {
    let head = format!("%0 = type {{ [{number} x i8] }}\n@local = internal global i8 0\n");
    module(&format!("m{number}"), &(head + &lines(number, id, "@local", "%0").join("\n")))
}

fn four_modules() -> Vec<String> {
    (1..=4).map(|number| large_module(number, |n| n.to_string())).collect()
}

/// Links `modules` as files and as a pipe, each with one thread and with two.
fn runs(modules: &[String]) -> Vec<Run> {
    let folder = Folder::new();
    let names: Vec<String> = (1..=modules.len()).map(|number| format!("m{number}")).collect();
    names.iter().zip(modules).for_each(|(name, text)| _ = folder.write(name, text));
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let both_ways = |threads| {
        let options = ["--threads", threads];
        let files = folder.irstream(&[&options, &names[..]].concat(), "");
        [files, folder.irstream(&options, modules.concat())]
    };
    ["1", "2"].into_iter().flat_map(both_ways).collect()
}

/// The output, which must be the same however it was made.
fn linked(modules: &[String]) -> String {
    let mut outputs: Vec<String> = runs(modules).into_iter().map(Run::silent).collect();
    outputs.dedup();
    assert_eq!(outputs.len(), 1, "the runs differ");
    outputs.remove(0)
}

#[track_caller]
fn assert_renumbered(output: &str, modules: u32) {
    let expected = (1..=modules).flat_map(|number| {
        let id = |n: u32| ((number - 1) * NODES + n).to_string();
        let ty = if number == 1 { "%0".into() } else { format!("%anon.0.m{number}") };
        lines(number, id, &format!("@local.m{number}"), &ty)
    });
    let mut found = output.lines().filter(|line| line.starts_with("@g") || line.starts_with('!'));
    expected.for_each(|line| assert_eq!(found.next(), Some(&*line)));
    assert_eq!(found.next(), None);
}

#[test]
fn every_id_moves_with_its_module_on_any_number_of_threads() {
    let output = linked(&four_modules());
    assert_renumbered(&output, 4);
    assert_finished(&output);
}

#[test]
fn ids_with_gaps_or_leading_zeros_are_made_dense() {
    let modules = [
        large_module(1, |n| n.to_string()),
        large_module(2, |n| (n + n / 300 * 900_000).to_string()),
        large_module(3, |n| format!("{n:0width$}", width = n as usize % 11)),
    ];
    assert_renumbered(&linked(&modules), 3);
}

#[test]
fn held_text_keeps_its_ids_and_its_order() {
    let body = |module| -> String {
        let line = |n| format!("@g{module}.{n} = weak global i8 0, !n !{n}\n!{n} = !{{}}\n");
        (0..NODES).map(line).collect()
    };
    let output = linked(&[1, 2, 1].map(|module| pasted(&[&body(module)])));
    let globals = |module: u32| {
        let id = move |n| (module - 1) * NODES + n;
        (0..NODES).map(move |n| format!("@g{module}.{n} = weak global i8 0, !n !{}", id(n)))
    };
    assert!(output.lines().filter(|line| line.starts_with('@')).eq((1..=2).flat_map(globals)));
}

#[test]
fn a_fault_deep_in_a_later_module_has_its_place() {
    for (damaged, message) in [
        ("!4000 = !{!5000, ", ":4008:11: error[undefined-metadata]: `!5000` is used"),
        ("!4000 = ?{!2000, ", ":4008:9: error[syntax]"),
    ] {
        let mut modules = four_modules();
        modules[2] = modules[2].replace("!4000 = !{!2000, ", damaged);
        // Whichever thread meets a fault first, the first in the input is the one to be shown.
        modules[3] = modules[3].replace("@g4 =", "@g4 ?");
        for run in runs(&modules) {
            let run = run.fails(1, message);
            assert!(!run.stderr.contains("m4"), "{}", run.stderr);
            assert_lines(&run.text(), &["irstream failed here, and this output is incomplete"]);
        }
    }
}

#[test]
fn lines_are_counted_through_nodes_of_any_shape() {
    let odd = [" = !{!0,\n!1}", " = !{!\"a\nb\"}", "\n= !{}", " = !{} ; a\n\n; b", " = !{}\r"];
    for (at, odd) in [0, 1, 127, 128, 200, 299].into_iter().flat_map(|at| odd.map(|odd| (at, odd)))
    {
        let node = |n| format!("!{n}{}\n", if n == at { odd } else { " = !{}" });
        let nodes: String = (0..300).map(node).collect();
        let place = format!(":{}:4: error[syntax]", nodes.lines().count() + 1);
        Folder::new().irstream(&[], nodes + "@a ?\n").fails(1, &place);
    }
}

/// A module in which `middle` stands in neither the first block nor the last.
fn padded(name: &str, start: &str, middle: &str, end: &str) -> String {
    let padding = |side: &str| -> String {
        let line = |n| format!("@{name}.{side}{n} = global [500 x i8] c\"{:500}\"\n", "");
        (0..1200).map(line).collect()
    };
    module(name, &[start, &padding("a"), middle, &padding("b"), end].concat())
}

#[test]
fn a_loser_is_revived_long_after_its_turn() {
    let first = "$c = comdat any\n@c = weak global i8 1, comdat\n@w = weak global i8 1\n";
    let losers = "@only = linkonce global i8 7, comdat($c)\n@w = weak global i8 2\n";
    let uses = "@user = global ptr @only\n@alias = alias i8, ptr @w\n";
    let output = linked(&[module("m1", first), padded("m2", "$c = comdat any\n", losers, uses)]);
    assert_lines(
        &output,
        &[
            "@w = weak global i8 1",
            "@only = linkonce global i8 7, comdat($c)",
            "@w.m2 = internal global i8 2",
            "@alias = alias i8, ptr @w.m2",
        ],
    );
    assert_finished(&output);
}

#[test]
fn text_that_was_passed_long_ago_still_has_its_place() {
    let first = module("m1", "$c = comdat any\n@c = weak global i8 1, comdat\n");
    let second = |middle| padded("m2", "$c = comdat any\n", middle, "@user = global ptr @only\n");
    let revived = second("@only = linkonce global i8 7, comdat($c), !n !9\n");
    for run in runs(&[first.clone(), revived]) {
        let run = run.fails(1, ":1206:46: error[undefined-metadata]");
        assert!(run.stderr.contains("@only = linkonce global i8 7"), "{}", run.stderr);
    }
    for run in runs(&[first, second("declare void @only() #4\n")]) {
        run.fails(0, ":1206:22: warning[undefined-attributes]");
    }
}

#[test]
fn functions_longer_than_any_block_are_renamed_to_their_ends() {
    let function = |name: &str, lines| {
        let body = "  store i8 0, ptr @\"\\78\", !n !0\n  store i8 0, ptr @y.1\n".repeat(lines);
        format!("define void @{name}() {{\n{body}  ret void\n}}\n")
    };
    let sizes = [10, 5_000, 1, 15_000, 50_000, 3_000];
    let modules = [1, 2].map(|number| {
        let functions = sizes.map(|lines| function(&format!("f{number}.{lines}"), lines)).concat();
        let locals = "@x = internal global i8 0\n@y.1 = internal global i8 0";
        module(&format!("m{number}"), &format!("{locals}\n{functions}!0 = !{{i8 {number}}}"))
    });
    let output = linked(&modules);
    for end in ["@x.m1, !n !0\n", "@y.1.m1\n", "@x.m2, !n !1\n", "@y.1.m2\n"] {
        assert_eq!(output.matches(end).count(), sizes.iter().sum::<usize>(), "{end}");
    }
}
