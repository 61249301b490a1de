//! Campaigns and reduction.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use affirun::{Campaign, Finding, Program, Settings, Stop, Summary, Transform, Verdict, check};
use affirun_ir::{AffineOp, Module, OpKind};

use crate::support::{affirun, samples};

const FUSION: &str = "mlir-opt-22 --affine-loop-fusion";

/// A pass that is often wrong: it swaps the first two loops that follow one another.
fn swapper() -> Transform {
    Transform::function("swap", |module| {
        let Some(body) = module.funcs_mut().last().and_then(|func| func.body.blocks.first_mut()) else {
            return false;
        };
        let is_plain_loop = |op: &affirun_ir::Op| {
            matches!(op.kind, OpKind::Affine(AffineOp::For(_))) && op.results.is_empty()
        };
        let pair = body.ops.windows(2).position(|pair| pair.iter().all(is_plain_loop));
        pair.map(|at| body.ops.swap(at, at + 1)).is_some()
    })
}

fn campaign(runs: u64, jobs: usize, shard: &str, folder: &Path) -> Summary {
    let mut campaign = Campaign::new(swapper());
    (campaign.runs, campaign.jobs, campaign.shard) =
        (Some(runs), jobs.try_into().unwrap(), shard.parse().unwrap());
    campaign.families = vec![affirun::Family::Affine];
    campaign.run(folder, &Stop::default(), |_| {}).unwrap()
}

/// Each finding's count and program, by name.
fn findings(summary: &Summary) -> BTreeMap<PathBuf, (u64, String)> {
    let entry = |finding: &affirun::Listed| {
        (
            finding.dir.file_name().unwrap().into(),
            (finding.count, fs::read_to_string(finding.dir.join("input.mlir")).unwrap()),
        )
    };
    summary.findings.iter().map(entry).collect()
}

#[test]
fn findings_depend_neither_on_jobs_nor_on_where_a_campaign_was_resumed() {
    let root = tempfile::tempdir().unwrap();
    let whole = campaign(40, 1, "1/1", &root.path().join("whole"));
    assert!(whole.failed > 10 && !whole.findings.is_empty());
    assert_eq!(whole.findings.iter().map(|finding| finding.count).sum::<u64>(), whole.failed);
    campaign(7, 3, "1/1", &root.path().join("resumed"));
    let resumed = campaign(40, 3, "1/1", &root.path().join("resumed"));
    assert_eq!(
        (resumed.programs, resumed.changed, findings(&resumed)),
        (40, whole.changed, findings(&whole))
    );
}

#[test]
fn shards_split_the_programs_and_merge_into_one_list() {
    let root = tempfile::tempdir().unwrap();
    let folders = ["1", "2", "3"].map(|name| root.path().join(name));
    let shards = [
        campaign(20, 1, "1/3", &folders[0]),
        campaign(20, 1, "2/3", &folders[1]),
        campaign(20, 1, "0/3", &folders[2]),
    ];
    let whole = campaign(20, 1, "1/1", &root.path().join("whole"));
    for _ in 0..2 {
        let merged = Campaign::merge(&folders, &root.path().join("merged")).unwrap();
        assert_eq!((merged.programs, merged.changed, merged.failed), (20, whole.changed, whole.failed));
        let names: std::collections::BTreeSet<_> =
            shards.iter().flat_map(|shard| findings(shard).into_keys()).collect();
        assert!(names.into_iter().eq(findings(&merged).into_keys()));
    }
}

#[test]
fn a_folder_of_another_campaign_or_format_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let fuzz = |seed| {
        affirun(
            &["fuzz", "--runs", "5", "--seed", seed, "--json", "--out", folder.path().to_str().unwrap()],
            "",
        )
    };
    let first = fuzz("1");
    assert_eq!(
        (first.status, &first.json()["programs"], &first.json()["findings"]),
        (0, &5.into(), &serde_json::json!([]))
    );
    let other = fuzz("2");
    assert!(other.status == 2 && other.stderr.contains("seed 1"), "{other:?}");
    fs::write(folder.path().join("campaign.json"), r#"{"format": 2}"#).unwrap();
    let newer = fuzz("1");
    assert!(newer.status == 2 && newer.stderr.contains("format version 2"), "{newer:?}");
}

#[test]
fn no_compiler_outlives_a_campaign_that_is_killed() {
    for signal in ["INT", "KILL"] {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let script = format!(
            "case $(cat) in *kernel*) exec > {}; echo up; sleep 600;; *) echo 'module {{}}';; esac",
            pipe.display()
        );
        let against = shell_words::join(["sh", "-c", &script]);
        let mut fuzz = Command::new(env!("CARGO_BIN_EXE_affirun"));
        fuzz.args([
            "fuzz",
            "--jobs",
            "1",
            "--timeout",
            "10m",
            "--time",
            "10m",
            "--against",
            &against,
            "--out",
        ]);
        let mut fuzz =
            fuzz.arg(folder.path().join("out")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut pipe = BufReader::new(fs::File::open(pipe).unwrap());
        pipe.read_line(&mut String::new()).unwrap();
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -s {signal} {}", fuzz.id())])
                .status()
                .unwrap()
                .success()
        );
        // The pipe ends only when the compiler that holds it is dead.
        assert_eq!(pipe.read_to_end(&mut Vec::new()).unwrap(), 0);
        fuzz.wait().unwrap();
        assert_eq!(Summary::read(&folder.path().join("out")).unwrap().programs, 0);
    }
}

