//! `affirun run`.

use ndarray::{Array2, ShapeBuilder, array};
use serde_json::json;

use crate::support::affirun;

const SCALE: &str = "func.func @scale(%k: f32, %a: memref<?x2xf32>) -> index {
  %zero = arith.constant 0 : index
  %rows = memref.dim %a, %zero : memref<?x2xf32>
  affine.for %i = 0 to %rows {
    %x = affine.load %a[%i, 1] : memref<?x2xf32>
    %y = arith.mulf %x, %k : f32
    affine.store %y, %a[%i, 1] : memref<?x2xf32>
  }
  return %rows : index
}
";

const SCALED: [&str; 7] = ["run", "-", "--json", "--arg", "0=-2", "--arg", "1=2x2:iota"];

#[test]
fn json_has_results_and_final_arguments() {
    let json = affirun(&SCALED, SCALE).json();
    assert_eq!(json["results"], json!([2]));
    assert_eq!(json["arguments"], json!([-2.0, [0.0, -2.0, 2.0, -6.0]]));
}

#[test]
fn the_encoding_of_a_file_does_not_matter() {
    let text = format!("// Größe\n{SCALE}").replace('\n', "\r\n");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = affirun(&SCALED, SCALE).stdout;
    for bytes in
        [format!("\u{feff}{text}").into_bytes(), utf16, [b"// Gr\xf6\xdfe\n", SCALE.as_bytes()].concat()]
    {
        assert_eq!(affirun(&SCALED, bytes).stdout, clean);
    }
}

#[test]
fn the_inputs_that_are_told_replay() {
    let first = affirun(&["run", "-", "--seed", "7"], SCALE);
    let flags: Vec<_> = first.stderr.strip_prefix("inputs: ").unwrap().split_whitespace().collect();
    assert_eq!(affirun(&[&["run", "-"], &flags[..]].concat(), SCALE).stdout, first.stdout);
    assert_ne!(affirun(&["run", "-", "--seed", "8"], SCALE).stdout, first.stdout);
}

#[test]
fn numpy_files_go_in_and_out() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("in.npy"), folder.path().join("out.npy"));
    let by_columns = Array2::from_shape_vec((3, 2).f(), vec![1_i64, 3, 5, 2, 4, 6]).unwrap();
    ndarray_npy::write_npy(&input, &by_columns).unwrap();
    let (given, saved) = (format!("1={}", input.display()), format!("1={}", output.display()));
    assert_eq!(affirun(&["run", "-", "--arg", "0=0.5", "--arg", &given, "--save", &saved], SCALE).status, 0);
    assert_eq!(
        ndarray_npy::read_npy::<_, Array2<f32>>(&output).unwrap(),
        array![[1., 1.], [3., 2.], [5., 3.]]
    );
}

#[test]
fn a_damaged_numpy_file_is_bad_input() {
    let file = tempfile::Builder::new().suffix(".npy").tempfile().unwrap();
    ndarray_npy::write_npy(file.path(), &array![[1_f32, 2.]]).unwrap();
    let whole = std::fs::read(file.path()).unwrap();
    for bytes in [&whole[..whole.len() - 1], b"\x93NUMPY\x02\x00\xff\xff\xff\xff", b"1, 2"] {
        std::fs::write(file.path(), bytes).unwrap();
        let ran = affirun(&["run", "-", "--arg", &format!("1={}", file.path().display())], SCALE);
        assert_eq!(ran.status, 2, "{ran:#?}");
    }
}

#[test]
fn a_vast_vector_is_refused() {
    assert_eq!(affirun(&["run", "-"], "func.func @f(%v: vector<99999x99999xf32>) { return }").status, 3);
}

#[test]
fn an_argument_that_does_not_fit_is_bad_usage() {
    for (spec, complaint) in [
        ("2=1", "no argument 2"),
        ("1=2x3:iota", "shape [2, 3]"),
        ("0=true", "no f32"),
        ("1=none.npy", "none.npy"),
    ] {
        let ran = affirun(&["run", "-", "--arg", spec], SCALE);
        assert!(ran.status == 2 && ran.stderr.contains(complaint), "{ran:#?}");
    }
}

