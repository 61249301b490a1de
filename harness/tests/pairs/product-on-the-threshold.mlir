// expect: miscompile
// why: the two differ only for the cell whose product is exactly the threshold
func.func @f(%a: memref<6xf32>) {
  %k = arith.constant -7.0 : f32
  %most = arith.constant 2.0 : f32
  affine.for %i = 0 to 6 {
    %x = affine.load %a[%i] : memref<6xf32>
    %y = arith.mulf %x, %k : f32
    %above = arith.cmpf ogt, %y, %most : f32
    %z = arith.select %above, %y, %x : f32
    affine.store %z, %a[%i] : memref<6xf32>
  }
  return
}

// -----
func.func @f(%a: memref<6xf32>) {
  %k = arith.constant -7.0 : f32
  %most = arith.constant 2.0 : f32
  affine.for %i = 0 to 6 {
    %x = affine.load %a[%i] : memref<6xf32>
    %y = arith.mulf %x, %k : f32
    %above = arith.cmpf oge, %y, %most : f32
    %z = arith.select %above, %y, %x : f32
    affine.store %z, %a[%i] : memref<6xf32>
  }
  return
}
