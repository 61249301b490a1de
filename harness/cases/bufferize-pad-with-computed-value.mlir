// cause: A pad whose value is computed in its region is bufferized to a generic with a tensor result.
// pipeline: builtin.module(transform-interpreter,test-transform-dialect-erase-schedule)
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%0: tensor<4xf32>, %x: f32) -> tensor<5xf32> {
  %9 = tensor.pad %0 low[0] high[1] {
  ^bb0(%1: index):
    %7 = arith.mulf %x, %x : f32
    tensor.yield %7 : f32
  } {target} : tensor<4xf32> to tensor<5xf32>
  return %9 : tensor<5xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op) {
    transform.sequence %module : !transform.any_op failures(suppress) {
      ^bb0(%root: !transform.any_op):
      %op = transform.structured.match attributes {target} in %root : (!transform.any_op) -> !transform.any_op
      transform.structured.bufferize_to_allocation %op : !transform.any_op
    }
    transform.yield
  }
}
