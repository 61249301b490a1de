//! What a campaign that is left running needs: old and new, stored folders, and commands that misbehave.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use affirun::{Campaign, Case, Family, Finding, Outcome, Settings, Stop, Summary, Transform, Verdict};
use affirun_ir::{Compute, Module, OpKind};

use crate::support::affirun;

const FUSION: &str = "mlir-opt-22 --affine-loop-fusion";

/// A pass with one fault for each pair: it turns the first op into the second.
fn mistaking(faults: &'static [(Compute, Compute)]) -> Transform {
    Transform::function(&format!("{faults:?}"), move |module| {
        let mut changed = false;
        for func in module.funcs_mut() {
            func.body.walk_mut(&mut |op| {
                if let OpKind::Compute(compute, _) = &mut op.kind
                    && let Some((_, wrong)) = faults.iter().find(|(right, _)| right == compute)
                {
                    (*compute, changed) = (*wrong, true);
                }
            });
        }
        changed
    })
}

const OLD: &[(Compute, Compute)] = &[(Compute::MulF, Compute::SubF)];
const ADDED: &[(Compute, Compute)] = &[(Compute::MulI, Compute::SubI)];
const BOTH: &[(Compute, Compute)] = &[OLD[0], ADDED[0]];

fn run(mut campaign: Campaign, seed: u64, folder: &Path) -> Summary {
    (campaign.seed, campaign.runs, campaign.families) = (seed, Some(12), vec![Family::Affine]);
    campaign.run(folder, &Stop::default(), |_| {}).unwrap()
}

fn titles(summary: &Summary, new: bool) -> String {
    summary.findings.iter().filter(|it| it.new == new).map(|it| format!("{}; ", it.title)).collect()
}

#[test]
fn only_what_the_baseline_gets_right_is_new() {
    let root = tempfile::tempdir().unwrap();
    let same = run(Campaign::new(mistaking(OLD)).with_baseline(mistaking(OLD)), 1, &root.path().join("same"));
    assert!(same.failed > 0 && same.shared == same.failed && same.verdict() == Verdict::Agree, "{same:#?}");
    assert!(!same.findings.is_empty() && titles(&same, true).is_empty());

    let patched =
        run(Campaign::new(mistaking(BOTH)).with_baseline(mistaking(OLD)), 1, &root.path().join("patched"));
    let (new, old) = (titles(&patched, true), titles(&patched, false));
    assert!(
        new.contains("arith.muli") && !new.contains("mulf") && old.contains("arith.mulf"),
        "{patched:#?}"
    );
    assert!(patched.findings[0].new && patched.verdict() == Verdict::Miscompile);
}

#[test]
fn known_causes_are_not_new_under_another_seed_and_those_that_pass_are_fixed() {
    let root = tempfile::tempdir().unwrap();
    let night = |name: &str, faults, seed, known: &str| {
        let mut campaign = Campaign::new(mistaking(faults));
        campaign.known.extend((!known.is_empty()).then(|| root.path().join(known)));
        run(campaign, seed, &root.path().join(name))
    };
    let first = night("first", OLD, 1, "");
    let second = night("second", OLD, 2, "first");
    assert!(second.failed > 0 && second.verdict() == Verdict::Agree, "{second:#?}");
    assert!(second.fixed.is_empty());

    let third = night("third", ADDED, 3, "second");
    assert!(titles(&third, true).contains("arith.muli") && titles(&third, false).is_empty(), "{third:#?}");
    assert_eq!(third.fixed, [second.findings[0].dir.display().to_string()]);

    fs::create_dir(root.path().join("programs")).unwrap();
    fs::copy(first.findings[0].dir.join("input.mlir"), root.path().join("programs/bug.mlir")).unwrap();
    fs::write(root.path().join("programs/junk.mlir"), "func.func @f( {").unwrap();
    let fourth = night("fourth", BOTH, 4, "programs");
    assert!(
        titles(&fourth, false).contains("mulf") && !titles(&fourth, true).contains("mulf"),
        "{fourth:#?}"
    );
    assert!(fourth.unjudged[0].ends_with("junk.mlir"));
}

