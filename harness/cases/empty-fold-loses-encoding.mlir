// cause: A cast is folded into a tensor.empty, whose new type lacks the encoding.
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%size: index) -> (tensor<3xi32, "tiled">, index) {
  %open = tensor.empty(%size) : tensor<?xi32, "tiled">
  %fixed = tensor.cast %open : tensor<?xi32, "tiled"> to tensor<3xi32, "tiled">
  return %fixed, %size : tensor<3xi32, "tiled">, index
}
