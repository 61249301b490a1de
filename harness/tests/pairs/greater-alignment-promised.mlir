// expect: no-agree
// why: the source promises only 16 bytes
func.func @f(%a: memref<16xf32>) -> f32 {
  %b = memref.assume_alignment %a, 16 : memref<16xf32>
  %r = affine.load %b[0] : memref<16xf32>
  return %r : f32
}

// -----
func.func @f(%a: memref<16xf32>) -> f32 {
  %b = memref.assume_alignment %a, 64 : memref<16xf32>
  %r = affine.load %b[0] : memref<16xf32>
  return %r : f32
}