#[test]
fn undefined_behaviour_shows_the_line_the_index_and_the_loop() {
    let program = "func.func @main(%n: index) {
  %t = memref.alloc() : memref<4xi32>
  affine.for %i = 0 to %n {
    %x = affine.load %t[%i + 4] : memref<4xi32>
  }
  return
}";
    let ran = affirun(&["run", "-"], program);
    assert_eq!(ran.status, 1);
    for part in
        ["<stdin>:4:5", "index [4], shape [4], at %i = 0", "memref.alloc()", "the buffer was made here"]
    {
        assert!(ran.stderr.contains(part), "{part} in {}", ran.stderr);
    }
}

#[test]
fn an_undefined_cell_is_null() {
    let program = "func.func @f() -> memref<2xi8> {
        %t = memref.alloc() : memref<2xi8>
        %c = arith.constant -3 : i8
        affine.store %c, %t[1] : memref<2xi8>
        return %t : memref<2xi8>
      }";
    assert_eq!(affirun(&["run", "-", "--json"], program).json()["results"], json!([[null, -3]]));
}

#[test]
fn a_limit_names_its_flag() {
    for (flag, value) in [("--max-steps", "5"), ("--max-file-size", "100"), ("--max-nesting", "1")] {
        let ran = affirun(&["run", "-", flag, value], SCALE);
        assert!(ran.status == 3 && ran.stderr.contains(flag), "{ran:#?}");
    }
}

#[test]
fn a_command_line_of_mlir_runner_works() {
    let program = "func.func @start() -> f32 {
        %x = arith.constant 272.0 : f32
        vector.print %x : f32
        return %x : f32
      }";
    let ran = affirun(
        &["run", "-", "-e", "start", "-entry-point-result=f32", "-O3", "-shared-libs=a.so,b.so"],
        program,
    );
    assert_eq!(ran.stdout, "272\n2.720000e+02\n");
}

#[test]
fn a_buffer_past_the_memory_limit_is_not_written_out() {
    let program = "func.func @f(%a: memref<1000xf32>) { return }";
    let ran = affirun(&["run", "-", "--json", "--max-memory", "3K"], program);
    assert!(ran.status == 3 && ran.stdout.is_empty() && ran.stderr.contains("written out"), "{ran:#?}");
    assert_eq!(affirun(&["run", "-", "--max-memory", "3K"], program).status, 0);
}

#[test]
fn what_a_library_was_to_supply_is_never_made_up() {
    let program = "func.func private @twice(f32) -> f32
func.func private @unused()
func.func private @expf(f32) -> f32
func.func private @printF32(f32)
func.func @main() {
  %c = arith.constant 21.0 : f32
  %r = call @twice(%c) : (f32) -> f32
  %e = call @expf(%r) : (f32) -> f32
  call @printF32(%e) : (f32) -> ()
  return
}";
    let ran = affirun(&["run", "-", "-shared-libs=libtwice.so"], program);
    assert_eq!((ran.status, &*ran.stdout), (3, ""));
    assert!(ran.stderr.contains(": @twice would come"), "{ran:?}");
    assert_eq!(affirun(&["run", "-", "-shared-libs=libtwice.so", "--stub", "twice=read"], program).status, 0);
}

#[test]
fn each_part_of_a_split_file_is_run() {
    let part = |number| {
        format!("func.func @main() -> i32 {{\n  %c = arith.constant {number} : i32\n  return %c : i32\n}}\n")
    };
    let file = [part(1), "bad\n".into(), part(3)].join("// -----\n");
    let ran = affirun(&["run", "-", "--split-input-file", "--entry-point-result=i32"], &file);
    assert_eq!((ran.status, &*ran.stdout), (2, "1\n// -----\n// -----\n3\n"));
    let json = affirun(&["run", "-", "--split-input-file", "--json"], &file).json();
    assert_eq!((&json["programs"][1]["line"], &json["programs"][1]["results"]), (&json!(8), &json!([3])));
}
