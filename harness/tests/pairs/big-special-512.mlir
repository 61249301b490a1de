// expect: miscompile
// why: maximumf becomes maxnumf on 512x512, which shows only with a NaN
func.func @f(%a: memref<512x512xf32>) {
  %z = arith.constant 0.0 : f32
  affine.for %i = 0 to 512 {
    affine.for %j = 0 to 512 {
      %x = affine.load %a[%i, %j] : memref<512x512xf32>
      %y = arith.maximumf %x, %z : f32
      affine.store %y, %a[%i, %j] : memref<512x512xf32>
    }
  }
  return
}
// -----
func.func @f(%a: memref<512x512xf32>) {
  %z = arith.constant 0.0 : f32
  affine.for %i = 0 to 512 {
    affine.for %j = 0 to 512 {
      %x = affine.load %a[%i, %j] : memref<512x512xf32>
      %y = arith.maxnumf %x, %z : f32
      affine.store %y, %a[%i, %j] : memref<512x512xf32>
    }
  }
  return
}
