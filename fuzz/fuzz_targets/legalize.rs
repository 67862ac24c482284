#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| gisel_properties::legalizing_ends(text));
