// cause: A softmax is tiled along the dimension that it sums over, so each tile is normalised alone.
// pipeline: builtin.module(transform-interpreter)
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%scores: tensor<4xf32>, %into: tensor<4xf32>) -> tensor<4xf32> {
  %shares = linalg.softmax dimension(0) ins(%scores : tensor<4xf32>) outs(%into : tensor<4xf32>) -> tensor<4xf32>
  return %shares : tensor<4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %found = transform.structured.match ops{["linalg.softmax"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_for %found tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
