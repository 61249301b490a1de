// cause: The offset of a subview becomes an affine dimension although it is no valid one.
// pipeline: builtin.module(func.func(affine-fold-memref-alias-ops))
// mlir-22: invalid-ir
// mlir-19: n/a
func.func @kernel(%35: f64, %x: i1, %0: memref<2x2xf64>) -> f64 {
  %59 = scf.if %x -> (f64) {
    %95 = arith.index_cast %x : i1 to index
    %97 = memref.subview %0[1, %95] [1, 1] [1, 1] : memref<2x2xf64> to memref<1x1xf64, strided<[2, 1], offset: ?>>
    affine.store %35, %97[0, 0] : memref<1x1xf64, strided<[2, 1], offset: ?>>
    scf.yield %35 : f64
  } else {
    scf.yield %35 : f64
  }
  return %59 : f64
}
