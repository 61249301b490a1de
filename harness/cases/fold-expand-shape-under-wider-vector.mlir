// cause: An expand_shape is folded into a vector load that has more dimensions than the original buffer.
// pipeline: builtin.module(fold-memref-alias-ops)
// mlir-22: invalid-ir
// mlir-19: n/a
func.func @kernel(%flat: memref<6xi32>) -> vector<2x3xi32> {
  %c0 = arith.constant 0 : index
  %grid = memref.expand_shape %flat [[0, 1]] output_shape [2, 3] : memref<6xi32> into memref<2x3xi32>
  %all = vector.load %grid[%c0, %c0] : memref<2x3xi32>, vector<2x3xi32>
  return %all : vector<2x3xi32>
}
