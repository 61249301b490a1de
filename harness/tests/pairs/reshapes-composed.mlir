// expect: agree
// why: only a size that no memory could have makes the product overflow
func.func @f(%t: tensor<?xf32>, %rows: index, %tiles: index) -> tensor<?x?xf32> {
  %tiled = tensor.expand_shape %t [[0, 1, 2]] output_shape [%rows, %tiles, 32] : tensor<?xf32> into tensor<?x?x32xf32>
  %grid = tensor.collapse_shape %tiled [[0], [1, 2]] : tensor<?x?x32xf32> into tensor<?x?xf32>
  return %grid : tensor<?x?xf32>
}

// -----
func.func @f(%t: tensor<?xf32>, %rows: index, %tiles: index) -> tensor<?x?xf32> {
  %width = arith.constant 32 : index
  %columns = arith.muli %tiles, %width : index
  %grid = tensor.expand_shape %t [[0, 1]] output_shape [%rows, %columns] : tensor<?xf32> into tensor<?x?xf32>
  return %grid : tensor<?x?xf32>
}
