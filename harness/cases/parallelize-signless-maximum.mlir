// cause: A signed maximum becomes a parallel reduction that refuses signless integers.
// report: https://github.com/llvm/llvm-project/pull/189480
// pipeline: builtin.module(func.func(affine-parallelize{parallel-reductions}))
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%in_2: memref<1xi8>, %x: i8) {
  %total_17 = affine.for %j = 0 to 1 iter_args(%acc_18 = %x) -> (i8) {
    %17 = arith.maxsi %acc_18, %x : i8
    affine.store %x, %in_2[0] : memref<1xi8>
    affine.yield %17 : i8
  }
  return
}
