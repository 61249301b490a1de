// cause: A slice is folded into an unpack although it cuts a dimension that has no tiles, so the two shapes no longer fit.
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: miscompile
// mlir-19: n/a
func.func @kernel(%packed: tensor<?x3x2xi32>, %into: tensor<?x6xi32>, %rows: index) -> tensor<?x5xi32> {
  %plain = linalg.unpack %packed inner_dims_pos = [1] inner_tiles = [2] into %into : tensor<?x3x2xi32> -> tensor<?x6xi32>
  %corner = tensor.extract_slice %plain[0, 0] [%rows, 5] [1, 1] : tensor<?x6xi32> to tensor<?x5xi32>
  return %corner : tensor<?x5xi32>
}
