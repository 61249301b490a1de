// The sum, the sum of squares and the sum of magnitudes of each row of the centred input.
func.func @kernel(%in: memref<2048x2048xf32>, %out: memref<2048x2048xf32>) {
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  %centred = memref.alloc() : memref<2048x2048xf32>
  affine.for %i = 0 to 2048 {
    affine.for %j = 0 to 2048 {
      %x = affine.load %in[%i, %j] : memref<2048x2048xf32>
      %y = arith.subf %x, %half : f32
      affine.store %y, %centred[%i, %j] : memref<2048x2048xf32>
    }
  }
  affine.for %i = 0 to 2048 {
    %r = affine.for %j = 0 to 2048 iter_args(%run = %zero) -> (f32) {
      %x = affine.load %centred[%i, %j] : memref<2048x2048xf32>
      %next = arith.addf %run, %x : f32
      affine.yield %next : f32
    }
    affine.store %r, %out[%i, 0] : memref<2048x2048xf32>
  }
  affine.for %i = 0 to 2048 {
    %r = affine.for %j = 0 to 2048 iter_args(%run = %zero) -> (f32) {
      %x = affine.load %centred[%i, %j] : memref<2048x2048xf32>
      %v = arith.mulf %x, %x : f32
      %next = arith.addf %run, %v : f32
      affine.yield %next : f32
    }
    affine.store %r, %out[%i, 1] : memref<2048x2048xf32>
  }
  affine.for %i = 0 to 2048 {
    %r = affine.for %j = 0 to 2048 iter_args(%run = %zero) -> (f32) {
      %x = affine.load %centred[%i, %j] : memref<2048x2048xf32>
      %v = math.absf %x : f32
      %next = arith.addf %run, %v : f32
      affine.yield %next : f32
    }
    affine.store %r, %out[%i, 2] : memref<2048x2048xf32>
  }
  memref.dealloc %centred : memref<2048x2048xf32>
  return
}
