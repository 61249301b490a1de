// cause: A truncation and a bitcast become shifts in the operand's type, which is narrower than the result's.
// pipeline: builtin.module(transform-interpreter)
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%digits: vector<4xi8>) -> vector<1xi16> {
  %nibbles = arith.trunci %digits : vector<4xi8> to vector<4xi4>
  %word = vector.bitcast %nibbles : vector<4xi4> to vector<1xi16>
  return %word : vector<1xi16>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %found = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %found { transform.apply_patterns.vector.rewrite_narrow_types } : !transform.any_op
    transform.yield
  }
}
