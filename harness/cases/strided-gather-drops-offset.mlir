// cause: A gather from a column is made one from the whole buffer, without the column's offset.
// pipeline: builtin.module(func.func(test-vector-gather-lowering))
// mlir-22: miscompile
// mlir-19: miscompile
!column = memref<2xi32, strided<[3], offset: 1>>
func.func @kernel(%grid: memref<2x3xi32>, %mask: vector<2xi1>, %others: vector<2xi32>) -> vector<2xi32> {
  %c0 = arith.constant 0 : index
  %rows = arith.constant dense<[1, 0]> : vector<2xindex>
  %column = memref.subview %grid[0, 1] [2, 1] [1, 1] : memref<2x3xi32> to !column
  %lanes = vector.gather %column[%c0] [%rows], %mask, %others : !column, vector<2xindex>, vector<2xi1>, vector<2xi32> into vector<2xi32>
  return %lanes : vector<2xi32>
}
