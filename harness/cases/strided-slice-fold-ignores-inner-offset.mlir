// cause: A strided slice that names only outer dimensions is taken from an inserted vector that covers only part of the inner ones.
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%grid: vector<3x3xi32>) -> vector<2x3xi32> {
  %nines = arith.constant dense<9> : vector<3x2xi32>
  %patched = vector.insert_strided_slice %nines, %grid {offsets = [0, 1], strides = [1, 1]} : vector<3x2xi32> into vector<3x3xi32>
  %rows = vector.extract_strided_slice %patched {offsets = [1], sizes = [2], strides = [1]} : vector<3x3xi32> to vector<2x3xi32>
  return %rows : vector<2x3xi32>
}
