// cause: A transfer on a tensor is flattened as if it were on a buffer.
// pipeline: builtin.module(flatten-memref)
// mlir-22: crash
// mlir-19: n/a
func.func @kernel(%13: i32, %35: tensor<1x1xi32>, %x: index) -> vector<1xi32> {
  %88 = vector.transfer_read %35[%x, %x], %13 {in_bounds = [true]} : tensor<1x1xi32>, vector<1xi32>
  return %88 : vector<1xi32>
}
