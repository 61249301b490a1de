// cause: The peeled last iteration runs although the upper bound is below the lower.
// report: https://github.com/llvm/llvm-project/issues/223232
// pipeline: builtin.module(scf-for-loop-peeling)
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%out: memref<1xi32>, %x: i32, %to: index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c2 to %to step %c2 {
    memref.store %x, %out[%c0] : memref<1xi32>
  }
  return
}
