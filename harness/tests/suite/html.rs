//! The pages of `--html`.

use std::fs;

use crate::support::affirun;

/// Markup that must never reach a page as it is, and how it must read there.
const MARKUP: &str = "</code><script>alert(1)</script>";
const ESCAPED: &str = "&lt;/code&gt;&lt;script&gt;alert(1)&lt;/script&gt;";

/// Runs a command with `--html`, and gives its exit status and its page.
fn page(args: &[&str], stdin: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.html");
    let ran = affirun(&[args, &["--html", path.to_str().unwrap()]].concat(), stdin);
    let page = fs::read_to_string(path).unwrap_or_else(|error| panic!("{error} after {ran:#?}"));
    for outside in ["<script", "<img", "<link", "href=", "url(", "@import"] {
        assert!(!page.contains(outside), "{outside} in {page}");
    }
    (ran.status, page)
}

fn compared(source: &str, target: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("target.mlir");
    fs::write(&path, target).unwrap();
    page(&["check", "-", path.to_str().unwrap()], source).1
}

#[track_caller]
fn assert_has(page: &str, parts: &[&str]) {
    for part in parts {
        assert!(page.contains(part), "no {part} in {page}");
    }
}

/// Stores `value` into cells `from` to `to` of the last dimension, after the subscripts `outer`.
fn fill(shape: &str, outer: &str, from: u64, to: u64) -> String {
    format!(
        "func.func @fill(%a: memref<{shape}xi32>) {{
  %v = arith.constant 123456 : i32
  affine.for %i = {from} to {to} {{
    affine.store %v, %a[{outer}%i] : memref<{shape}xi32>
  }}
  return
}}"
    )
}

#[test]
fn a_miscompile_shows_its_op_its_cells_and_its_order() {
    let page = compared(&fill("11", "", 0, 11), &fill("11", "", 0, 9));
    assert_has(&page, &["an iteration never ran", "2 of 11 cells differ", "%a[10] = 123456, at %i = 10"]);
    assert_has(&page, &["class=\"line guilty\" data-line=\"4\"", "11 stores", "9 stores"]);
    let count = |part| page.matches(part).count();
    assert_eq!([count("<td class=\"cell"), count("<td class=\"cell wrong"), count("<svg")], [22, 2, 2]);
    assert_eq!([count("<circle cx"), count("<circle class=\"ring\""), count("line guilty")], [20, 1, 1]);
}

#[test]
fn a_large_buffer_shows_a_window_around_the_difference() {
    let [source, target] = [900, 899].map(|to| fill("2x3x100x1000", "1, 2, 50, ", 0, to));
    let page = compared(&source, &target);
    assert_has(&page, &["[1, 2, 46 to 61, 897 to 904]", "cell expected first\">123456<"]);
    assert_eq!(page.matches("<td class=\"cell wrong").count(), 1);
    assert!(page.len() < 100_000);
}

#[test]
fn scalars_vectors_and_undefined_cells_are_shown() {
    let program = |number, store| {
        format!(
            "func.func @f() -> (i32, vector<2x3xi32>, memref<i32>) {{
  %s = arith.constant {number} : i32
  %v = arith.constant dense<{number}> : vector<2x3xi32>
  %m = memref.alloc() : memref<i32>
  {store}
  return %s, %v, %m : i32, vector<2x3xi32>, memref<i32>
}}"
        )
    };
    let page = compared(&program(1, "affine.store %s, %m[] : memref<i32>"), &program(2, ""));
    assert_has(&page, &["6 of 6 cells differ", "cell wrong undefined first\">undef<"]);
    assert_eq!(page.matches("<td class=\"cell wrong").count(), 8);
}

