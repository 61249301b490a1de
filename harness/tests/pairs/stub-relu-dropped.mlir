// expect: miscompile
// why: a ReLU on a buffer that an external call filled is dropped
func.func private @conv(memref<8xf32>)
func.func @f(%a: memref<8xf32>) {
  func.call @conv(%a) : (memref<8xf32>) -> ()
  %z = arith.constant 0.0 : f32
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    %y = arith.maximumf %x, %z : f32
    affine.store %y, %a[%i] : memref<8xf32>
  }
  return
}
// -----
func.func private @conv(memref<8xf32>)
func.func @f(%a: memref<8xf32>) {
  func.call @conv(%a) : (memref<8xf32>) -> ()
  return
}
