//! `affirun bench` and its workloads.

use affirun::bench::{Workload, matmul};
use affirun::measure::Census;
use affirun::{Settings, Transform, Verdict, check};

use crate::support::{affirun, parse};

#[test]
fn workloads_have_their_size_and_are_fused_right() {
    for workload in Workload::ALL {
        let module = parse(workload.source(12).text());
        let nests = if workload == Workload::Functions { 24..=60 } else { 12..=12 };
        assert!(nests.contains(&Census::of(&module).nests), "{module}");
        let report = check(&module, &Transform::default(), &Settings::campaign());
        assert_eq!(report.verdict(), Verdict::Agree, "{report}");
    }
    assert_eq!(Census::of(&parse(&matmul(4, ['i', 'k', 'j']))).nests, 1);
}

#[test]
fn it_gives_times_nests_removed_and_the_ratio() {
    let ran = affirun(&["bench", "-", "--against", "cat", "--json"], Workload::Chain.source(5).text());
    assert_eq!(ran.status, 0, "{ran:#?}");
    let row = &ran.json()["programs"][0];
    assert_eq!(row["nests"], 5);
    assert_eq!(["pass", "opt", "against"].map(|who| row[who]["nests_removed"].as_i64()), [4, 4, 0].map(Some));
    let seconds = |who: &str| row[who]["seconds"].as_f64().unwrap();
    assert!((row["ratio"].as_f64().unwrap() * seconds("opt") - seconds("against")).abs() < 1e-9);
}

#[test]
fn a_command_that_fails_gets_no_time() {
    let rejects_loops = "sh -c '! grep affine.for'";
    let ran = affirun(&["bench", "-", "--against", rejects_loops], Workload::Updates.source(3).text());
    assert_eq!(ran.status, 3, "{ran:#?}");
    let cells: Vec<_> = ran.stdout.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(cells[cells.len() - 4..], ["2", "-", "-", "-"]);
    assert!(ran.stderr.contains("against: the command rejects the program"), "{ran:#?}");
}

#[test]
fn a_bad_file_is_refused_before_anything_is_timed() {
    let ran = affirun(&["bench", "-"], "func.func @f( {");
    assert_eq!((ran.status, &*ran.stdout), (2, ""));
    assert!(ran.stderr.contains("<stdin>:1:"), "{ran:#?}");
}

const SCALE_AND_SUM: &str =
    "func.func @f(%a: memref<?x8xf32>, %k: f32, %n: index) -> (memref<?x8xf32>, index) {
  %t = memref.alloc(%n) : memref<?x8xf32>
  %o = memref.alloc(%n) : memref<?x8xf32>
  affine.for %i = 0 to %n { affine.for %j = 0 to 8 {
    %x = affine.load %a[%i, %j] : memref<?x8xf32>
    %y = arith.mulf %x, %k : f32
    affine.store %y, %t[%i, %j] : memref<?x8xf32> } }
  affine.for %i = 0 to %n { affine.for %j = 0 to 8 {
    %x = affine.load %t[%i, %j] : memref<?x8xf32>
    %y = arith.addf %x, %k : f32
    affine.store %y, %o[%i, %j] : memref<?x8xf32> } }
  memref.dealloc %t : memref<?x8xf32>
  return %o, %n : memref<?x8xf32>, index
}";

#[test]
#[ignore = "needs mlir-opt-22 and mlir-runner-22"]
fn fused_code_is_timed_only_where_it_gives_the_same_results() {
    let against = |command| affirun(&["bench", "-", "--run", "--json", "--against", command], SCALE_AND_SUM);
    let ran = against("cat");
    assert_eq!((ran.status, ran.json()["heap"].as_str()), (0, Some("warm")), "{ran:#?}");
    let row = &ran.json()["programs"][0];
    let number = |who: &str, key: &str| row[who][key].as_f64().unwrap();
    for who in ["ours", "against"] {
        assert!(
            (number(who, "speed_up") * number(who, "seconds") / number("unfused", "seconds") - 1.0).abs()
                < 1e-6
        );
    }

    let ran = against("sed s/addf/subf/");
    let row = &ran.json()["programs"][0];
    assert_eq!((ran.status, &row["against"]), (1, &serde_json::json!({ "agrees": false })), "{ran:#?}");
    assert_eq!(row["ours"]["agrees"], true);

    let ran = against("sed s/@f(/@g(/");
    assert_eq!(ran.status, 3, "{ran:#?}");
    assert_eq!(ran.json()["programs"][0]["ours"]["agrees"], true);
}
