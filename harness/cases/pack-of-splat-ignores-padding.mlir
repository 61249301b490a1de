// cause: A pack of a splat is folded to a splat although its padding value is not a constant.
// pipeline: builtin.module(canonicalize)
// mlir-22: miscompile
// mlir-19: n/a
func.func @kernel(%14: i32, %15: tensor<3x1x2x3xi32>) -> tensor<3x1x2x3xi32> {
  %13 = arith.constant dense<2> : tensor<5x3xi32>
  %16 = linalg.pack %13 padding_value(%14 : i32) outer_dims_perm = [0, 1] inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %15 : tensor<5x3xi32> -> tensor<3x1x2x3xi32>
  return %16 : tensor<3x1x2x3xi32>
}
