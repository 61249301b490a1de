// expect: no-agree
// why: the target gains reassoc, which the source did not grant
func.func @f(%a: memref<16xf32>, %b: memref<16xf32>, %o: memref<16xf32>) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xf32>
    %y = affine.load %b[%i] : memref<16xf32>
    %r = arith.addf %x, %y  : f32
    affine.store %r, %o[%i] : memref<16xf32>
  }
  return
}
// -----
func.func @f(%a: memref<16xf32>, %b: memref<16xf32>, %o: memref<16xf32>) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xf32>
    %y = affine.load %b[%i] : memref<16xf32>
    %r = arith.addf %x, %y fastmath<reassoc> : f32
    affine.store %r, %o[%i] : memref<16xf32>
  }
  return
}
