// cause: A multi_reduction over no dimension is folded to its source, without the accumulator.
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%terms: vector<3xi32>, %totals: vector<3xi32>) -> vector<3xi32> {
  %sums = vector.multi_reduction <add>, %terms, %totals [] : vector<3xi32> to vector<3xi32>
  return %sums : vector<3xi32>
}
