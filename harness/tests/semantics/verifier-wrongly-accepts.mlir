// Right: every part is invalid (mlir-opt-22 --split-input-file rejects each).
func.func @f(%i: index) {
  %c0 = arith.constant 0 : index
  scf.parallel (%a) = (%c0) to (%i) step (%c0) { }
  return
}
// -----
func.func @f(%mm: memref<8x8xf32>) {
  %r = memref.subview %mm[0, 0][1, 4][1, 1] : memref<8x8xf32> to memref<1x4xf32, strided<[99, 1]>>
  return
}
// -----
func.func @f(%m: memref<8xf32>) {
  %r = memref.subview %m[8][0][1] : memref<8xf32> to memref<0xf32, strided<[1], offset: 8>>
  return
}
// -----
func.func @f(%i: index, %m: memref<8xf32>) {
  %r = memref.subview %m[9][%i][1] : memref<8xf32> to memref<?xf32, strided<[1], offset: 9>>
  return
}
// -----
func.func @f(%i: index, %j: index, %m: memref<8xf32>) {
  %r = memref.reinterpret_cast %m to offset: [%i], sizes: [%j], strides: [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 2>>
  return
}
// -----
func.func @f(%i: index, %m: memref<8xf32>) {
  %r = memref.expand_shape %m [[0, 1]] output_shape [%i, 4] : memref<8xf32> into memref<2x4xf32>
  return
}
// -----
func.func @f() {
  %r = memref.alloc() {alignment = 3} : memref<8xf32>
  return
}
// -----
func.func @f(%i: index) {
  %a = memref.alloc() : memref<8xindex>
  %r = memref.atomic_rmw addi %i, %a[%i] : (index, memref<8xindex>) -> index
  return
}
// -----
func.func @f() {
  %r = affine.parallel (%a) = (0) to (4) reduce ("addi") -> index { affine.yield %a : index }
  return
}
// -----
func.func @f(%n: i32) {
  %r = affine.parallel (%a) = (0) to (4) reduce ("maxs") -> i32 { affine.yield %n : i32 }
  return
}
// -----
func.func @f(%v: vector<4xf32>) {
  %r = affine.parallel (%a) = (0) to (4) reduce ("addf") -> vector<4xf32> { affine.yield %v : vector<4xf32> }
  return
}
// -----
func.func @f(%v: vector<4xf32>) {
  %r = vector.extract %v[0] : vector<f32> from vector<4xf32>
  return
}
// -----
func.func @f(%x: f32, %v: vector<4xf32>) {
  %o = vector.broadcast %x : f32 to vector<f32>
  %r = vector.insert %o, %v[0] : vector<f32> into vector<4xf32>
  return
}
// -----
func.func @f(%i: index, %j: index, %x: f32, %mm: memref<8x8xf32>, %k: vector<4xi1>) {
  %r = vector.mask %k { vector.transfer_read %mm[%i, %j], %x : memref<8x8xf32>, vector<8xf32> } : vector<4xi1> -> vector<8xf32>
  return
}
// -----
func.func @f(%i: index, %x: f32, %m: memref<8xf32>) {
  %r = vector.transfer_read %m[%i], %x : memref<8xf32>, vector<3xi8>
  return
}
// -----
func.func @f() {
  %r = vector.constant_mask [0, 2] : vector<4x4xi1>
  return
}
// -----
func.func @f(%m: memref<8xf32>) {
  vector.print %m : memref<8xf32>
  return
}
// -----
func.func @f(%x: f32) {
  %r = math.isnan %x fastmath<nnan> : f32
  return
}
// -----
func.func @f(%x: f32, %v: vector<4xf32>) {
  %o = vector.broadcast %x : f32 to vector<1xf32>
  %r = vector.insert %o, %v[0] : vector<1xf32> into vector<4xf32>
  return
}
