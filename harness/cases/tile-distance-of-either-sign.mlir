// cause: The tiling legality check misses a dependence whose distance may be negative or positive.
// pipeline: builtin.module(func.func(affine-loop-tile{tile-size=2}))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%digits: memref<3xi32>, %number: memref<1xi32>) {
  %ten = arith.constant 10 : i32
  affine.for %round = 0 to 2 {
    affine.for %k = 0 to 3 {
      %digit = affine.load %digits[%k] : memref<3xi32>
      %old = affine.load %number[0] : memref<1xi32>
      %shifted = arith.muli %old, %ten : i32
      %new = arith.addi %shifted, %digit : i32
      affine.store %new, %number[0] : memref<1xi32>
    }
  }
  return
}
