// cause: A transfer of two dimensions is given a buffer of one.
// pipeline: builtin.module(flatten-memref)
// mlir-22: invalid-ir
// mlir-19: n/a
func.func @kernel(%0: index, %5: vector<1x1xi32>, %8: memref<1x1x1xi32>) {
  vector.transfer_write %5, %8[%0, %0, %0] {in_bounds = [true, true]} : vector<1x1xi32>, memref<1x1x1xi32>
  return
}
