// cause: The loop for the remainder starts below the lower bound where a symbolic upper bound is negative.
// pipeline: builtin.module(func.func(affine-loop-unroll{unroll-factor=3}))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%limit: index, %count: memref<i32>) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to %limit {
    %old = affine.load %count[] : memref<i32>
    %new = arith.addi %old, %one : i32
    affine.store %new, %count[] : memref<i32>
  }
  return
}
