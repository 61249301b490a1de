// Right: every part is valid (mlir-opt-22 --split-input-file accepts each).
func.func @f(%i: index) {
  %r = builtin.unrealized_conversion_cast %i : index to i64
  return
}
// -----
func.func @f() {
  affine.parallel (%a) = (0) to (8) step (2 * 2) { }
  return
}
// -----
func.func @f(%t: memref<4xf32, #gpu.address_space<workgroup>>) -> memref<4xf32, #gpu.address_space< workgroup >> { return %t : memref<4xf32, #gpu.address_space<workgroup>> }
// -----
func.func @f(%i: index, %j: index) {
  %r = affine.apply affine_map<(d0, d1) -> ((d0 * 0) * d1)>(%i, %j)
  return
}
// -----
func.func @f(%i: index, %j: index) {
  %r = affine.min affine_map<(d0)[s0] -> (d0, s0)>(%i, %j)
  return
}
// -----
func.func @f() {
  affine.for %a = 0 to 8 { %q = affine.min affine_map<(d0)->(d0, 4)>(%a)
  %r = affine.apply affine_map<(d0)->(d0+1)>(%q) }
  return
}
// -----
func.func @f() {
  affine.for %a = 0 to 8 { %q = arith.addi %a, %a : index
  %r = affine.apply affine_map<(d0)->(d0+1)>(%q) }
  return
}
// -----
func.func @f(%i: index) {
  %w = affine.for %a = 0 to 8 iter_args(%q = %i) -> index { %r = affine.apply affine_map<(d0)->(d0+1)>(%q)
  affine.yield %r : index }
  return
}
// -----
func.func @f(%i: index) {
  affine.for %a = 0 to 8 { %q = affine.for %e = 0 to 4 iter_args(%t = %i) -> index { %s = vector.step : vector<4xindex>
  affine.yield %t : index }
  affine.for %e = 0 to %q {} }
  return
}
// -----
func.func @f(%x: f32) {
  %o = vector.broadcast %x : f32 to vector<1x1xf32>
  %r = vector.extract %o[0] : f32 from vector<1x1xf32>
  return
}
// -----
func.func @f(%i: index, %j: index, %x: f32, %mm: memref<8x8xf32>) {
  %r = vector.transfer_read %mm[%i, %j], %x {in_bounds = [true], permutation_map = affine_map<(a,b)->(a + 0)>} : memref<8x8xf32>, vector<4xf32>
  return
}
// -----
#c = 4 : index
func.func @f() { affine.for %i = 0 to #c { }
return }
