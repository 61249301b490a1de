// Three steps of a five-point stencil.
func.func @kernel(%in: memref<2048x2048xf32>, %out: memref<2048x2048xf32>) {
  %fifth = arith.constant 0.2 : f32
  %first = memref.alloc() : memref<2048x2048xf32>
  %second = memref.alloc() : memref<2048x2048xf32>
  affine.for %i = 1 to 2047 {
    affine.for %j = 1 to 2047 {
      %n = affine.load %in[%i - 1, %j] : memref<2048x2048xf32>
      %w = affine.load %in[%i, %j - 1] : memref<2048x2048xf32>
      %c = affine.load %in[%i, %j] : memref<2048x2048xf32>
      %e = affine.load %in[%i, %j + 1] : memref<2048x2048xf32>
      %s = affine.load %in[%i + 1, %j] : memref<2048x2048xf32>
      %0 = arith.addf %n, %w : f32
      %1 = arith.addf %0, %c : f32
      %2 = arith.addf %1, %e : f32
      %3 = arith.addf %2, %s : f32
      %y = arith.mulf %3, %fifth : f32
      affine.store %y, %first[%i, %j] : memref<2048x2048xf32>
    }
  }
  affine.for %i = 2 to 2046 {
    affine.for %j = 2 to 2046 {
      %n = affine.load %first[%i - 1, %j] : memref<2048x2048xf32>
      %w = affine.load %first[%i, %j - 1] : memref<2048x2048xf32>
      %c = affine.load %first[%i, %j] : memref<2048x2048xf32>
      %e = affine.load %first[%i, %j + 1] : memref<2048x2048xf32>
      %s = affine.load %first[%i + 1, %j] : memref<2048x2048xf32>
      %0 = arith.addf %n, %w : f32
      %1 = arith.addf %0, %c : f32
      %2 = arith.addf %1, %e : f32
      %3 = arith.addf %2, %s : f32
      %y = arith.mulf %3, %fifth : f32
      affine.store %y, %second[%i, %j] : memref<2048x2048xf32>
    }
  }
  affine.for %i = 3 to 2045 {
    affine.for %j = 3 to 2045 {
      %n = affine.load %second[%i - 1, %j] : memref<2048x2048xf32>
      %w = affine.load %second[%i, %j - 1] : memref<2048x2048xf32>
      %c = affine.load %second[%i, %j] : memref<2048x2048xf32>
      %e = affine.load %second[%i, %j + 1] : memref<2048x2048xf32>
      %s = affine.load %second[%i + 1, %j] : memref<2048x2048xf32>
      %0 = arith.addf %n, %w : f32
      %1 = arith.addf %0, %c : f32
      %2 = arith.addf %1, %e : f32
      %3 = arith.addf %2, %s : f32
      %y = arith.mulf %3, %fifth : f32
      affine.store %y, %out[%i, %j] : memref<2048x2048xf32>
    }
  }
  memref.dealloc %first : memref<2048x2048xf32>
  memref.dealloc %second : memref<2048x2048xf32>
  return
}
