// expect: miscompile
// why: floor(|x| + 0.5) is wrong just below a half, and for odd numbers past 2^23
func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
  %half = arith.constant 0.5 : f32
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    %y = math.round %x : f32
    affine.store %y, %b[%i] : memref<8xf32>
  }
  return
}
// -----
func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
  %half = arith.constant 0.5 : f32
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    %m = math.absf %x : f32
    %s = arith.addf %m, %half : f32
    %f = math.floor %s : f32
    %y = math.copysign %f, %x : f32
    affine.store %y, %b[%i] : memref<8xf32>
  }
  return
}
