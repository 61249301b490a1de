// cause: Two names of one buffer get a fast buffer each, and are copied out in another order.
// pipeline: builtin.module(func.func(affine-data-copy-generate{generate-dma=false fast-mem-space=0}))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%in: memref<1xi32>, %x: i32, %x_1: i32) {
  %cast_9 = memref.cast %in : memref<1xi32> to memref<?xi32>
  affine.store %x, %in[0] : memref<1xi32>
  affine.store %x_1, %cast_9[0] : memref<?xi32>
  return
}
