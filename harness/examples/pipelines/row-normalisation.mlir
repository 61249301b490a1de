// Divides each row by its Euclidean norm.
func.func @kernel(%in: memref<2048x2048xf32>, %out: memref<2048x2048xf32>) {
  %zero = arith.constant 0.0 : f32
  %squares = memref.alloc() : memref<2048x2048xf32>
  %sums = memref.alloc() : memref<2048xf32>
  affine.for %i = 0 to 2048 {
    affine.for %j = 0 to 2048 {
      %x = affine.load %in[%i, %j] : memref<2048x2048xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %squares[%i, %j] : memref<2048x2048xf32>
    }
  }
  affine.for %i = 0 to 2048 {
    affine.store %zero, %sums[%i] : memref<2048xf32>
  }
  affine.for %i = 0 to 2048 {
    affine.for %j = 0 to 2048 {
      %x = affine.load %squares[%i, %j] : memref<2048x2048xf32>
      %s = affine.load %sums[%i] : memref<2048xf32>
      %t = arith.addf %s, %x : f32
      affine.store %t, %sums[%i] : memref<2048xf32>
    }
  }
  affine.for %i = 0 to 2048 {
    affine.for %j = 0 to 2048 {
      %x = affine.load %in[%i, %j] : memref<2048x2048xf32>
      %s = affine.load %sums[%i] : memref<2048xf32>
      %norm = math.sqrt %s : f32
      %y = arith.divf %x, %norm : f32
      affine.store %y, %out[%i, %j] : memref<2048x2048xf32>
    }
  }
  memref.dealloc %squares : memref<2048x2048xf32>
  memref.dealloc %sums : memref<2048xf32>
  return
}
