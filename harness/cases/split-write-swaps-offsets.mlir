// cause: The slow path of a split write applies the indices to its own scratch buffer, and none to the destination.
// pipeline: builtin.module(transform-interpreter)
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%cells: memref<3xi32>, %lanes: vector<2xi32>, %last: i1) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %at = arith.select %last, %c2, %c0 : index
  vector.transfer_write %lanes, %cells[%at] : vector<2xi32>, memref<3xi32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %found = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %found { transform.apply_patterns.vector.split_transfer_full_partial split_transfer_strategy = "linalg-copy" } : !transform.any_op
    transform.yield
  }
}
