// cause: An extract and a broadcast are hoisted out of a loop, whose body then uses the first value in every iteration.
// pipeline: builtin.module(transform-interpreter)
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%start: vector<2x3xi32>) -> vector<2x3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %end = scf.for %i = %c0 to %c3 step %c1 iter_args(%rows = %start) -> vector<2x3xi32> {
    %row = vector.extract %rows[0] : vector<3xi32> from vector<2x3xi32>
    %twice = arith.addi %row, %row : vector<3xi32>
    %next = vector.broadcast %twice : vector<3xi32> to vector<2x3xi32>
    scf.yield %next : vector<2x3xi32>
  }
  return %end : vector<2x3xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %found = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.hoist_redundant_vector_broadcasts %found : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
