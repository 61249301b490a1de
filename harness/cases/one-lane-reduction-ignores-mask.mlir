// cause: A masked reduction of one lane without an accumulator is folded to that lane, whatever the mask.
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%term: vector<1xi32>, %mask: vector<1xi1>) -> i32 {
  %product = vector.mask %mask { vector.reduction <mul>, %term : vector<1xi32> into i32 } : vector<1xi1> -> i32
  return %product : i32
}
