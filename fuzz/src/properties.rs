//! What must hold of every link. Each function panics if it does not.

use std::io::{self, Read};

use irstream_engine::{Diagnostic, Error, Input, LocalNames, Options, Selection, Severity};

use crate::meaning;
use crate::program::{Header, NAMES, Program};

/// The options that the low eleven bits of `bits` choose.
pub fn options(bits: u16) -> Options {
    let mut options = Options::default();
    let [metadata_only, keeps_names, weak_comdat, strip, repair, dwarf, split] =
        std::array::from_fn(|bit| bits >> bit & 1 == 1);
    options.metadata_only = metadata_only;
    options.local_names = Some(if keeps_names { LocalNames::Keep } else { LocalNames::Suffix });
    options.weak_comdat = weak_comdat;
    options.strip_debug = strip;
    options.repair_debug = repair;
    options.dwarf = dwarf;
    options.split_structs = split;
    let [prune, export, internalize, only_needed] =
        std::array::from_fn(|bit| !metadata_only && bits >> (7 + bit) & 1 == 1);
    options.prune = prune;
    options.export.extend(export.then(|| "root0".into()));
    options.internalize = internalize;
    options.only_needed = only_needed;
    options
}

fn link_inputs<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
    options: &Options,
) -> Result<Vec<u8>, Error> {
    let mut output = Vec::new();
    irstream_engine::link(inputs, &mut output, options, drop).map(|_| output)
}

/// Links `text` as a pipe.
pub fn link(text: &[u8], options: &Options) -> Result<Vec<u8>, Error> {
    link_inputs([Input::pipe("pipe", text)], options)
}

#[track_caller]
fn linked(text: &[u8], options: &Options) -> Vec<u8> {
    link(text, options)
        .unwrap_or_else(|error| panic!("{error}\nin:\n{}", String::from_utf8_lossy(text)))
}

#[track_caller]
fn assert_same(one: &[u8], other: &[u8]) {
    let at = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let near = |text: &[u8]| {
        text[at.saturating_sub(200)..text.len().min(at + 200)].escape_ascii().to_string()
    };
    assert!(one == other, "at byte {at}, this:\n{}\ndiffers from:\n{}", near(one), near(other));
}

/// Whatever is accepted comes out as a fixed point. Returns whether `text` was accepted.
pub fn is_idempotent(text: &[u8], options: &Options) -> bool {
    // As with llvm-link, what has been made internal stays until the next run prunes it.
    let settled = |once: Vec<u8>| if options.internalize { linked(&once, options) } else { once };
    link(text, options)
        .map(settled)
        .inspect(|once| assert_same(&linked(once, options), once))
        .is_ok()
}

/// Gives out a text in reads of one size.
struct Chunks<'a>(&'a [u8], usize);

impl Read for Chunks<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let size = out.len().min(self.1);
        self.0.read(&mut out[..size])
    }
}

/// Neither the size of reads nor the memory budget changes the verdict or the bytes. The number of
/// threads changes no byte and no message.
pub fn is_deterministic(text: &[u8], options: &Options, chunk: u8, budget: u8) {
    let [one, two, eight] = [1, 2, 8].map(|threads| {
        let (mut cramped, mut output, mut messages) = (options.clone(), Vec::new(), Vec::new());
        (cramped.memory_budget, cramped.threads) = (budget.into(), threads);
        let chunks = Input::pipe("pipe", Chunks(text, usize::from(chunk) + 1));
        let report = |found: Diagnostic| messages.push(found.to_string());
        let outcome = irstream_engine::link([chunks], &mut output, &cramped, report);
        (outcome.map(|_| output).map_err(|error| error.to_string()), messages)
    });
    assert!(
        one == two && one == eight,
        "the threads change the result:\n{one:?}\n{two:?}\n{eight:?}"
    );
    match (link(text, options).map_err(|error| error.to_string()), one.0) {
        (Ok(whole), Ok(chunked)) => assert_same(&chunked, &whole),
        (Err(_), Err(_)) => {}
        (Err(error), _) | (_, Err(error)) => panic!("only one way of reading fails: {error}"),
    }
}

/// Whatever `options` drop, the output is a valid module. Returns it.
pub fn stays_valid(program: &Program, options: &Options) -> Vec<u8> {
    let output = linked(&program.texts().concat(), options);
    assert_valid(&output);
    output
}

