// cause: A reduction that feeds the accumulator of a sum is taken for a sum too.
// pipeline: builtin.module(func.func(test-vector-chained-reduction-folding-patterns))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%7: vector<2xi32>) -> i32 {
  %5 = vector.reduction <and>, %7 : vector<2xi32> into i32
  %6 = vector.reduction <add>, %7, %5 : vector<2xi32> into i32
  return %6 : i32
}
