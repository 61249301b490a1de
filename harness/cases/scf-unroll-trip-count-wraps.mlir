// cause: The trip count is divided as unsigned, so a loop whose bounds are the wrong way round gets iterations.
// pipeline: builtin.module(test-loop-unrolling{unroll-factor=2})
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%from: index, %to: index, %count: memref<i32>) {
  %hop = arith.constant 2 : index
  %one = arith.constant 1 : i32
  scf.for %i = %from to %to step %hop {
    %old = memref.load %count[] : memref<i32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %count[] : memref<i32>
  }
  return
}
