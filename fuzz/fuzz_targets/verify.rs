//! The full grammar and the verifier never panic, and the verifier reports any syntax error.
#![no_main]

use irstream_engine::{Input, Severity};
use irstream_grammar::full::{Bump, Module};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut has_error = false;
    let read = irstream_engine::verify([Input::reader("fuzz.ll", text)], |diagnostic| {
        assert!(diagnostic.place.line > 0 && !diagnostic.message.is_empty());
        has_error |= diagnostic.severity == Severity::Error;
    });
    let parses = Module::parse(text, &Bump::new()).is_ok();
    // Decoding and cutting into modules may change what the verifier is given.
    let is_as_given = text.is_ascii() && !text.windows(8).any(|window| window == b"ModuleID");
    assert!(parses || has_error || read.is_err() || !is_as_given);
});
