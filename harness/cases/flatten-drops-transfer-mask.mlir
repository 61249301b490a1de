// cause: A flattened transfer loses its mask.
// pipeline: builtin.module(flatten-memref)
// mlir-22: miscompile
// mlir-19: n/a
func.func @kernel(%24: i32, %x_2: vector<1xi1>, %x_3: index, %3: memref<1x1x1xi32>) -> vector<1xi32> {
  %25 = vector.transfer_read %3[%x_3, %x_3, %x_3], %24, %x_2 {in_bounds = [true]} : memref<1x1x1xi32>, vector<1xi32>
  return %25 : vector<1xi32>
}
