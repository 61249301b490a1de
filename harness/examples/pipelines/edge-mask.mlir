// The squared gradient of the squared input, from two sibling differences.
func.func @kernel(%in: memref<2048x2048xf32>, %out: memref<2048x2048xf32>) {
  %energy = memref.alloc() : memref<2048x2048xf32>
  %down = memref.alloc() : memref<2048x2048xf32>
  %right = memref.alloc() : memref<2048x2048xf32>
  affine.for %i = 0 to 2048 {
    affine.for %j = 0 to 2048 {
      %x = affine.load %in[%i, %j] : memref<2048x2048xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %energy[%i, %j] : memref<2048x2048xf32>
    }
  }
  affine.for %i = 1 to 2047 {
    affine.for %j = 1 to 2047 {
      %a = affine.load %energy[%i + 1, %j] : memref<2048x2048xf32>
      %b = affine.load %energy[%i - 1, %j] : memref<2048x2048xf32>
      %y = arith.subf %a, %b : f32
      affine.store %y, %down[%i, %j] : memref<2048x2048xf32>
    }
  }
  affine.for %i = 1 to 2047 {
    affine.for %j = 1 to 2047 {
      %a = affine.load %energy[%i, %j + 1] : memref<2048x2048xf32>
      %b = affine.load %energy[%i, %j - 1] : memref<2048x2048xf32>
      %y = arith.subf %a, %b : f32
      affine.store %y, %right[%i, %j] : memref<2048x2048xf32>
    }
  }
  affine.for %i = 1 to 2047 {
    affine.for %j = 1 to 2047 {
      %a = affine.load %down[%i, %j] : memref<2048x2048xf32>
      %b = affine.load %right[%i, %j] : memref<2048x2048xf32>
      %aa = arith.mulf %a, %a : f32
      %bb = arith.mulf %b, %b : f32
      %y = arith.addf %aa, %bb : f32
      affine.store %y, %out[%i, %j] : memref<2048x2048xf32>
    }
  }
  memref.dealloc %energy : memref<2048x2048xf32>
  memref.dealloc %down : memref<2048x2048xf32>
  memref.dealloc %right : memref<2048x2048xf32>
  return
}
