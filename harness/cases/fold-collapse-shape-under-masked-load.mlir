// cause: A collapse_shape is folded into a masked load whose lanes then leave their row, which only the usual lowering tolerates.
// pipeline: builtin.module(fold-memref-alias-ops)
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%grid: memref<2x3xi32>, %mask: vector<4xi1>, %others: vector<4xi32>) -> vector<4xi32> {
  %c1 = arith.constant 1 : index
  %flat = memref.collapse_shape %grid [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %lanes = vector.maskedload %flat[%c1], %mask, %others : memref<6xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  return %lanes : vector<4xi32>
}
