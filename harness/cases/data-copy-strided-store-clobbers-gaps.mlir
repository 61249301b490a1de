// cause: The cells between strided stores are copied out without having been copied in.
// report: https://github.com/llvm/llvm-project/issues/54994
// pipeline: builtin.module(func.func(affine-data-copy-generate{generate-dma=false fast-mem-space=0}))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%in: memref<3xf32>, %x: f32) {
  affine.for %i = 0 to 3 step 2 {
    affine.store %x, %in[%i] : memref<3xf32>
  }
  return
}
