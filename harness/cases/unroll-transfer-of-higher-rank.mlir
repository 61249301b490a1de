// cause: A transfer_read with a broadcast is unrolled with a shape of lower rank than its vector.
// pipeline: builtin.module(func.func(test-vector-transfer-unrolling-patterns))
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%in: memref<2x2xf32>, %pad: f32) -> vector<2x2x2xf32> {
  %c0 = arith.constant 0 : index
  %v = vector.transfer_read %in[%c0, %c0], %pad {in_bounds = [true, true, true], permutation_map = affine_map<(d0, d1) -> (0, d0, d1)>} : memref<2x2xf32>, vector<2x2x2xf32>
  return %v : vector<2x2x2xf32>
}
