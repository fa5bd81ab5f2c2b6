//! The `server` target under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    lagstorm_fuzz::served::SERVER.check(input);
});
