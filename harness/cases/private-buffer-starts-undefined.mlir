// cause: A buffer that the producer reads before it writes is privatised, and the old contents are not copied in.
// pipeline: builtin.module(func.func(affine-loop-fusion{mode=greedy}))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%sums: memref<2xi32>, %res: memref<2xi32>) {
  affine.for %round = 0 to 2 {
    affine.for %k = 0 to 2 {
      %v = affine.load %sums[%k] : memref<2xi32>
      %twice = arith.addi %v, %v : i32
      affine.store %twice, %sums[%k] : memref<2xi32>
    }
  }
  affine.for %k = 0 to 2 {
    %v = affine.load %sums[0] : memref<2xi32>
    affine.store %v, %res[%k] : memref<2xi32>
  }
  return
}
