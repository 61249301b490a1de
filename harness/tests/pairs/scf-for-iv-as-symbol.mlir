// expect: agree
// why: mlir-opt-22 accepts an scf.for induction variable as a symbol of affine.apply, and --flatten-memref makes one
func.func @f(%a: memref<8xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %k = arith.addi %i, %i : index
    memref.store %x, %a[%k] : memref<8xf32>
  }
  return
}
// -----
func.func @f(%a: memref<8xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %k = affine.apply affine_map<()[s0] -> (s0 * 2)>()[%i]
    memref.store %x, %a[%k] : memref<8xf32>
  }
  return
}
