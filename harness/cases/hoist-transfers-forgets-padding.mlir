// cause: A read and a write are hoisted out of a loop although they pass the buffer's end, so a padded lane carries a value.
// pipeline: builtin.module(transform-interpreter)
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%cells: memref<3xi32>, %trips: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i32
  scf.for %i = %c0 to %trips step %c1 {
    %old = vector.transfer_read %cells[%c0], %pad : memref<3xi32>, vector<4xi32>
    %turned = vector.shuffle %old, %old [3, 0, 1, 2] : vector<4xi32>, vector<4xi32>
    vector.transfer_write %turned, %cells[%c0] : vector<4xi32>, memref<3xi32>
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %found = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.hoist_redundant_vector_transfers %found : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
