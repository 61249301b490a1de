// cause: Vectorising a loop whose variable is the bound of an inner iter_args loop leaves corrupt IR.
// report: https://github.com/llvm/llvm-project/issues/121321
// pipeline: builtin.module(func.func(affine-super-vectorize{virtual-vector-size=4}))
// mlir-22: crash
// mlir-19: crash
func.func @kernel(%rows: memref<2x16xi32>, %res: memref<16xi32>) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 16 {
    %mask = affine.for %j = affine_map<(d0) -> (d0)>(%i) to 2 iter_args(%bits = %one) -> (i32) {
      %v = affine.load %rows[%j, %i] : memref<2x16xi32>
      %next = arith.xori %bits, %v : i32
      affine.yield %next : i32
    }
    affine.store %mask, %res[%i] : memref<16xi32>
  }
  return
}
