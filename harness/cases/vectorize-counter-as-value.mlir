// cause: A loop is vectorised whose counter is used as a value.
// pipeline: builtin.module(func.func(affine-super-vectorize{virtual-vector-size=4}))
// mlir-22: crash
// mlir-19: crash
func.func @kernel(%in: memref<2x7xi32>, %cast: memref<2x7xi32>) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      %2 = arith.index_cast %j : index to i32
      affine.store %2, %cast[%i, %j] : memref<2x7xi32>
    }
    affine.for %j = 0 to 2 {
    }
  }
  return
}
