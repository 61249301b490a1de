// cause: Two subviews are folded into one with a static offset and the old dynamic type.
// pipeline: builtin.module(fold-memref-alias-ops)
// mlir-22: invalid-ir
// mlir-19: correct
func.func @kernel(%9: i32, %1: memref<3x3x1xi32>) {
  %c1 = arith.constant 1 : index
  %3 = memref.subview %1[%c1, 1, 0] [2, 2, 1] [1, 1, 1] : memref<3x3x1xi32> to memref<2x2x1xi32, strided<[3, 1, 1], offset: ?>>
  %22 = memref.subview %3[0, 0, 0] [2, 1, 1] [1, 1, 1] : memref<2x2x1xi32, strided<[3, 1, 1], offset: ?>> to memref<2x1x1xi32, strided<[3, 1, 1], offset: ?>>
  affine.store %9, %22[0, 0, 0] : memref<2x1x1xi32, strided<[3, 1, 1], offset: ?>>
  return
}
