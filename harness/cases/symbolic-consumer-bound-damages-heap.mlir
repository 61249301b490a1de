// cause: The completeness check subtracts sets with different symbols when a consumer has a symbolic bound.
// pipeline: builtin.module(func.func(affine-loop-fusion{mode=producer maximal}))
// mlir-22: crash
// mlir-19: correct
// flaky: Whether the damaged heap leads to a crash depends on the addresses of a run.
func.func @kernel(%line: memref<2xi64>, %len: index, %fill: i64) {
  affine.for %i = 0 to 2 {
    affine.store %fill, %line[%i] : memref<2xi64>
  }
  affine.for %i = 0 to min affine_map<()[s0] -> (2, s0 + 1)>()[%len] {
    %v = affine.load %line[%i] : memref<2xi64>
    affine.store %v, %line[%i] : memref<2xi64>
  }
  return
}