#[test]
fn a_new_fault_on_a_known_program_is_new_and_the_known_finding_is_kept() {
    let root = tempfile::tempdir().unwrap();
    let first = run(Campaign::new(mistaking(OLD)), 1, &root.path().join("first"));
    let name = first.findings[0].command.clone();
    let mut campaign = Campaign::new(Transform::function(&name, |_| panic!("a new fault")));
    campaign.known.push(root.path().join("first"));
    let second = run(campaign, 2, &root.path().join("second"));
    assert!(
        second.verdict() == Verdict::Crash && titles(&second, true).contains("a new fault"),
        "{second:#?}"
    );
    assert_eq!(titles(&second, false), titles(&first, true));
    assert_eq!(second.unjudged.len(), first.findings.len());
}

fn stored() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/campaign-1")
}

fn files_of_findings(campaign: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let list = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let entry = |file: PathBuf| (file.strip_prefix(campaign).unwrap().into(), fs::read(&file).unwrap());
    list(campaign.join("findings")).flat_map(list).map(entry).collect()
}

#[test]
fn a_released_folder_resumes_and_is_known_with_every_finding_whole() {
    let root = tempfile::tempdir().unwrap();
    let copy = root.path().join("copy");
    Campaign::merge(&[stored()], &copy).unwrap();
    // The stored command's name on a pass that is right.
    let mut campaign = Campaign::new(Transform::function(&format!("{FUSION}=mode=sibling"), |_| false));
    (campaign.seed, campaign.runs) = (2, Some(270));
    let resumed = campaign.run(&copy, &Stop::default(), |_| {}).unwrap();
    assert_eq!((resumed.programs, resumed.failed, resumed.waiting, resumed.findings.len()), (270, 7, 0, 5));
    assert!(files_of_findings(&copy) == files_of_findings(&stored()));

    // Today's generator makes other programs from that seed, so their counts add up.
    let today = root.path().join("today");
    campaign.run(&today, &Stop::default(), |_| {}).unwrap();
    let merged = Campaign::merge(&[stored(), today], &root.path().join("merged")).unwrap();
    assert_eq!((merged.programs, merged.failed), (256 + 270, 7));

    (campaign.runs, campaign.known) = (Some(5), vec![stored()]);
    let later = campaign.run(&root.path().join("later"), &Stop::default(), |_| {}).unwrap();
    assert_eq!((later.fixed.len(), later.verdict()), (5, Verdict::Agree), "{later:#?}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_released_folder_has_its_waiting_failures_reduced_and_its_causes_known() {
    let root = tempfile::tempdir().unwrap();
    let [copy, later] = ["copy", "later"].map(|name| root.path().join(name).display().to_string());
    Campaign::merge(&[stored()], Path::new(&copy)).unwrap();
    let fuzz = ["fuzz", "--against", &format!("{FUSION}=mode=sibling"), "--seed", "2", "--json", "--out"]
        .map(String::from);
    let fuzz = |rest: &[&str]| affirun(&[&fuzz.each_ref().map(String::as_str), rest].concat(), "");

    let known = fuzz(&[&later, "--runs", "0", "--known", stored().to_str().unwrap()]).json();
    let findings = known["findings"].as_array().unwrap();
    assert!(findings.len() >= 2 && findings.iter().all(|finding| finding["new"] == false), "{known}");

    let resumed = fuzz(&[&copy, "--runs", "256"]);
    assert_eq!((resumed.status, &resumed.json()["waiting"]), (1, &0.into()), "{resumed:?}");
    let now = files_of_findings(Path::new(&copy));
    for (file, bytes) in files_of_findings(&stored()) {
        let was_reduced =
            !file.to_string_lossy().contains("corrupt") && !file.to_string_lossy().contains("walk");
        assert!(!was_reduced || now[&file] == bytes, "{file:?}");
        assert!(now.contains_key(&file), "{file:?}");
    }
}

/// A command that copies its input, but first runs `misdeed` with the number of programs so far in `$n`.
fn misbehaving(folder: &Path, misdeed: &str) -> String {
    let script = format!(
        "in=$(cat); case $in in *kernel*) echo >> \"$0\"; n=$(wc -l < \"$0\"); {misdeed};; esac; printf '%s\\n' \"$in\""
    );
    shell_words::join([
        "sh",
        "-c",
        &script,
        tempfile::tempdir_in(folder).unwrap().keep().join("n").to_str().unwrap(),
    ])
}

fn fuzz_with(against: &str, runs: &str, out: &Path, more: &[&str]) -> crate::support::Ran {
    let flags = [
        "fuzz",
        "--against",
        against,
        "--runs",
        runs,
        "--jobs",
        "1",
        "--json",
        "--out",
        out.to_str().unwrap(),
    ];
    affirun(&[&flags, more].concat(), "")
}

#[test]
fn a_crash_that_does_not_recur_is_kept_as_flaky_with_its_output() {
    let root = tempfile::tempdir().unwrap();
    let against = misbehaving(root.path(), "[ $n -ne 3 ] || { echo last words >&2; kill -SEGV $$; }");
    let ran = fuzz_with(&against, "6", &root.path().join("out"), &[]);
    let finding = &ran.json()["findings"][0];
    assert_eq!(
        (ran.status, &finding["verdict"], &finding["flaky"]),
        (1, &"crash".into(), &true.into()),
        "{ran:?}"
    );
    let report = fs::read_to_string(Path::new(finding["dir"].as_str().unwrap()).join("report.md")).unwrap();
    assert!(report.contains("\nlast words\n") && report.contains("@kernel"), "{report}");
}

#[test]
fn a_flaky_crash_is_new_only_if_the_baseline_never_has_it() {
    let root = tempfile::tempdir().unwrap();
    let every_third = || misbehaving(root.path(), "[ $((n % 3)) -ne 0 ] || kill -SEGV $$");
    for (out, baseline, status) in [("steady", "cat".into(), 1), ("alike", every_third(), 0)] {
        let ran = fuzz_with(&every_third(), "3", &root.path().join(out), &["--baseline", &baseline]);
        assert_eq!((ran.status, &ran.json()["findings"][0]["flaky"]), (status, &true.into()), "{ran:?}");
    }
}

#[test]
fn a_command_that_refuses_most_programs_ends_the_campaign() {
    let root = tempfile::tempdir().unwrap();
    for runs in ["20", "100000"] {
        let against =
            misbehaving(root.path(), "[ $n -le 7 ] || { echo 'error: licence expired' >&2; exit 1; }");
        let ran = fuzz_with(&against, runs, &root.path().join(runs), &[]);
        assert!(ran.status == 3 && ran.json()["programs"].as_u64() < Some(200), "{ran:?}");
        assert!(ran.stderr.contains("licence expired") && ran.stderr.contains("@kernel"), "{ran:?}");
    }
}

#[test]
fn a_hang_in_this_process_is_reported_with_its_program() {
    let has_call = |module: &Module| module.to_string().contains("call @");
    let hangs = Transform::function("hangs", move |module| {
        if has_call(module) {
            std::thread::sleep(Duration::MAX);
        }
        false
    });
    let folder = tempfile::tempdir().unwrap();
    let campaign = Campaign::new(hangs.with_timeout(Duration::from_secs(2)));
    let summary = campaign.run(folder.path(), &Stop::default(), |_| {}).unwrap();
    assert_eq!(summary.verdict(), Verdict::Timeout);
    assert!(fs::read_to_string(summary.findings[0].dir.join("input.mlir")).unwrap().contains("call @"));
}

#[test]
fn programs_go_where_the_transform_works_whatever_the_jobs_and_shards() {
    let root = tempfile::tempdir().unwrap();
    // It is right, and touches only loops of one kind.
    let pass = Transform::function("parallel", |module| module.to_string().contains("affine.parallel"));
    let survey = |shard: &str, jobs: usize| {
        let mut campaign = Campaign::new(pass.clone());
        campaign.families = vec![Family::Affine, Family::Scalar, Family::Control, Family::Views];
        (campaign.runs, campaign.shard, campaign.jobs) =
            (Some(700), shard.parse().unwrap(), jobs.try_into().unwrap());
        let folder = root.path().join(shard.replace('/', "-"));
        (campaign.run(&folder, &Stop::default(), |_| {}).unwrap(), folder)
    };
    let whole = survey("1/1", 1).0;
    // One affine program in 25 has such a loop when nothing is learnt.
    assert!(whole.families["affine"] * 2 > 700 && whole.features["parallel"] * 12 > 700, "{whole:#?}");
    let merged =
        Campaign::merge(&[survey("1/2", 3).1, survey("2/2", 2).1], &root.path().join("all")).unwrap();
    assert_eq!((merged.programs, merged.families, merged.features), (700, whole.families, whole.features));
}

#[test]
fn a_sweep_shares_the_programs_and_names_the_pipeline_at_fault() {
    let root = tempfile::tempdir().unwrap();
    let list = root.path().join("list.txt");
    fs::write(&list, "\u{feff}# One is right.\r\n-e s/none/none/\r\n\r\n-e /return/d\r\n").unwrap();
    let sweep = |out| {
        fuzz_with(
            "sed -e ''",
            "7",
            &root.path().join(out),
            &["--no-reduce", "--sweep", list.to_str().unwrap()],
        )
    };
    let summary = sweep("out").json();
    assert_eq!((&summary["programs"], &summary["failed"]), (&7.into(), &3.into()), "{summary}");
    assert!(summary["findings"][0]["command"].as_str().unwrap().ends_with("/return/d"), "{summary}");

    fs::write(&list, "-e s/a/a/\n--no-such-flag\n").unwrap();
    let refused = sweep("other");
    assert!(refused.status == 2 && refused.stderr.contains("list.txt:2"), "{refused:?}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn mlir_knows_every_shipped_pipeline() {
    let folder = tempfile::tempdir().unwrap();
    let ran = fuzz_with("mlir-opt-22", "0", folder.path(), &["--sweep"]);
    assert!(
        ran.json()["commands"].as_array().unwrap().len() > 80 && !ran.stderr.contains("skipped"),
        "{ran:?}"
    );
}

/// Recorded outputs stand in for MLIR.
#[test]
fn a_finding_names_the_case_that_it_looks_like() {
    for name in
        ["call-through-cast-between-loops", "recurrence-slice-skips-predecessors", "global-fetched-twice"]
    {
        let case = Case::find(name)[0];
        let module = case.source().parse().unwrap();
        let Outcome::Output(output) = case.recording().unwrap().outcome(&module) else { panic!("{name}") };
        let citation = |command: &str| {
            let (source, output) = (module.to_string(), output.module.clone());
            let replay = Transform::function(command, move |it| {
                it.to_string() == source && {
                    *it = output.clone();
                    true
                }
            });
            let finding = Finding::confirm(&module, &replay, &Settings::default()).unwrap();
            affirun::cite(&finding.reduce(&Stop::default())).map(|it| (it.name, it.issue))
        };
        assert_eq!(citation(&format!("{FUSION} --cse")), Some((name.into(), case.report().map(Into::into))));
        assert_eq!(citation("mlir-opt-22 --sccp"), None);
    }
}

#[test]
fn the_commands_in_a_report_work_from_any_folder() {
    let (root, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    fs::write(root.path().join("pass.sed"), "/affine.store/d\n").unwrap();
    let store = "affine.store %x, %a[] {note = \"```\\0AEND_OF_MLIR $(exit 9)\"} : memref<i32>";
    let program = format!("func.func @f(%a: memref<i32>, %x: i32) {{\n{store}\nreturn\n}}");
    fs::write(root.path().join("f.mlir"), program).unwrap();
    let binary = Path::new(env!("CARGO_BIN_EXE_affirun"));
    let flags = ["reduce", "f.mlir", "--against", "sed -f pass.sed", "--finding", "found"];
    assert!(Command::new(binary).args(flags).current_dir(&root).output().unwrap().status.success());

    let report = fs::read_to_string(root.path().join("found/report.md")).unwrap();
    let (before, script) = report.rsplit_once("```sh\n").unwrap();
    let fence = format!("\n{}```\n", before.rsplit('\n').next().unwrap());
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    let ran = shell
        .args(["-c", script.split(&fence).next().unwrap()])
        .current_dir(&elsewhere)
        .env("PATH", path)
        .output();
    assert_eq!(ran.as_ref().unwrap().status.code(), Some(1), "{ran:?}\n{report}");
}

/// Runs a test's RUN lines as `lit` would, with `compiler` for the first command.
fn passes_lit(test: &str, compiler: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("test.mlir"), test).unwrap();
    let lines: Vec<_> = test.lines().filter_map(|line| line.strip_prefix("// RUN: ")).collect();
    let script = format!("{compiler} < %s{}", lines.join("\n").split_once(" < %s").unwrap().1);
    let library = |name| format!("/usr/lib/llvm-22/lib/lib{name}.so.22.1");
    let script = script.replace("%s", "test.mlir").replace("%t", "out");
    let script = ["mlir_c_runner_utils", "mlir_runner_utils"]
        .iter()
        .fold(script, |it, name| it.replace(&format!("%{name}"), &library(name)));
    let path = format!("/usr/lib/llvm-22/bin:{}", std::env::var("PATH").unwrap());
    let mut shell = Command::new("bash");
    shell
        .args(["-eo", "pipefail", "-c", &script])
        .current_dir(&folder)
        .env("PATH", path)
        .output()
        .unwrap()
        .status
        .success()
}

#[test]
#[ignore = "needs mlir-opt-22, mlir-runner-22 and FileCheck-22"]
fn a_lit_test_fails_on_the_compiler_with_the_bug_and_passes_on_right_ones() {
    let mut kinds = BTreeSet::new();
    for name in [
        "call-through-cast-between-loops",
        "private-buffer-starts-undefined",
        "sibling-reduction-replaces-destination",
    ] {
        let case = Case::find(name)[0];
        let against = format!("mlir-opt-22 --pass-pipeline='{}'", case.pipeline());
        let transform = Transform::command(&against).unwrap();
        let finding =
            Finding::confirm(&case.source().parse().unwrap(), &transform, &Settings::default()).unwrap();
        let ours = format!("{} opt --affine-loop-fusion", env!("CARGO_BIN_EXE_affirun"));
        assert!(!finding.lit_test_without_jit().contains("mlir-runner"));
        for test in [finding.lit_test(), finding.lit_test_without_jit()] {
            let results =
                [&against, "mlir-opt-22", &ours, "true"].map(|compiler| passes_lit(&test, compiler));
            assert_eq!(results, [false, true, true, false], "{test}");
            kinds.insert((test.contains("mlir-runner"), test.contains("WRONG")));
        }
    }
    assert_eq!(kinds.len(), 3);
}

#[test]
fn a_bad_folder_is_refused_before_the_command_is_tried() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let out = file.path().join("found").display().to_string();
    let ran = affirun(&["fuzz", "--against", "no-such-compiler", "--out", &out], "");
    assert!(ran.status == 2 && ran.stderr.contains("cannot write"), "{ran:?}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn the_transform_interpreter_gets_schedules() {
    let folder = tempfile::tempdir().unwrap();
    let mut campaign = Campaign::new(Transform::command("mlir-opt-22 --transform-interpreter").unwrap());
    (campaign.runs, campaign.reduce_for) = (Some(200), None);
    let summary = campaign.run(folder.path(), &Stop::default(), |_| {}).unwrap();
    assert!(summary.families["schedule"] > 150 && summary.changed > 80, "{summary:#?}");
}
