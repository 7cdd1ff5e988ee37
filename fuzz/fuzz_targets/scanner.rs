//! The scanner finds what the lexer finds, on any text that lexes.
#![no_main]

use irstream_fuzz::scanning;

/// Lines of nodes are checked in batches only where a run has begun and much text follows.
const RUN_START: &[u8] = b"!0 = !{}\n!1 = !A(a: !0)\n!2 = ";
const RUN_END: &[u8] = &[b'\n'; 200];

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if scanning::sites_are_the_lexers(text) {
        scanning::groups_are_the_lexers(text);
    }
    scanning::lines_are_counted(text);
    scanning::one_pass_is_as_good_as_two(text);
    scanning::one_pass_is_as_good_as_two(&[RUN_START, text, RUN_END].concat());
});
