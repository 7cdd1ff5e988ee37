//! Every property of linking, on generated programs.
#![no_main]

use irstream_fuzz::{Program, properties};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [bits, chunk, budget, bytes @ ..] = bytes else { return };
    let (program, options) = (Program::from_bytes(bytes), properties::options(*bits));
    let text = program.texts().concat();
    match chunk % 4 {
        0 => properties::means_what_the_model_says(&program, bits & 2 != 0),
        1 => properties::is_associative(&program, bits & 2 != 0),
        2 => assert!(properties::is_idempotent(&text, &options), "a valid program is refused"),
        _ => properties::is_deterministic(&text, &options, *chunk, *budget),
    }
});
