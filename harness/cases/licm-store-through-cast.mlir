// cause: A store through a memref.cast is hoisted above a store to the same cell under its other name.
// pipeline: builtin.module(func.func(affine-loop-invariant-code-motion))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%line: memref<2xf32>, %fill: f32, %mark: f32) {
  %any = memref.cast %line : memref<2xf32> to memref<?xf32>
  affine.for %i = 0 to 2 {
    memref.store %fill, %line[%i] : memref<2xf32>
    affine.store %mark, %any[0] : memref<?xf32>
  }
  return
}