/// What is extracted from a program is valid, and so is what is left. Extracting again changes nothing.
pub fn extracts(program: &Program, is_recursive: bool, deletes: bool) {
    let mut selection = Selection::default();
    selection.functions.push("root0".into());
    (selection.recursive, selection.delete) = (is_recursive, deletes);
    let extracted = |text: &[u8]| {
        let (inputs, mut output) = ([Input::pipe("pipe", text)], Vec::new());
        irstream_engine::extract(inputs, &mut output, &selection, &Options::default(), drop)
            .expect("it is there");
        output
    };
    let once = extracted(&program.texts().concat());
    assert_valid(&once);
    if !deletes {
        assert_same(&extracted(&once), &once);
    }
}

/// Cuts `text` into `count` parts.
pub fn split(text: &[u8], count: usize, options: &Options) -> Result<Vec<Vec<u8>>, Error> {
    irstream_engine::split([Input::pipe("pipe", text)], count, options, drop).map(|it| it.parts)
}

/// The parts of a program are valid, link again to what it meant, and do not depend on the threads.
pub fn splits(program: &Program, count: usize, options: &Options) {
    let text = program.texts().concat();
    let mut options = options.clone();
    options.metadata_only = false;
    options.prune = true;
    let parts = split(&text, count, &options).expect("a valid program splits");
    assert_eq!(parts.len(), count);
    parts.iter().for_each(|part| assert_valid(part));

    let mut cramped = options.clone();
    cramped.memory_budget = 8;
    cramped.threads = 3;
    assert_same(
        &split(&text, count, &cramped).expect("it splits with no memory").concat(),
        &parts.concat(),
    );

    // An export makes internal again what the parts share, so that only its text tells it apart.
    let mut again = Options::default();
    again.export_if_defined = ["s?", "root?", "text?", "main"].map(String::from).into();
    let meaning_of = |modules: &[Vec<u8>]| {
        // A shared local would stay external for being in this list.
        let unlisted = |module: &Vec<u8>| {
            let text = String::from_utf8_lossy(module);
            let lines = text.lines().filter(|line| !line.starts_with("@llvm.used"));
            lines.map(|line| line.replace("private ", "internal ") + "\n").collect::<String>()
        };
        let texts: Vec<_> = modules.iter().map(unlisted).collect();
        let inputs = texts.iter().map(|text| Input::reader("part", text.as_bytes()));
        meaning::of(&link_inputs(inputs, &again).expect("the parts link"))
    };
    // With line tables, each part has compile units of its own.
    if !options.dwarf {
        assert_eq!(meaning_of(&parts), meaning_of(&[linked(&text, &options)]));
    }
}

#[track_caller]
fn assert_valid(text: &[u8]) {
    let report = |found: Diagnostic| {
        assert_ne!(found.severity, Severity::Error, "{found}\n{}", String::from_utf8_lossy(text))
    };
    irstream_engine::verify([Input::reader("output", text)], report).expect("it is one module");
}

/// A module on its own comes out byte for byte.
pub fn modules_are_left_alone(program: &Program) {
    program.texts().iter().for_each(|text| assert_same(&linked(text, &Options::default()), text));
}

/// The output verifies, and each definition in it is the one that the model chooses.
pub fn means_what_the_model_says(program: &Program, keeps_names: bool) {
    let (texts, options) = (program.texts(), options(u16::from(keeps_names) << 1));
    let output = linked(&texts.concat(), &options);
    let shown = String::from_utf8_lossy(&output);
    assert_valid(&output);

    let (whole, parts) =
        (meaning::of(&output), texts.iter().map(|text| meaning::of(text)).collect::<Vec<_>>());
    let symbols = (0..NAMES).map(|name| (format!("@s{name}"), program.winner(name)));
    let roots = (0..texts.len()).map(|module| (format!("@root{module}"), module));
    for (name, module) in symbols.chain(roots) {
        assert_eq!(whole.get(&name), Some(&parts[module][&name]), "{name} in:\n{shown}");
    }

    if program.header != Header::None {
        let files = texts.iter().map(|text| Input::reader("file", &text[..]));
        assert_same(&link_inputs(files, &options).expect("the files link"), &output);
    }
}

/// Linking the first modules and then the others means the same as linking all at once.
pub fn is_associative(program: &Program, keeps_names: bool) {
    let (texts, options) = (program.texts(), options(u16::from(keeps_names) << 1));
    let first = linked(&texts[..2].concat(), &options);
    let rest = texts[2..].concat();
    let in_steps =
        link_inputs([&first, &rest].map(|text| Input::reader("part", &text[..])), &options);
    let at_once = linked(&texts.concat(), &options);
    assert_eq!(meaning::of(&in_steps.expect("the parts link")), meaning::of(&at_once));
}
