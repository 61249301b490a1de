// expect: miscompile
// why: the fill of a private global scratch is dropped because it starts as zero; the second call is wrong
memref.global "private" @acc : memref<f32> = dense<0.0>
func.func @f(%a: memref<8xf32>) -> f32 {
  %g = memref.get_global @acc : memref<f32>
  %z = arith.constant 0.0 : f32
  affine.store %z, %g[] : memref<f32>
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    %s = affine.load %g[] : memref<f32>
    %t = arith.addf %s, %x : f32
    affine.store %t, %g[] : memref<f32>
  }
  %r = affine.load %g[] : memref<f32>
  return %r : f32
}
// -----
memref.global "private" @acc : memref<f32> = dense<0.0>
func.func @f(%a: memref<8xf32>) -> f32 {
  %g = memref.get_global @acc : memref<f32>
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    %s = affine.load %g[] : memref<f32>
    %t = arith.addf %s, %x : f32
    affine.store %t, %g[] : memref<f32>
  }
  %r = affine.load %g[] : memref<f32>
  return %r : f32
}
