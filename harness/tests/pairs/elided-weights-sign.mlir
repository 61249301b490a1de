// expect: miscompile
// why: fptosi becomes fptoui on elided weights, which may be negative
memref.global "private" constant @w : memref<8xf32> = dense_resource<__elided__>
func.func @f(%a: memref<8xi32>) {
  %w = memref.get_global @w : memref<8xf32>
  affine.for %i = 0 to 8 {
    %x = affine.load %w[%i] : memref<8xf32>
    %y = arith.fptosi %x : f32 to i32
    affine.store %y, %a[%i] : memref<8xi32>
  }
  return
}
// -----
memref.global "private" constant @w : memref<8xf32> = dense_resource<__elided__>
func.func @f(%a: memref<8xi32>) {
  %w = memref.get_global @w : memref<8xf32>
  affine.for %i = 0 to 8 {
    %x = affine.load %w[%i] : memref<8xf32>
    %y = arith.fptoui %x : f32 to i32
    affine.store %y, %a[%i] : memref<8xi32>
  }
  return
}
