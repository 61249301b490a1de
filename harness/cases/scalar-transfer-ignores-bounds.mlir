// cause: A write of one lane that may pass the buffer's end becomes a plain store.
// pipeline: builtin.module(func.func(test-scalar-vector-transfer-lowering))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%cells: memref<3xi32>, %at: index, %lane: vector<1xi32>) {
  vector.transfer_write %lane, %cells[%at] : vector<1xi32>, memref<3xi32>
  return
}
