// cause: Peeling hands bounds that are not indices to affine.apply.
// report: https://github.com/llvm/llvm-project/issues/216631
// pipeline: builtin.module(scf-for-loop-peeling)
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%1: i32, %x: vector<1xi32>, %x_1: i32) -> vector<1xi32> {
  %37 = scf.for %24 = %x_1 to %1 step %1 iter_args(%25 = %x) -> (vector<1xi32>) : i32 {
    scf.yield %25 : vector<1xi32>
  }
  return %37 : vector<1xi32>
}
