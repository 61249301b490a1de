//! The fusion pass, judged by the interpreter.

use std::path::Path;

use affirun::measure::{Census, lift_allocations};
use affirun::{Settings, Source, Transform, Verdict, check};
use affirun_fusion::{Options, fuse, fuse_with_remarks};
use affirun_ir::Module;

use crate::support::{affirun, mlir_files, samples, shared};

const OPTIONS: [&str; 6] =
    ["", "maximal", "mode=producer", "mode=producer maximal", "mode=sibling", "mode=sibling maximal"];

fn sources(folder: &Path) -> Vec<Source> {
    mlir_files(folder)
        .iter()
        .flat_map(|path| Source::read(path, u64::MAX).unwrap().split("// -----"))
        .collect()
}

fn own(folder: &str) -> Vec<Source> {
    sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))
}

fn fused(module: &Module, options: &str) -> Module {
    let mut module = module.clone();
    fuse(&mut module, &options.parse().unwrap());
    module
}

fn verdict(module: &Module, options: &str, settings: &Settings) -> Verdict {
    check(module, &Transform::fusion(options.parse().unwrap()), settings).verdict()
}

/// Each program under `tests/fusion` says in comments what the pass must make of it.
#[test]
fn annotated_programs_fuse_as_they_say() {
    let mut failures = Vec::new();
    for source in own("tests/fusion") {
        let notes: Vec<_> =
            source.text().lines().filter_map(|line| line.strip_prefix("// ")?.split_once(": ")).collect();
        let options = notes.iter().find(|(key, _)| *key == "options").map_or("", |(_, options)| options);
        let original = source.parse().unwrap();
        let mut module = original.clone();
        let remarks = fuse_with_remarks(&mut module, &options.parse().unwrap());
        let remarks = remarks.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
        let (census, text) = (Census::of(&module), module.to_string());
        let holds = |(key, value): &&(&str, &str)| match *key {
            "options" => true,
            "nests" => census.nests.to_string() == *value,
            "bytes" => census.temporary_bytes.to_string() == *value,
            "remark" => remarks.contains(value),
            "no remark" => !remarks.contains(value),
            "with" => text.contains(value),
            "without" => !text.contains(value),
            _ => panic!("no such expectation: {key}"),
        };
        let unmet: Vec<_> = notes.iter().filter(|note| !holds(note)).collect();
        let verdicts =
            OPTIONS.map(|other| verdict(&original, &format!("{options} {other}"), &Settings::default()));
        if !unmet.is_empty() || verdicts != [Verdict::Agree; 6] {
            failures.push(format!(
                "{}:{}: {unmet:?} {verdicts:?}\n{remarks}\n{text}",
                source.name(),
                source.first_line()
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_case_agrees_in_every_mode_and_the_missed_ones_become_one_nest() {
    for source in affirun::Case::all().map(|case| case.program()) {
        let module = source.parse().unwrap();
        for options in OPTIONS {
            assert_eq!(
                verdict(&module, options, &Settings::default()),
                Verdict::Agree,
                "{} {options}",
                source.name()
            );
        }
        if source.name().contains("missed-") {
            assert_eq!(Census::of(&fused(&module, "")).nests, 1, "{}", source.name());
        }
    }
}

#[test]
fn the_output_is_the_same_on_every_run_and_with_remarks() {
    for index in 0..200 {
        let mut module = affirun::Program::seeded(5, index, Default::default()).module;
        let first = fused(&module, "").to_string();
        fuse_with_remarks(&mut module, &Options::default());
        assert_eq!(module.to_string(), first);
    }
}

#[test]
fn options_are_read_in_both_spellings_and_print_back() {
    let new: Options =
        "mode=producer maximal compute-tolerance=0.5 fast-mem-space=2 local-buf-threshold=4".parse().unwrap();
    let old = "mode=producer fusion-maximal=true fusion-compute-tolerance=0.5 fusion-fast-mem-space=2 fusion-local-buf-threshold=4";
    assert_eq!(old.parse(), Ok(new.clone()));
    assert_eq!(new.to_string().parse(), Ok(new));
    let machine: Options =
        "schedule=false vector-bytes=32 cache-bytes=49152 unroll-threshold=150 negligible-cycles=0"
            .parse()
            .unwrap();
    assert_eq!((machine.schedule, machine.vector_bytes, machine.cache_bytes), (false, 32, 49152));
    assert_eq!(machine.to_string().parse(), Ok(machine));
    assert!("vector-bytes=0".parse::<Options>().is_err());
    assert!("mode=eager".parse::<Options>().unwrap_err().to_string().contains("greedy, producer or sibling"));
    assert!("depth=2".parse::<Options>().unwrap_err().to_string().contains("no option `depth`"));
}

#[test]
#[ignore = "needs mlir-opt-22 and the shared folder"]
fn nothing_in_the_corpus_or_the_reports_is_fused_wrongly() {
    let mut outputs = Vec::new();
    for source in ["corpus", "reports"].iter().flat_map(|folder| sources(&shared().join(folder))) {
        let module = source.parse().unwrap();
        for module in [lift_allocations(&module), module] {
            let mut seen = vec![module.to_string()];
            for options in OPTIONS {
                let output = fused(&module, options);
                let text = output.to_string();
                if !seen.contains(&text) {
                    let verdict = verdict(&module, options, &Settings::campaign());
                    assert!(
                        matches!(verdict, Verdict::Agree | Verdict::Inconclusive),
                        "{} {options}: {verdict:?}",
                        source.name()
                    );
                    seen.push(text);
                    outputs.push(output);
                }
            }
        }
    }
    assert!(outputs.len() > 300, "only {} outputs", outputs.len());
    let verifier = Transform::command("mlir-opt-22 --allow-unregistered-dialect").unwrap();
    for (output, outcome) in outputs.iter().zip(verifier.apply_batch(&outputs)) {
        assert!(matches!(outcome, affirun::Outcome::Output(_)), "{outcome:?}\n{output}");
    }
}

/// Generated programs have short loops, so long ones, which are peeled, are drawn here.
fn long_chain(random: &mut fastrand::Rng) -> String {
    const TYPE: &str = "memref<400xi32>";
    let (stages, step) = (random.usize(2..5), random.i64(1..3));
    let mut text = format!("func.func @f(%b0: {TYPE}, %out: {TYPE}, %r0: i32) -> i32 {{\n");
    let (mut start, mut end, mut total) = (20, 380, 0);
    for stage in 1..=stages {
        let target = if stage == stages { "%out".into() } else { format!("%b{stage}") };
        if stage < stages {
            text += &format!("{target} = memref.alloc() : {TYPE}\n");
        }
        let (back, ahead) = (step * random.i64(0..4), step * random.i64(0..4));
        start += back + step * random.i64(0..2) * random.i64(0..20);
        end -= ahead + random.i64(0..2) * random.i64(0..20);
        let (header, operand, yielded) = match random.bool() {
            true => (format!("iter_args(%run = %r{total}) -> i32"), "%run", "affine.yield %y : i32"),
            false => (String::new(), "%r0", ""),
        };
        let result = if header.is_empty() { String::new() } else { format!("%r{stage} =") };
        // Only some start from an earlier result, since that keeps two loops apart.
        let header = if random.u8(..4) > 0 { header.replace(&format!("%r{total}"), "%r0") } else { header };
        total = if result.is_empty() { total } else { stage };
        text += &format!(
            "{result} affine.for %i = {start} to {end} step {step} {header} {{
               %a = affine.load %b{source}[%i - {back}] : {TYPE}
               %b = affine.load %b{source}[%i + {ahead}] : {TYPE}
               %twice = arith.addi %a, %a : i32
               %x = arith.subi %twice, %b : i32
               %y = arith.subi %x, {operand} : i32
               affine.store %y, {target}[%i] : {TYPE}
               {yielded}
             }}\n",
            source = stage - 1
        );
    }
    text + &format!("return %r{total} : i32\n}}")
}

#[test]
fn long_chains_are_peeled_rightly() {
    const ALWAYS: &str = "negligible-cycles=1000000";
    let mut random = fastrand::Rng::with_seed(7);
    let mut peeled = 0;
    for _ in 0..samples(150) {
        let text = long_chain(&mut random);
        let module = Source::new("chain.mlir", &text).parse().unwrap();
        assert_eq!(verdict(&module, ALWAYS, &Settings::campaign()), Verdict::Agree, "{text}");
        let copies = |text: &str| text.matches("arith.addi").count();
        peeled += usize::from(copies(&fused(&module, ALWAYS).to_string()) > copies(&text));
    }
    assert!(peeled > samples(150) / 2, "only {peeled} were peeled");
}

/// A callee that keeps a stack buffer sees it only until its iteration ends, guarded or alone.
#[test]
fn stack_buffers_live_no_longer_after_fusion() {
    for (first, second) in [(2, 3), (1, 1)] {
        let text = format!(
            "func.func private @keep(memref<i32>)
             func.func @f(%a: memref<4xi32>, %b: memref<i32>, %x: i32) {{
               affine.for %i = 0 to {first} {{
                 %stack = memref.alloca() : memref<i32>
                 %v = affine.load %a[%i] : memref<4xi32>
                 affine.store %v, %stack[] : memref<i32>
                 func.call @keep(%stack) : (memref<i32>) -> ()
               }}
               affine.for %i = 0 to {second} {{
                 affine.store %x, %a[%i] : memref<4xi32>
               }}
               func.call @keep(%b) : (memref<i32>) -> ()
               return
             }}"
        );
        assert_eq!(Census::of(&fused(&affirun_ir::parse(&text).unwrap(), "")).nests, 1);
        let ran = affirun(&["check", "-", "--stub", "retain"], &text);
        assert_eq!(ran.status, 0, "{ran:?}");
    }
}

/// The options that the fuzzer draws take its small programs through every step.
#[test]
fn generated_programs_reach_each_kind_of_schedule() {
    let mut unseen = vec!["made innermost", "split around", " unrolled,", "jammed by", "tiled by"];
    for index in 0..20_000 {
        let case = affirun::fuzzing::Case::seeded(1, index, Default::default());
        let remarks = fuse_with_remarks(&mut case.module.clone(), &case.options);
        let remarks: String = remarks.iter().map(|remark| format!("{remark},")).collect();
        if unseen.iter().any(|words| remarks.contains(words)) {
            case.assert_fused_right();
            unseen.retain(|words| !remarks.contains(words));
        }
        if unseen.is_empty() {
            return;
        }
    }
    panic!("no program was scheduled so: {unseen:?}");
}
