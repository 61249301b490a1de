#![no_main]

libfuzzer_sys::fuzz_target!(|any: affirun::AnyProgram| any.0.assert_preserved_by(&own_pass::commute()));
