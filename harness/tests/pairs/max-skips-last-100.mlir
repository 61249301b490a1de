// expect: miscompile
// why: a max reduction over 100 cells skips the last
func.func @f(%a: memref<100xf32>) -> f32 {
  %m0 = arith.constant 0xFF800000 : f32
  %r = affine.for %i = 0 to 100 iter_args(%m = %m0) -> f32 {
    %x = affine.load %a[%i] : memref<100xf32>
    %m2 = arith.maximumf %x, %m : f32
    affine.yield %m2 : f32
  }
  return %r : f32
}
// -----
func.func @f(%a: memref<100xf32>) -> f32 {
  %m0 = arith.constant 0xFF800000 : f32
  %r = affine.for %i = 0 to 99 iter_args(%m = %m0) -> f32 {
    %x = affine.load %a[%i] : memref<100xf32>
    %m2 = arith.maximumf %x, %m : f32
    affine.yield %m2 : f32
  }
  return %r : f32
}
