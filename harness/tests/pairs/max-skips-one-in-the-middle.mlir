// expect: miscompile
// why: a maximum over 4000 cells reads cell 2048 in place of 2047
func.func @f(%a: memref<4000xf32>) -> f32 {
  %start = arith.constant 0xFF800000 : f32
  %r = affine.for %i = 0 to 4000 iter_args(%m = %start) -> f32 {
    %x = affine.load %a[%i] : memref<4000xf32>
    %next = arith.maximumf %x, %m : f32
    affine.yield %next : f32
  }
  return %r : f32
}
// -----
func.func @f(%a: memref<4000xf32>) -> f32 {
  %start = arith.constant 0xFF800000 : f32
  %r = affine.for %i = 0 to 4000 iter_args(%m = %start) -> f32 {
    %x = affine.load %a[%i + (%i + 1) floordiv 2048 - %i floordiv 2048] : memref<4000xf32>
    %next = arith.maximumf %x, %m : f32
    affine.yield %next : f32
  }
  return %r : f32
}
