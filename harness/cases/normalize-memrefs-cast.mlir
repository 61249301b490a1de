// cause: A strided argument is normalised although a cast uses it.
// pipeline: builtin.module(normalize-memrefs)
// mlir-22: crash
// mlir-19: crash
func.func @kernel(%11: memref<1x1x1xf32, strided<[16, 1, 2]>>) -> f32 {
  %13 = memref.cast %11 : memref<1x1x1xf32, strided<[16, 1, 2]>> to memref<1x1x1xf32, strided<[16, 1, 2]>>
  %16 = affine.load %13[0, 0, 0] : memref<1x1x1xf32, strided<[16, 1, 2]>>
  return %16 : f32
}
