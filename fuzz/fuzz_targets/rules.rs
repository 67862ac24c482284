#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| gisel_properties::rules_load(text));
