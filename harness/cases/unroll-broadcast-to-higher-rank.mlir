// cause: An unrolled broadcast is inserted with strides of the wrong rank.
// pipeline: builtin.module(func.func(test-vector-unrolling-patterns))
// mlir-22: invalid-ir
// mlir-19: correct
func.func @kernel(%x: vector<2x2xf32>) -> vector<2x2x2xf32> {
  %23 = vector.broadcast %x : vector<2x2xf32> to vector<2x2x2xf32>
  return %23 : vector<2x2x2xf32>
}
