// cause: The rewrite to destination-passing style has no case for other tensor ops than three.
// pipeline: builtin.module(transform-interpreter,test-transform-dialect-erase-schedule)
// mlir-22: crash
// mlir-19: correct
func.func @kernel(%x: i32) -> tensor<i32> {
  %2 = tensor.empty() {target} : tensor<i32>
  %3 = linalg.fill ins(%x : i32) outs(%2 : tensor<i32>) -> tensor<i32>
  return %3 : tensor<i32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op) {
    transform.sequence %module : !transform.any_op failures(suppress) {
      ^bb0(%root: !transform.any_op):
      %op = transform.structured.match attributes {target} in %root : (!transform.any_op) -> !transform.any_op
      transform.structured.rewrite_in_destination_passing_style %op : (!transform.any_op) -> !transform.any_op
    }
    transform.yield
  }
}
