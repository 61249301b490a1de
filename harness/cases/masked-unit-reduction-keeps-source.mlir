// cause: Where the mask of a multi_reduction over unit dimensions is off, its fold gives the source in place of the accumulator.
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%terms: vector<3x1xi32>, %totals: vector<3xi32>, %mask: vector<3x1xi1>) -> vector<3xi32> {
  %sums = vector.mask %mask {
    vector.multi_reduction <add>, %terms, %totals [1] : vector<3x1xi32> to vector<3xi32>
  } : vector<3x1xi1> -> vector<3xi32>
  return %sums : vector<3xi32>
}
