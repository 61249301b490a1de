// cause: The slow path of a split read copies a slice whose size is negative where the read starts past the buffer's end.
// pipeline: builtin.module(transform-interpreter)
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%cells: memref<?x4xi32>, %row: index) -> vector<2x4xi32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %rows = vector.transfer_read %cells[%row, %c0], %pad : memref<?x4xi32>, vector<2x4xi32>
  return %rows : vector<2x4xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %found = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %found { transform.apply_patterns.vector.split_transfer_full_partial split_transfer_strategy = "linalg-copy" } : !transform.any_op
    transform.yield
  }
}