#[test]
fn an_agreement_shows_what_the_built_in_pass_made() {
    let source = "func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32) {
      affine.for %i = 0 to 4 { affine.store %x, %a[%i] : memref<4xi32> }
      affine.for %i = 0 to 4 {
        %y = affine.load %a[%i] : memref<4xi32>
        affine.store %y, %b[%i] : memref<4xi32>
      }
      return
    }";
    let (status, page) = page(&["check", "-"], source);
    assert_eq!((status, page.matches("affine.for").count()), (0, 3), "two loops become one");
    assert_has(&page, &["<title>agree: &lt;stdin&gt;</title>", "<b>Target</b>", "<svg"]);
    assert!(!page.contains("<td") && !page.contains("line guilty"));
}

#[test]
fn markup_in_names_and_strings_stays_text() {
    let program = |value| {
        format!(
            "// {MARKUP}
memref.global @\"g{MARKUP}\" : memref<2xi32> = dense<0>
func.func @\"f{MARKUP}\"() attributes {{note = \"a{MARKUP}\"}} {{
  %g = memref.get_global @\"g{MARKUP}\" : memref<2xi32>
  %v = arith.constant {value} : i32
  affine.store %v, %g[1] : memref<2xi32>
  return
}}"
        )
    };
    let page = compared(&program(1), &program(2));
    assert_has(
        &page,
        &[&format!("@f{ESCAPED}"), &format!("<h3>the global @g{ESCAPED}"), &format!("a{ESCAPED}")],
    );
}

#[cfg(unix)]
#[test]
fn a_suite_lists_every_program_and_keeps_file_names_and_errors_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let parts = [fill("4", "", 0, 4), format!("not MLIR {MARKUP}"), "func.func private @f()".into()];
    fs::write(folder.path().join("<img src=\"x\">.mlir"), parts.join("\n// -----\n")).unwrap();
    let (_, page) = page(&["check", folder.path().to_str().unwrap(), "--split-input-file"], "");
    assert_has(&page, &["&lt;img src=&quot;x&quot;&gt;.mlir:1", ESCAPED]);
    assert_has(&page, &["<b>1</b> agree", "<b>1</b> inconclusive", "<b>1</b> not checked"]);
    assert!(!page.contains('\x1b'));
}

/// A compiler that dies with markup in its last words, unless its input has no loop.
#[cfg(unix)]
fn dying_compiler(folder: &std::path::Path) -> String {
    let script = format!(
        "text=$(cat)\ncase $text in *affine.for*) echo 'LLVM ERROR: {MARKUP}' >&2; kill -ABRT $$;; esac\nprintf '%s\\n' \"$text\"\n"
    );
    let path = folder.join("compiler.sh");
    fs::write(&path, script).unwrap();
    format!("sh {} '<img>'", affirun::quoted(path.to_str().unwrap()))
}

#[cfg(unix)]
#[test]
fn a_compiler_s_words_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let (_, page) = page(&["check", "-", "--against", &dying_compiler(folder.path())], &fill("4", "", 0, 4));
    assert_has(&page, &["<title>crash", ESCAPED, "&lt;img&gt;", "affine.store"]);
}

#[cfg(unix)]
#[test]
fn a_campaign_and_a_merge_list_findings_and_features() {
    let folder = tempfile::tempdir().unwrap();
    let [out, all] = ["out", "all"].map(|name| folder.path().join(name).display().to_string());
    let compiler = dying_compiler(folder.path());
    let (_, fuzzed) =
        page(&["fuzz", "--against", &compiler, "--runs", "3", "--no-reduce", "--out", &out], "");
    let (_, merged) = page(&["merge", &out, "--out", &all], "");
    for (page, place) in [(fuzzed, out), (merged, all)] {
        assert_has(&page, &["1 finding in 3 programs", &place, "<pre>crash: ", ESCAPED]);
        assert_has(&page, &["Source, not reduced", "affine.for", "<code>recurrences</code>"]);
    }
}

#[test]
fn a_program_is_not_taken_for_the_page() {
    let ran = affirun(&["check", "--html", "before.mlir", "after.mlir"], "");
    assert!(ran.status != 0 && ran.stderr.contains("a file for the page"), "{ran:#?}");
}
