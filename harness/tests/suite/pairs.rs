//! Targets that are subtly wrong, or that only look so. Each file of `tests/pairs` holds a source and its target.

use std::fs;
use std::path::Path;

use affirun::{Runner, Settings, Standalone, StandaloneError, Symptom, Verdict, compare};
use serde_json::Value;

use crate::support::{affirun, parse};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pairs");

/// The verdicts that a pair may get, its source and its target.
fn read(name: &str) -> (&'static [&'static str], String, String) {
    let text = fs::read_to_string(Path::new(FOLDER).join(name.replace('_', "-") + ".mlir")).unwrap();
    let verdicts: &[_] = match text.lines().next().unwrap() {
        "// expect: miscompile" => &["miscompile"],
        "// expect: agree" => &["agree"],
        "// expect: no-agree" => &["miscompile", "inconclusive"],
        "// expect: no-alarm" => &["agree", "inconclusive"],
        other => panic!("{other}"),
    };
    let (source, target) = text.split_once("// -----\n").unwrap();
    (verdicts, source.into(), target.into())
}

fn gets_its_verdict(name: &str) {
    let (verdicts, source, target) = read(name);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, source).unwrap();
    let check = |flags: &[&str]| {
        let words = ["check", file.path().to_str().unwrap(), "-", "--json", "--solver", "none"];
        affirun(&[&words, flags].concat(), &target).json()
    };
    for seed in 0..10 {
        let report = check(&["--seed", &seed.to_string()]);
        assert!(
            verdicts.contains(&report["verdict"].as_str().unwrap()),
            "seed {seed}: {}",
            report["message"]
        );
        // What the report prints is the whole counterexample.
        let mut functions = report["functions"].as_array().unwrap().iter();
        if let Some(found) = functions.find(|function| seed < 2 && function["verdict"] == "miscompile") {
            let flags = found["miscompile"]["inputs"].as_array().unwrap().iter().filter_map(Value::as_str);
            let again = check(&Vec::from_iter(flags.chain(["--trials", "1", "--no-prove"])));
            assert_eq!(again["message"], found["message"], "seed {seed}: {}", found["miscompile"]["inputs"]);
        }
    }
}

macro_rules! pairs {
    ($($name:ident)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];
        $(#[test]
        fn $name() {
            gets_its_verdict(stringify!($name));
        })*
    };
}

pairs! {
    all_skips_last argmax_tiled assert_dropped assert_weakened assume_align big_special_512
    buffer_of_a_tensor_freed bufferized_strides_assumed call_operands_alias callee_only_writes
    calls_made_parallel carried_sum_promised ceildiv_of_the_least clamp_after_reordered_sum
    clamp_before_exp_dropped clamp_under_fastmath_dropped clock_reads_swapped columns_taken_for_rows
    conversion_rounds_twice counter_wraps_after_100_calls dma_wait_dropped elided_one_side elided_weights_sign
    empty_slices_composed equality_skips_last exp_hoisted external_global_s_sign floor_of_reordered_sum
    four_scalars_eq free_behind_a_tensor free_sum_cut_short free_sum_reversed global_second_call
    greater_alignment_promised index_in_18_bits integer_sum_called_parallel libm_call licence_dropped
    licence_spreads licence_widens linalg_copy_overlaps linear_index_in_16_bits load_hoisted_from_empty_loop
    load_past_the_allocation lookup_vectorized mask_full_below_vscale_16 masked_by_multiplying
    max_skips_a_tile_s_last max_skips_last_100 max_skips_one_in_the_middle maximum_starts_from_zero
    maxnum_of_two_zeros memref_copy_overlaps min_skips_first mm_two_128 mode_set_by_another_function n_i16
    nan_guard_after_reordered_sum nsw_sum_made_parallel order_test_skips_last parallel_fsum
    product_on_the_threshold public_constant_changed public_constant_dropped public_global_folded
    quotient_by_reordered_sum rank_taken_for_one reassoc_added reshapes_composed return_same_twice
    returned_cells_overlap ring_wraps_late round_by_adding_a_half saturation_off_by_one scf_for_iv_as_symbol
    scratch_zero_fill search_skips_a_cell shifted_field_eq square_in_a_window state_from_three_calls
    store_before_call_dropped store_behind_a_tensor stub_error_path stub_gives_nan stub_relu_dropped
    stub_result_long_enough stub_result_remainder_dropped stub_result_strides_assumed sum_in_parts_of_f16
    sum_rounded_to_f16 sum_rounded_to_f32 tensor_returned_in_a_global three_derived_conditions
    three_different_tiles two_cells_in_combination two_scalars_eq two_sizes_grow_and_one_stays
    two_sizes_in_a_set two_stubs_in_combination two_values_of_one_stub unit_stride_padded_rows unknown_attr
    writable_tensor_to_callee
}

#[test]
fn every_file_is_a_test() {
    assert_eq!(Path::new(FOLDER).read_dir().unwrap().count(), NAMES.len());
}

#[test]
#[ignore = "needs mlir-opt-22 and mlir-runner-22"]
fn the_runner_shows_each_wrong_value_and_call() {
    let (settings, mut programs, mut expected) = (Settings::default(), Vec::new(), Vec::new());
    for name in NAMES {
        let (_, source, target) = read(name);
        let (source, target) = (parse(&source), parse(&target));
        let report = compare(&source, &target, &settings);
        // The runner prints no attribute, no address and no free, and has a clock of its own.
        if matches!(report.symptom(), Some(Symptom::WrongValue | Symptom::WrongCalls | Symptom::WrongBuffer))
            && ![
                "unknown_attr",
                "call_operands_alias",
                "clock_reads_swapped",
                "returned_cells_overlap",
                "buffer_of_a_tensor_freed",
                "tensor_returned_in_a_global",
            ]
            .contains(name)
        {
            assert_eq!(report.verdict(), Verdict::Miscompile);
            let wrapper = match Standalone::new(&source, report.inputs().unwrap(), &settings) {
                Err(StandaloneError::TooLarge) => continue,
                wrapper => wrapper.unwrap(),
            };
            programs.extend([wrapper.around(&source), wrapper.around(&target)]);
            expected.push((name, wrapper.expected().to_owned()));
        }
    }
    assert!(expected.len() > 35);
    let printed = Runner::beside("mlir-opt-22").unwrap().run_all(&programs);
    for ((name, expected), printed) in expected.iter().zip(printed.chunks(2)) {
        assert!(printed[0].as_ref() == Ok(expected), "{name}: {:?}", printed[0].as_ref().err());
        assert!(printed[1].as_ref().is_ok_and(|wrong| wrong != expected), "{name}");
    }
}
