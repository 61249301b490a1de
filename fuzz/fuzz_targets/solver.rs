//! The integer solver gives the same answers as enumeration.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| affirun_fusion::fuzzing::solver(bytes));
