//! Real MLIR files, changed a little at a time and then fused, must do what they did.
#![no_main]

use affirun::fuzzing::{File, mutate};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|file: File| file.0.iter().for_each(|case| case.assert_fused_right()));

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| { mutate(data, size, most, seed) });
