// cause: An elementwise op is flattened although its maps broadcast and transpose.
// pipeline: builtin.module(transform-interpreter,test-transform-dialect-erase-schedule)
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%19: tensor<1xi32>, %17: tensor<1x1xi32>, %x: i32) -> tensor<1x1xi32> {
  %30 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d1, d0)>], iterator_types = ["parallel", "parallel"]} ins(%17, %17, %19 : tensor<1x1xi32>, tensor<1x1xi32>, tensor<1xi32>) outs(%17 : tensor<1x1xi32>) attrs = {target} {
  ^bb0(%21: i32, %22: i32, %23: i32, %24: i32):
    linalg.yield %x : i32
  } -> tensor<1x1xi32>
  return %30 : tensor<1x1xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op) {
    transform.sequence %module : !transform.any_op failures(suppress) {
      ^bb0(%root: !transform.any_op):
      %op = transform.structured.match attributes {target} in %root : (!transform.any_op) -> !transform.any_op
      transform.structured.flatten_elementwise %op : (!transform.any_op) -> !transform.any_op
    }
    transform.yield
  }
}
