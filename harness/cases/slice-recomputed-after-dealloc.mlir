// cause: A producer that is kept is also recomputed in a consumer that stands after the dealloc of its input.
// pipeline: builtin.module(func.func(affine-loop-fusion{mode=greedy}))
// mlir-22: miscompile
// mlir-19: correct
func.func @kernel(%src: memref<4xf32>, %mid: memref<2xf32>, %res: memref<2xf32>) {
  affine.for %i = 2 to 4 {
    %v = affine.load %src[%i] : memref<4xf32>
    affine.store %v, %mid[%i - 2] : memref<2xf32>
  }
  affine.for %i = 0 to 2 {
    %v = affine.load %mid[%i] : memref<2xf32>
    affine.store %v, %res[%i] : memref<2xf32>
  }
  memref.dealloc %src : memref<4xf32>
  affine.for %i = 0 to 2 {
    %v = affine.load %res[%i] : memref<2xf32>
    affine.store %v, %res[%i] : memref<2xf32>
  }
  memref.dealloc %res : memref<2xf32>
  return
}
