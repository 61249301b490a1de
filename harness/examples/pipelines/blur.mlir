// A separable 3x3 box blur.
func.func @kernel(%in: memref<2048x2048xf32>, %out: memref<2048x2048xf32>) {
  %third = arith.constant 0.333333343 : f32
  %across = memref.alloc() : memref<2048x2048xf32>
  affine.for %i = 0 to 2048 {
    affine.for %j = 1 to 2047 {
      %a = affine.load %in[%i, %j - 1] : memref<2048x2048xf32>
      %b = affine.load %in[%i, %j] : memref<2048x2048xf32>
      %c = affine.load %in[%i, %j + 1] : memref<2048x2048xf32>
      %ab = arith.addf %a, %b : f32
      %abc = arith.addf %ab, %c : f32
      %y = arith.mulf %abc, %third : f32
      affine.store %y, %across[%i, %j] : memref<2048x2048xf32>
    }
  }
  affine.for %i = 1 to 2047 {
    affine.for %j = 1 to 2047 {
      %a = affine.load %across[%i - 1, %j] : memref<2048x2048xf32>
      %b = affine.load %across[%i, %j] : memref<2048x2048xf32>
      %c = affine.load %across[%i + 1, %j] : memref<2048x2048xf32>
      %ab = arith.addf %a, %b : f32
      %abc = arith.addf %ab, %c : f32
      %y = arith.mulf %abc, %third : f32
      affine.store %y, %out[%i, %j] : memref<2048x2048xf32>
    }
  }
  memref.dealloc %across : memref<2048x2048xf32>
  return
}
