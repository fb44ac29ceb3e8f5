#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cpb::fuzz::catalog(bytes));
