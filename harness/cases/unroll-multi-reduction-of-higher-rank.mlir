// cause: A multi_reduction is unrolled with a shape of lower rank than its source.
// report: https://github.com/llvm/llvm-project/issues/216640
// pipeline: builtin.module(func.func(test-vector-unrolling-patterns))
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%0: vector<2x4x4xi64>) -> vector<4xi64> {
  %1 = arith.constant dense<[64, 9223372036854775806, -9223372036854775808, -9223372036854775808]> : vector<4xi64>
  %2 = vector.multi_reduction <xor>, %0, %1 [0, 1] : vector<2x4x4xi64> to vector<4xi64>
  return %2 : vector<4xi64>
}