#[test]
fn reduction_keeps_the_fault_and_the_name_and_leaves_little_else() {
    let programs = (0..).map(|index| Program::seeded(3, index, Default::default()).module);
    let findings =
        programs.filter_map(|module| Finding::confirm(&module, &swapper(), &Settings::campaign()).ok());
    for finding in findings.take(samples(8)) {
        let small = finding.reduce(&Stop::default());
        let module = affirun_ir::parse(small.input()).unwrap();
        assert!(small.is_reduced() && module.func("kernel").is_some());
        assert!(small.input().lines().count() <= 25, "{}", small.input());
        assert_eq!(
            check(&module, &swapper(), &Settings::default()).verdict(),
            Verdict::Miscompile,
            "{}",
            small.input()
        );
    }
}

#[test]
fn every_candidate_of_every_kind_of_program_is_valid_text() {
    let cases = affirun::Case::all().map(|case| case.program().parse().unwrap());
    let generated = (0..samples(20) as u64).map(|index| Program::seeded(4, index, Default::default()).module);
    let mut random = fastrand::Rng::with_seed(0);
    for module in cases.step_by(3).chain(generated) {
        let mut at_random = |candidate: &Module| {
            affirun_ir::verify(&affirun_ir::parse(&candidate.to_string()).unwrap()).unwrap();
            random.u8(..12) == 0
        };
        affirun::reduce_with(&module, |batch| batch.iter().map(&mut at_random).collect());
    }
}

#[test]
fn reduce_says_when_there_is_nothing_to_reduce() {
    let program = include_str!("../../cases/call-between-loops.mlir");
    let ran = affirun(&["reduce", "-", "--against", "cat"], program);
    assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains("nothing to reduce"), "{ran:?}");
}

#[test]
fn git_bisect_gets_the_statuses_that_it_expects() {
    let program = include_str!("../../cases/call-between-loops.mlir");
    let status = |against| affirun(&["check", "-", "--against", against, "--git-bisect"], program).status;
    assert_eq!(
        ["cat", "sed /affine.store/d", "sed s/affine.load/exotic.load/", "false"].map(status),
        [0, 1, 125, 125]
    );
}

#[test]
#[ignore = "needs mlir-opt-22 and mlir-runner-22"]
fn the_commands_in_a_report_show_the_fault() {
    let folder = tempfile::tempdir().unwrap();
    let ran = affirun(
        &[
            "fuzz",
            "--against",
            FUSION,
            "--runs",
            "24",
            "--family",
            "affine",
            "--json",
            "--out",
            folder.path().to_str().unwrap(),
        ],
        "",
    );
    assert_eq!(ran.status, 1, "{ran:?}");
    let binary = Path::new(env!("CARGO_BIN_EXE_affirun")).parent().unwrap();
    let path = format!("{}:{}", binary.display(), std::env::var("PATH").unwrap());
    for finding in ran.json()["findings"].as_array().unwrap() {
        let dir = Path::new(finding["dir"].as_str().unwrap());
        let report = fs::read_to_string(dir.join("report.md")).unwrap();
        let scripts: Vec<_> =
            report.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
        let run = |script| {
            Command::new("sh").args(["-c", script]).current_dir(dir).env("PATH", &path).output().unwrap()
        };
        // The last is `affirun check`, and the one before it needs only MLIR.
        let [.., mlir_alone, check] = scripts[..] else { panic!("{report}") };
        assert_eq!(run(check).status.code(), Some(1), "{report}");
        let shown = run(mlir_alone);
        let is_visible = !report.contains("may not show");
        assert!(!is_visible || !shown.status.success(), "{report}");
        assert!(
            finding["verdict"] != "miscompile" || fs::metadata(dir.join("expected.txt")).unwrap().len() > 0,
            "{shown:?}"
        );
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn sound_passes_give_no_finding() {
    let runs = samples(600).to_string();
    let folder = tempfile::tempdir().unwrap();
    let against = "mlir-opt-22 --lower-affine --cse";
    let ran = affirun(
        &["fuzz", "--against", against, "--runs", &runs, "--json", "--out", folder.path().to_str().unwrap()],
        "",
    );
    assert_eq!((ran.status, &ran.json()["failed"]), (0, &0.into()), "{ran:?}");
    let count = |key: &str| ran.json()[key].as_u64().unwrap() as usize;
    assert!(count("changed") * 2 > samples(600) && count("inconclusive") * 20 < samples(600), "{ran:?}");
}

#[test]
fn an_artifact_becomes_a_reduced_finding() {
    let folder = tempfile::tempdir().unwrap();
    let (artifact, finding) = (folder.path().join("crash-0"), folder.path().join("finding"));
    let mut random = fastrand::Rng::with_seed(5);
    fs::write(&artifact, std::iter::repeat_with(|| random.u8(..)).take(400).collect::<Vec<_>>()).unwrap();
    let [artifact, out] = [&artifact, &finding].map(|path| path.to_str().unwrap());
    let ran =
        affirun(&["reduce", "--artifact", artifact, "--against", "sed /return/d", "--finding", out], "");
    assert!(ran.status == 0 && ran.stdout.lines().count() <= 12, "{ran:?}");
    assert_eq!(fs::read_to_string(finding.join("input.mlir")).unwrap(), ran.stdout);
    assert!(finding.join("standalone.mlir").exists() && finding.join("report.md").exists());
}
