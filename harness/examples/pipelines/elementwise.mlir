// Scale, add a bias, clamp at zero, and multiply by the input.
func.func @kernel(%in: memref<2048x2048xf32>, %out: memref<2048x2048xf32>) {
  %gain = arith.constant 1.5 : f32
  %bias = arith.constant -0.25 : f32
  %zero = arith.constant 0.0 : f32
  %scaled = memref.alloc() : memref<2048x2048xf32>
  %biased = memref.alloc() : memref<2048x2048xf32>
  %clamped = memref.alloc() : memref<2048x2048xf32>
  affine.for %i = 0 to 2048 {
    affine.for %j = 0 to 2048 {
      %x = affine.load %in[%i, %j] : memref<2048x2048xf32>
      %y = arith.mulf %x, %gain : f32
      affine.store %y, %scaled[%i, %j] : memref<2048x2048xf32>
    }
  }
  affine.for %i = 0 to 2048 {
    affine.for %j = 0 to 2048 {
      %x = affine.load %scaled[%i, %j] : memref<2048x2048xf32>
      %y = arith.addf %x, %bias : f32
      affine.store %y, %biased[%i, %j] : memref<2048x2048xf32>
    }
  }
  affine.for %i = 0 to 2048 {
    affine.for %j = 0 to 2048 {
      %x = affine.load %biased[%i, %j] : memref<2048x2048xf32>
      %y = arith.maximumf %x, %zero : f32
      affine.store %y, %clamped[%i, %j] : memref<2048x2048xf32>
    }
  }
  affine.for %i = 0 to 2048 {
    affine.for %j = 0 to 2048 {
      %x = affine.load %clamped[%i, %j] : memref<2048x2048xf32>
      %w = affine.load %in[%i, %j] : memref<2048x2048xf32>
      %y = arith.mulf %x, %w : f32
      affine.store %y, %out[%i, %j] : memref<2048x2048xf32>
    }
  }
  memref.dealloc %scaled : memref<2048x2048xf32>
  memref.dealloc %biased : memref<2048x2048xf32>
  memref.dealloc %clamped : memref<2048x2048xf32>
  return
}
