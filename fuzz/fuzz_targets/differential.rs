//! Generated programs, fused under drawn options, must do what they did.
#![no_main]

use affirun::fuzzing::{Case, mutate_choices};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|case: Case| case.assert_fused_right());

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate_choices(data, size, most, seed)
});
