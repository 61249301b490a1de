// cause: The region that is copied ignores an affine.if, and so leaves the buffer.
// pipeline: builtin.module(func.func(affine-data-copy-generate{generate-dma=false fast-mem-space=0}))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%out: memref<1xi32>, %x: i32) {
  affine.for %j = 0 to 2 {
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%j) {
      affine.store %x, %out[%j - 1] : memref<1xi32>
    }
  }
  return
}
