//! No bytes make the linker panic, and whatever it accepts comes out as a fixed point.
#![no_main]

use irstream_fuzz::properties;
use irstream_grammar::outline;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    // The length picks the options, so that a seed is a plain `.ll` file.
    let dice = text.len() as u8;
    let options = properties::options(text.len() as u16 & 0b1000_0111);
    // In text that does not parse, where a definition stands is a guess that new ids can change.
    let is_junk = outline::entities(text).any(|entity| entity.is_err());
    if options.metadata_only && is_junk {
        return drop(properties::link(text, &options));
    }
    properties::is_idempotent(text, &options);
    if text.len().is_multiple_of(3) {
        drop(properties::split(text, usize::from(dice % 7) + 1, &options));
    }
    if text.len().is_multiple_of(5) {
        properties::is_deterministic(text, &options, dice % 32, dice);
    }
});
