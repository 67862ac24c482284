#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| gisel_properties::filecheck_ends(text));
