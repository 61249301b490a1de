// Right: agree, with --against 'mlir-opt-22 --fold-memref-alias-ops'.
func.func @k(%a: memref<10x12xf32>, %b: memref<10x12xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c10 = arith.constant 10 : index
  %s = memref.subview %a[0, 2][10, 10][1, 1] : memref<10x12xf32> to memref<10x10xf32, strided<[12, 1], offset: 2>>
  scf.for %i = %c0 to %c10 step %c1 {
    %p = arith.constant 0.0 : f32
    %v = vector.transfer_read %a[%i, %c0], %p : memref<10x12xf32>, vector<2x4xf32>
    vector.transfer_write %v, %b[%i, %c0] : vector<2x4xf32>, memref<10x12xf32>
    %x = memref.load %s[%i, %i] : memref<10x10xf32, strided<[12, 1], offset: 2>>
    memref.store %x, %b[%i, %c10] : memref<10x12xf32>
  }
  return
}
