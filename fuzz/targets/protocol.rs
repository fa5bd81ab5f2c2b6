//! The `protocol` target under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    lagstorm_fuzz::captures::PROTOCOL.check(input);
});
