//! `affirun repro`.

use affirun::Case;

use crate::support::affirun;

/// Checks each case's verdict against what its header says of a release.
fn assert_as_known(args: &[&str], release: impl Fn(&Case) -> Option<u32>) {
    let ran = affirun(args, "");
    let json = ran.json();
    assert_eq!(json["cases"].as_array().unwrap().len(), Case::all().count());
    for (case, row) in Case::all().zip(json["cases"].as_array().unwrap()) {
        let expected = match case.releases().find(|&(known, _)| Some(known) == release(&case)).unwrap().1 {
            "correct" | "missed" => "agree",
            "invalid-ir" => "invalid-output",
            "n/a" => "inconclusive",
            other => other,
        };
        let is_flaky = args.contains(&"--mlir-opt") && case.source().text().contains("// flaky: ");
        assert!(
            row["verdict"] == expected
                || is_flaky && (row["verdict"] == "agree" || row["verdict"] == "crash"),
            "not {expected}: {row}"
        );
        assert_eq!(row["ours"], "agree", "{row}");
    }
    assert_eq!(ran.status, 0);
}

#[test]
fn the_recordings_get_the_verdicts_in_the_headers_and_our_pass_is_right() {
    assert_as_known(&["repro", "--json"], Case::release);
}

#[test]
fn a_case_is_found_by_name_or_by_report() {
    let ran = affirun(&["repro", "211599"], "");
    assert!(ran.stdout.starts_with("call-through-cast-between-loops: "), "{ran:?}");
    assert!(ran.stdout.contains("miscompile"));
    assert_eq!(ran.stdout, affirun(&["repro", "call-through-cast-between-loops"], "").stdout);
    assert_eq!(Case::find("#218696").len(), 2);
    assert_eq!(affirun(&["repro", "2115"], "").status, 2);
}

#[test]
#[ignore = "needs mlir-opt-22 and mlir-opt-19"]
fn live_builds_get_the_verdicts_in_the_headers() {
    assert_as_known(&["repro", "--json", "--mlir-opt", "mlir-opt-22"], |_| Some(22));
    assert_as_known(&["repro", "--json", "--mlir-opt", "mlir-opt-19"], |_| Some(19));
}
