// expect: miscompile
// why: the target claims 64-byte alignment for a vector.load that starts 4 bytes past an aligned base
func.func @f(%a: memref<16xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %al = memref.assume_alignment %a, 64 : memref<16xf32>
  %c1 = arith.constant 1 : index
  %v = vector.load %al[%c1]  : memref<16xf32>, vector<4xf32>
  %r = vector.extract %v[0] : f32 from vector<4xf32>
  return %r : f32
}
// -----
func.func @f(%a: memref<16xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %al = memref.assume_alignment %a, 64 : memref<16xf32>
  %c1 = arith.constant 1 : index
  %v = vector.load %al[%c1] {alignment = 64} : memref<16xf32>, vector<4xf32>
  %r = vector.extract %v[0] : f32 from vector<4xf32>
  return %r : f32
}
