//! Every property of linking, on generated programs.
#![no_main]

use irstream_fuzz::{Program, properties};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [low, high, chunk, budget, bytes @ ..] = bytes else { return };
    let bits = u16::from_le_bytes([*low, *high]);
    let (program, options) = (Program::from_bytes(bytes), properties::options(bits));
    let text = program.texts().concat();
    match chunk % 7 {
        0 => properties::means_what_the_model_says(&program, bits & 2 != 0),
        1 => properties::is_associative(&program, bits & 2 != 0),
        2 => assert!(properties::is_idempotent(&text, &options), "a valid program is refused"),
        3 if !options.metadata_only => drop(properties::stays_valid(&program, &options)),
        4 => properties::extracts(&program, bits & 1 != 0, bits & 2 != 0),
        5 => properties::splits(&program, usize::from(budget % 12) + 1, &options),
        _ => properties::is_deterministic(&text, &options, *chunk, *budget),
    }
});
