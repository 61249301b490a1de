//! The bodies of the cargo-fuzz targets, on seeded inputs.

use affirun::fuzzing::{Case, mutate, mutate_choices};
use affirun::{Features, Verdict};

use crate::support::{affirun, samples};

#[test]
fn the_differential_target_finds_nothing() {
    let (mut data, mut size, mut fused) = (vec![0; 4096], 0, 0);
    for seed in 0..samples(1000) as u32 {
        size = mutate_choices(&mut data, if seed % 4 == 0 { 0 } else { size }, 4096, seed);
        let mut case = Case::from_artifact(&data[..size]);
        case.assert_fused_right();
        fused += usize::from(affirun_fusion::fuse(&mut case.module, &case.options));
    }
    assert!(fused * 5 > samples(1000), "only {fused} were fused");
}

#[test]
fn the_mutate_target_finds_nothing_and_keeps_files_valid() {
    let (mut mutants, mut changed, mut agreed) = (0, 0, 0);
    for case in affirun::Case::all() {
        let original = case.program().text().as_bytes().to_vec();
        for _ in 0..samples(10) {
            let mut data = original.clone();
            data.resize(1 << 14, 0);
            let size = mutate(&mut data, original.len(), 1 << 14, mutants);
            let case = Case::parse(&data[..size]).expect("a mutant is valid");
            case.assert_fused_right();
            mutants += 1;
            changed +=
                u32::from(case.module.to_string() != Case::from_artifact(&original).module.to_string());
            agreed += u32::from(case.check().verdict() == Verdict::Agree);
        }
    }
    assert!(
        changed * 10 >= mutants * 8 && agreed * 2 >= mutants,
        "{changed} changed and {agreed} ran, of {mutants}"
    );
}

#[test]
fn a_printed_case_is_an_input_with_the_same_meaning() {
    for case in (0..100).map(|index| Case::seeded(1, index, Features::default())) {
        let read = Case::from_artifact(format!("{case:?}").as_bytes());
        assert_eq!((&read.options, read.stub), (&case.options, case.stub));
        assert_eq!(read.module.to_string(), case.module.to_string());
    }
}

#[test]
fn the_replay_command_runs() {
    let cases = (0..).map(|index| Case::seeded(1, index, Features::default()));
    let replay = cases.filter(|case| case.options.args_may_alias).map(|case| case.replay()).next().unwrap();
    let (command, input) = replay.split_once(" <<'END_OF_MLIR'\n").unwrap();
    let words = shell_words::split(command).unwrap();
    let ran = affirun(
        &words[1..].iter().map(String::as_str).collect::<Vec<_>>(),
        input.strip_suffix("END_OF_MLIR").unwrap(),
    );
    assert_eq!(ran.status, 0, "{ran:?}");
}
