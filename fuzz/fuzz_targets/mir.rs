#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| gisel_properties::mir_round_trips(text));
