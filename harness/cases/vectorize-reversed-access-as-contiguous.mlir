// cause: An access whose subscript does not advance by one is vectorised as if it did.
// report: https://github.com/llvm/llvm-project/pull/196973
// pipeline: builtin.module(func.func(affine-super-vectorize{virtual-vector-size=2 vectorize-reductions}))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%in: memref<8xi32>, %out: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %v = affine.load %in[3 - %i] : memref<8xi32>
    affine.store %v, %out[%i] : memref<4xi32>
  }
  return
}
