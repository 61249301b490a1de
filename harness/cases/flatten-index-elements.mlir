// cause: Flattening asks for the bit width of index elements.
// pipeline: builtin.module(flatten-memref)
// mlir-22: crash
// mlir-19: n/a
func.func @kernel(%0: index, %4: memref<1x1xindex>) {
  memref.store %0, %4[%0, %0] : memref<1x1xindex>
  return
}
