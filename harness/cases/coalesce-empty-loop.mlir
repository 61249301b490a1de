// cause: The trip count of an empty loop is not clamped at zero.
// report: https://github.com/llvm/llvm-project/issues/223231
// pipeline: builtin.module(func.func(affine-loop-coalescing))
// mlir-22: invalid-ir
// mlir-19: correct
func.func @kernel(%65: f64, %0: memref<1xf64>) {
  %c0 = arith.constant 0 : index
  %6 = arith.constant 1 : index
  %3 = memref.atomic_rmw addf %65, %0[%c0] : (f64, memref<1xf64>) -> f64
  %88 = scf.for %82 = %6 to %6 step %6 iter_args(%83 = %3) -> (f64) {
    %87 = scf.for %84 = %6 to %c0 step %6 iter_args(%85 = %83) -> (f64) {
      scf.yield %65 : f64
    }
    scf.yield %87 : f64
  }
  return
}
