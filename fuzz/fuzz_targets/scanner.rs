//! The scanner finds what the lexer finds, on any text that lexes.
#![no_main]

use irstream_grammar::scan::{self, Backend, Locals, Sigils, plain};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    for backend in Backend::all() {
        for locals in [Locals::None, Locals::Named, Locals::All] {
            let found: Vec<_> = scan::sites(text, locals, &mut Sigils::new(backend)).collect();
            let Ok(expected) = plain::sites(text, locals) else { continue };
            assert_eq!(found, expected);
            let length = backend.group(text).map(|(_, group)| group.len());
            assert_eq!(length.ok(), plain::group_length(text).ok());
        }
    }
});
