//! What the tests share.

use std::io::Write;
use std::process::{Command, Stdio};

use affirun_interp::{Argument, Datum, Execution, Fill, Input, Interpreter, Observer, Run, Stubs};
use affirun_ir::Module;

/// An observer that only keeps a run off the fast path.
pub struct Idle;

impl Observer for Idle {}

pub fn module(text: &str) -> Module {
    let module = affirun_ir::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    affirun_ir::verify(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module
}

/// Runs `@f`.
pub fn run(text: &str, arguments: &[Argument]) -> Execution {
    run_with(text, &Stubs::new(), &Run::new("f", arguments))
}

pub fn run_with(text: &str, stubs: &Stubs, run: &Run) -> Execution {
    Interpreter::new(&module(text), stubs).run(run)
}

/// A function `@f` without arguments or results, with a few index constants. The body begins on line 2.
pub fn body(ops: &str) -> String {
    let constants: String = (0..5).map(|n| format!(" %c{n} = arith.constant {n} : index")).collect();
    format!("func.func @f() {{{constants}\n{ops}\nreturn\n}}")
}

pub fn iota(shape: &[i64]) -> Argument {
    Input::new(shape, Fill::iota()).into()
}

pub fn stop_reason(outcome: &Execution) -> String {
    outcome.stop.as_ref().map_or("no stop".into(), |stop| stop.reason.to_string())
}

/// The bits of a scalar, of a vector's lanes or of a buffer's cells.
pub fn bits(datum: &Datum) -> Vec<Option<u64>> {
    match datum {
        Datum::Scalar(_, bits) => vec![*bits],
        Datum::Vector(_, lanes) => lanes.clone(),
        _ => datum.as_buffer().unwrap().cells().collect(),
    }
}

/// `arith-expand` comes late, since its `maximumf` and `minimumf` do not order zeros by sign.
const LOWERING: &str = "builtin.module(convert-complex-to-standard,convert-complex-to-llvm,\
    convert-math-to-funcs,math-expand-ops{ops=clampf},expand-realloc,\
    convert-bufferization-to-memref,\
    func.func(lower-vector-multi-reduction,test-vector-scan-lowering,lower-vector-mask),expand-strided-metadata,\
    func.func(affine-expand-index-ops),lower-affine,convert-vector-to-scf,lower-affine,convert-scf-to-cf,\
    convert-vector-to-llvm{vector-contract-lowering=outerproduct},\
    convert-math-to-llvm,convert-math-to-libm,convert-arith-to-llvm,arith-expand,\
    finalize-memref-to-llvm,convert-func-to-llvm,convert-arith-to-llvm,convert-index-to-llvm,convert-cf-to-llvm,\
    convert-ub-to-llvm,reconcile-unrealized-casts)";

const BUFFERIZATION: &str = concat!(
    "builtin.module(transform-preload-library{transform-library-paths=",
    env!("CARGO_MANIFEST_DIR"),
    "/tests/decompose.mlir},transform-interpreter,reconcile-unrealized-casts,convert-elementwise-to-linalg,\
     one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops},convert-linalg-to-loops,\
     scf-forall-to-for,bufferization-lower-deallocations)"
);

/// What `@main` prints when MLIR compiles and runs it.
pub fn mlir_runner(text: &str) -> String {
    let libraries = pipe(Command::new("sh").args(["-c", "realpath \"$(command -v mlir-runner-22)\""]), "");
    let libraries = std::path::Path::new(libraries.trim()).ancestors().nth(2).unwrap().join("lib");
    let opt =
        |pipeline, text| pipe(Command::new("mlir-opt-22").arg(format!("--pass-pipeline={pipeline}")), text);
    let bufferized = text.contains("tensor<").then(|| opt(BUFFERIZATION, text));
    let lowered = opt(LOWERING, bufferized.as_deref().unwrap_or(text));
    let mut runner = Command::new("mlir-runner-22");
    for library in ["libmlir_c_runner_utils.so.22.1", "libmlir_runner_utils.so.22.1"] {
        runner.arg(format!("--shared-libs={}", libraries.join(library).display()));
    }
    // These instructions flush a subnormal `bf16` to zero, so results would depend on the processor.
    runner.arg("--mattr=-avx512bf16,-avxneconvert");
    pipe(runner.args(["-e", "main", "--entry-point-result=void"]), &lowered)
}

pub fn pipe(command: &mut Command, input: &str) -> String {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}\n{:.3000}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}
